import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { tool } from "./tools.mjs";

export function launch() {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  return tool("playwright-core").chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** Opens the first argument in headless Chromium and saves a screenshot as the second. No error or request may follow. */
export async function browse(use) {
  const browser = await launch();
  try {
    const page = await browser.newPage({ viewport: { width: 1200, height: 1500 } });
    const [problems, requests] = [[], []];
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("console", (message) => problems.push(message.text()));
    page.on("request", (request) => requests.push(request.url()));
    const address = pathToFileURL(process.argv[2]).href;
    await page.goto(address);
    await page.screenshot({ path: process.argv[3], caret: "initial" });
    await use(page);
    assert.deepEqual([problems, [...new Set(requests)]], [[], [address]]);
  } finally {
    await browser.close();
  }
}

/** Does something that leads to another view, and waits until that is there. */
export async function going(page, act) {
  const before = await page.locator("#view > *").first().elementHandle();
  await act();
  await page.waitForFunction((element) => !element.isConnected, before);
}

export const follow = (page, selector) => going(page, () => page.locator(selector).first().click());

/** The exact numbers in a column of the table within `selector`. */
export async function figures(page, selector, title) {
  const place = (await page.locator(`${selector} th`).allTextContents()).indexOf(title);
  assert.notEqual(place, -1, title);
  return page.locator(`${selector} td:nth-child(${place + 1}) data`).evaluateAll((all) => all.map(({ value }) => Number(value)));
}

/** The widest box of a flame graph that has this name. */
export const box = (page, name) => page.locator(".boxes > svg", { has: page.locator("text", { hasText: name }) }).first();
export const width = async (found) => (await found.locator("rect").boundingBox()).width;
