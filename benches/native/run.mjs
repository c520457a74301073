// What `heapwalk run` costs a program, beside heaptrack, and what a snapshot takes.
// Takes the `heapwalk` command and a folder to work in.
import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync } from "node:fs";
import { resolve } from "node:path";

const [heapwalk, folder] = process.argv.slice(2).map((path) => resolve(path));
const here = import.meta.dirname;
const WATCHED = [heapwalk, "run", "-o", "heap.heapwalk", "--"];
const RECORDED = ["heaptrack", "-o", "recorded"];
mkdirSync(folder, { recursive: true });
for (const name of ["churn", "heap"]) {
  execFileSync(process.env.CC ?? "cc", ["-O2", "-g", "-pthread", `${here}/${name}.c`, "-o", `${folder}/${name}`]);
}

/** Each program measures itself, so neither the last snapshot nor heaptrack's second process counts. */
function figures([program, ...words]) {
  rmSync(`${folder}/heap.heapwalk`, { force: true });
  const env = { ...process.env, PYTHONMALLOC: "malloc" };
  const printed = execFileSync(program, words.map(String), { cwd: folder, env, encoding: "utf8", stdio: "pipe" });
  return printed.match(/^figures (.*)/m)[1].split(" ").map(Number);
}

/** The least of each figure. The lines take turns, so that noise hits all alike. */
function best(times, lines) {
  const runs = Array.from({ length: times }, () => lines.map(figures));
  return runs[0].map((found, line) => found.map((_, figure) => Math.min(...runs.map((run) => run[line][figure]))));
}

const ratio = (part, whole) => (part / whole).toFixed(2);

for (const threads of [1, 2]) {
  for (const kept of [1, 1000, 100_000]) {
    const loop = (turns) => ["./churn", threads, kept, turns];
    const [[alone], [ours]] = best(5, [loop(3_000_000), [...WATCHED, ...loop(3_000_000)]]);
    const [theirs] = figures([...RECORDED, ...loop(300_000)]);
    const name = `Only allocating, threads ${threads}, live blocks ${kept}, ${(alone * 1e9).toFixed(0)} ns alone`;
    console.log(`${name}: run ${ratio(ours, alone)}, heaptrack ${ratio(theirs, alone)}`);
  }
}

const python = ["/usr/bin/python3", `${here}/documents.py`];
const [alone, ours] = best(7, [python, [...WATCHED, ...python]]);
const theirs = figures([...RECORDED, ...python]);
for (const [figure, name] of ["time", "memory"].entries()) {
  console.log(`CPython, ${name}: run ${ratio(ours[figure], alone[figure])}, heaptrack ${ratio(theirs[figure], alone[figure])}`);
}

for (const millions of [1, 8, 10]) {
  const [[fork, pause, seconds, kilobytes]] = best(3, [[...WATCHED, "./heap", millions * 1e6]]);
  const paused = `a pause of ${(pause * 1000).toFixed(1)} ms, ${ratio(pause, fork)} times a fork`;
  const each = `${ratio(seconds, millions)} s and ${(kilobytes / 1024 / millions).toFixed(0)} MiB a million`;
  console.log(`${millions} million blocks: ${paused}; in the file after ${seconds.toFixed(1)} s, ${each}`);
}
