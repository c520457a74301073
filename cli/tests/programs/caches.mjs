// Four leaks, the heaviest first, none of them behind a global. Writes 0.heapsnapshot to 2.heapsnapshot.
import { writeHeapSnapshot } from "node:v8";

class RequestCache {
  map = new Map();
}
class User {
  avatar = new Array(400).fill(0);
}
class Change {
  patch = new Array(100).fill(0);
  constructor(previous) {
    this.previous = previous;
  }
}

const requestCache = new RequestCache();
const users = [];
const byName = new Map();
let history = null;

function deduplicator() {
  const seen = new Set();
  return (message) => seen.add(message);
}
const remember = deduplicator();

function handle(id) {
  requestCache.map.set(id, { body: new Array(800).fill(0) });
  users.push(new User());
  byName.set(id, users.at(-1));
  remember(new Array(200).fill(0));
  history = new Change(history);
}

let round = 0;
const timer = setInterval(() => {
  for (let index = 0; index < 300; index++) handle(300 * round + index);
  writeHeapSnapshot(`${round}.heapsnapshot`);
  if (++round === 3) clearInterval(timer);
}, 1);
