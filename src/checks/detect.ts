import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { isFile, readText } from "../config/files.js";
import { asRunError } from "../core/endings.js";
import type { Emit } from "../core/events.js";
import { asObject, asString, parseJson } from "../core/json.js";
import { foldersFromRepoRoot } from "../system/paths.js";

// `bun test` would be Bun's own runner, not the project's script.
const LOCKFILES = {
  "pnpm-lock.yaml": "pnpm test",
  "yarn.lock": "yarn test",
  "bun.lock": "bun run test",
  "bun.lockb": "bun run test",
  "package-lock.json": "npm test",
};

/** The command that tests the project in `workspace`, if it is of a known kind. */
export function detectCheck(workspace: string, emit: Emit): string | undefined {
  const has = (name: string): boolean => isFile(join(workspace, name));

  const text = (name: string): string => {
    try {
      return has(name) ? readText(join(workspace, name)) : "";
    } catch (error) {
      emit({ type: "warning", message: `${asRunError(error).explanation.reason} No check is taken from it.` });
      return "";
    }
  };

  const source = text("package.json");
  const manifest = parseJson(source || "{}");
  if (manifest === undefined) {
    emit({ type: "warning", message: "package.json is not valid JSON, so its tests cannot run." });
  }
  // A broken manifest must fail the check, not switch it off.
  const script = manifest === undefined ? source : asString(asObject(asObject(manifest).scripts).test);
  if (script.trim() !== "" && !script.includes("no test specified")) return packageTest(workspace);
  if (has("Cargo.toml")) return "cargo test";
  if (has("go.mod")) return "go test ./...";
  const configured = ["pyproject.toml", "setup.cfg", "tox.ini"].some((name) =>
    /^\[(tool[.:])?pytest/m.test(text(name)),
  );
  if (configured || has("pytest.ini") || has("conftest.py") || hasPythonTests(workspace)) return "pytest";
  const target = /^(?:[\w.-]+ )*test(?: [\w.-]+)*[ \t]*:(?![^;\n]*=)/m;
  return ["GNUmakefile", "makefile", "Makefile"].some((name) => target.test(text(name))) ? "make test" : undefined;
}

/** In a monorepo the lockfile is further up. */
function packageTest(workspace: string): string {
  for (const folder of [workspace, ...foldersFromRepoRoot(workspace).reverse()]) {
    const found = Object.entries(LOCKFILES).find(([name]) => existsSync(join(folder, name)));
    if (found) return found[1];
  }
  return "npm test";
}

function hasPythonTests(workspace: string): boolean {
  return [".", "tests", "test"].some((folder) => {
    try {
      const names = readdirSync(join(workspace, folder), { recursive: folder !== ".", encoding: "utf8" });
      return names.some((name) => /(^|\/)(test_[^/]*|[^/]*_test|conftest)\.py$/.test(name));
    } catch {
      return false;
    }
  });
}

/** pytest as its project runs it: from its virtual environment, if it has one, and able to import its top level. */
export const checkScript = (check: string): string =>
  check === "pytest" ? 'PATH="$PWD/.venv/bin:$PATH" PYTHONPATH="$PWD${PYTHONPATH:+:$PYTHONPATH}" pytest' : check;
