// The parts that views are made of. A child that is a string becomes text, never markup.
import { leftOut, number, signed, size } from "./format.js";

/**
 * @typedef {Node | string | false | null | undefined} Child
 * @typedef {Record<string, string | number>} Attributes
 */

/** @param {Child[]} children */
export const present = (children) => /** @type {(Node | string)[]} */ (children.filter(Boolean));

/** @type {<Made extends Element>(made: Made, attributes: Attributes, children: Child[]) => Made} */
function filled(made, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  for (const child of present(children)) made.append(child);
  return made;
}

/** @type {<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, attributes: Attributes, ...children: Child[]) => HTMLElementTagNameMap[Tag]} */
export const make = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes: Attributes, ...children: Child[]) => SVGElement} */
export const draw = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {Child[]} children */
export const note = (...children) => make("p", { class: "note" }, ...children);

/** @param {Child[]} children */
export const warning = (...children) => make("p", { class: "warning" }, ...children);

/** @param {string} text */
export const aside = (text) => text !== "" && make("span", { class: "aside" }, ` ${text}`);

/** A long place breaks at its dots. @param {string} text */
export const code = (text) => make("code", {}, ...text.split(/(?=\.)/).flatMap((part, index) => [index > 0 && make("wbr", {}), part]));

/** The end of a long path, with all of it in the tooltip. @param {string} place */
export const inSource = (place) => make("code", { title: place }, place.split("/").slice(-2).join("/"));

/** @type {(text: string, tone?: string) => HTMLElement} */
export const badge = (text, tone = "") => make("span", { class: `badge ${tone}` }, text);

/** @type {(id: string, title: string, ...children: Child[]) => HTMLElement} */
export const section = (id, title, ...children) => make("section", { id }, make("h3", {}, title), ...children);

/** Rounded, with the exact number in its tooltip. @param {number} value */
export const bytes = (value) => make("data", { value, title: `${number(value)} bytes` }, size(value));

/** @type {(value: number, unit?: string) => HTMLElement} */
export const amount = (value, unit) => (unit === "bytes" ? bytes(value) : make("data", { value }, number(value)));

/** @type {(value: number, unit?: string) => HTMLElement} */
export function change(value, unit) {
  const tone = value > 0 ? "more" : value < 0 ? "less" : "aside";
  return make("data", { value, class: tone, title: signed(value, number) }, signed(value, unit === "bytes" ? size : number));
}

/** Figures under their names. @param {([string, ...Child[]] | false | null | undefined | "")[]} all */
export const facts = (...all) =>
  make("dl", {}, ...all.map((fact) => fact && make("div", {}, make("dt", {}, fact[0]), make("dd", {}, ...fact.slice(1)))));

/**
 * Says what a list lacks, and which command has it.
 * @type {(list: import("./data.js").Rows<unknown>, command: string) => Child}
 */
export const remainder = ({ rows, count }, command) =>
  count > rows.length && note(`${leftOut(count - rows.length)}. `, code(`heapwalk ${command}`), " has them.");
