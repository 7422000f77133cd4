import { join } from "node:path";
import { ESLint } from "eslint";
import ts from "typescript-eslint";
import { expect, test } from "vitest";
import { ROOT, scratch, writeFiles } from "./support/cli.js";

/** The rules about imports and syntax that `code` breaks, as the file at `path` in a project that holds `files`. */
async function broken(path, code, files = {}) {
  const cwd = scratch();
  writeFiles(cwd, files);
  const eslint = new ESLint({
    cwd,
    overrideConfigFile: join(ROOT, "eslint.config.js"),
    overrideConfig: ts.configs.disableTypeChecked,
    ruleFilter: ({ ruleId }) => /^imports\/|^no-restricted-syntax/.test(ruleId),
  });
  const [{ messages }] = await eslint.lintText(code, { filePath: join(cwd, path) });
  return messages.map(({ ruleId }) => ruleId);
}

test.for([
  ["src/tools/a.ts", 'import "../run/b.js";'],
  ["src/tools/a.ts", 'export * from "../provider/b.js";'],
  ["src/tools/a.ts", 'await import("../run/b.js");'],
  ["src/tools/a.ts", 'type B = import("../run/b.js").B;'],
  ["src/tools/a.ts", 'import "../index.js";'],
  ["src/tools/files/a.ts", "await import(`../../run/b.js`);"],
  ["src/agent/a.ts", 'await import("node:fs");'],
  ["src/agent/a.ts", 'import "../system/b.js";'],
  ["src/unlisted/a.ts", 'import "../core/b.js";'],
])("%s may not say %s", async ([path, code]) => {
  expect(await broken(path, code)).toEqual(["imports/layers"]);
});

test.for([
  ["src/tools/files/a.ts", 'await import("../../system/b.js");'],
  ["src/tools/files/a.ts", 'import "../run/b.js";'],
  ["src/agent/a.ts", 'import "../core/b.js";'],
  ["src/index.ts", 'import "./run/b.js";'],
])("%s may say %s", async ([path, code]) => {
  expect(await broken(path, code)).toEqual([]);
});

test("an import cycle is found, even through types, and a shared import is not one", async () => {
  const code = 'import "./b.js"; import "./d.js";';
  const files = { "src/run/b.ts": 'import "./c.js";', "src/run/c.ts": 'import "./d.js";', "src/run/d.ts": "" };
  expect(await broken("src/run/a.ts", code, files)).toEqual([]);
  files["src/run/c.ts"] = 'import type { A } from "./a.js";';
  expect(await broken("src/run/a.ts", code, files)).toEqual(["imports/no-cycle"]);
});

test.for(["src/run/a.ts", "test/a.js"])("the comma operator is refused in %s", async (path) => {
  expect(await broken(path, "const f = () => (g(), 1);")).toEqual(["no-restricted-syntax"]);
  expect(await broken(path, "const f = () => g(0, [1, 2]);")).toEqual([]);
});
