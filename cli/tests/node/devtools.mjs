// Loads a .heapsnapshot with the worker of Chrome's DevTools, and prints its total
// and each node's id and retained size. With a second argument, only the total.
import { createReadStream, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { tool } from "./tools.mjs";

const source = join(dirname(tool.resolve("chrome-devtools-frontend/package.json")), "front_end");
const withoutTranslations = {
  name: "without translations",
  setup(build) {
    build.onResolve({ filter: /\/i18n\.js$/ }, () => ({ path: "i18n", namespace: "stub" }));
    build.onLoad({ filter: /./, namespace: "stub" }, () => ({
      contents: `export const i18n = { registerUIStrings() {}, serializeUIString: String, getLocalizedString: (_, text) => text,
        lockedString: String,
        getLazilyComputedLocalizedString: (_, text) => () => text, lockedLazyString: (text) => () => text };
        export const ByteUtilities = { bytesToString: String };`,
    }));
  },
};
const bundle = await tool("esbuild").build({
  stdin: {
    contents: 'export * from "./HeapSnapshot.ts"; export * from "./HeapSnapshotLoader.ts";',
    resolveDir: join(source, "entrypoints/heap_snapshot_worker"),
  },
  bundle: true, write: false, format: "esm", platform: "node", target: "node20", logLevel: "error",
  plugins: [withoutTranslations],
});

Promise.withResolvers ??= () => {
  const made = {};
  made.promise = new Promise((resolve, reject) => Object.assign(made, { resolve, reject }));
  return made;
};
const folder = mkdtempSync(join(tmpdir(), "devtools"));
writeFileSync(join(folder, "worker.mjs"), bundle.outputFiles[0].contents);
const worker = await import(join(folder, "worker.mjs")).finally(() => rmSync(folder, { recursive: true }));
// It would move the sizes of hidden nodes to their owners.
worker.JSHeapSnapshot.prototype.calculateShallowSizes = () => {};

const start = performance.now();
const loader = new worker.HeapSnapshotLoader({ sendEvent() {} });
for await (const chunk of createReadStream(process.argv[2], { encoding: "utf8", highWaterMark: 1 << 20 })) loader.write(chunk);
loader.close();
const { port1, port2 } = new MessageChannel();
new worker.SecondaryInitManager(port2);
const snapshot = await loader.buildSnapshot(port1);
const seconds = (performance.now() - start) / 1000;
port1.close();

const nodes = [];
if (!process.argv[3]) {
  for (const all = snapshot.allNodes(); all.hasNext(); all.next()) nodes.push([all.item().id(), all.item().retainedSize()]);
}
console.log(JSON.stringify({ bytes: snapshot.totalSize, seconds, nodes }));
