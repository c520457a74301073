// Uses the flame graph that outside/oracles.rs draws, alone or in a report.
import assert from "node:assert/strict";
import { box, browse, width } from "./browser.mjs";

await browse(async (page) => {
  const [all, load, parse, draw] = [/^all$/, /^load$/, /^parse$/, /^draw$/].map((name) => box(page, name));
  const share = async (found) => Math.round((100 * (await width(found))) / (await width(all)));
  assert.deepEqual([await share(load), await share(parse)], [60, 40]);
  await load.click();
  assert.deepEqual([await share(load), await share(parse), await draw.isVisible()], [100, 67, false]);
  await page.keyboard.press("Escape");
  assert.deepEqual([await share(load), await draw.isVisible()], [60, true]);

  await page.locator(".flame").focus();
  for (const [key, widest] of [["ArrowUp", load], ["ArrowRight", draw], ["ArrowLeft", load], ["ArrowUp", parse]]) {
    await page.keyboard.press(key);
    assert.equal(await share(widest), 100);
  }
  await page.keyboard.press("ArrowDown");
  assert.equal(await share(parse), 67);
  await page.keyboard.press("Escape");

  await page.locator(".flame input").fill("PARSE");
  assert.deepEqual(await page.locator(".found text").allTextContents(), ["parse", "parse"]);
  assert.equal(await page.locator(".share").textContent(), "40.0% match");
  await page.locator(".flame input").fill("<script>");
  assert.deepEqual(await page.locator(".found text").allTextContents(), ["</text><script>alert(1)</script>]]>"]);
  assert.equal(await draw.locator("title").textContent(), "draw\n40 weight (40.00%)\nFolded into it: xmalloc");
});
