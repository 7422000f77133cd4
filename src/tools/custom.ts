import { messageOf, usageError } from "../core/endings.js";
import { type CustomTool, ToolError } from "../core/tools.js";
import type { ToolDefinition } from "./define.js";

/** A library user's tools, each held to its whole schema. `taken` are the names on offer already. */
export async function customTools(tools: CustomTool[], taken: string[]): Promise<ToolDefinition[]> {
  if (tools.length === 0) return [];
  const { compileSchema } = await import("../system/schema.js");
  const names = new Set(taken);
  return tools.map((tool) => {
    const { name, description, parameters, mutates = true } = tool;
    try {
      if (!/^[\w-]{1,64}$/.test(name)) throw new Error("a name is 1 to 64 letters, digits, _ or -");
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
