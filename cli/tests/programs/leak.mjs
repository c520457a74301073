// Sessions that never end, beside a table that is larger and never grows.
// Writes 0.heapsnapshot to 2.heapsnapshot.
import { writeHeapSnapshot } from "node:v8";

class Session {
  history = new Array(500).fill(0);
}

// V8 names an object after its tag. This one must stay text in a report.
const odd = { [Symbol.toStringTag]: "</script><img src=x onerror=\"document.title='injected'\">", data: new Array(200_000).fill(0) };

globalThis.server = { table: new Array(1_000_000).fill(0), odd, sessions: {} };
for (let round = 0; round < 3; round++) {
  for (let index = 0; index < 500; index++) globalThis.server.sessions[`user-${round}-${index}`] = new Session();
  writeHeapSnapshot(`${round}.heapsnapshot`);
}
