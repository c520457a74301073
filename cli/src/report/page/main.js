// Chooses the view that the address names, and listens to the keyboard.
import { amend, href, link, parameter } from "./address.js";
import { data, instancesById } from "./data.js";
import { amount, byId, bytes, make, note, present } from "./dom.js";
import { counted, number, spoken } from "./format.js";
import { functionsView, linesView } from "./lines.js";
import { objectView } from "./object.js";
import { overview } from "./overview.js";
import { pictureView, showPicture } from "./picture.js";
import { searchView } from "./search.js";
import { suspectView } from "./suspects.js";
import { typesView, typeView } from "./types.js";

const { files, heap, profile, lines, suspects } = data;
const TABS = Object.entries({
  overview: heap && "Overview",
  types: heap && "Types",
  picture: heap?.instances.boxes.length ? "Dominators" : "Flame graph",
  functions: profile && "Functions",
  lines: lines && "Lines",
}).filter(([, title]) => title);
const TAB_OF = new Map([["suspect", "overview"], ["type", "types"]]);

const [view, searchField] = [byId("view"), /** @type {HTMLInputElement} */ (byId("search"))];
const currentView = () => parameter("view") || TABS[0][0];

/** Nothing, if the address names what is not here. */
function content() {
  const [rank, row, id] = [Number(parameter("rank")) - 1, Number(parameter("row")), parameter("id")];
  switch (currentView()) {
    case "overview": return heap && overview(heap);
    case "suspect": return heap && suspects?.[rank] && suspectView(heap, suspects[rank], rank);
    case "types": return heap && typesView(heap);
    case "type": return heap?.types.rows[row] && typeView(heap, heap.types.rows[row], row);
    case "object": return heap && objectView(heap, id, instancesById.get(id));
    case "picture": return pictureView();
    case "functions": return profile && functionsView(profile);
    case "lines": return lines && linesView(lines);
    case "search": return searchView(parameter("for"));
  }
}

function render() {
  const [name, focused] = [currentView(), document.activeElement?.id];
  byId("tabs").replaceChildren(...TABS.map(([tab, title]) => {
    const made = link({ view: tab }, title);
    if (tab === (TAB_OF.get(name) ?? name)) made.ariaCurrent = "page";
    return made;
  }));
  if (searchField.value !== parameter("for")) searchField.value = parameter("for");
  view.replaceChildren(...present(content() ?? [note("This report has no such view.")]));
  showPicture(name === "picture");
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

/** The first link of each row, which is what `j` and `k` move between. */
const rowLinks = () => [...view.querySelectorAll("tbody tr, li")].flatMap((row) => row.querySelector("a") ?? []);

/** @param {number} step */
function moveFocus(step) {
  const all = rowLinks();
  const place = all.findIndex((found) => found === document.activeElement);
  all[Math.max(0, Math.min(place + step, all.length - 1))]?.focus();
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

/** @type {Map<string, () => void>} */
const KEYS = new Map([
  ["/", () => searchField.select()],
  ["j", () => moveFocus(1)],
  ["k", () => moveFocus(-1)],
  ["b", () => history.back()],
  ["t", switchTheme],
]);
TABS.forEach(([tab], place) => KEYS.set(String(place + 1), () => (location.hash = href({ view: tab }))));

addEventListener("keydown", (event) => {
  const { target, key, ctrlKey, metaKey, altKey } = event;
  if (target instanceof HTMLInputElement || target instanceof HTMLSelectElement) {
    if (target instanceof HTMLSelectElement || !["Enter", "ArrowDown", "Escape"].includes(key)) return;
    target.blur();
    if (key !== "Escape") moveFocus(1);
  } else if (KEYS.has(key) && !ctrlKey && !metaKey && !altKey) {
    KEYS.get(key)?.();
  } else {
    return;
  }
  event.preventDefault();
});

// The back button returns to the row that was left.
view.addEventListener("click", ({ target }) => {
  const followed = target instanceof Element && target.closest("a");
  if (followed) history.replaceState({ top: scrollY, link: [...view.querySelectorAll("a")].indexOf(followed) }, "");
});
addEventListener("hashchange", () => {
  const staysInPicture = currentView() === "picture" && !byId("picture").hidden;
  render();
  if (!staysInPicture) scrollTo(0, history.state?.top ?? 0);
  view.querySelectorAll("a")[history.state?.link]?.focus({ preventScroll: true });
});
addEventListener("revised", render);

searchField.oninput = () => {
  if (currentView() !== "search") history.pushState(null, "", href({ view: "search" }));
  amend({ for: searchField.value });
  render();
};
byId("theme").onclick = switchTheme;

function totals() {
  if (!heap) return profile?.metrics.map(({ name, unit, total }) => make("span", {}, `${spoken(name)} `, amount(total, unit))) ?? [];
  const [snapshot, [all], kept] = [heap.snapshots[heap.chosen], heap.instances.heap, heap.details.length];
  return [
    make("span", {}, `Snapshot ${heap.chosen}: `, bytes(snapshot.bytes), ` in ${counted(snapshot.objects, "object")}`),
    kept < all && make("span", {}, `This page has ${number(kept)} of them, the heaviest first; the rest were left out`),
  ];
}

document.title = byId("title").textContent = files.length > 3 ? `${files[0]} … ${files.at(-1)}` : files.join(", ");
byId("totals").append(...present(totals()));
history.scrollRestoration = "manual";
render();
