// Times rustc on 500 structs, with heapwalk's derive and with get-size2's.
// Usage: compile.mjs TARGET_DIR
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const target = process.argv[2];
const manifest = join(dirname(fileURLToPath(import.meta.url)), "Cargo.toml");
const built = execFileSync("cargo", ["build", "--quiet", "--message-format=json", "--manifest-path", manifest, "--target-dir", target]);
const files = `${built}`.trim().split("\n").flatMap((line) => JSON.parse(line).filenames ?? []);
const folder = join(target, "structs");
mkdirSync(folder, { recursive: true });

// The first twenty structs are parts of the others. A type of std costs the derive least, and one held inline most.
const part = (number, place) => (number < 20 ? "u8" : `S${(number + place) % 20}`);
const shapes = {
  "6 fields of std, 2 of its own": (number) => [
    "u64", "String", "Vec<u32>", "Option<String>", "HashMap<u64, String>", "bool",
    `Vec<${part(number, 0)}>`, part(number, 1),
  ],
  "8 of its own, inline": (number) => Array.from({ length: 8 }, (_, place) => part(number, place)),
};

function seconds(library, derive, fieldsOf, emit) {
  const structs = Array.from({ length: 500 }, (_, number) => {
    const fields = fieldsOf(number).map((type, index) => `pub f${index}: ${type}`);
    return `#[derive(${library}::${derive})] pub struct S${number} { ${fields.join(", ")} }`;
  });
  const source = join(folder, "lib.rs");
  writeFileSync(source, `pub use std::collections::HashMap;\n${structs.join("\n")}\n`);
  const rlib = files.find((file) => new RegExp(`lib${library}-\\w+\\.rlib$`).test(file));
  const start = performance.now();
  execFileSync("rustc", ["--edition=2024", "--crate-type=lib", `--emit=${emit}`, "--out-dir", folder,
    "-L", dirname(rlib), "--extern", `${library}=${rlib}`, source]);
  return (performance.now() - start) / 1000;
}

const median = (numbers) => numbers.sort((one, other) => one - other)[numbers.length >> 1];
console.log("Seconds for 500 structs                  heapwalk get-size2     ratio");
for (const [name, fieldsOf] of Object.entries(shapes)) {
  for (const [work, emit] of [["check", "metadata"], ["build", "link"]]) {
    const pairs = Array.from({ length: 5 }, () =>
      [seconds("heapwalk", "Walk", fieldsOf, emit), seconds("get_size2", "GetSize", fieldsOf, emit)]);
    const columns = [pairs.map(([ours]) => ours), pairs.map(([, theirs]) => theirs), pairs.map(([ours, theirs]) => ours / theirs)];
    console.log(`${name}, ${work}`.padEnd(39) + columns.map((column) => median(column).toFixed(2).padStart(10)).join(""));
  }
}
