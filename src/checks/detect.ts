import { dirname, relative, resolve } from "node:path";
import type { Env } from "../config/env.js";
import type { Emit } from "../core/events.js";
import { shellWord } from "../core/text.js";
import { isInside } from "../system/paths.js";
import { Folder, FOREIGN, SIDE } from "./folder.js";
import { declaresPython, isPython, searchPaths } from "./project-env.js";
import { python } from "./python.js";
import { cargo, go, make, node, type Runner } from "./toolchains.js";

export interface Check {
  /** What the model and the user see. Of two checks with one command, the one found later is up to date. */
  command: string;
  /** What bash runs from the workspace. */
  script: string;
}

/** In order of preference, each with the files that are its own. */
const TOOLCHAINS = [
  { find: node, owns: /\.([cm]?[jt]sx?|vue|svelte)$|(^|\/)(package|tsconfig)\.json$/ },
  { find: cargo, owns: /\.rs$|(^|\/)Cargo\.(toml|lock)$/ },
  { find: go, owns: /\.go$|(^|\/)go\.(mod|sum|work)$/ },
  { find: python, owns: /\.py[ix]?$|(^|\/)(pyproject\.toml|setup\.cfg|(pytest|tox)\.ini|requirements\.txt)$/ },
  { find: make, owns: /\.(c|cc|cpp|h|hpp|mk)$|[Mm]akefile$/ },
];
type Toolchain = (typeof TOOLCHAINS)[number];
type Project = Runner & { folder: Folder; toolchain: Toolchain };

/** The workspace's first check, and those of the projects that the `changed` files belong to. */
export function findChecks(setup: { workspace: string; env: Env; emit: Emit }, changed: string[]): Check[] {
  const { workspace, env, emit } = setup;
  const warnings = new Set<string>();
  const root = new Folder(workspace, env, (message) => warnings.add(message));
  const known = new Map<string, Project | undefined>();

  const projectIn = (folder: Folder, toolchain: Toolchain): Project | undefined => {
    const key = `${TOOLCHAINS.indexOf(toolchain)}${folder.path}`;
    if (!known.has(key)) {
      const runner = toolchain.find === python && !startsPython(folder, root) ? undefined : toolchain.find(folder);
      known.set(key, runner && { ...runner, folder, toolchain });
    }
    return known.get(key);
  };
  const nearest = (folders: Folder[], toolchains: Toolchain[]): Project | undefined => {
    for (const folder of folders) {
      const toolchain = toolchains.find((candidate) => projectIn(folder, candidate));
      if (toolchain) return projectIn(folder, toolchain);
    }
    return undefined;
  };

  const first = nearest(root.upward(), TOOLCHAINS);
  const found = new Set([first]);
  const chains = new Map<string, Folder[]>();
  for (const file of changed) {
    const path = dirname(resolve(workspace, file));
    const folders = chains.get(path) ?? ownersOf(new Folder(path, env, root.warn), root, first?.folder);
    chains.set(path, folders);
    const own = TOOLCHAINS.filter(({ owns }) => owns.test(file));
    found.add(nearest(folders, [...own, ...TOOLCHAINS])).add(nearest(folders, own));
  }
  const projects = [...found].filter((project) => project !== undefined);
  const checks = projects.filter((project) => !projects.some((other) => covers(other, project)));
  for (const message of warnings) emit({ type: "warning", message });
  return [...new Map(checks.map((project) => checkOf(project, workspace)).map((c) => [c.command, c])).values()];
}

/** The folders whose project a file in `folder` may belong to, nearest first. `top` holds the workspace's check. */
function ownersOf(folder: Folder, root: Folder, top: Folder | undefined): Folder[] {
  const inside = isInside(root.path, folder.path);
  const folders = folder.upward();
  const base = inside ? root : (folders.at(-1) ?? folder);
  const owners = folders.filter(({ path }) => {
    const name = relative(base.path, path);
    const serves = inside && top && (SIDE.test(name) || /(^|\/)(tests?|__tests__|spec)(\/|$)/.test(name));
    return isInside(base.path, path) && !FOREIGN.test(name) && !serves;
  });
  return inside ? [...owners, root, top ?? root] : owners;
}

/** Test files with no manifest beside them make a project only where no Python project is around them. */
function startsPython(folder: Folder, root: Folder): boolean {
  if (declaresPython(folder)) return true;
  const isAbove = ({ path }: Folder): boolean => path !== root.path && isInside(path, root.path);
  if (isAbove(folder) || !isPython(folder)) return false;
  const around = folder.upward().slice(1);
  return !around.some((other) => (isAbove(other) ? declaresPython(other) : isPython(other)) && python(other));
}

function covers(outer: Project, inner: Project): boolean {
  if (outer === inner || outer.toolchain !== inner.toolchain) return false;
  const path = relative(outer.folder.path, inner.folder.path);
  return isInside(outer.folder.path, inner.folder.path) && Boolean(outer.covers?.(path));
}

function checkOf({ command, script = command, folder }: Project, workspace: string): Check {
  const isNear = isInside(workspace, folder.path) || isInside(folder.path, workspace);
  const shown = isNear ? relative(workspace, folder.path) : folder.path;
  const paths = isPython(folder) ? searchPaths(folder) : [];
  const exports = paths.map(([name, front]) => `export ${name}=${shellWord(front)}"\${${name}:+:$${name}}"; `);
  return {
    command: shown ? `cd ${shellWord(shown)} && ${command}` : command,
    script: `cd ${shellWord(folder.path)} || exit; ${exports.join("")}${script}`,
  };
}
