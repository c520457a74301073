// Objects, by name and in lists.
import { link } from "./address.js";
import { data, instances } from "./data.js";
import { aside, badge, bytes, code, make, remainder } from "./dom.js";
import { labelled } from "./format.js";
import { figures, table } from "./table.js";

/** @import { Group, Instance } from "./data.js" */

/** A link to its page, if it has one. @param {Instance} instance */
export function mention(instance) {
  const name = [labelled(instance), aside(`#${instance.id}`)];
  const type = instance.type === null ? undefined : data.heap?.types.rows[instance.type];
  return make("span", {},
    instance.details ? link({ view: "object", id: instance.id }, ...name) : make("span", { title: "Its details were left out" }, ...name),
    instance.text !== "" && make("q", {}, instance.text),
    type?.group && badge(type.group.replace(/s$/, "")),
    instance.isStatic && badge("static"));
}

/** Its retained size, over a bar of its share. @type {(value: number, whole: number) => HTMLElement} */
export const share = (value, whole) =>
  make("span", { class: "share-of", style: `--share: ${Math.min(100, (100 * value) / (whole || 1)).toFixed(1)}%` }, bytes(value));

/** @type {(rows: Instance[], shown?: number) => HTMLElement} */
export function instanceTable(rows, shown) {
  const most = rows.reduce((most, { retained }) => Math.max(most, retained), 0);
  const place = (/** @type {Instance} */ row) => row.details?.place ?? "";
  return table("objects", [
    { title: "object", key: (row) => row.name, cell: (row) => [mention(row)] },
    rows.some(place) && { title: "place", key: place, cell: (row) => [code(place(row))], look: "minor" },
    figures("own", (row) => row.bytes, bytes),
    figures("retained", (row) => row.retained, (value) => share(value, most)),
  ], rows, { order: "-retained", shown });
}

/** @type {(group: Group, shown?: number) => import("./dom.js").Child[]} */
export function largest([count, kept], shown) {
  const rows = kept.map((row) => instances[row]);
  return [rows.length > 0 && instanceTable(rows, shown), remainder({ rows, count }, "find")];
}
