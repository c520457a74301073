// Clicks through a report of a series in headless Chromium.
import { pathToFileURL } from "node:url";
import { launch } from "../tests/node/browser.mjs";

const CLICKS = [
  ["a suspect", ".suspect a"],
  ["an instance", "#instances a"],
  ["a retainer", "#retainers a"],
  ["the types", "nav a[href*=types]"],
  ["a column", "th.number button"],
  ["a type", "tbody a"],
  ["the picture", "nav a[href*=picture]"],
  ["a box", ".boxes > svg:nth-child(3)"],
  ["the overview", "nav a"],
];

/** Runs in the page. The milliseconds from a click until the frame with its answer is drawn. */
async function timeClick(element) {
  const [window, start] = [element.ownerDocument.defaultView, performance.now()];
  const changed = new Promise((done) => new window.MutationObserver(done).observe(window.document.getElementById("view"), { childList: true, subtree: true }));
  element.dispatchEvent(new window.MouseEvent("click", { bubbles: true }));
  await changed;
  await new Promise((done) => window.requestAnimationFrame(() => setTimeout(done)));
  return performance.now() - start;
}

/** Each click's name, its time and the CPU time of the page's thread: medians of five, in pages that were just opened. */
export async function clickTimes(file) {
  const [browser, times] = [await launch(), CLICKS.map(() => [])];
  try {
    for (let round = 0; round < 5; round++) {
      const page = await browser.newPage();
      await page.goto(pathToFileURL(file).href);
      const session = await page.context().newCDPSession(page);
      await session.send("Performance.enable", { timeDomain: "threadTicks" });
      const used = async () => 1000 * (await session.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration").value;
      for (const [place, [, selector]] of CLICKS.entries()) {
        const element = await page.locator(selector).first().elementHandle();
        const before = await used();
        times[place].push([await element.evaluate(timeClick), (await used()) - before]);
      }
      await page.close();
    }
  } finally {
    await browser.close();
  }
  return CLICKS.map(([name], place) => [name, ...[0, 1].map((clock) => times[place].map((pair) => pair[clock]).toSorted((a, b) => a - b)[2])]);
}
