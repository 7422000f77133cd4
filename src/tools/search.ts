import { statSync } from "node:fs";
import { basename, dirname, relative } from "node:path";
import { ToolError } from "../core/tools.js";
import { displayPath, foldersFromRepoRoot, isInside } from "../system/paths.js";
import { type Command, readRecords } from "../system/records.js";
import { ripgrep, skippedFolders } from "../system/ripgrep.js";
import type { ToolContext } from "./define.js";
import { explainFileError, requireFile } from "./open.js";

/** Many times what a result can show, so that the saved file is worth searching. */
const MAX_HITS = 5000;

export interface Search {
  path: string;
  glob?: string;
  /** ripgrep's arguments, and what ends each of its records. */
  args: string[];
  separator: string;
}

export interface Hit {
  /** The real path, and the path to show. */
  path: string;
  shown: string;
  /** What ripgrep printed after the file's name. */
  detail: string;
}

/** Runs ripgrep for `glob` and `grep`. `notes` says what the hits leave out. */
export async function search(
  { path, glob, args, separator }: Search,
  context: ToolContext,
  signal: AbortSignal,
): Promise<{ hits: Hit[]; notes: string[] }> {
  const { workspace, boundary, processes, env, sandbox } = context;
  const root = await boundary.admit(path, "read", signal);
  const single = isSingleFile(root, path);
  const cwd = single ? dirname(root) : root;
  const filter = await globFilter(glob, cwd);
  const inRepo = foldersFromRepoRoot(cwd).length > 0;
  const below = isInside(workspace, cwd) ? relative(workspace, cwd) : cwd;
  const inSkipped = below.split("/").some((name) => skippedFolders(inRepo).includes(name));
  // Inside a skipped folder, such as a package in node_modules, its dist/ is what is wanted.
  const base = inSkipped ? ([...ripgrep(true), "--no-ignore"] as const) : ripgrep(inRepo);

  const hits: Hit[] = [];
  const prefix = cwd === workspace ? "" : displayPath(workspace, cwd).replace(/\/?$/, "/");
  const onRecord = (record: string): boolean => {
    const [found = "", detail = ""] = record.split("\0");
    const name = found.slice("./".length);
    if (filter.matches(name)) hits.push({ path: `${cwd}/${name}`, shown: prefix + name, detail });
    return hits.length < MAX_HITS;
  };
  const command: Command = [...base, ...filter.args, ...args, single ? `./${basename(root)}` : "./"];
  const { code, errors } = await readRecords(
    processes,
    sandbox?.wrap(command, [command[0], root]) ?? command,
    { cwd, env, separator, onRecord },
    signal,
  );
  const unreadable = /\(os error \d+\)/.test(errors);
  if (code > 1 && !unreadable && !errors.includes("No files were searched")) {
    throw new ToolError(`${errors}\nUse Rust regex syntax (no look-around), and escape ( [ { to match them as text.`);
  }
  const notes = [
    hits.length === 0 &&
      "No matches. Ignored files, .git, node_modules and build folders were skipped; set path to search inside one.",
    hits.length >= MAX_HITS && `[truncated: stopped at ${MAX_HITS} matches. Narrow the pattern or the path]`,
    unreadable && `Some files could not be read: ${errors.split("\n", 1).join()}`,
  ];
  return { hits, notes: notes.filter((note) => note !== false) };
}

function isSingleFile(root: string, shown: string): boolean {
  try {
    const stats = statSync(root);
    if (!stats.isDirectory()) requireFile(stats, shown);
    return stats.isFile();
  } catch (error) {
    throw explainFileError(error, shown);
  }
}

/** ripgrep's own --glob would bring ignored files back, so it only narrows by file type, and the match is made here. */
async function globFilter(
  glob: string | undefined,
  folder: string,
): Promise<{ args: string[]; matches(name: string): boolean }> {
  if (!glob) return { args: [], matches: () => true };
  if (glob.startsWith("!")) return { args: [`--glob=${glob}`], matches: () => true };
  const pattern = glob.startsWith(`${folder}/`) ? `.${glob.slice(folder.length)}` : glob;
  if (/^(\/|\.\.\/|~\/)/.test(pattern)) throw new ToolError("A glob is relative to path. Put the folder in path.");
  const { default: picomatch } = await import("picomatch");
  // Parentheses are part of many folder names, and mean nothing in the globs that are promised.
  const matches = picomatch((pattern.includes("/") ? pattern : `**/${pattern}`).replace(/(?<!\\)[()]/g, "\\$&"), {
    dot: true,
  });
  const last = /(?:^|\/)((?:[\w.*?-]|\{[\w.-]+(?:,[\w.-]+)+\})+)$/.exec(pattern)?.[1];
  const narrows = last && !last.includes("**") && !/\{.*\.\..*\}/.test(last);
  return { args: narrows ? [`--type-add=glob:${last}`, "--type=glob"] : [], matches: (name) => matches(name) };
}
