import { messageOf, RunError, usageError } from "../core/endings.js";
import { isObject } from "../core/json.js";
import { type AnswerSchema, YES_NO } from "../gates/schema-gate.js";
import { readNamedText } from "../system/input.js";
import type { Options } from "./table.js";

/** The schema that `--json-schema` or `--yes-no` holds the answer to. */
export async function answerSchema(
  { jsonSchema, yesNo }: Options,
  workspace: string,
  signal: AbortSignal,
): Promise<AnswerSchema | undefined> {
  if (jsonSchema === undefined && !yesNo) return undefined;
  if (jsonSchema !== undefined && yesNo) throw usageError("Only one of --json-schema and --yes-no can be given.");
  const { compileSchema } = await import("../system/schema.js");
  if (jsonSchema === undefined) return { validate: compileSchema(YES_NO, true) };
  try {
    const inline = typeof jsonSchema !== "string" || /^\s*([{[]|$)/.test(jsonSchema);
    const source = inline ? jsonSchema : await readNamedText(jsonSchema, workspace, signal);
    const given: unknown = typeof source === "string" ? JSON.parse(source) : source;
    if (!isObject(given)) throw new Error("it is not a JSON object");
    return { given, validate: compileSchema(given) };
  } catch (error) {
    if (error instanceof RunError) throw error;
    throw usageError(`--json-schema is not a valid JSON Schema: ${messageOf(error)}.`, "Correct the schema.");
  }
}
