import { dirname, join, relative } from "node:path";
import picomatch from "picomatch";
import { asObject, asString, parseJson } from "../core/json.js";
import { shellWord } from "../core/text.js";
import { type Folder, FOREIGN } from "./folder.js";

/** How a project is tested, from its own folder. */
export interface Runner {
  command: string;
  /** What is run, where that is more than the command. */
  script?: string;
  /** Whether it also tests the project of its toolchain at this relative path. */
  covers?: (path: string) => boolean;
}

// `bun test` would be Bun's own runner, not the project's script.
const PACKAGE_MANAGERS = [
  { files: ["pnpm-lock.yaml", "pnpm-workspace.yaml"], one: "pnpm test", all: "pnpm -r test" },
  { files: ["yarn.lock"], one: "yarn test", all: "yarn workspaces run test" },
  { files: ["bun.lock", "bun.lockb"], one: "bun run test", all: "bun run --workspaces test" },
  { files: ["package-lock.json"], one: "npm test", all: "npm test --workspaces --if-present" },
] as const;
const RECURSIVE = /(^| )(-r|--recursive|-ws|--workspaces|workspaces|turbo|lerna|run-many)( |$)/;

/** The items of a list in YAML, TOML or go.work. */
const words = (list = ""): string[] => list.replace(/(#|\/\/).*/g, "").match(/[^\s,"'[\]()-][^\s,"'[\]()]*/g) ?? [];

function testScript(project: Folder): string {
  const source = project.text("package.json");
  const manifest = parseJson(source || "{}");
  if (manifest === undefined) project.warn(`${project.path}/package.json is not valid JSON, so its tests cannot run.`);
  // A broken manifest must fail the check, not switch it off.
  const script = manifest === undefined ? source : asString(asObject(asObject(manifest).scripts).test);
  return script.includes("no test specified") ? "" : script.trim();
}

function testedMembers(project: Folder): string[] {
  const { workspaces } = asObject(parseJson(project.text("package.json")));
  const listed = [asObject(workspaces).packages ?? workspaces].flat().map((glob) => asString(glob));
  const pnpm = words(/^packages:(.*(?:\n(?!\w).*)*)/m.exec(project.text("pnpm-workspace.yaml"))?.[1]);
  const globs = [...listed, ...pnpm].filter(Boolean).map((glob) => glob.replace(/\/$/, ""));
  if (globs.length === 0) return [];
  const ignore = globs.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1));
  const isMember = picomatch(
    globs.filter((glob) => !glob.startsWith("!")),
    { ignore },
  );
  const files = project.files((path) => !FOREIGN.test(path) && (isMember(path) || !isMember(dirname(path))));
  const packages = files.filter((path) => path.endsWith("/package.json")).map(dirname);
  return packages.filter((path) => isMember(path) && testScript(project.at(path)));
}

export function node(project: Folder): Runner | undefined {
  const script = testScript(project);
  const testsAll = !script || (RECURSIVE.test(script) && !/--(filter|scope|since)| -F/.test(script));
  const members = testsAll ? testedMembers(project) : [];
  if (!script && members.length === 0) return undefined;
  const locked = project.upward().flatMap((folder) => PACKAGE_MANAGERS.filter(({ files }) => folder.has(...files)));
  const { one, all } = locked[0] ?? PACKAGE_MANAGERS[3];
  const run = project.canRun(one.split(" ")[0] ?? "") ? one : "npm test";
  const covers = (path: string): boolean => members.includes(path);
  if (script) return { command: one, script: run, covers };
  // One by one, since a package manager would also run the placeholder that fails in a member with no tests.
  return { command: all, script: members.map((path) => `(cd ./${shellWord(path)} && ${run})`).join(" && "), covers };
}

export function cargo(project: Folder): Runner | undefined {
  if (!project.has("Cargo.toml")) return undefined;
  const tableOf = (folder: Folder): string | undefined => folder.text("Cargo.toml").split(/^\[workspace\b/m)[1];
  const table = tableOf(project);
  if (table === undefined) return { command: "cargo test" };
  const excluded = words(/^exclude *=([^\]]*)/m.exec(table)?.[1]);
  const isExcluded = (path: string): boolean => excluded.some((other) => !relative(other, path).startsWith(".."));
  return { command: "cargo test --workspace", covers: (path) => !isExcluded(path) && !tableOf(project.at(path)) };
}

export function go(project: Folder): Runner | undefined {
  const modulesOf = (folder: Folder): string[] =>
    [...folder.text("go.work").matchAll(/^use\b *(\([^)]*|.*)/gm)].flatMap(([, list]) => words(list));
  const modules = modulesOf(project);
  const patterns = modules.map((path) => shellWord(`${/^[./]/.test(path) ? "" : "./"}${path.replace(/\/$/, "")}/...`));
  const covers = (path: string): boolean => modules.some((module) => relative(module, path) === "");
  if (modules.length > 0) return { command: `go test ${patterns.join(" ")}`, covers };
  if (!project.has("go.mod")) return undefined;
  // Go refuses a module that the go.work above it does not list.
  const work = project.upward().find((folder) => folder.has("go.work"));
  const isListed = !work || modulesOf(work).some((path) => relative(join(work.path, path), project.path) === "");
  const command = `${isListed ? "" : "GOWORK=off "}go test ./...`;
  // A module with no packages, as a Hugo site has, would fail.
  return { command, script: `packages=$(${command.replace("test", "list")}) && [ -z "$packages" ] || ${command}` };
}

export function make(project: Folder): Runner | undefined {
  const file = ["GNUmakefile", "makefile", "Makefile"].find((name) => project.has(name));
  const text = file ? project.text(file) : "";
  if (!/^(?:[\w.-]+ )*test(?: [\w.-]+)*[ \t]*:(?![^;\n]*=)/m.test(text)) return undefined;
  // Beside a file or folder named `test`, make would call the target up to date.
  const script = `if [ -e test ]; then echo '.PHONY: test' | make -f ${file} -f - test; else make test; fi`;
  return { command: "make test", script };
}
