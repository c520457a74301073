// All that the page shows follows from its address, so links and the back button keep the place.
import { make } from "./dom.js";

/** @typedef {Record<string, string | number>} Address */

/** The snapshots to compare stay chosen from one view to the next. */
const LASTING = ["from", "to"];

const parameters = () => new URLSearchParams(location.hash.slice(1));

/** @param {string} name */
export const parameter = (name) => parameters().get(name) ?? "";

/** @type {(kept: [string, string][], changes: Address) => string} */
function fragment(kept, changes) {
  const all = Object.entries({ ...Object.fromEntries(kept), ...changes }).map(([name, value]) => [name, String(value)]);
  return `#${new URLSearchParams(all.filter(([, value]) => value !== ""))}`;
}

/** @param {Address} address */
export const href = (address) => fragment([...parameters()].filter(([name]) => LASTING.includes(name)), address);

/** @type {(address: Address, ...children: import("./dom.js").Child[]) => HTMLElement} */
export const link = (address, ...children) => make("a", { href: href(address) }, ...children);

/** Notes a change within a view, which is no step for the back button. @param {Address} changes */
export function amend(changes) {
  history.replaceState(history.state, "", fragment([...parameters()], changes));
}

/** As `amend`, and shows the whole view again. @param {Address} changes */
export function revise(changes) {
  amend(changes);
  dispatchEvent(new Event("revised"));
}

/** A button that sets or clears one part of the address. @type {(name: string, text: string) => HTMLElement} */
export function toggle(name, text) {
  const button = make("button", { id: name, class: "more-rows" }, text);
  button.onclick = () => revise({ [name]: parameter(name) ? "" : "shown" });
  return button;
}
