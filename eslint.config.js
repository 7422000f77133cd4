import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import ts from "typescript-eslint";
import importRules from "./scripts/import-rules.js";

// Imports point down this list, and never sideways.
const layers = [
  ["cli", "library"],
  ["interactive"],
  ["terminal"],
  ["batch"],
  ["run"],
  ["options"],
  ["gates"],
  ["agent", "provider", "tools", "sessions", "skills", "checks"],
  ["changes"],
  ["system", "config"],
  ["core"],
];
// These import only core/ and themselves: the loop does no I/O of its own.
const pure = ["agent", "core"];

const banned = (message, ...names) => names.map((property) => ({ object: "process", property, message }));
const stdout = banned("terminal/output.ts owns stdout.", "stdout");
const globalState = banned(
  "Pass it in, so that two runs can share a process.",
  "env",
  "cwd",
  "chdir",
  "exit",
  "stderr",
);

export default defineConfig(
  { ignores: ["dist"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: {
      "no-restricted-syntax": ["error", { selector: "SequenceExpression", message: "Write separate statements." }],
    },
  },
  {
    files: ["**/*.{ts,mts}"],
    extends: [ts.configs.recommended],
  },
  {
    files: ["src/**"],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "no-console": "error",
      curly: ["error", "multi-line"],
      "@typescript-eslint/prefer-promise-reject-errors": ["error", { allowThrowingUnknown: true }],
      "no-restricted-properties": ["error", ...stdout, ...globalState],
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
    },
  },
  {
    files: ["src/*.ts", "src/{cli,library,interactive,terminal}/**"],
    rules: { "no-restricted-properties": ["error", ...stdout] },
  },
  { files: ["src/terminal/output.ts"], rules: { "no-restricted-properties": "off" } },
  {
    files: ["src/**"],
    plugins: { imports: importRules },
    rules: { "imports/layers": ["error", { layers, pure }], "imports/no-cycle": "error" },
  },
);
