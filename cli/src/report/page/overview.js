// The first view of a heap: what grows, and where the memory is.
import { compared, instances } from "./data.js";
import { aside, make, note, warning } from "./dom.js";
import { counted } from "./format.js";
import { instanceTable } from "./instances.js";
import { chart, chooser } from "./series.js";
import { suspectList } from "./suspects.js";
import { typeChanges, typeTable } from "./types.js";

/** @import { Heap, Instance } from "./data.js" */

const FIRST_ROWS = 6;
const SMALLEST_SHARE = 0.005;
/** An object that leaves more of its retained size than this to a single other one only leads there. */
const MOSTLY = 0.8;

/** Whether it goes on with a list or a tree, which its first node stands for. @param {Instance} instance */
const isLink = ({ name, details }) =>
  name === details?.dominator?.name && details.fields.rows.some(({ label }) => label === details.retainers.rows[0]?.label);

/** The heaviest objects, without those on the way to them. @param {Heap} heap */
function gatherers(heap) {
  const heaviest = heap.instances.heap[1].map((row) => instances[row]).filter((instance) => !isLink(instance));
  const passages = new Set(heaviest.flatMap(({ retained, details }) =>
    (details?.dominator && retained > MOSTLY * details.dominator.retained ? [details.dominator] : [])));
  const least = SMALLEST_SHARE * heap.snapshots[heap.chosen].bytes;
  return heaviest.filter((instance) => instance.retained > least && !passages.has(instance));
}

/** @param {Heap} heap */
export function overview(heap) {
  const [changed, heaviest] = [typeChanges(heap).filter(({ growth }) => growth[0] !== 0 || growth[1] !== 0), gatherers(heap)];
  return [
    ...heap.gaps.map((gap) => warning(`Incomplete: ${gap}`)),
    heap.snapshots.length > 1 && chart(heap),
    suspectList(heap),
    compared.length > 1 && make("section", { id: "changes" },
      make("div", { class: "heading" }, make("h2", {}, "Types that changed"), chooser()),
      changed.length > 0 ? typeTable(changed, { order: "-growth", shown: FIRST_ROWS }) : note("None did."),
      heap.types.count > heap.types.rows.length && note(`The lightest ${counted(heap.types.count - heap.types.rows.length, "type")} were left out.`)),
    heaviest.length > 0 && make("section", { id: "heaviest" },
      make("h2", {}, "Where memory gathers", aside(`in snapshot ${heap.chosen}`)), instanceTable(heaviest, FIRST_ROWS)),
  ];
}
