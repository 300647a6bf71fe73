import { createRequire } from "node:module";

// ops/lint installs these outside the checkout, and names the place in NODE_PATH.
const require = createRequire(import.meta.url);

export default [
  require("@eslint/js").configs.recommended,
  { languageOptions: { globals: require("globals").browser } },
];
