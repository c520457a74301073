// Finds where the objects of examples/leak.rs were allocated.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { browse, figures, follow } from "./browser.mjs";

await browse(async (page) => {
  assert.match(await page.locator(".suspect").innerText(), /^Server\.sessions\[\][^]*examples\/leak\.rs:\d+ in handle[^]*\+1\.6 MiB/);
  await follow(page, "text=See one");
  await follow(page, "#fields tr:has-text('history') a");
  const frames = await page.locator("#stack li").allTextContents();
  assert.ok(frames[0].startsWith("handle") && frames.at(-1).startsWith("main"), frames.join("\n"));
  const [, file, line] = (await page.locator("#stack code").first().getAttribute("title")).match(/(.*):(\d+)/);
  assert.match(readFileSync(file, "utf8").split("\n")[line - 1], /with_capacity\(1024\)/);

  await follow(page, "nav a:text('Lines')");
  assert.ok((await figures(page, "#view", "own")).includes(2000 * 1024));
});
