// Uses the report of programs/leak.mjs in headless Chromium, and saves a screenshot.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { tool } from "./tools.mjs";

const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
const browser = await tool("playwright-core").chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
try {
  const page = await browser.newPage({ viewport: { width: 1200, height: 1500 } });
  const [problems, requests] = [[], []];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => problems.push(message.text()));
  page.on("request", (request) => requests.push(request.url()));
  await page.goto(pathToFileURL(process.argv[2]).href);
  await page.screenshot({ path: process.argv[3] });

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

  const width = async (box) => (await box.locator("rect").boundingBox()).width;
  const box = (name) => page.locator("#picture .boxes > svg", { has: page.locator("text", { hasText: name }) }).first();
  const [all, sessions] = [/^all$/, /^Session$/].map(box);
  const before = await width(sessions);
  assert.ok(before > 0.2 * (await width(all)) && before < 0.5 * (await width(all)));
  await sessions.click();
  assert.equal(await width(sessions), await width(all));
  await all.click();
  assert.equal(await width(sessions), before);

  assert.equal(await page.locator("img").count(), 0);
  assert.match(await page.title(), /^0\.heapsnapshot/);
  assert.deepEqual([problems, requests.length], [[], 1]);
} finally {
  await browser.close();
}
