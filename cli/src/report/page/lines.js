// Lines of source, and a profile's functions.
import { amount, aside, inSource, make, note, remainder } from "./dom.js";
import { source, spoken } from "./format.js";
import { figures, filtered, table } from "./table.js";

/** @import { Callee, Data, Line } from "./data.js" */

/**
 * @param {string} unit
 * @param {(Line | Callee)[]} rows
 * @returns {(import("./table.js").Column<Line | Callee> | false)[]}
 */
const weights = (unit, rows) => [
  unit !== "count" && rows.some(({ count }) => count) && figures("count", (row) => row.count ?? 0, amount, "minor"),
  figures("own", (row) => row.value, (value) => amount(value, unit)),
  rows.some((row) => row.inclusive !== row.value) && figures("inclusive", (row) => row.inclusive, (value) => amount(value, unit)),
];

/** @param {Line} row */
export const lineText = (row) => `${source(row)} ${row.function}`;

/** @param {Callee} row */
export const functionText = (row) => `${row.name} ${source(row)}`;

/** @type {(rows: Line[], unit: string, shown?: number) => HTMLElement} */
export const lineTable = (rows, unit, shown) => table("lines", [
  { title: "line", key: lineText, cell: (/** @type {Line} */ row) => [inSource(source(row)), aside(row.function)] },
  ...weights(unit, rows),
], rows, { order: "-own", shown });

/** @type {(rows: Callee[], unit: string, shown?: number) => HTMLElement} */
export const functionTable = (rows, unit, shown) => table("functions", [
  { title: "function", key: functionText, cell: (/** @type {Callee} */ row) => [row.name, aside(source(row))] },
  ...weights(unit, rows),
], rows, { order: "-own", shown });

/** @param {NonNullable<Data["lines"]>} lines */
export function linesView(lines) {
  const { input, found } = filtered(lines.rows, lineText, (rows) => lineTable(rows, lines.unit));
  return [
    make("div", { class: "heading" }, make("h2", {}, `Lines, by ${spoken(lines.metric)}`), input), found, remainder(lines, "lines"),
    lines.unknown !== undefined && note("Another ", amount(lines.unknown, lines.unit), " came from no known line."),
  ];
}

/** @param {NonNullable<Data["profile"]>} profile */
export function functionsView({ functions, metric }) {
  const { input, found } = filtered(functions.rows, functionText, (rows) => functionTable(rows, metric.unit));
  const title = `Functions, by ${spoken(metric.name)}`;
  return [make("div", { class: "heading" }, make("h2", {}, title), input), found, remainder(functions, "top")];
}
