import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import ignore, { type Ignore } from "ignore";
import { foldersFromRepoRoot } from "../system/paths.js";
import { BUILD_FOLDERS } from "../system/ripgrep.js";
import { onDisk, statOf, toBytePath } from "./byte-path.js";

/** What package managers and test runners leave about, whether or not a project ignores it. */
const CACHES = /\/(node_modules|__pycache__|\.(pytest|mypy|ruff)_cache|\.hypothesis|\.tox|\.coverage|\.nyc_output)$/;

export const gitignorePatterns = (patterns: string | string[]): Ignore =>
  ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns);

/** Says which byte paths below one folder git would ignore. Outside a repository, what a build makes at the top counts too. */
export class IgnoreRules {
  private top: string;
  private lastResort: Ignore;
  private readonly byFolder = new Map<string, { patterns?: Ignore; isRepository: boolean }>();

  constructor(folder: string, excludeFiles: string[]) {
    const root = toBytePath(folder);
    const [repository] = foldersFromRepoRoot(folder);
    this.top = toBytePath(repository ?? folder);
    this.lastResort = gitignorePatterns(excludeFiles.map((file) => patternsIn(toBytePath(file)) ?? "").join("\n"));
    // A repository that ignores the whole folder says nothing about what is in it.
    if (repository === undefined || (root !== this.top && this.ignores(root, true))) {
      this.top = root;
      this.lastResort = gitignorePatterns(
        BUILD_FOLDERS.filter((name) => !mayHoldWork(`${root}/${name}`)).map((name) => `/${name}/`),
      );
    }
  }

  /** The nearest .gitignore that has an opinion decides. */
  ignores(path: string, isFolder: boolean): boolean {
    if (CACHES.test(path)) return true;
    for (let folder = dirname(path); ; folder = dirname(folder)) {
      const relative = path.slice(folder.length).replace(/^\//, "") + (isFolder ? "/" : "");
      const { patterns, isRepository } = this.rulesOf(folder);
      const verdict = patterns?.test(relative);
      if (verdict?.ignored || verdict?.unignored) return verdict.ignored;
      if (folder.length <= this.top.length) return this.lastResort.ignores(relative);
      if (isRepository) return false;
    }
  }

  /** Has each .gitignore read again when it is next needed. */
  forget(): void {
    this.byFolder.clear();
  }

  private rulesOf(folder: string): { patterns?: Ignore; isRepository: boolean } {
    let rules = this.byFolder.get(folder);
    if (!rules) {
      const text = patternsIn(`${folder}/.gitignore`);
      rules = {
        patterns: text ? gitignorePatterns(text) : undefined,
        isRepository: statOf(`${folder}/.git`) !== undefined,
      };
      this.byFolder.set(folder, rules);
    }
    return rules;
  }
}

/** A folder that is there already may be the user's own, unless a tool has marked it as one that can be made again. */
const mayHoldWork = (folder: string): boolean =>
  statOf(folder) !== undefined && !["CACHEDIR.TAG", "pyvenv.cfg"].some((mark) => statOf(`${folder}/${mark}`));

function patternsIn(path: string): string | undefined {
  try {
    return statOf(path)?.isFIFO() === false
      ? readFileSync(onDisk(path), "latin1").replace(/^\xef\xbb\xbf/, "")
      : undefined;
  } catch {
    return undefined;
  }
}
