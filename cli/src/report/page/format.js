// Numbers and names as text.

const UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
const GROUPED = new Intl.NumberFormat("en-US", { maximumFractionDigits: 6 });

/** @param {number} value */
export const number = (value) => GROUPED.format(value);

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} bytes */
export function size(bytes) {
  let [value, power] = [bytes, 0];
  for (; Math.abs(value) >= 1023.95 && power < UNITS.length - 1; power++) value /= 1024;
  return `${power === 0 ? Math.round(value) : value.toFixed(1)} ${UNITS[power]}`;
}

/** @param {number} seconds */
export function duration(seconds) {
  const [length, unit] = seconds < 120 ? [1, "s"] : seconds < 7200 ? [60, "min"] : seconds < 172_800 ? [3600, "h"] : [86_400, "d"];
  return `${number(Math.round((10 * seconds) / length) / 10)} ${unit}`;
}

/** @type {(value: number, show: (value: number) => string) => string} */
export const signed = (value, show) => (value > 0 ? "+" : value < 0 ? "−" : "") + show(Math.abs(value));

/** @type {(part: number, whole: number) => string} */
export function percent(part, whole) {
  const share = (100 * part) / (whole || 1);
  return share > 0 && share < 0.1 ? "under 0.1%" : `${share.toFixed(1)}%`;
}

/** @param {{ file?: string, line?: number }} where */
export const source = ({ file = "", line }) => (line ? `${file}:${line}` : file);

/** What tells a type from others of its name. @param {import("./data.js").Identity} type */
export const variety = (type) => [type.repr, type.group?.replace(/s$/, ""), source(type)].filter(Boolean).join(" · ");

/** @param {{ name: string, label?: string }} named */
export const labelled = ({ name, label }) => (name || "(no name)") + (label ? `(~ ${label} ~)` : "");

/** @param {string} metric */
export const spoken = (metric) => metric.replaceAll("_", " ");

/** @param {string} edge */
export const isNamed = (edge) => edge !== "" && edge !== "?";

/** @param {number} count */
export const leftOut = (count) => `${number(count)} more ${count === 1 ? "was" : "were"} left out`;
