// Uses the report of programs/leak.mjs in headless Chromium, and saves a screenshot.
import assert from "node:assert/strict";
import { box, browse, figures, follow, going, width } from "./browser.mjs";

const HOSTILE = "</script><img src=x onerror=\"document.title='injected'\">";
const heading = (page) => page.locator("#view :is(h2, h3)").first().textContent();
const press = (page, key) => going(page, () => page.keyboard.press(key));

async function overview(page) {
  assert.equal(await page.locator("#timeline circle").count(), 3);
  assert.deepEqual(await page.locator("#timeline .level").allTextContents(), ["0 B", "5 MiB", "10 MiB", "15 MiB", "20 MiB"]);
  assert.match(await page.locator(".suspect").first().innerText(), /^\S*sessions[^]*1,500 instances of Session[^]*\+[34]\.\d MiB/);
  assert.deepEqual(await page.locator("nav a").allTextContents(), ["Overview", "Types", "Dominators"]);
}

async function sortingAndComparing(page) {
  await follow(page, "nav a:text('Types')");
  const assertSorted = async (title, sign) => {
    const values = await figures(page, "#view", title);
    assert.equal(values.length, 50);
    assert.deepEqual(values, values.toSorted((a, b) => sign * (a - b)));
  };
  await assertSorted("retained", -1);
  for (const sign of [-1, 1]) {
    await page.locator("th button:text-is('count')").click();
    await assertSorted("count", sign);
  }
  await page.reload();
  await assertSorted("count", 1);

  await page.locator("#filter").fill("Session");
  const sessions = async () => {
    const row = (await page.locator("td a").allTextContents()).indexOf("Session");
    return [(await figures(page, "#view", "count change"))[row], (await figures(page, "#view", "count"))[row]];
  };
  assert.deepEqual(await sessions(), [1000, 1500]);
  await page.locator("#to").selectOption("1");
  assert.deepEqual(await sessions(), [500, 1000]);
  await follow(page, "td a:text-is('Session')");
  assert.match(await page.locator("#view").innerText(), /from snapshot 0 to 1[^]*1,475 more were left out/);
  await going(page, () => page.goBack());
  await page.reload();
  assert.deepEqual(await sessions(), [500, 1000]);
  await page.locator("#to").selectOption("2");
}

async function picture(page) {
  await follow(page, "nav a:text('Dominators')");
  const [all, sessions] = [box(page, /^all$/), box(page, /^Session$/)];
  const before = await width(sessions);
  assert.ok(before > 0.2 * (await width(all)) && before < 0.5 * (await width(all)));
  await going(page, () => sessions.click());
  await follow(page, "#instances a");
  assert.match(await heading(page), /^Session #/);
  await going(page, () => page.goBack());
  await page.reload();
  assert.deepEqual([await width(sessions), await heading(page)], [await width(all), "The largest of 1,500 objects in Session"]);
  await going(page, () => page.goBack());
  assert.equal(await width(sessions), before);
}

async function keyboard(page) {
  await press(page, "1");
  await page.keyboard.press("j");
  await press(page, "Enter");
  const second = await page.locator("#instances a").nth(1).textContent();
  for (const key of "jjjk") await page.keyboard.press(key);
  await press(page, "Enter");
  assert.ok((await heading(page)).startsWith(second));
  await press(page, "b");
  assert.equal(await page.locator("a:focus").textContent(), second);
}

async function hostileNames(page) {
  await page.keyboard.press("/");
  await page.keyboard.type("<img");
  assert.deepEqual(await page.locator("#types td a").allTextContents(), [HOSTILE]);
  await page.keyboard.press("Enter");
  await press(page, "Enter");
  assert.equal(await heading(page), HOSTILE);
  await follow(page, "#instances a");
  await follow(page, "#fields tr:has-text('data') a");
  assert.ok((await page.locator("#retainers").innerText()).includes(HOSTILE));
  assert.equal(await page.locator("img").count(), 0);

  for (const view of ["object", "type", "suspect", "picture", "search", HOSTILE]) {
    const address = new URLSearchParams({ view, id: HOSTILE, row: "length", rank: "-1", box: "item", for: HOSTILE, from: HOSTILE });
    await going(page, () => page.goto(new URL(`#${address}`, page.url()).href));
    assert.equal(await page.locator("img").count(), 0);
  }
  assert.match(await page.title(), /^0\.heapsnapshot/);
}

async function themesAndNarrowWindows(page) {
  const isDark = () => page.locator("body").evaluate((body) => parseInt(globalThis.getComputedStyle(body).backgroundColor.slice(4)) < 64);
  assert.equal(await isDark(), false);
  await page.emulateMedia({ colorScheme: "dark" });
  assert.equal(await isDark(), true);
  await page.keyboard.press("t");
  assert.equal(await isDark(), false);

  await page.setViewportSize({ width: 380, height: 700 });
  for (const next of ["nav a", ".suspect a", "#instances a", "nav a:text('Types')"]) {
    await follow(page, next);
    assert.deepEqual(await page.locator("html, .table").evaluateAll((all) => all.filter((one) => one.scrollWidth > one.clientWidth).length), 0, next);
  }
}

await browse(async (page) => {
  for (const use of [overview, sortingAndComparing, picture, keyboard, hostileNames, themesAndNarrowWindows]) await use(page);
});
