// Types, and how they changed between two snapshots.
import { link } from "./address.js";
import { compared } from "./data.js";
import { amount, aside, bytes, change, facts, make, note, remainder, section } from "./dom.js";
import { counted, labelled, variety } from "./format.js";
import { largest, share } from "./instances.js";
import { chooser, pair, sparkline } from "./series.js";
import { figures, filtered, table } from "./table.js";

/** @import { Heap, Type } from "./data.js" */
/** @typedef {{ row: number, type: Type, now: number[], growth: number[] }} Change Each has a count, own bytes and retained bytes. */

/** The types that either of the two chosen snapshots has. @type {(heap: Heap) => Change[]} */
export function typeChanges({ types }) {
  const { from, to } = pair();
  return types.rows
    .map((type, row) => ({ row, type, now: type.history[to], growth: type.history[to].map((value, place) => value - type.history[from][place]) }))
    .filter(({ now, growth }) => now[0] > 0 || growth[0] !== 0);
}

/** @param {Change} row */
export const typeText = ({ type }) => `${type.name} ${variety(type)}`;

/** @type {(rows: Change[], options?: { order?: string, shown?: number }) => HTMLElement} */
export function typeTable(rows, options) {
  const [most, isSeries] = [rows.reduce((most, { now }) => Math.max(most, now[2]), 0), compared.length > 1];
  return table("types", [
    { title: "type", key: typeText, cell: ({ row, type }) => [link({ view: "type", row }, labelled(type)), aside(variety(type))] },
    isSeries && figures("count change", ({ growth }) => growth[0], change, "minor"),
    isSeries && figures("growth", ({ growth }) => growth[1], (value) => change(value, "bytes")),
    figures("count", ({ now }) => now[0], amount, isSeries ? "minor" : ""),
    figures("own", ({ now }) => now[1], bytes, "minor"),
    figures("retained", ({ now }) => now[2], (value) => share(value, most)),
  ], rows, { order: "-retained", ...options });
}

/** @param {Heap} heap */
export function typesView(heap) {
  const { input, found } = filtered(typeChanges(heap), typeText, typeTable);
  const title = make("h2", {}, "Types", aside(`in snapshot ${compared[pair().to]}`));
  return [make("div", { class: "heading" }, title, chooser(), input), found, remainder(heap.types, "top")];
}

/** @type {(heap: Heap, type: Type, row: number) => import("./dom.js").Child[]} */
export function typeView(heap, type, row) {
  const [[count, own, retained], group] = [type.history[compared.length - 1], heap.instances.types[row] ?? [0, []]];
  const { from, to } = pair();
  const isSeries = compared.length > 1;
  return [
    make("h2", {}, labelled(type), aside(variety(type))),
    facts(["count", amount(count)], ["own", bytes(own)], ["retained", bytes(retained)],
      isSeries && [`from snapshot ${compared[from]} to ${compared[to]}`, change(type.history[to][1] - type.history[from][1], "bytes")],
      isSeries && ["over time", sparkline(type.history.map(([, own]) => own))]),
    group[0] > count && note(`The figures leave out ${counted(group[0] - count, "instance")} with no heap block: static, or inside another value.`),
    group[0] > 0 ? section("instances", `The largest of ${counted(group[0], "instance")}`, ...largest(group)) : note(`Snapshot ${heap.chosen} has none.`),
  ];
}
