import { tool } from "./cli/tests/node/tools.mjs";

const { browser, node } = tool("globals");
export default [
  tool("@eslint/js").configs.recommended,
  { files: ["**/*.js"], languageOptions: { sourceType: "script", globals: browser } },
  { files: ["**/*.mjs"], languageOptions: { globals: node } },
];
