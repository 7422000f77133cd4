import { messageOf, usageError } from "../core/endings.js";
import { type CustomTool, ToolError } from "../core/tools.js";
import { compileSchema } from "../system/schema.js";
import type { ToolDefinition } from "./define.js";

/** A library user's tools, each held to its whole schema. `offered` are the built-in tools beside them. */
export function customTools(tools: CustomTool[], offered: ToolDefinition[]): ToolDefinition[] {
  const names = new Set(offered.map(({ name }) => name));
  return tools.map((tool) => {
    const { name, description, parameters, mutates = true } = tool;
    try {
      if (!/^[\w-]{1,64}$/.test(name)) throw new Error("a name is 1 to 64 letters, digits, _ or -");
      if (name.startsWith("mcp__")) throw new Error("names that start with mcp__ belong to MCP servers");
      if (names.has(name)) throw new Error("another tool has that name");
      names.add(name);
      const validate = compileSchema(parameters);
      const run: ToolDefinition["run"] = async (args, _, signal) => {
        const faults = validate(args);
        if (faults.length > 0) throw new ToolError(`Invalid arguments: ${faults.join("; ")}.`);
        const result: unknown = await tool.run(args, { signal });
        return typeof result === "string" ? result : (JSON.stringify(result) ?? "");
      };
      return { name, description, parameters, mutates, run };
    } catch (error) {
      throw usageError(`The custom tool "${name}" cannot be used: ${messageOf(error)}.`, "Correct it in customTools.");
    }
  });
}
