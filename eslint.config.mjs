import { tool } from "./cli/tests/node/tools.mjs";

const { browser, node } = tool("globals");
export default [
  { ignores: ["**/target"] },
  tool("@eslint/js").configs.recommended,
  { files: ["**/*.js"], languageOptions: { sourceType: "script", globals: browser } },
  { files: ["cli/src/report/page/*.js"], languageOptions: { sourceType: "module" } },
  { files: ["**/*.cjs"], languageOptions: { globals: node } },
  { files: ["**/*.mjs"], languageOptions: { globals: node } },
];
