import { asArray, asObject, isObject, type JsonObject, parseJson } from "../core/json.js";

const ALIASES: Record<string, string> = { file_path: "path", path: "file_path" };

const TYPES: Record<string, (value: unknown) => boolean> = {
  string: (value) => typeof value === "string",
  number: (value) => typeof value === "number",
  integer: Number.isInteger,
  boolean: (value) => typeof value === "boolean",
  array: Array.isArray,
  object: isObject,
  null: (value) => value === null,
};

/** Converts `value` to a JSON Schema's types ("5" to 5). Only wrong types and missing fields are added to `faults`. */
export function conform(value: unknown, schema: JsonObject, faults: string[], at = ""): unknown {
  const types = [schema.type ?? []].flat().map(String);
  const fits = (candidate: unknown): boolean => types.length === 0 || types.some((type) => TYPES[type]?.(candidate));
  if (!fits(value)) {
    // Models that write calls as XML spell booleans as Python does.
    const parsed =
      typeof value === "string" ? parseJson(value.replace(/^(True|False)$/, (word) => word.toLowerCase())) : undefined;
    if (!fits(parsed)) {
      faults.push(`${at || "the arguments"} must be of type ${types.join(" or ")}`);
      return value;
    }
    value = parsed;
  }
  if (Array.isArray(value)) return value.map((item, i) => conform(item, asObject(schema.items), faults, `${at}[${i}]`));
  return isObject(value) ? conformFields(value, schema, faults, at && `${at}.`) : value;
}

function conformFields(given: JsonObject, schema: JsonObject, faults: string[], prefix: string): JsonObject {
  const properties = asObject(schema.properties);
  const required = asArray(schema.required);
  const fields = { ...given };
  for (const [name, property] of Object.entries(properties)) {
    const alias = ALIASES[name];
    if (alias && !(alias in properties) && fields[name] == null && alias in fields) {
      fields[name] = fields[alias];
      delete fields[alias];
    }
    if (fields[name] === null && !required.includes(name) && !allowsNull(property)) delete fields[name];
    if (Object.hasOwn(fields, name)) fields[name] = conform(fields[name], asObject(property), faults, prefix + name);
    else if (required.includes(name)) faults.push(`${prefix}${name} is required`);
  }
  return fields;
}

const allowsNull = (schema: unknown): boolean => JSON.stringify(schema).includes('"null"');

/** A schema in the short form that a fault message shows: `{command: string, timeout_ms?: integer}`. */
export function signature(schema: JsonObject): string {
  if (schema.type === "array") return `[${signature(asObject(schema.items))}]`;
  if (!isObject(schema.properties)) return [schema.type ?? "any"].flat().map(String).join(" | ");
  const fields = Object.entries(schema.properties).map(
    ([name, field]) => `${name}${asArray(schema.required).includes(name) ? "" : "?"}: ${signature(asObject(field))}`,
  );
  return `{${fields.join(", ")}}`;
}
