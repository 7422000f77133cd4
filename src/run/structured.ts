import { SchemaGate } from "../gates/schema-gate.js";
import { messageOf, RunError, usageError } from "../core/endings.js";
import { isObject } from "../core/json.js";
import { readNamedText } from "../system/input.js";
import type { RunOptions } from "./options.js";

/** The gate for `--json-schema` or `--yes-no`, if either is given. */
export async function schemaGate(
  { jsonSchema, yesNo }: RunOptions,
  workspace: string,
  signal: AbortSignal,
): Promise<SchemaGate | undefined> {
  if (jsonSchema === undefined && !yesNo) return undefined;
  if (jsonSchema !== undefined && yesNo) throw usageError("Only one of --json-schema and --yes-no can be given.");
  const { compileSchema } = await import("../system/schema.js");
  if (jsonSchema === undefined) return new SchemaGate(compileSchema);
  try {
    const inline = typeof jsonSchema !== "string" || /^\s*([{[]|$)/.test(jsonSchema);
    const source = inline ? jsonSchema : await readNamedText(jsonSchema, workspace, signal);
    const schema: unknown = typeof source === "string" ? JSON.parse(source) : source;
    if (!isObject(schema)) throw new Error("it is not a JSON object");
    return new SchemaGate(compileSchema, schema);
  } catch (error) {
    if (error instanceof RunError) throw error;
    throw usageError(`--json-schema is not a valid JSON Schema: ${messageOf(error)}.`, "Correct the schema.");
  }
}
