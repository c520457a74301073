// The way from a root to an object.
import { parameter, toggle } from "./address.js";
import { data, EDGE_KINDS, instancesById } from "./data.js";
import { aside, badge, code, make, note } from "./dom.js";
import { counted, isNamed, labelled, number } from "./format.js";
import { mention } from "./instances.js";

/** @import { Details, Instance, Suspect } from "./data.js" */
/**
 * @typedef {{ edge: string, kind: string, node: HTMLElement, look: string, count: number, isPlumbing: boolean, isOwner?: boolean }} Step
 * @typedef {Step | { leftOut: number }} Stretch
 */

const SHORTEST_RUN = 4;

/** Steps that differ only in an index look alike. @type {(edge: string, name: string) => string} */
const lookOf = (edge, name) => `${edge.replace(/\d+/g, "0")}\n${name}`;

/** What is plumbing on the way to a suspect is also plumbing on the way to any object. */
const plumbing = new Set(data.suspects?.flatMap(({ path }) => path.flatMap((step) => ("edge" in step && step.plumbing ? [lookOf(step.edge, step.name)] : []))));

/** @type {(suspect: Suspect) => Stretch[]} */
export const stepsToSuspect = ({ path, owner }) => path.map((step) => {
  if ("left_out" in step) return { leftOut: step.left_out };
  const known = Number.isSafeInteger(step.id) && instancesById.get(String(step.id));
  return {
    edge: step.edge,
    kind: EDGE_KINDS.find((kind) => step[kind]) ?? "",
    node: known ? mention(known) : make("span", {}, labelled(step)),
    look: lookOf(step.edge, step.name),
    count: step.count,
    isPlumbing: step.plumbing === true,
    isOwner: step.id === owner?.id,
  };
});

/** @param {Instance} end */
export function stepsTo(end) {
  /** @type {Stretch[]} */
  const steps = [];
  /** @type {Instance | null} */
  let at = end;
  while (at?.details?.length) {
    /** @type {Details} */
    const details = at.details;
    const { other, label, kind } = details.retainers.rows[0];
    const look = lookOf(label, at.name);
    steps.push({ edge: label, kind, node: mention(at), look, count: 1, isPlumbing: plumbing.has(look) });
    const isCut = other !== null && !other.details;
    if (isCut) steps.push({ leftOut: details.length - 1 - (details.start?.details?.length ?? 0) });
    at = isCut ? details.start : other;
  }
  return withRunsFolded(steps.reverse());
}

/** The links of a list become one step, to the last of them. @param {Stretch[]} steps */
function withRunsFolded(steps) {
  /** @type {Stretch[][]} */
  const runs = [];
  for (const step of steps) {
    const before = runs.at(-1)?.[0];
    if (before && "look" in before && "look" in step && before.look === step.look) runs.at(-1)?.push(step);
    else runs.push([step]);
  }
  return runs.flatMap((run) => (run.length < SHORTEST_RUN ? run : [{ ...run[run.length - 1], count: run.length }]));
}

/** @param {Stretch} step */
function pathItem(step) {
  if ("leftOut" in step) return make("li", { class: "aside" }, `… ${counted(step.leftOut, "step")} left out`);
  const { edge, kind, node, count, isPlumbing, isOwner } = step;
  return make("li", { class: isPlumbing ? "plumbing" : "" },
    isNamed(edge) && make("span", {}, code(edge), make("span", { class: "aside" }, " → ")),
    node, count > 1 && aside(`${number(count)} times`), kind && badge(kind), isOwner && badge("owner", "hot"));
}

/** @param {Stretch[]} steps */
export function pathList(steps) {
  if (steps.length === 0) return note("No path leads to it from a root.");
  // The object itself stays, whatever it is.
  const plain = steps.flatMap((step, place) => {
    if ("leftOut" in step) return /** @type {Stretch[]} */ ([step]);
    if (step.isPlumbing && !step.isOwner && place < steps.length - 1) return [];
    // A variable that leads to a box names what is in the box.
    const before = steps[place - 1];
    const isInBox = before && "edge" in before && before.isPlumbing && step.edge.startsWith("(");
    return [isInBox ? { ...step, edge: before.edge } : step];
  });
  const [folded, showsAll] = [steps.length - plain.length, parameter("plumbing") !== ""];
  const button = toggle("plumbing", `${showsAll ? "Fold" : "Show"} ${counted(folded, "step")} of plumbing`);
  return make("div", {}, make("ol", { class: "path" }, ...(showsAll ? steps : plain).map(pathItem)), folded > 0 && button);
}
