import { dirname, resolve } from "node:path";
import { RunError } from "../core/endings.js";
import { asString, type JsonObject } from "../core/json.js";
import { instructionsOf } from "../core/messages.js";
import type { Tool } from "../core/tools.js";
import { isInside, resolvedPaths } from "../system/paths.js";
import type { ToolContext } from "../tools/define.js";
import { loadSkill } from "../tools/load-skill.js";
import { truncate } from "../tools/truncate.js";
import { instructionsIn } from "./instructions.js";

/** A command can hold a whole file, and each word costs a look at the disk. */
const MAX_WORDS = 500;

/** Marks a loaded skill as instructions, and adds a folder's own to the result of the first call that touches it. */
export function withInstructions(tools: Tool[], context: ToolContext, bare: boolean): Tool[] {
  const { workspace, emit } = context;
  const earlier = context.messages().flatMap(instructionsOf);
  const visited = new Set<string>();
  const visit = (folder: string): string[] => {
    if (folder === workspace || !isInside(workspace, folder) || visited.has(folder)) return [];
    visited.add(folder);
    const above = visit(dirname(folder));
    try {
      const text = instructionsIn(folder, workspace, emit, earlier);
      return text ? [...above, truncate({ text }, context.limits.large, context)] : above;
    } catch (error) {
      if (!(error instanceof RunError)) throw error;
      emit({ type: "warning", message: `Skipped instructions: ${error.explanation.reason}` });
      return above;
    }
  };
  return tools.map((tool) => ({
    ...tool,
    async run(args, signal) {
      const result = await tool.run(args, signal);
      if (tool.name === loadSkill.name && !result.failed) return { ...result, instructions: [result.content] };
      const instructions = bare ? [] : pathsIn(args, workspace).flatMap(resolvedPaths).flatMap(visit);
      if (instructions.length === 0) return result;
      return { ...result, content: [result.content, ...instructions].join("\n\n"), instructions };
    },
  }));
}

/** Whatever may be a path in a call. A word that is none leads to no instructions, so a rough split is enough. */
function pathsIn({ path, file_path, cwd, command }: JsonObject, workspace: string): string[] {
  let base = resolve(workspace, asString(cwd));
  const paths = [base, ...[path, file_path].map((each) => resolve(workspace, asString(each)))];
  const words = asString(command).match(/"[^"\n]*"|'[^'\n]*'|[^\s"'`;|&<>()=]+/g) ?? [];
  for (const [index, word] of words.slice(0, MAX_WORDS).entries()) {
    const named = resolve(base, word.replace(/^["']|["']$/g, ""));
    if (words[index - 1] === "cd") base = named;
    paths.push(named);
  }
  return paths;
}
