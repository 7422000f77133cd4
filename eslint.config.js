import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import ts from "typescript-eslint";

// Imports point down this list, and never sideways.
const layers = [
  ["cli"],
  ["interactive"],
  ["terminal"],
  ["run"],
  ["agent", "provider", "tools", "sessions", "skills"],
  ["system", "config"],
  ["core"],
];

const layerRules = layers.flatMap((layer, depth) =>
  layer.map((folder) => {
    const forbidden = layers
      .slice(0, depth + 1)
      .flat()
      .filter((other) => other !== folder);
    const patterns = forbidden.map((other) => ({ regex: `^\\.\\./${other}/`, message: "Imports point down." }));
    if (folder === "agent" || folder === "core") {
      patterns.push({ regex: "^node:|^\\.\\./(system|config)/", message: "The loop does no I/O of its own." });
    }
    return { files: [`src/${folder}/**`], rules: { "no-restricted-imports": ["error", { patterns }] } };
  }),
);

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
  { languageOptions: { globals: globals.node } },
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
    files: ["src/*.ts", "src/{cli,interactive,terminal}/**"],
    rules: { "no-restricted-properties": ["error", ...stdout] },
  },
  { files: ["src/terminal/output.ts"], rules: { "no-restricted-properties": "off" } },
  layerRules,
);
