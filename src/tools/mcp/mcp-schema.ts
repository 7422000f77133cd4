import { isDeepStrictEqual } from "node:util";
import { asArray, asObject, isObject, type JsonObject } from "../../core/json.js";

/** Strict hosts want an object with `properties` at the top, and no choice there. The server still checks each call. */
export function hostSchema(root: JsonObject): JsonObject {
  const { properties, required } = fieldsOf(root, root, new Map());
  const { $defs, definitions, description, additionalProperties } = root;
  const schema = { type: "object", description, properties, additionalProperties, $defs, definitions };
  const listed = required.filter((name) => Object.hasOwn(properties, String(name)));
  const repair = (_: string, node: unknown): unknown => {
    if (!isObject(node)) return node;
    // What a reference points at may have gone with the choice that held it.
    if (typeof node.$ref === "string" && !lookUp(schema, node.$ref)) return { ...node, $ref: undefined };
    return [node.type].flat().includes("array") ? { items: {}, ...node } : node;
  };
  return JSON.parse(
    JSON.stringify({ ...schema, ...(listed.length > 0 && { required: listed }) }, repair),
  ) as JsonObject;
}

type Fields = { properties: JsonObject; required: unknown[] };

/** The fields of all of a schema's parts. One that only some choices need is optional. `known` ends cycles. */
function fieldsOf(schema: unknown, root: JsonObject, known: Map<unknown, Fields>): Fields {
  const found = known.get(schema);
  if (found) return found;
  const { type = "object", $ref, allOf, anyOf, oneOf, properties, required } = asObject(schema);
  const target = typeof $ref === "string" ? lookUp(root, $ref) : {};
  if (!target) throw new Error(`its schema lacks ${String($ref)}`);
  if (schema === root && ![type].flat().includes("object")) throw new Error("its arguments are not an object");
  const fields = { properties: { ...asObject(properties) }, required: asArray(required) };
  known.set(schema, fields);
  const parts = [...($ref ? [target] : []), ...asArray(allOf)].map((part) => fieldsOf(part, root, known));
  const choices = [...asArray(anyOf), ...asArray(oneOf)].map((choice) => fieldsOf(choice, root, known));
  for (const [name, form] of [...parts, ...choices].flatMap((part) => Object.entries(part.properties))) {
    const earlier = Object.hasOwn(fields.properties, name) ? fields.properties[name] : form;
    const forms = [asObject(earlier).anyOf ?? earlier].flat();
    const isKnown = [earlier, ...forms].some((other) => isDeepStrictEqual(other, form));
    fields.properties[name] = isKnown ? earlier : { anyOf: [...forms, form] };
  }
  const always = choices[0]?.required.filter((name) => choices.every((choice) => choice.required.includes(name)));
  fields.required = [...new Set([...fields.required, ...parts.flatMap((part) => part.required), ...(always ?? [])])];
  return fields;
}

function lookUp(root: JsonObject, reference: string): unknown {
  const [address, ...keys] = decodeURIComponent(reference).split("/");
  const step = (node: unknown, key: string): unknown =>
    (node as JsonObject | undefined)?.[key.replaceAll("~1", "/").replaceAll("~0", "~")];
  return address === "#" ? keys.reduce(step, root) : undefined;
}
