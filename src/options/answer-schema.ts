import { messageOf, RunError, usageError } from "../core/endings.js";
import { asString, isObject, type JsonObject } from "../core/json.js";
import { type AnswerSchema, isYes, YES_NO } from "../gates/schema-gate.js";
import { readNamedText } from "../system/input.js";
import type { Options } from "./table.js";

const RULE =
  /^(type|enum|const|properties|required|items|prefixItems|contains|not|if|format|pattern|multipleOf|uniqueItems|propertyNames|\$(dynamic|recursive)?[Rr]ef|(all|any|one)Of|dependen\w+|(min|max|exclusiveM)(imum|inimum|aximum|Length|Items)|\w+Properties)$/;

/** The schema that `--json-schema` or `--yes-no` holds the answer to. */
export async function answerSchema(
  { jsonSchema, yesNo }: Options,
  workspace: string,
  signal: AbortSignal,
): Promise<AnswerSchema | undefined> {
  if (jsonSchema === undefined && !yesNo) return undefined;
  const { compileSchema } = await import("../system/schema.js");
  if (jsonSchema === undefined) return { hasVerdict: true, validate: compileSchema(YES_NO) };
  try {
    const inline = typeof jsonSchema !== "string" || /^\s*([{[]|$)/.test(jsonSchema);
    const source = inline ? jsonSchema : await readNamedText(jsonSchema, workspace, signal);
    const given = schemaIn(typeof source === "string" ? JSON.parse(source) : source);
    const validate = compileSchema(given);
    if (!yesNo) return { given, validate };
    if (!JSON.stringify(given).includes('"verdict"')) {
      throw usageError(
        "With --yes-no, the schema needs a verdict.",
        'Add "verdict": {"enum": ["yes", "no"]} to its properties.',
      );
    }
    const verdictFaults = (data: unknown): string[] =>
      isYes(data) === undefined ? ['verdict must be "yes" or "no"'] : [];
    return { given, hasVerdict: true, validate: (data) => [...validate(data), ...verdictFaults(data)] };
  } catch (error) {
    if (error instanceof RunError) throw error;
    throw usageError(`--json-schema is not a valid JSON Schema: ${messageOf(error)}.`, "Correct the schema.");
  }
}

/** Unwraps a schema as OpenAI's API takes it. Throws if it is an example instead, which every answer would pass. */
function schemaIn(value: unknown): JsonObject {
  if (!isObject(value)) throw new Error("it is not a JSON object");
  const wrapped = value.json_schema ?? value.schema;
  if (isObject(wrapped) && (value.type ?? "json_schema") === "json_schema") return schemaIn(wrapped);
  const keys = Object.keys(value).filter((key) => key !== "$schema");
  const isField = (key: string): boolean =>
    !RULE.test(key) &&
    /^(string|number|integer|boolean)$/.test(asString(value[key])) &&
    !/^(title|description|default)$/.test(key);
  if (keys.length === 0 || (keys.some((key) => RULE.test(key)) && !keys.some(isField))) return value;
  throw new Error(
    `"${keys.find(isField) ?? keys[0]}" sets no rule. Fields go in {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]}`,
  );
}
