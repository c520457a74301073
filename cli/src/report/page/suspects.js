// What grows.
import { link, parameter, toggle } from "./address.js";
import { compared, data, instances } from "./data.js";
import { aside, badge, bytes, change, code, facts, inSource, make, note, remainder, section, warning } from "./dom.js";
import { counted, labelled, size, source } from "./format.js";
import { largest } from "./instances.js";
import { lineTable } from "./lines.js";
import { pathList, stepsToSuspect } from "./path.js";
import { pair, sparkline } from "./series.js";
import { figures, table } from "./table.js";

/** @import { Heap, Suspect } from "./data.js" */

/** A suspect that grew by less than this share of the greatest growth is shown only on request. */
const SMALLEST_GROWTH = 0.01;

/** @param {Suspect} suspect */
const verdicts = ({ trend, warm_up }) => [
  warm_up && badge("the runtime warming up"),
  trend && (trend === "growing" ? badge("still growing", warm_up ? "" : "hot") : badge("levelled off")),
];

/** Per second, unless that rounds to nothing. @param {number} perSecond */
const rate = (perSecond) => (perSecond >= 10 ? `${size(perSecond)}/s` : `${size(3600 * perSecond)}/h`);

/** @param {Suspect} suspect */
const knownLines = ({ lines }) => lines.filter(({ file }) => file !== "(no source)");

/** @param {Suspect} suspect */
function otherHolders({ also_held_by = [] }) {
  const places = also_held_by.flatMap((place, index) => [index > 0 && ", ", code(place)]);
  return places.length > 0 && warning("Also held by ", ...places, ". Clearing only one of them frees nothing.");
}

/** Its change between the two snapshots that were chosen, unless those are the ends. @param {Suspect} suspect */
function chosenChange({ retained }) {
  const { from, to } = pair();
  const isWhole = from === 0 && to === compared.length - 1;
  return !isWhole && note("From snapshot ", `${compared[from]} to ${compared[to]}: `, change(retained[to] - retained[from], "bytes"));
}

/** @type {(heap: Heap, suspect: Suspect, rank: number) => HTMLElement} */
export function suspectCard(heap, suspect, rank) {
  const [[count], [line], example] = [heap.instances.suspects[rank], knownLines(suspect), heap.instances.examples[rank]];
  return make("li", { class: suspect.warm_up ? "suspect innocent" : "suspect" },
    make("div", {},
      make("h3", {}, link({ view: "suspect", rank: rank + 1 }, code(suspect.place)), ...verdicts(suspect)),
      note(`${counted(count, "instance")} of `, make("b", {}, suspect.name), suspect.owner && `, held by ${labelled(suspect.owner)}`, ". ",
        example !== null && link({ view: "object", id: instances[example].id }, "See one")),
      line && note("Allocated at ", inSource(source(line)), line.function && ` in ${line.function}`),
      chosenChange(suspect), otherHolders(suspect)),
    sparkline(suspect.retained),
    make("div", { class: "growth" }, change(suspect.growth_bytes, "bytes"), suspect.bytes_per_second !== undefined && aside(rate(suspect.bytes_per_second))));
}

/** @param {Heap} heap */
export function suspectList(heap) {
  const { suspects, suspect_count = 0, set_aside, no_verdict, caveats } = data;
  if (!suspects) return no_verdict ? warning(`No verdict on what grows: ${no_verdict}.`) : note("To see what grows, give two snapshots or more.");
  const least = SMALLEST_GROWTH * Math.max(...suspects.map(({ growth_bytes, warm_up }) => (warm_up ? 0 : growth_bytes)));
  const shown = suspects.filter(({ growth_bytes, warm_up }, rank) => rank === 0 || parameter("lesser") || (growth_bytes >= least && !warm_up));
  const rest = toggle("lesser", `Show ${counted(suspects.length - shown.length, "lesser suspect")}`);
  return make("section", { id: "suspects" },
    make("h2", {}, "What grows", aside(`from snapshot ${compared[0]} to ${compared.at(-1)}`)),
    caveats && warning(caveats),
    suspects.length === 0 && note("Nothing that the roots reach kept growing."),
    make("ol", {}, ...shown.map((suspect) => suspectCard(heap, suspect, suspects.indexOf(suspect)))),
    shown.length < suspects.length ? rest : remainder({ rows: suspects, count: suspect_count }, "leaks --limit N"),
    set_aside && note(set_aside.replace("`--all`", "heapwalk leaks --all")));
}

/** @type {(heap: Heap, suspect: Suspect, rank: number) => import("./dom.js").Child[]} */
export function suspectView(heap, suspect, rank) {
  const { place, name, growth_bytes, bytes_per_second, retained, types, lines_estimated } = suspect;
  const lines = knownLines(suspect);
  return [
    make("h2", {}, code(place), ...verdicts(suspect)),
    facts(["grew by", change(growth_bytes, "bytes")], bytes_per_second !== undefined && ["rate", rate(bytes_per_second)],
      ["retains", bytes(retained[retained.length - 1])], ["over time", sparkline(retained)]),
    chosenChange(suspect), otherHolders(suspect),
    section("instances", `The largest of ${counted(heap.instances.suspects[rank][0], "instance")} of ${name}`, ...largest(heap.instances.suspects[rank], 8)),
    make("div", { class: "columns" },
      section("path", "Path from a root", pathList(stepsToSuspect(suspect))),
      types.length > 0 && section("grown", "What grew most", table("grown", [
        { title: "type", key: (row) => row.name, cell: (row) => [row.name] },
        figures("count", (row) => row.growth_count, change),
        figures("own", (row) => row.growth_bytes, (value) => change(value, "bytes")),
      ], types, { order: "-own" }))),
    lines.length > 0 && section("lines", lines_estimated ? "Allocated at, estimated from samples" : "Allocated at", lineTable(lines, "bytes")),
  ];
}
