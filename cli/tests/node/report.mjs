// Uses the report of programs/leak.mjs in headless Chromium, and saves a screenshot.
import assert from "node:assert/strict";
import { box, browse, width } from "./browser.mjs";

await browse(async (page) => {
  assert.equal(await page.locator("#timeline circle").count(), 3);
  assert.match(await page.locator("#suspects details").first().innerText(), /^\+4,\d{3},\d{3} bytes Session[^]*sessions/);

  const column = async (place) => page.locator(`#types tbody td:nth-child(${place})`).allInnerTexts();
  const numbers = async (place) => (await column(place)).map((text) => Number(text.replaceAll(",", "")));
  const assertSorted = (values, sign) => assert.deepEqual(values, values.toSorted((a, b) => sign * (a - b)));
  assertSorted(await numbers(3), -1);
  for (const sign of [-1, 1]) {
    await page.getByRole("button", { name: /^count/ }).click();
    assertSorted(await numbers(2), sign);
  }
  await page.locator("#filter").fill("<img");
  assert.deepEqual(await column(1), ["</script><img src=x onerror=\"document.title='injected'\">"]);

  const [all, sessions] = [box(page, /^all$/), box(page, /^Session$/)];
  const before = await width(sessions);
  assert.ok(before > 0.2 * (await width(all)) && before < 0.5 * (await width(all)));
  await sessions.click();
  assert.equal(await width(sessions), await width(all));
  await all.click();
  assert.equal(await width(sessions), before);

  assert.equal(await page.locator("img").count(), 0);
  assert.match(await page.title(), /^0\.heapsnapshot/);
});
