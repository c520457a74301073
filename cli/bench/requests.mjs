// Writes a heap of about four million nodes.
import { writeHeapSnapshot } from "node:v8";

class Request {
  constructor(id) {
    this.id = id;
    this.headers = [{ name: "host", value: `host-${id}` }, { name: "agent", value: `agent-${id}` }];
  }
}

globalThis.cache = new Map();
for (let id = 0; id < 570_000; id++) globalThis.cache.set(id, new Request(id));
writeHeapSnapshot(process.argv[2]);
