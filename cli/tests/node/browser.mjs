import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { tool } from "./tools.mjs";

/** Opens the first argument in headless Chromium and saves a screenshot as the second. No error or request may follow. */
export async function browse(use) {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  const browser = await tool("playwright-core").chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  try {
    const page = await browser.newPage({ viewport: { width: 1200, height: 1500 } });
    const [problems, requests] = [[], []];
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("console", (message) => problems.push(message.text()));
    page.on("request", (request) => requests.push(request.url()));
    await page.goto(pathToFileURL(process.argv[2]).href);
    await page.screenshot({ path: process.argv[3], caret: "initial" });
    await use(page);
    assert.deepEqual([problems, requests.length], [[], 1]);
  } finally {
    await browser.close();
  }
}

/** The widest box of a flame graph that has this name. */
export const box = (page, name) => page.locator(".boxes > svg", { has: page.locator("text", { hasText: name }) }).first();
export const width = async (found) => (await found.locator("rect").boundingBox()).width;
