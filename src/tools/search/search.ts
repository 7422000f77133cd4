import { statSync } from "node:fs";
import { basename, dirname, relative } from "node:path";
import { ToolError } from "../../core/tools.js";
import { displayPath, foldersFromRepoRoot, isInside } from "../../system/paths.js";
import { type Command, readRecords } from "../../system/records.js";
import { ALWAYS_SKIPPED, BUILD_FOLDERS, ripgrep } from "../../system/ripgrep.js";
import type { ToolContext } from "../define.js";
import { explainFileError, requireFile } from "../files/open.js";

/** Many times what a result can show, so that the saved file is worth searching. */
export const MAX_HITS = 5000;

export interface Search {
  path: string;
  glob?: string;
  /** ripgrep's arguments, and what ends each of its records. */
  args: string[];
  separator: string;
  /** Whether to leave out the hits in a file. */
  skips?: (path: string, shown: string) => boolean;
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
  { path, glob, args, separator, skips }: Search,
  context: ToolContext,
  signal: AbortSignal,
): Promise<{ hits: Hit[]; notes: string[] }> {
  const { workspace, boundary, processes, env, sandbox } = context;
  const root = await boundary.admit(path, "read", signal);
  const single = isSingleFile(root, path);
  const cwd = single ? dirname(root) : root;
  const filter = await globFilter(glob, cwd);
  const base: Command = [...ripgrep(), ...skipping(workspace, cwd)];
  const target = single ? `./${basename(root)}` : "./";
  const run = (
    own: string[],
    separator: string,
    onRecord: (record: string) => boolean,
  ): ReturnType<typeof readRecords> => {
    const command: Command = [...base, ...own, target];
    return readRecords(
      processes,
      sandbox?.wrap(command, [command[0], root]) ?? command,
      { cwd, env, separator, onRecord },
      signal,
    );
  };

  const hits: Hit[] = [];
  const prefix = cwd === workspace ? "" : displayPath(workspace, cwd).replace(/\/?$/, "/");
  const onRecord = (record: string): boolean => {
    const [found = "", ...rest] = record.split("\0");
    const name = found.slice("./".length);
    const hit = { path: `${cwd}/${name}`, shown: prefix + name, detail: rest.join("\0") };
    if (filter.matches(name) && !skips?.(hit.path, hit.shown)) hits.push(hit);
    return hits.length < MAX_HITS;
  };
  const { code, errors } = await run([...filter.args, ...args], separator, onRecord);
  // If a .gitignore further up hides every file here, then the path points inside something ignored.
  if (hits.length === 0 && (await run(["--files", "--quiet"], "\0", () => false)).code === 1) {
    await run(["--no-ignore-parent", ...filter.args, ...args], separator, onRecord);
  }
  const unreadable = /\(os error \d+\)/.test(errors);
  if (code > 1 && !unreadable && !errors.includes("No files were searched")) {
    const fault = errors.includes("--multiline") ? "A pattern matches within one line." : errors;
    throw new ToolError(`${fault}\nUse Rust regex syntax (no look-around), and escape ( [ { to match them as text.`);
  }
  const notes = [
    hits.length === 0 &&
      `No matches${glob ? ` (the glob is relative to ${path})` : ""}. Ignored files, binaries, links, .git, node_modules and build folders were skipped; set path to search inside one.`,
    hits.length >= MAX_HITS && `[truncated: stopped at ${MAX_HITS} matches. Narrow the pattern or the path]`,
    unreadable && `Some files could not be read: ${errors.split("\n", 1).join()}`,
  ];
  return { hits, notes: notes.filter((note) => note !== false) };
}

/** ripgrep's arguments for what to skip in `folder`. */
function skipping(workspace: string, folder: string): string[] {
  const builds = foldersFromRepoRoot(folder).length > 0 ? [] : BUILD_FOLDERS;
  const below = isInside(workspace, folder) ? relative(workspace, folder) : folder;
  // Inside a skipped folder, such as a package in node_modules, its dist/ is what is wanted.
  if (below.split("/").some((name) => [...ALWAYS_SKIPPED, ...builds].includes(name))) return ["--no-ignore"];
  return builds.length > 0 ? ["--no-require-git", ...builds.map((name) => `--glob=!${name}/`)] : [];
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
  const pattern = (glob.startsWith(`${folder}/`) ? `.${glob.slice(folder.length)}` : glob)
    .replace(/, +(?=[^{]*\})/g, ",")
    .replace(/\/$/, "/**");
  if (/^(\/|\.\.\/|~\/)/.test(pattern)) throw new ToolError("A glob is relative to path. Put the folder in path.");
  const { default: picomatch } = await import("picomatch");
  // Web frameworks name folders (group) and [...slug].
  const matches = picomatch(
    (pattern.includes("/") ? pattern : `**/${pattern}`).replace(/(?<!\\)[()]|\[+\.{3}\w+\]+/g, (text) =>
      text.replace(/[()[\]]/g, "\\$&"),
    ),
    {
      dot: true,
    },
  );
  const last = /(?:^|\/)((?:[\w.*?-]|\{[\w.-]+(?:,[\w.-]+)+\})+)$/.exec(pattern)?.[1];
  const narrows = last && !last.includes("**") && !/\{.*\.\..*\}/.test(last);
  return { args: narrows ? [`--type-add=glob:${last}`, "--type=glob"] : [], matches: (name) => matches(name) };
}
