import { usageError } from "../core/endings.js";
import { BUILD_TOOLS, DEFAULT_TOOLS } from "../tools/builtin.js";
import type { ToolDefinition } from "../tools/define.js";
import type { Options } from "./table.js";

type ToolChoice = Pick<Options, "build" | "plan" | "tools">;

export const defaultRounds = ({ build, plan, tools }: ToolChoice): number => (build || plan || tools ? 100 : 8);

export const isMcpName = (name: string): boolean => name.startsWith("mcp__");

/** Those of the servers' tools that `--tools` names, or all if it names none. */
export function chooseMcpTools(served: ToolDefinition[], { tools = [] }: ToolChoice): ToolDefinition[] {
  const patterns = tools.filter(isMcpName);
  const chosen = patterns.flatMap((pattern) => {
    const form = new RegExp(`^${pattern.replace(/[^\w*-]/g, "_").replace(/\*+/g, ".*")}$`);
    const matching = served.filter(({ name }) => form.test(name));
    if (matching.length > 0) return matching;
    throw usageError(
      `No MCP tool matches "${pattern}".`,
      served.length > 0
        ? `The servers offer: ${served.map(({ name }) => name).join(", ")}.`
        : "Name its server with --mcp-config.",
    );
  });
  return patterns.length > 0 ? served.filter((tool) => chosen.includes(tool)) : served;
}

export function chooseTools({ build, plan, tools }: ToolChoice): ToolDefinition[] {
  if (build) return BUILD_TOOLS;
  if (plan) return BUILD_TOOLS.filter((tool) => !tool.mutates);
  if (!tools) return DEFAULT_TOOLS;
  if (tools.join() === "none") return [];
  const all = [...DEFAULT_TOOLS, ...BUILD_TOOLS];
  return [...new Set(tools)]
    .filter((name) => !isMcpName(name))
    .map((name) => {
      const tool = all.find((candidate) => candidate.name === name);
      if (tool) return tool;
      throw usageError(
        `There is no tool named "${name}".`,
        `Pass none, or some of: ${all.map((each) => each.name).join(", ")}.`,
      );
    });
}
