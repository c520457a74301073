// Times the analyzer beside its peers. Usage: node run.mjs HEAPWALK SCRATCH_DIR [BENCHMARK]...
// Needs GNU time, zstd, nqp, chromium, HEAPWALK_NODE_TOOLS and HEAPWALK_SAMPLES.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { clickTimes } from "./clicks.mjs";

const [heapwalk, scratch] = process.argv.slice(2, 4).map((path) => resolve(path));
const here = (name) => new URL(name, import.meta.url).pathname;
const sample = (name) => join(process.env.HEAPWALK_SAMPLES, "snapshots", name);
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const node = (...words) => ["node", "--max-old-space-size=12000", ...words];
mkdirSync(scratch, { recursive: true });

/** Wall seconds, CPU seconds and peak bytes. With `keepsOutput`, a peer gives its own time, without its start-up. */
function run(words, { input = "", keepsOutput = false } = {}) {
  const [report, start] = [join(scratch, "time"), performance.now()];
  const stdio = ["pipe", keepsOutput ? "pipe" : "ignore", "inherit"];
  const { status, stdout } = spawnSync("time", ["-f", "%M %U %S", "-o", report, ...words], { input, stdio });
  const seconds = keepsOutput ? JSON.parse(stdout).seconds : (performance.now() - start) / 1000;
  if (status !== 0) throw new Error(`${words.join(" ")} failed`);
  const [kibibytes, user, system] = readFileSync(report, "utf8").split(" ").map(Number);
  return { seconds, cpuSeconds: user + system, bytes: 1024 * kibibytes };
}

function made(name, make) {
  const path = join(scratch, name);
  if (!existsSync(path)) make(path);
  return path;
}

function largeNodeHeap() {
  const file = made("large.heapsnapshot", (path) => run(node(here("requests.mjs"), "570000", path)));
  const ours = () => run([heapwalk, "top", file, "--by", "retained"]);
  const peers = { DevTools: node(here("../tests/node/devtools.mjs"), file, "total"), "v8-heap-parser": node(here("vscode.mjs"), file) };
  console.log(`A Node heap of ${Math.round(statSync(file).size / 1e6)} MB, in ${(ours().bytes / statSync(file).size).toFixed(2)} times its size:`);
  for (const [name, words] of Object.entries(peers)) {
    const [before, theirs, after] = [ours(), run(words, { keepsOutput: true }), ours()].map(({ seconds }) => seconds);
    const own = (before + after) / 2;
    console.log(`  ${(theirs / own).toFixed(1)} times as fast as ${name} (${own.toFixed(1)} s and ${theirs.toFixed(1)} s)`);
  }
}

function moarSnapshot() {
  const input = 'snapshot 2\ntop objects by size\nfind objects type="Ticket"\npath 226\n';
  const ratio = () => run([heapwalk, "shell", sample("audit_v3.mvmheap")], { input }).seconds /
    run(["zstd", "-dc", "--long=27", sample("audit_v2.mvmheap.zst")]).seconds;
  console.log(`audit_v3 with top, find and path: ${median(Array.from({ length: 11 }, ratio)).toFixed(2)} times zstd's time`);
}

function longSeries() {
  const series = (count) => made(`${count}.mvmheap`, (path) =>
    run(["nqp", `--profile=${path}`, "-e", `my $i := 1; while $i++ < ${count} { nqp::force_gc() }`]));
  const converted = (count) => made(`${count}.heapwalk`, (path) => run([heapwalk, "convert", series(count), "-o", path]));
  for (const [format, file] of Object.entries({ ".mvmheap": series, ".heapwalk": converted })) {
    const [short, long] = [3, 189].map((count) => run([heapwalk, "summary", file(count)]).bytes);
    console.log(`summary of 189 snapshots in a ${format}: ${(long / short).toFixed(2)} times the memory of 3`);
  }
}

/** `targets` gives the nodes that a node points at, and `sort` one of eight types, which also names its edges. */
function writeGraph(path, count, targets, sort = () => 0) {
  const [nodes, edges] = [[], []];
  for (let index = 0; index < count; index++) {
    const [own, name] = [targets(index, count), sort()];
    nodes.push(0, name, 2 * index + 1, 16, own.length);
    for (const target of own) edges.push(0, name, 5 * target);
  }
  const meta = {
    node_fields: ["type", "name", "id", "self_size", "edge_count"], node_types: [["object"]],
    edge_fields: ["type", "name_or_index", "to_node"], edge_types: [["property"]],
  };
  writeFileSync(path, JSON.stringify({ snapshot: { meta }, nodes, edges, strings: [..."ABCDEFGH"] }));
}

