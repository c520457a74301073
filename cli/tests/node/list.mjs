// Follows the path to the end of a list of 100,000 links, of which the page has only a part.
import assert from "node:assert/strict";
import { browse, follow } from "./browser.mjs";

await browse(async (page) => {
  assert.match(await page.locator("#totals").textContent(), /the rest were left out/);
  assert.equal(await page.locator("#timeline, #suspects, select").count(), 0);
  assert.deepEqual(await page.locator("#heaviest td a").allTextContents(), ["Box<Link> #2"]);
  await follow(page, "nav a:text('Types')");
  await follow(page, "a:text-is('Vec<u8>')");
  await follow(page, "#instances a");
  const steps = await page.locator("#path li").allTextContents();
  assert.ok(steps.length < 10 && steps.some((step) => /steps left out/.test(step)), steps.join("\n"));
  const edges = steps.map((step) => Number(step.replaceAll(",", "").match(/(\d+) (times|steps left out)/)?.[1] ?? 1));
  // The root, the links and the vector.
  assert.equal(edges.reduce((sum, count) => sum + count), 100_002);
});
