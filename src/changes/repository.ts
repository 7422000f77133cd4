import { type Stats, statSync } from "node:fs";
import { resolve } from "node:path";
import type { Env } from "../config/env.js";
import { fromBytePath, toBytePath } from "./byte-path.js";
import { git, withoutGitVariables } from "./git.js";

/** What git last saw of a tracked file. */
export interface IndexEntry {
  blob: string;
  ctimeMs: number;
  size: number;
  /** Once it has been looked up. */
  blobSize?: number;
}

/** What is read, and only read, from a user's repository. */
export interface Repository {
  objectFolder: string;
  /** The files beside .gitignore that say what is ignored. */
  excludeFiles: string[];
  /** By byte path. */
  tracked: Map<string, IndexEntry>;
  indexTimeMs: number;
}

const ENTRY = /^\d+ (\w+) \d\t([^\0]+)\0 +ctime: (\d+):(\d+)\n.*\n.*\n.*\n +size: (\d+)/gm;

/** The repository that holds `folder`, if there is one that git will read. No command here runs a filter or a hook. */
export async function readRepository(
  folder: string,
  userEnv: Env,
  signal: AbortSignal,
): Promise<Repository | undefined> {
  const call = { cwd: folder, env: withoutGitVariables(userEnv), signal };
  try {
    const [paths, index, excludeFiles] = await Promise.all([
      git(["rev-parse", "--git-path", "objects", "--git-path", "index"], call),
      git(["ls-files", "-z", "--stage", "--debug"], call),
      readExcludeFiles(folder, userEnv),
    ]);
    const [objectFolder = "", indexFile = ""] = pathsIn(paths, folder);
    const tracked = new Map<string, IndexEntry>();
    const prefix = `${toBytePath(folder)}/`;
    for (const [, blob = "", name, seconds, nanoseconds, size] of index.matchAll(ENTRY)) {
      tracked.set(prefix + name, {
        blob,
        ctimeMs: Number(seconds) * 1000 + Number(nanoseconds) / 1e6,
        size: Number(size),
        blobSize: undefined,
      });
    }
    return {
      objectFolder,
      excludeFiles,
      tracked,
      indexTimeMs: statSync(indexFile, { throwIfNoEntry: false })?.mtimeMs ?? 0,
    };
  } catch {
    signal.throwIfAborted();
    return undefined;
  }
}

/**
 * The blob that holds exactly this file's bytes, so that it needs no copy. The file must be as git last saw it, and
 * older than the index, or a write in the same clock tick could be missed. Its blob must be of the same size, or git
 * has converted it, as it does with line ends.
 */
export function exactBlob(
  { tracked, indexTimeMs }: Repository,
  path: string,
  { ctimeMs, size }: Stats,
): string | undefined {
  const entry = tracked.get(path);
  const unchanged = entry && Math.abs(entry.ctimeMs - ctimeMs) < 0.001 && entry.size === size && ctimeMs < indexTimeMs;
  return unchanged && entry.blobSize === size ? entry.blob : undefined;
}

/** The commit and the branch that are checked out. Empty outside a repository, and before its first commit. */
export const readHead = (folder: string, env: Env): Promise<string> =>
  git(["rev-parse", "HEAD", "--symbolic-full-name", "HEAD"], { cwd: folder, env: withoutGitVariables(env) }).then(
    (head) => head.trim().split("\n").join(" on "),
    () => "",
  );

/** The files beside .gitignore that say what is ignored, the weakest first. */
export async function readExcludeFiles(folder: string, userEnv: Env): Promise<string[]> {
  const usual = `${userEnv.XDG_CONFIG_HOME || "~/.config"}/git/ignore`;
  const commands = [
    ["config", "--path", "--default", usual, "core.excludesFile"],
    ["rev-parse", "--git-path", "info/exclude"],
  ];
  const printed = await Promise.all(
    commands.map((args) => git(args, { cwd: folder, env: withoutGitVariables(userEnv) }).catch(() => "")),
  );
  return pathsIn(printed.join(""), folder);
}

const pathsIn = (printed: string, folder: string): string[] =>
  fromBytePath(printed)
    .split("\n")
    .filter(Boolean)
    .map((path) => resolve(folder, path));
