// Writes heaps of seven nodes to a request. Usage: node requests.mjs REQUESTS FILE [REQUESTS FILE]...
import { writeHeapSnapshot } from "node:v8";

class Request {
  constructor(id) {
    this.id = id;
    this.headers = [{ name: "host", value: `host-${id}` }, { name: "agent", value: `agent-${id}` }];
  }
}

globalThis.cache = new Map();
for (let word = 2; word < process.argv.length; word += 2) {
  for (let id = globalThis.cache.size; id < Number(process.argv[word]); id++) globalThis.cache.set(id, new Request(id));
  writeHeapSnapshot(process.argv[word + 1]);
}
