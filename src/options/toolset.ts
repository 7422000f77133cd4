import { usageError } from "../core/endings.js";
import { BUILD_TOOLS, DEFAULT_TOOLS } from "../tools/builtin.js";
import type { ToolDefinition } from "../tools/define.js";
import type { Options } from "./table.js";

type ToolChoice = Pick<Options, "build" | "plan" | "tools">;

export const defaultRounds = ({ build, plan, tools }: ToolChoice): number => (build || plan || tools ? 100 : 8);

export function chooseTools({ build, plan, tools }: ToolChoice): ToolDefinition[] {
  if (build) return BUILD_TOOLS;
  if (plan) return BUILD_TOOLS.filter((tool) => !tool.mutates);
  if (!tools) return DEFAULT_TOOLS;
  if (tools.join() === "none") return [];
  const all = [...DEFAULT_TOOLS, ...BUILD_TOOLS];
  return [...new Set(tools)].map((name) => {
    const tool = all.find((candidate) => candidate.name === name);
    if (tool) return tool;
    throw usageError(
      `There is no tool named "${name}".`,
      `Pass none, or some of: ${all.map((each) => each.name).join(", ")}.`,
    );
  });
}
