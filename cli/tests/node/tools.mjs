import { createRequire } from "node:module";
import { resolve } from "node:path";

/** Loads a package of package.json from where it was installed. */
export const tool = createRequire(resolve(process.env.HEAPWALK_NODE_TOOLS, "package.json"));
