import { readdirSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isFile, readText } from "../config/files.js";
import type { Folders } from "../config/folders.js";
import { asRunError, startError, usageError } from "../core/endings.js";
import type { Emit } from "../core/events.js";
import { splitFrontMatter } from "../core/front-matter.js";
import { foldersFromRepoRoot, leavesRepo } from "../system/paths.js";
import type { Layer } from "./layer.js";
import { keyOf, parseSettings } from "./settings-file.js";
import { OPTION_NAMES } from "./table.js";

/** The bundle sits in dist/, beside tasks/. */
const BUNDLED = join(import.meta.dirname, "..", "tasks");
const OPTION_LINE = new RegExp(`^(no-)?(description|vars|${OPTION_NAMES.map(keyOf).join("|")}):`, "m");

export interface TaskFile {
  path: string;
  description: string;
  /** Its options, with its text as the prompt. */
  layer: Layer;
  /** It was found by name in the workspace, so whoever wrote the checkout wrote it. */
  inCheckout: boolean;
}

interface Search {
  workspace: string;
  folders: Folders;
  bare?: boolean;
}

export function findTask(nameOrPath: string, search: Search): TaskFile {
  if (nameOrPath.includes("/") || nameOrPath.endsWith(".md")) {
    return readTask(resolve(search.workspace, nameOrPath), false, search);
  }
  const named = tasksByName(search);
  const found = named.get(nameOrPath);
  if (found) return readTask(found.path, found.inCheckout, search);
  throw usageError(
    `There is no task named "${nameOrPath}".`,
    `Pass a path, or one of: ${[...named.keys()].sort().join(", ")}.`,
  );
}

export function listTasks(search: Search, emit: Emit): { name: string; description: string; path: string }[] {
  const tasks = [...tasksByName(search)].flatMap(([name, { path, inCheckout }]) => {
    try {
      return [{ name, description: readTask(path, inCheckout, search).description, path }];
    } catch (error) {
      emit({ type: "warning", message: `Skipped a task. ${asRunError(error).explanation.reason}` });
      return [];
    }
  });
  return tasks.sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** The workspace's come last, so that a checkout cannot replace a task that the user relies on. */
function tasksByName({ workspace, folders, bare }: Search): Map<string, { path: string; inCheckout: boolean }> {
  const own = [join(folders.config, "tasks"), BUNDLED];
  const upward = bare ? [] : [workspace, ...foldersFromRepoRoot(workspace).reverse()];
  const tasks = new Map<string, { path: string; inCheckout: boolean }>();
  for (const folder of [...own, ...upward.map((each) => join(each, ".agent-loop", "tasks"))]) {
    for (const file of namesIn(folder).filter((name) => name.endsWith(".md") && isFile(join(folder, name)))) {
      const name = file.slice(0, -".md".length);
      if (!tasks.has(name)) tasks.set(name, { path: join(folder, file), inCheckout: !own.includes(folder) });
    }
  }
  return tasks;
}

function readTask(path: string, inCheckout: boolean, { workspace }: Search): TaskFile {
  if (inCheckout && leavesRepo(path, workspace)) {
    throw startError("config", `${path} links outside the repository.`, "Pass the task by its path.");
  }
  const whole = readText(path);
  const [comments = ""] = /^(?:\s+|<!--[^]*?-->|#.*)*/.exec(whole) ?? [];
  // A heading above a rule is part of the prompt.
  const skipped = /^---\s*(#.*\n\s*)*([a-z][\w-]*:|\{)/.test(whole.slice(comments.length)) ? comments : "";
  const text = whole.slice(skipped.length);
  const { header, body } = splitFrontMatter(text);
  const isOpened = /^\s*---/.test(text);
  if (header === undefined && (isOpened || OPTION_LINE.test(text.split(/^---[ \t]*$/m)[1] ?? ""))) {
    const fault = isOpened ? "its front matter does not end" : "text that is no comment comes before its front matter";
    throw startError("config", `${path}: ${fault}.`, "Start with a line of ---, the options, and another line of ---.");
  }
  // With blank lines in place of what is above it, so that errors give the file's own line numbers.
  const { layer, description } = parseSettings(`${skipped.replace(/.+/g, "")}\n${header ?? ""}`, path, true);
  const prompt = [layer.prompt, body.trim()].filter(Boolean).join("\n\n") || undefined;
  return { path, description, inCheckout, layer: { ...layer, prompt, taskDir: dirname(path) } };
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}
