import { asString, type JsonObject } from "../../core/json.js";

/** A message, a call or a piece of reasoning, as far as it has come. */
export interface OutputItem {
  fields: JsonObject;
  /** Its text by part. A call's arguments are its only part. */
  parts: Map<unknown, string>;
}

export const textOf = ({ parts }: OutputItem): string => [...parts.values()].join("");

/** The items of one reply. Hosts leave out or change ids and indexes, so an item is known by either. */
export class OutputItems {
  readonly all: OutputItem[] = [];
  private readonly known = new Map<string, OutputItem>();

  ofType(type: string): OutputItem[] {
    return this.all.filter((item) => item.fields.type === type);
  }

  at(type: string, index: unknown): OutputItem | undefined {
    return this.known.get(JSON.stringify([type, index]));
  }

  /** Updates the item that has one of these ids, or else `likely`, or else adds one. */
  update(fields: JsonObject, likely: OutputItem | undefined, index?: unknown): OutputItem {
    const type = asString(fields.type);
    const [known] = [fields.call_id, fields.id].flatMap((id) => (id ? (this.at(type, id) ?? []) : []));
    let item = known ?? likely;
    if (!item) {
      item = { fields: {}, parts: new Map() };
      this.all.push(item);
    }
    for (const [name, value] of Object.entries(fields)) if (value) item.fields[name] = value;
    for (const key of [fields.id, fields.call_id, index]) this.known.set(JSON.stringify([type, key]), item);
    return item;
  }
}

/** Reasoning that can go back to a host that stored nothing, or the place of a message or a call. */
export function storedForm(item: OutputItem): JsonObject[] {
  const { type, id, phase, summary = [], encrypted_content } = item.fields;
  if (type === "message" || type === "function_call") return [{ type, phase }];
  const text = textOf(item);
  if (type !== "reasoning" || !(encrypted_content ?? text)) return [];
  const content = text ? [{ type: "reasoning_text", text }] : undefined;
  // The host would look up an id that came without its encrypted content.
  return [{ type, summary, content, ...(encrypted_content !== undefined && { id, encrypted_content }) }];
}
