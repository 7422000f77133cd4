import { asArray, asNumber, asObject, asString, isObject, type JsonObject } from "../../core/json.js";
import type { Reasoning } from "../../core/messages.js";
import type { RawCall, Reply } from "../../core/model.js";
import type { WireSettings } from "../protocol.js";
import { costIn, type Finish, ReplyBuilder } from "../reply-builder.js";
import { ThinkFilter } from "../think.js";
import { type OutputItem, OutputItems, storedForm, textOf } from "./output-items.js";

/** The type of the item whose text each kind of event carries. */
const ITEM_TYPES = { output_text: "message", reasoning_text: "reasoning", function_call_arguments: "function_call" };
const ENDINGS = ["completed", "incomplete", "failed", "cancelled"];

/** Reads the events of a response. A text may come in pieces, whole, or both, and the whole one stands. */
export class ResponsesReply extends ReplyBuilder {
  private readonly items = new OutputItems();

  constructor(private readonly settings: WireSettings) {
    super();
  }

  protected get calls(): RawCall[] {
    return this.items.ofType("function_call").map((item) => {
      return { id: asString(item.fields.call_id), name: asString(item.fields.name), arguments: textOf(item) };
    });
  }

  add(event: JsonObject): void {
    const [, kind = "", step] = asString(event.type).split(".");
    const { item_id: id, output_index: index, content_index: place = 0, name } = event;
    const [given, part, delta] = [asObject(event.item), asObject(event.part), asString(event.delta)];
    const type = asString(asObject(ITEM_TYPES)[asString(part.type) || kind]);
    if (type !== "message") this.progress += delta.length;
    if (event.error || event.type === "error") this.error ??= event.error ?? event;
    else if (event.output || event.object === "response") this.addResponse(event, "completed");
    else if (isObject(event.response)) this.addResponse(event.response, ENDINGS.includes(kind) ? kind : undefined);
    else if (kind === "refusal") this.refusal = asString(event.refusal) || this.refusal + delta;
    else if (kind === "output_item") {
      const open = this.items.at(asString(given.type), index);
      const isSame = step === "done" && [undefined, given.call_id].includes(open?.fields.call_id);
      this.addItem(given, isSame ? open : undefined, index);
    } else if (type) {
      const item = this.items.update({ type, id, name }, this.items.at(type, index), index);
      this.setPart(item, place, asString(event.text ?? event.arguments ?? part.text));
      item.parts.set(place, (item.parts.get(place) ?? "") + delta);
      if (type === "message") this.addText(delta);
    }
  }

  /** Commentary is no part of an answer that follows it. */
  override build(): Reply {
    const messages = this.items.ofType("message");
    const final = messages.filter(({ fields }) => fields.phase === "final_answer");
    const text = (final.length > 0 ? final : messages).map(textOf).filter(Boolean).join("\n\n");
    const think = new ThinkFilter();
    return { ...super.build(), text: think.answerIn(think.push(text, true)) };
  }

  protected reasoning(): Reasoning | undefined {
    const last = this.items.ofType("message").at(-1);
    const items = this.items.all.filter((item) => item.fields.type !== "message" || item === last).flatMap(storedForm);
    const matters = items.some(({ type, phase }) => type === "reasoning" || phase);
    return matters ? { model: this.settings.model, fields: { responses_items: items } } : undefined;
  }

  private addItem(given: JsonObject, likely: OutputItem | undefined, index?: unknown): void {
    const item = this.items.update(given, likely, index);
    this.progress += 1 + asString(given.encrypted_content).length;
    this.setPart(item, 0, isObject(given.arguments) ? JSON.stringify(given.arguments) : asString(given.arguments));
    for (const [place, part] of asArray(given.content).map(asObject).entries()) {
      this.setPart(item, place, asString(part.text));
      this.refusal = asString(part.refusal) || this.refusal;
    }
  }

  private setPart(item: OutputItem, place: unknown, text: string): void {
    if (text === "") return;
    const unseen = text.slice(item.parts.get(place)?.length);
    item.parts.set(place, text);
    if (item.fields.type === "message") this.addText(unseen);
    else this.progress += unseen.length;
  }

  private addResponse(response: JsonObject, ending: string | undefined): void {
    const { id, model, usage, error, output, status, incomplete_details: details } = response;
    this.served = { model: asString(model) || this.served?.model, generation: asString(id) || this.served?.generation };
    if (!ending) return;
    this.error ??= error ?? undefined;
    const streamed = new Map(Object.values(ITEM_TYPES).map((type) => [type, this.items.ofType(type).values()]));
    const listed = asArray(output).map(asObject);
    for (const item of listed) this.addItem(item, streamed.get(asString(item.type))?.next().value);
    this.hasUsage = isObject(usage);
    const { input_tokens: input, input_tokens_details: cache, output_tokens: written } = asObject(usage);
    this.usage = {
      requests: 1,
      input_tokens: asNumber(input) ?? 0,
      cached_tokens: asNumber(asObject(cache).cached_tokens) ?? 0,
      output_tokens: asNumber(written) ?? 0,
      cost_usd: costIn(asObject(usage)) ?? null,
    };
    this.finish = this.finishOf(ending === "completed" ? (status ?? ending) : ending, asObject(details).reason);
  }

  private finishOf(status: unknown, reason: unknown): Finish {
    if (status === "incomplete" && /filter/.test(asString(reason))) return "filtered";
    if (status === "incomplete" && /token|length|^$/.test(asString(reason))) return "cut";
    if (status !== "completed") return "broken";
    // llama.cpp calls a reply complete even when the limit ended it.
    const usedAll = this.usage.output_tokens === this.settings.maxTokens;
    return usedAll || this.items.all.at(-1)?.fields.status === "incomplete" ? "cut" : "whole";
  }
}