function hardShapes() {
  const leaves = (count) => Array.from({ length: count / 2 }, (_, index) => count / 2 + index);
  const shapes = {
    list: (index, count) => (index === 0 ? [1, count - 1] : [index - 1, index + 1].filter((next) => next > 0 && next < count)),
    comb: (index, count) => (index >= count / 2 ? [] : index === 0 ? [1, ...leaves(count)] : index === count / 2 - 1 ? leaves(count) : [index + 1]),
  };
  for (const [name, targets] of Object.entries(shapes)) {
    const time = (count) => {
      const file = made(`${name}-${count}.heapsnapshot`, (path) => writeGraph(path, count, targets));
      return run([heapwalk, "top", file, "--by", "retained"]).seconds;
    };
    console.log(`A ${name} of a million nodes: ${median(Array.from({ length: 7 }, () => time(1e6) / time(1e5))).toFixed(1)} times one of 100,000`);
  }
}

/** Whole numbers below a limit, the same in each run. */
function seeded(state = 1) {
  return (limit) => (state = (state * 48271) % 2147483647) % limit;
}

function growingCosts() {
  const heaps = (name, targets) => (count) => [0.9, 1].map((part) => made(`${name}-${part * count}.heapsnapshot`, (path) => {
    const random = seeded();
    writeGraph(path, part * count, (index, count) => targets(index, count, random), () => random(8));
  }));
  const chain = heaps("chain", (index, count) => (index + 1 < count ? [index + 1] : []));
  const mesh = heaps("mesh", (index, count, random) => [(index + 1) % count, random(count)]);
  const stacks = (count) => [made(`${count}.folded`, (path) => writeFileSync(path, Array.from({ length: count },
    (_, index) => `main;m${index % 1000} (a.c:${index % 1000});f${index} (b${index % 5000}.c:${index}) 3\n`).join("")))];
  const last = (count) => String(2 * count - 1);
  const questions = (files, count) => ({
    path: [files[1], last(count)], show: [files[1], last(count)], retainers: [files[1], last(count)], find: [files[1]],
    waste: [files[1]], leaks: files, diff: files, flame: [files[1], "-o", "-"], report: [...files, "-o", "-"],
  });
  for (const [name, make, usual] of [["A chain of mixed types", chain, 1e6], ["A random mesh", mesh, 1e6], ["Distinct folded stacks", stacks, 2e5]]) {
    const [small, large] = [usual, 10 * usual].map((count) => {
      const files = make(count);
      const all = { top: [files.at(-1), "--by", "retained"], ...(files.length > 1 ? questions(files, count) : { lines: files }) };
      return Object.entries(all).map(([verb, words]) => ({ verb, ...run([heapwalk, verb, ...words]) }));
    });
    console.log(`${name}, ${usual} and ten times as many:`);
    small.forEach(({ verb, cpuSeconds, bytes }, place) => {
      const memory = [bytes / small[0].bytes, large[place].bytes / large[0].bytes].map((ratio) => ratio.toFixed(1)).join(" and ");
      console.log(`  ${verb}: ${cpuSeconds.toFixed(2)} s, then ${(large[place].cpuSeconds / cpuSeconds).toFixed(1)} times that; ${memory} times top's memory`);
    });
  }
}

async function largeReport() {
  const [earlier, page] = ["earlier.heapsnapshot", "report.html"].map((name) => join(scratch, name));
  const later = made("later.heapsnapshot", (path) => run(node(here("requests.mjs"), "1300000", earlier, "1430000", path)));
  const series = made("both.heapwalk", (path) => run([heapwalk, "convert", earlier, later, "-o", path]));
  const single = made("later.heapwalk", (path) => run([heapwalk, "convert", later, "-o", path]));
  // What the report is given, and what `top` is given for each of those snapshots.
  const inputs = {
    "one .heapwalk snapshot": [[single], [[single]]],
    "two .heapwalk snapshots": [[series], [[series, "--snapshot", "0"], [series]]],
    "one .heapsnapshot": [[later], [[later]]],
    "two .heapsnapshot files": [[earlier, later], [[earlier], [later]]],
  };
  console.log("The report of a Node heap of 10 million nodes:");
  for (const [name, [files, snapshots]] of Object.entries(inputs)) {
    const rounds = Array.from({ length: 3 }, () => ({
      tops: snapshots.map((words) => run([heapwalk, "top", ...words, "--by", "retained"])),
      report: run([heapwalk, "report", ...files, "-o", page]),
    }));
    const ratio = (key) => median(rounds.map(({ tops, report }) => report[key] / tops.reduce((sum, top) => sum + top[key], 0))).toFixed(2);
    const megabytes = (statSync(page).size / 1e6).toFixed(1);
    console.log(`  ${name}: ${megabytes} MB, in ${ratio("seconds")} times the time of top, and ${ratio("cpuSeconds")} times its CPU time`);
  }
  for (const [name, wall, cpu] of await clickTimes(page)) console.log(`  a click on ${name}: ${wall.toFixed(0)} ms, and ${cpu.toFixed(0)} ms of CPU time`);
}

const wanted = process.argv.slice(4);
for (const benchmark of [moarSnapshot, hardShapes, growingCosts, longSeries, largeNodeHeap, largeReport]) {
  if (wanted.length === 0 || wanted.includes(benchmark.name)) await benchmark();
}
