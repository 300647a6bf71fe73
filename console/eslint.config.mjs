import js from "@eslint/js";
import hooks from "eslint-plugin-react-hooks";
import typescript from "typescript-eslint";

export default typescript.config(js.configs.recommended, {
  files: ["src/**/*.{ts,tsx}"],
  extends: [typescript.configs.strictTypeChecked, hooks.configs["recommended-latest"]],
  languageOptions: { parserOptions: { projectService: true } },
  rules: {
    "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
    "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
    "no-restricted-syntax": [
      "error",
      {
        selector: ":matches(Identifier, JSXIdentifier)[name=/^(dangerouslySetInner|inner|outer|insertAdjacent)HTML$/]",
        message: "Text from a cluster must stay text.",
      },
    ],
  },
});
