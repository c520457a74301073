// What the command wrote into the page.

/**
 * @template Row
 * @typedef {{ rows: Row[], count: number }} Rows The first rows, and how many there are.
 */
/**
 * @typedef {{ name: string, repr?: string, group?: string, file?: string, line?: number }} Identity
 * @typedef {Identity & { history: [count: number, bytes: number, retained: number][] }} Type
 * @typedef {{ file: string, line: number, function: string, value: number, inclusive: number, count?: number }} Line
 * @typedef {Identity & { count: number, value: number, inclusive: number }} Callee
 * @typedef {{ name: string, unit: string, total: number }} Metric
 * @typedef {{ index: number, bytes: number, objects: number, time?: string, gaps?: number, at_exit?: true }} Snapshot
 * @typedef {Identity & { id: number, label?: string, text?: string }} Named
 * @typedef {Partial<Record<"weak" | "guess" | "borrow" | "bookkeeping" | "plumbing", true>>} Marks
 * @typedef {Named & Marks & { edge: string, count: number }} SuspectStep
 *
 * @typedef {object} Suspect A row of `heapwalk leaks --json`.
 * @property {string} place
 * @property {string} name
 * @property {number} growth_bytes
 * @property {number[]} retained
 * @property {Named | null} owner
 * @property {{ name: string, growth_count: number, growth_bytes: number }[]} types
 * @property {(SuspectStep | { left_out: number })[]} path
 * @property {Line[]} lines
 * @property {"growing" | "levelled"} [trend]
 * @property {number} [bytes_per_second]
 * @property {boolean} [warm_up]
 * @property {string[]} [also_held_by]
 * @property {boolean} [lines_estimated]
 */
/**
 * A heap's tables refer to texts, nodes, types and stacks by their rows.
 * @typedef {[id: string, name: number, type: number | null, bytes: number, retained: number, label: number, text: number, isStatic: number]} NodeRow
 * @typedef {[node: number | null, label: number, kind: number]} LinkRow
 * @typedef {[node: number, place: number | null, dominator: number | null, length: number, start: number | null, stack: number | null,
 *   fieldCount: number, fields: LinkRow[], retainerCount: number, retainers: LinkRow[]]} DetailsRow
 * @typedef {[count: number, largest: number[]]} Group
 *
 * @typedef {object} Heap
 * @property {number} chosen
 * @property {Snapshot[]} snapshots
 * @property {string[]} gaps
 * @property {Rows<Type>} types
 * @property {string[]} texts
 * @property {NodeRow[]} nodes
 * @property {DetailsRow[]} details
 * @property {[depth: number, frames: [name: number, place: number][]][]} stacks
 * @property {{ heap: Group, examples: (number | null)[], suspects: Group[], types: Group[], boxes: Group[] }} instances
 *
 * @typedef {object} Data
 * @property {string[]} files
 * @property {Heap} [heap]
 * @property {{ metrics: Metric[], metric: Metric, functions: Rows<Callee> }} [profile]
 * @property {Rows<Line> & { metric: string, unit: string, unknown?: number }} [lines]
 * @property {Suspect[]} [suspects]
 * @property {number} [suspect_count]
 * @property {{ compared: number[] }} [comparison]
 * @property {string} [set_aside]
 * @property {string} [caveats]
 * @property {string} [no_verdict]
 */
/**
 * @typedef {{ id: string, name: string, type: number | null, bytes: number, retained: number, label: string, text: string,
 *   isStatic: boolean, details?: Details }} Instance Only those with details have a page.
 * @typedef {{ other: Instance | null, label: string, kind: string }} Link The other end of a root's edge is null.
 *
 * @typedef {object} Details
 * @property {string} place
 * @property {Instance | null} dominator
 * @property {number} length Of its path, and 0 if it has none.
 * @property {Instance | null} start Where the first steps of a long path end.
 * @property {Rows<{ name: string, place: string }> | null} stack
 * @property {Rows<Link>} fields
 * @property {Rows<Link>} retainers The last edge of its path comes first.
 */

/** @type {Data} */
export const data = JSON.parse(document.getElementById("data")?.textContent ?? "");

export const EDGE_KINDS = /** @type {const} */ (["weak", "guess", "borrow", "bookkeeping"]);

/** @param {Heap} heap */
function unpack({ texts, nodes, details, stacks }) {
  /** @type {Instance[]} */
  const all = nodes.map(([id, name, type, bytes, retained, label, text, isStatic]) => (
    { id, name: texts[name], type, bytes, retained, label: texts[label], text: texts[text], isStatic: isStatic === 1, details: undefined }));
  const at = (/** @type {number | null} */ row) => (row === null ? null : all[row]);
  const link = (/** @type {LinkRow} */ [row, label, kind]) => ({ other: at(row), label: texts[label], kind: kind ? EDGE_KINDS[kind - 1] : "" });
  const traces = stacks.map(([count, frames]) => ({ count, rows: frames.map(([name, place]) => ({ name: texts[name], place: texts[place] })) }));
  for (const [row, place, dominator, length, start, stack, fieldCount, fields, retainerCount, retainers] of details) {
    all[row].details = {
      place: place === null ? "" : texts[place],
      dominator: at(dominator),
      length,
      start: at(start),
      stack: stack === null ? null : traces[stack],
      fields: { rows: fields.map(link), count: fieldCount },
      retainers: { rows: retainers.map(link), count: retainerCount },
    };
  }
  return all;
}

export const instances = data.heap ? unpack(data.heap) : [];
export const instancesById = new Map(instances.map((instance) => [instance.id, instance]));

/** The snapshots that each type's history and each suspect's sizes are of. */
export const compared = data.comparison?.compared ?? [data.heap?.chosen ?? 0];
