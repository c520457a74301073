// Times @vscode/v8-heap-parser from the file to the retained sizes of its classes.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { tool } from "../tests/node/tools.mjs";

const parser = tool(join(process.env.HEAPWALK_NODE_TOOLS, "node_modules/@vscode/v8-heap-parser/pkg/nodejs/v8_heap_parser.js"));
const start = performance.now();
parser.decode_bytes(readFileSync(process.argv[2])).get_class_groups(0, 15, false);
console.log(JSON.stringify({ seconds: (performance.now() - start) / 1000 }));
