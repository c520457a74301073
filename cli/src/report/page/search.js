// One search over all that the page has.
import { data, instances } from "./data.js";
import { make, note, section } from "./dom.js";
import { counted } from "./format.js";
import { instanceTable } from "./instances.js";
import { functionTable, functionText, lineTable, lineText } from "./lines.js";
import { suspectCard } from "./suspects.js";
import { typeChanges, typeTable, typeText } from "./types.js";

const FIRST_MATCHES = 10;

const explorable = instances.filter(({ details }) => details);

/** @param {string} query */
export function searchView(query) {
  const { heap, profile, lines, suspects = [] } = data;
  const wanted = query.trim().toLowerCase();
  const has = (/** @type {string | undefined} */ text = "") => text.toLowerCase().includes(wanted);

  /** @type {<Row>(noun: string, rows: Row[], show: (rows: Row[]) => HTMLElement) => import("./dom.js").Child} */
  const matches = (noun, rows, show) => rows.length > 0 && section(`${noun}s`, counted(rows.length, noun), show(rows));
  const objects = explorable.filter(({ id, name, label, text, details }) =>
    id === wanted.replace(/^#/, "") || has(name) || has(label) || has(text) || has(details?.place));
  const found = [
    heap && matches("suspect", suspects.filter(({ place, name }) => has(place) || has(name)), (rows) =>
      make("ol", {}, ...rows.map((suspect) => suspectCard(heap, suspect, suspects.indexOf(suspect))))),
    heap && matches("type", typeChanges(heap).filter((row) => has(typeText(row))), (rows) => typeTable(rows, { shown: FIRST_MATCHES })),
    matches("object", objects, (rows) => instanceTable(rows, FIRST_MATCHES)),
    profile && matches("function", profile.functions.rows.filter((row) => has(functionText(row))), (rows) =>
      functionTable(rows, profile.metric.unit, FIRST_MATCHES)),
    lines && matches("line", lines.rows.filter((row) => has(lineText(row))), (rows) => lineTable(rows, lines.unit, FIRST_MATCHES)),
  ];
  const isPartial = explorable.length < (heap?.instances.heap[0] ?? 0);
  return [
    make("h2", {}, found.some(Boolean) ? "Matches for " : "Nothing matches ", make("q", {}, query)),
    isPartial && note(`Only the ${counted(explorable.length, "object")} on this page were searched.`),
    ...found,
  ];
}
