// One object: why it is alive, what it holds, and where it came from.
import { link } from "./address.js";
import { aside, badge, bytes, code, facts, inSource, make, note, remainder, section } from "./dom.js";
import { counted, isNamed, labelled, leftOut, percent, variety } from "./format.js";
import { mention } from "./instances.js";
import { pathList, stepsTo } from "./path.js";
import { figures, table } from "./table.js";

/** @import { Details, Heap, Instance, Link, Rows } from "./data.js" */

/** @type {(id: string, links: Rows<Link>, command: string) => import("./dom.js").Child} */
const linkSection = (id, links, command) => links.count > 0 && section(id, counted(links.count, id.replace(/s$/, "")),
  table(id, [
    { title: "edge", key: (row) => row.label, cell: ({ label, kind }) => [isNamed(label) ? code(label) : aside("no name"), kind && badge(kind)] },
    { title: id === "fields" ? "to" : "from", key: (row) => row.other?.name ?? "", cell: ({ other }) => [other ? mention(other) : aside("a root")] },
    figures("retained", (row) => row.other?.retained ?? -1, (value) => value >= 0 && bytes(value)),
  ], links.rows),
  remainder(links, command));

/** @param {NonNullable<Details["stack"]>} stack */
const stackSection = ({ rows, count }) => section("stack", "Allocation stack",
  make("ol", { class: "stack" }, ...rows.map(({ name, place }) => make("li", {}, name, make("span", { class: "aside" }, " ", inSource(place))))),
  count > rows.length && note(`${leftOut(count - rows.length)}.`));

/** @type {(heap: Heap, id: string, instance?: Instance) => import("./dom.js").Child[]} */
export function objectView(heap, id, instance) {
  if (!instance?.details) {
    return [make("h2", {}, `Object #${id}`), note(`This page has no details of it. If snapshot ${heap.chosen} has it, `, code("heapwalk show"), " does.")];
  }
  const { type, retained, text, isStatic, details: { place, dominator, retainers, fields, stack } } = instance;
  const name = type === null ? labelled(instance) : link({ view: "type", row: type }, labelled(instance));
  return [
    make("h2", {}, name, aside(`#${id}`), type !== null && aside(variety(heap.types.rows[type])), isStatic && badge("static")),
    text && make("p", {}, make("q", {}, text)),
    facts(place && ["place", code(place)], ["own", bytes(instance.bytes)],
      ["retained", bytes(retained), aside(`${percent(retained, heap.snapshots[heap.chosen].bytes)} of the heap`)],
      dominator && ["every path passes", mention(dominator)]),
    make("div", { class: "columns" },
      make("div", {},
        linkSection("retainers", retainers, `retainers FILE ${id}`),
        section("path", "Path from a root", pathList(stepsTo(instance)))),
      make("div", {}, linkSection("fields", fields, `show FILE ${id}`), stack && stackSection(stack))),
  ];
}
