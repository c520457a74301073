// From opening a report to the retainers of a leaked object, which must be those that the command gives.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { browse, follow } from "./browser.mjs";

const { command, file, name, count } = JSON.parse(process.argv[4]);
const ask = (question, id) => JSON.parse(execFileSync(command, [question, file, id, "--json"], { encoding: "utf8" }));
const idIn = (text) => Number(text.match(/#(\d+)/)[1]);

await browse(async (page) => {
  const ids = async (selector) => (await page.locator(selector).allTextContents()).map(idIn);

  await follow(page, ".suspect a");
  assert.equal(await page.locator("#instances h3").textContent(), `The largest of ${count.toLocaleString("en-US")} instances of ${name}`);
  assert.match(await page.locator("#instances .note").textContent(), new RegExp(`^${(count - 50).toLocaleString("en-US")} more were left out`));
  await follow(page, "#instances a");
  const title = await page.locator("h2").textContent();
  assert.ok(title.startsWith(`${name} #`) && (await page.locator("#retainers tbody tr").first().isVisible()), title);

  const id = String(idIn(title));
  const [retainers, { edges }, { steps }] = ["retainers", "show", "path"].map((question) => ask(question, id));
  assert.equal(parseInt(await page.locator("#retainers h3").textContent()), retainers.count);
  assert.deepEqual((await ids("#retainers td:nth-child(2)")).toSorted(), retainers.rows.map(({ id }) => id).toSorted());
  assert.deepEqual(await ids("#fields td:nth-child(2)"), edges.map(({ id }) => id));
  if (await page.locator("#plumbing").count()) await page.locator("#plumbing").click();
  assert.deepEqual(await ids("#path li"), steps.map(({ id }) => id));

  await follow(page, "#retainers a");
  assert.equal(idIn(await page.locator("h2").textContent()), steps.at(-2).id);
});
