// Tables that sort by any column, and grow when asked.
import { amend, parameter } from "./address.js";
import { make } from "./dom.js";
import { number } from "./format.js";

const ROWS_AT_ONCE = 50;

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => number | string} key What it sorts by.
 * @property {(row: Row) => import("./dom.js").Child[]} cell
 * @property {string} [look] Classes: `number`, and `minor` for what a narrow window goes without.
 */

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => number} key
 * @param {(value: number) => import("./dom.js").Child} show
 * @returns {Column<Row>}
 */
export const figures = (title, key, show, look = "") => ({ title, key, cell: (row) => [show(key(row))], look: `number ${look}` });

/** @type {(one: number | string, other: number | string) => number} */
const ascending = (one, other) => (one < other ? -1 : one > other ? 1 : 0);

/**
 * The address holds its order under `name`: a column's title, after a minus if the greatest comes first.
 * @template Row
 * @param {string} name
 * @param {(Column<Row> | false)[]} wanted
 * @param {Row[]} rows
 * @param {{ order?: string, shown?: number }} [options] With no order, rows stay as they are.
 */
export function table(name, wanted, rows, { order = "", shown = ROWS_AT_ONCE } = {}) {
  const columns = wanted.filter((column) => column !== false);
  const [body, more] = [make("tbody", {}), make("button", { class: "more-rows" })];
  const headings = columns.map(({ title, look = "" }) => {
    const button = make("button", {}, title);
    button.onclick = () => {
      const first = look.includes("number") ? `-${title}` : title;
      order = order !== first ? first : first === title ? `-${title}` : title;
      amend({ [`${name}-order`]: order });
      fill();
    };
    return make("th", { class: look, scope: "col" }, button);
  });
  more.onclick = () => {
    shown += ROWS_AT_ONCE;
    amend({ [`${name}-rows`]: shown });
    fill();
  };

  function fill() {
    const sign = order.startsWith("-") ? -1 : 1;
    const by = columns.find(({ title }) => title === order.replace(/^-/, ""));
    const sorted = by ? rows.toSorted((one, other) => sign * ascending(by.key(one), by.key(other))) : rows;
    headings.forEach((heading, place) => (heading.ariaSort = columns[place] !== by ? "none" : sign < 0 ? "descending" : "ascending"));
    const line = (/** @type {Row} */ row) => make("tr", {}, ...columns.map(({ cell, look = "" }) => make("td", { class: look }, ...cell(row))));
    body.replaceChildren(...sorted.slice(0, shown).map(line));
    more.hidden = rows.length <= shown;
    more.textContent = `Show more (${number(rows.length - shown)} to go)`;
  }

  order = parameter(`${name}-order`) || order;
  shown = Number(parameter(`${name}-rows`)) || shown;
  fill();
  return make("div", { class: "table" }, make("table", {}, make("thead", {}, make("tr", {}, ...headings)), body), more);
}

/**
 * A field that narrows rows down, and what `show` makes of those that pass.
 * @template Row
 * @param {Row[]} rows
 * @param {(row: Row) => string} textOf
 * @param {(rows: Row[]) => HTMLElement} show
 */
export function filtered(rows, textOf, show) {
  const input = make("input", { id: "filter", type: "search", placeholder: "Filter", "aria-label": "Filter", value: parameter("filter") });
  const found = make("div", {});
  const update = () => {
    const wanted = input.value.toLowerCase();
    const passing = rows.filter((row) => textOf(row).toLowerCase().includes(wanted));
    found.replaceChildren(passing.length > 0 ? show(passing) : make("p", { class: "note" }, "Nothing matches."));
  };
  input.oninput = () => {
    amend({ filter: input.value });
    update();
  };
  update();
  return { input, found };
}
