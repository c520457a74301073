// Reads what outside/report.rs has its suspects say.
import assert from "node:assert/strict";
import { browse, follow } from "./browser.mjs";

await browse(async (page) => {
  const cards = () => page.locator(".suspect").allInnerTexts();
  assert.equal((await cards()).length, 1);
  assert.match((await cards())[0], /still growing[^]*Also held by <b>index\[\]\. Clearing only one[^]*2\.0 KiB\/s/);
  await page.getByRole("button", { name: "Show 1 lesser suspect" }).click();
  assert.match((await cards())[1], /warming up\s*levelled off/);

  await follow(page, ".suspect a");
  assert.equal(await page.locator("#lines h3").textContent(), "Allocated at, estimated from samples");
  const folded = await page.locator("#path li").count();
  await page.getByRole("button", { name: "Show 1 step of plumbing" }).click();
  assert.equal(await page.locator("#path li").count(), folded + 1);
  await follow(page, "#instances a");
  assert.equal(await page.locator("#path li").count(), folded);
});
