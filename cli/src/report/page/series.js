// The heap over time, and the choice of two snapshots.
import { parameter, revise } from "./address.js";
import { compared } from "./data.js";
import { draw, make } from "./dom.js";
import { counted, duration, size } from "./format.js";

/** @import { Heap, Snapshot } from "./data.js" */

const MOST_TICKS = 6;

/** The places in `compared` of the two snapshots that were chosen. */
export function pair() {
  const place = (/** @type {string} */ name) => compared.map(String).indexOf(parameter(name));
  return { from: Math.max(place("from"), 0), to: place("to") < 0 ? compared.length - 1 : place("to") };
}

export function chooser() {
  const chosen = pair();
  const menu = (/** @type {"from" | "to"} */ name) => {
    const select = make("select", { id: name, "aria-label": `Compare ${name} snapshot` }, ...compared.map((index) => make("option", {}, String(index))));
    select.selectedIndex = chosen[name];
    select.onchange = () => revise({ [name]: select.value });
    return select;
  };
  return compared.length > 1 && make("span", { class: "chooser" }, "Compare snapshot ", menu("from"), " with ", menu("to"));
}

/** A round number of bytes, of which two to four reach `most`. @param {number} most */
function tickOf(most) {
  const unit = 1024 ** Math.floor(Math.log2(Math.max(most / 4, 1)) / 10);
  return unit * ([1, 2, 5, 10, 20, 50, 100, 200, 500].find((step) => 4 * step * unit >= most) ?? 1024);
}

/** A line over its area, stretched to fill its parent. @type {(values: number[], top: number) => SVGElement} */
function curve(values, top) {
  const points = values.map((value, place) => `${place},${1 - value / (top || 1)}`).join(" ");
  return draw("svg", { viewBox: `0 0 ${values.length - 1} 1`, preserveAspectRatio: "none", class: "curve" },
    draw("polygon", { points: `0,1 ${points} ${values.length - 1},1` }), draw("polyline", { points }));
}

/** @param {number[]} values */
export const sparkline = (values) =>
  make("span", { class: "sparkline", title: values.map(size).join(" → ") }, curve(values, Math.max(...values)));

/** @param {Heap} heap */
export function chart({ snapshots }) {
  const most = snapshots.reduce((most, { bytes }) => Math.max(most, bytes), 1);
  const tick = tickOf(most);
  const [top, last, { from, to }] = [tick * Math.ceil(most / tick), snapshots.length - 1, pair()];
  const x = (/** @type {number} */ index) => `${(100 * index) / last}%`;
  const y = (/** @type {number} */ bytes) => `${100 - (100 * bytes) / top}%`;
  const since = (/** @type {Snapshot} */ { time }) => (Date.parse(time ?? "") - Date.parse(snapshots[0].time ?? "")) / 1000;
  // Times are in whole seconds, which say nothing of a shorter series.
  const hasTimes = since(snapshots[last]) >= last && snapshots.every((snapshot) => since(snapshot) >= 0);

  const levels = Array.from({ length: top / tick + 1 }, (_, step) => step * tick).flatMap((bytes) => [
    draw("line", { x1: 0, x2: "100%", y1: y(bytes), y2: y(bytes) }),
    draw("text", { x: -10, y: y(bytes), dy: 4, "text-anchor": "end", class: "level" }, size(bytes).replace(".0", "")),
  ]);
  const labels = snapshots.filter(({ index }) => index % Math.ceil(snapshots.length / MOST_TICKS) === 0).flatMap((snapshot) => {
    const at = { x: x(snapshot.index), y: "100%", "text-anchor": "middle" };
    return [draw("text", { ...at, dy: 18 }, String(snapshot.index)), hasTimes && draw("text", { ...at, dy: 32 }, duration(since(snapshot)))];
  });
  const points = snapshots.map(({ index, bytes, objects, time, gaps, at_exit }) => {
    const said = [size(bytes), counted(objects, "object"), gaps && "incomplete", at_exit && "at exit", time].filter(Boolean);
    const isChosen = index === compared[from] || index === compared[to];
    return draw("circle", { cx: x(index), cy: y(bytes), r: isChosen ? 5 : last > 60 ? 1.5 : 3, class: gaps ? "incomplete" : "" },
      draw("title", {}, `Snapshot ${index}: ${said.join(", ")}`));
  });
  return make("div", { id: "timeline", class: hasTimes ? "timed" : "" },
    draw("svg", { role: "img", "aria-label": "The size of the heap in each snapshot" },
      ...levels, curve(snapshots.map(({ bytes }) => bytes), top), draw("text", { x: -10, y: "100%", dy: 18, "text-anchor": "end" }, "snapshot"),
      ...labels, ...points));
}
