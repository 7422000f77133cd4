import { asArray, asObject, isObject, type JsonObject, parseJson } from "../core/json.js";
import { inUnitOf, isRemark, standsFor } from "./aliases.js";

const TYPES: Record<string, (value: unknown) => boolean> = {
  string: (value) => typeof value === "string",
  number: (value) => typeof value === "number",
  integer: Number.isInteger,
  boolean: (value) => typeof value === "boolean",
  array: Array.isArray,
  object: isObject,
  null: (value) => value === null,
};

export interface Findings {
  /** The whole call, as it was given. */
  given: JsonObject;
  /** Wrong types and missing fields. */
  faults: string[];
  /** The arguments that were taken out because the schema lacks them. Without this list, they stay in. */
  unknown?: string[];
}

/** Converts `value` to a JSON Schema's names and types ("5" to 5). */
export function conform(value: unknown, schema: JsonObject, found: Findings, at = ""): unknown {
  const types = [schema.type ?? []].flat().map(String);
  const fits = (candidate: unknown): boolean => types.length === 0 || types.some((type) => TYPES[type]?.(candidate));
  if (!fits(value)) {
    // Models that write calls as XML spell booleans as Python does.
    const parsed =
      typeof value === "string" ? parseJson(value.replace(/^(True|False)$/, (word) => word.toLowerCase())) : undefined;
    if (!fits(parsed)) {
      found.faults.push(`${at || "the arguments"} must be of type ${types.join(" or ")}`);
      return value;
    }
    value = parsed;
  }
  if (Array.isArray(value)) return value.map((item, i) => conform(item, asObject(schema.items), found, `${at}[${i}]`));
  return isObject(value) ? conformFields(value, schema, found, at && `${at}.`) : value;
}

function conformFields(given: JsonObject, schema: JsonObject, found: Findings, prefix: string): JsonObject {
  const properties = asObject(schema.properties);
  const required = asArray(schema.required);
  const fields = { ...given };
  for (const [name, property] of Object.entries(properties)) {
    // Where extra arguments may have a meaning of their own, one is only renamed to save a call that would fail.
    const renames = found.unknown ?? (required.includes(name) && fields[name] == null);
    for (const key of renames ? Object.keys(fields) : []) {
      if (Object.hasOwn(properties, key) || fields[key] === null || !standsFor(key, name)) continue;
      const value = inUnitOf(name, key, fields[key]);
      fields[name] ??= value;
      if (value === undefined) found.faults.push(`${prefix}${key} has no clear unit, so give ${name}`);
      else if (fields[name] !== value) found.faults.push(`${prefix}${key} and ${name} differ, so give only ${name}`);
      delete fields[key];
    }
    if (fields[name] === null && !required.includes(name) && !allowsNull(property)) delete fields[name];
    if (Object.hasOwn(fields, name)) fields[name] = conform(fields[name], asObject(property), found, prefix + name);
    else if (required.includes(name)) found.faults.push(`${prefix}${name} is required`);
  }
  for (const key of Object.keys(fields)) {
    if (!found.unknown || Object.hasOwn(properties, key)) continue;
    // Each of several edits may name the call's file again.
    const repeatsFile = prefix && standsFor(key, "file_path") && Object.values(found.given).includes(fields[key]);
    if (fields[key] !== null && !isRemark(key) && !repeatsFile) found.unknown.push(prefix + key);
    delete fields[key];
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
