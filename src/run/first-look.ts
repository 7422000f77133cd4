import { type Dirent, opendirSync, readFileSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { statOf, toBytePath } from "../changes/byte-path.js";
import { IgnoreRules } from "../changes/ignore-rules.js";
import { LOST } from "../core/bytes.js";
import { oneLine } from "../core/text.js";
import type { Config } from "../options/resolve.js";
import type { TextInput } from "../system/input.js";
import { foldersFromRepoRoot, isInside, leavesRepo, resolvedPaths } from "../system/paths.js";
import { FILE_READERS, READERS } from "../tools/builtin.js";
import { instructionsFile } from "./instructions.js";
import { offersAny } from "./tool-context.js";
import type { ToolRuntime } from "./tool-runtime.js";

const MAX_LISTING_CHARS = 400;
/** Of one folder. More would not fit in the listing, and a huge folder is slow to read. */
const MAX_ENTRIES = 200;
const MAX_FOLDERS = 20;
const MAX_FILE_BYTES = 8192;
const MAX_TOTAL_BYTES = 16_384;
const MAX_WORDS = 500;
/** A prompt may name a file of credentials only to say that it must not be opened. */
const MAY_BE_PRIVATE = /^\.|secret|credential|passw|token|private|^id_|\.(pem|key|env|tfvars|tfstate)$/i;

/** What a model would otherwise spend its first round on. */
export interface FirstLook {
  /** Empty if there is nothing to list. */
  listing: string;
  files: TextInput[];
}

/** A short listing of the workspace, and the small files in it that `prompt` names. */
export async function firstLook(prompt: string, config: Config, runtime: ToolRuntime): Promise<FirstLook> {
  // It shows the model no more than it could have read for itself.
  if (!offersAny(config, config.allow ? FILE_READERS : READERS)) return { listing: "", files: [] };
  const { workspace } = config;
  const inRepository = foldersFromRepoRoot(workspace).length > 0;
  const { names, isWhole } = list(
    workspace,
    new IgnoreRules(
      workspace,
      foldersFromRepoRoot(workspace)
        .slice(0, 1)
        .map((root) => `${root}/.git/info/exclude`),
    ),
  );
  const attached = (config.file ?? []).map((name) => resolve(workspace, name));
  const named = namedIn(prompt, names, workspace).filter((name) => !attached.includes(resolve(workspace, name)));
  const listing = names.length > 0 ? `Files here: ${names.join(", ")}${isWhole ? "" : ", …"}` : "";
  if (named.length === 0) return { listing, files: [] };

  // Asking git costs a process, so only contents are held to the user's own excludes too.
  const excludes = inRepository
    ? await (await import("../changes/repository.js")).readExcludeFiles(workspace, runtime.env)
    : [];
  const rules = new IgnoreRules(workspace, excludes);
  const files: TextInput[] = [];
  let room = MAX_TOTAL_BYTES;
  for (const name of named) {
    const path = resolve(workspace, name);
    const [real = ""] = resolvedPaths(path);
    const isAllowed =
      isInside(workspace, real) && !leavesRepo(real, workspace) && !runtime.sandbox?.forbids(real, false);
    const isHeldBack = (each: string): boolean => holdsBack(each, workspace, rules);
    const bytes = isAllowed && ![path, real].some(isHeldBack) ? smallFile(real) : undefined;
    if (!bytes || bytes.length > room) continue;
    const text = (await import("../core/decode.js")).decode(bytes);
    if (text.includes("\0") || text.includes(LOST)) continue;
    files.push({ name, text });
    room -= bytes.length;
  }
  return { listing, files };
}

/** Top-level names first. A folder is opened only if all that is in it fits. */
function list(workspace: string, rules: IgnoreRules): { names: string[]; isWhole: boolean } {
  const namesIn = (folder: string): string[] =>
    entriesOf(`${workspace}/${folder}`)
      .filter(
        (entry) =>
          entry.name !== ".git" &&
          !rules.ignores(toBytePath(`${workspace}/${folder}${entry.name}`), entry.isDirectory()),
      )
      .map((entry) => folder + oneLine(entry.name, 80) + (entry.isDirectory() ? "/" : ""))
      .sort((a, b) => Number(basename(a).startsWith(".")) - Number(basename(b).startsWith(".")) || (a < b ? -1 : 1));
  const fits = (names: string[]): boolean => names.join(", ").length <= MAX_LISTING_CHARS;

  let names = namesIn("");
  const isWhole = fits(names);
  while (!fits(names)) names.pop();
  const folders = names.filter((name) => name.endsWith("/") && !name.startsWith("."));
  for (const [index, folder] of folders.entries()) {
    if (!isWhole || index >= MAX_FOLDERS) break;
    const inside = namesIn(folder);
    const opened = names.flatMap((name) => (name === folder ? inside : [name]));
    if (inside.length === 0 || !fits(opened)) continue;
    names = opened;
    folders.push(...inside.filter((name) => name.endsWith("/")));
  }
  return { names, isWhole };
}

function entriesOf(folder: string): Dirent[] {
  const entries: Dirent[] = [];
  try {
    const open = opendirSync(folder);
    for (let entry = open.readSync(); entry && entries.length < MAX_ENTRIES; entry = open.readSync()) {
      entries.push(entry);
    }
    open.closeSync();
  } catch {
    // A folder that cannot be read is listed by its name alone.
  }
  return entries;
}

/** The words of the prompt that are a file's path, or the name of exactly one listed file. */
function namedIn(prompt: string, listed: string[], workspace: string): string[] {
  const start = prompt.slice(0, MAX_WORDS * 20);
  const quoted = [...start.matchAll(/(["'`])([^"'`\n]+)\1/g)].map(([, , text = ""]) => text);
  const words = start.split(/[\s"'`(),;<>*]+/, MAX_WORDS).map((word) => word.replace(/^@|(:\d+)*[.:?!]*$/g, ""));
  const paths = [...new Set([...quoted, ...words])].flatMap((word) => {
    // A plain word such as "test" is too likely to be just a word.
    if (!/[./]|^[A-Z]/.test(word)) return [];
    if (statOf(toBytePath(resolve(workspace, word)))?.isDirectory() === false) return [word];
    const matches = listed.filter((name) => name.endsWith(`/${word}`));
    return matches.length === 1 ? matches : [];
  });
  return [...new Map(paths.map((name) => [resolve(workspace, name), name])).values()];
}

/** Whether a file has to wait until the model asks for it. */
function holdsBack(path: string, workspace: string, rules: IgnoreRules): boolean {
  for (let each = path; each !== workspace && isInside(workspace, each); each = dirname(each)) {
    if (MAY_BE_PRIVATE.test(basename(each)) || rules.ignores(toBytePath(each), each !== path)) return true;
    // A folder's instructions come with the first call that touches it.
    if (instructionsFile(each) !== undefined) return true;
  }
  return false;
}

function smallFile(path: string): Buffer | undefined {
  const stats = statOf(toBytePath(path));
  try {
    return stats?.isFile() && stats.size <= MAX_FILE_BYTES ? readFileSync(path) : undefined;
  } catch {
    return undefined;
  }
}
