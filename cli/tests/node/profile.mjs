// Uses the tables in the report of the profile that outside/report.rs writes.
import assert from "node:assert/strict";
import { browse, figures, follow } from "./browser.mjs";

await browse(async (page) => {
  assert.equal(await page.locator("#totals").textContent(), "weight 100");
  assert.deepEqual(await page.locator("nav a").allTextContents(), ["Flame graph", "Functions"]);
  await follow(page, "nav a:text('Functions')");
  assert.deepEqual([await figures(page, "#view", "own"), await figures(page, "#view", "inclusive")], [[40, 30, 20, 10], [40, 40, 60, 10]]);
  await page.locator("#search").fill("<script>");
  assert.deepEqual(await page.locator("#functions td:first-child").allTextContents(), ["</text><script>alert(1)</script>]]>"]);
});
