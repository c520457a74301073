// The tracking allocator beside heaptrack and the dhat crate, and our reader beside heaptrack_print.
// Takes the `heapwalk` command and a folder to work in.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";

const [heapwalk, folder] = process.argv.slice(2).map((path) => resolve(path));
const ROUNDS = 1_000_000;
mkdirSync(folder, { recursive: true });

function build(name, flags) {
  const env = { ...process.env, RUSTFLAGS: flags, CARGO_TARGET_DIR: `${folder}/${name}` };
  execFileSync("cargo", ["build", "--quiet", "--release"], { cwd: import.meta.dirname, env, stdio: "inherit" });
  return `${folder}/${name}/release`;
}

/** Seconds on the clock, and the most kilobytes. heaptrack's interpreter can take all memory, hence the cap. */
function run(line) {
  const start = performance.now();
  const { status, stderr } = spawnSync("sh", ["-c", `ulimit -v 1500000; exec time -o usage -f %M ${line} >/dev/null`], { cwd: folder });
  if (status !== 0) throw new Error(`${line}: ${stderr}`);
  return [(performance.now() - start) / 1000, Number(readFileSync(`${folder}/usage`, "utf8"))];
}

/** The least of each figure. The lines take turns, so that noise hits all alike. */
function best(times, lines) {
  const runs = Array.from({ length: times }, () => lines.map(run));
  return lines.map((_, line) => [0, 1].map((figure) => Math.min(...runs.map((found) => found[line][figure]))));
}

for (const [name, flags] of [["frame-pointers", "-Cforce-frame-pointers=yes"], ["no-frame-pointers", ""]]) {
  const built = build(name, flags);
  const modes = ["off", "sampled", "every"];
  const [[plain], ...tracked] = best(15, [`${built}/plain ${ROUNDS}`, ...modes.map((mode) => `${built}/tracked ${ROUNDS} ${mode}`)]);
  const [[heaptrack], [dhat]] = best(1, [`heaptrack -o recorded ${built}/plain ${ROUNDS}`, `${built}/dhat ${ROUNDS / 10}`]);
  const [[plainOnTwo], [everyOnTwo]] = best(15, [`env THREADS=2 ${built}/plain ${ROUNDS}`, `env THREADS=2 ${built}/tracked ${ROUNDS} every`]);
  const onTwo = ["every on two threads", (everyOnTwo * plain) / plainOnTwo];
  const ratios = [...modes.map((mode, index) => [mode, tracked[index][0]]), onTwo, ["heaptrack", heaptrack], ["dhat", 10 * dhat]];
  console.log(`${name}, ${plain.toFixed(2)} s alone:`, ratios.map(([who, time]) => `${who} ${(time / plain).toFixed(2)}`).join(", "));
}

const { allocations } = JSON.parse(execFileSync(heapwalk, ["summary", "--json", "recorded.zst"], { cwd: folder })).metrics;
const [ours, theirs] = best(5, [`${heapwalk} top recorded.zst`, "heaptrack_print recorded.zst"]);
const [speed, memory] = [theirs[0] / ours[0], ours[1] / theirs[1]].map((ratio) => ratio.toFixed(2));
console.log(`Reading ${allocations} allocations: ${speed} times as fast as heaptrack_print, in ${memory} of its memory`);
