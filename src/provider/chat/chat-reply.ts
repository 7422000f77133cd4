import { asArray, asNumber, asObject, asString, isObject, type JsonObject } from "../../core/json.js";
import type { Reasoning } from "../../core/messages.js";
import type { WireSettings } from "../protocol.js";
import { costIn, type Finish, ReplyBuilder } from "../reply-builder.js";
import { addCallDelta, type StreamedCall } from "./chat-calls.js";

const FINISHES: [RegExp, Finish][] = [
  [/^((model_)?length|max_(output_)?tokens|model_context_window_exceeded)$/i, "cut"],
  [
    /filter|safety|recitation|sensitive|refus|block(ed|list)|prohibited|spii|guardrail|moderat|policy|toxic/i,
    "filtered",
  ],
  [/error|fail|abort|cancel|malformed|time_?out|insufficient|incomplete|interrupt|unexpected|^other$/i, "broken"],
  [/^(tool_calls?|function_call|tool_use)$/i, "calls"],
  [/^(stop(ped|_sequence|_word)?|eos(_token)?|eot|end(_turn|_of_turn)?|completed?|finish(ed)?|done|normal)$/i, "whole"],
];

const JOINED_DETAILS: Record<string, string> = { "reasoning.text": "text", "reasoning.summary": "summary" };

const finishOf = (reason: unknown): Finish | undefined => FINISHES.find(([form]) => form.test(asString(reason)))?.[1];
const isBad = (finish: Finish | undefined): boolean => finish === "cut" || finish === "filtered" || finish === "broken";

/** Reads the chunks of a chat completion. */
export class ChatReply extends ReplyBuilder {
  protected readonly calls: StreamedCall[] = [];
  private readonly details: JsonObject[] = [];
  /** Reasoning as plain text, by the field that it came in. */
  private readonly thoughts: Record<string, string> = {};

  constructor(private readonly settings: WireSettings) {
    super();
  }

  add(chunk: JsonObject): void {
    const choice = asObject(asArray(chunk.choices)[0]);
    const delta = asObject(choice.delta ?? choice.message);
    this.error ??= chunk.error ?? choice.error ?? undefined;
    if (chunk.id || chunk.model) {
      this.served = {
        model: asString(chunk.model) || this.served?.model,
        generation: asString(chunk.id) || this.served?.generation,
      };
    }
    this.addUsage(chunk.usage ?? choice.usage);
    // OpenRouter may say "stop" or "tool_calls" for a reply that was cut off; only the native reason tells.
    const native = finishOf(choice.native_finish_reason);
    if (isBad(native)) this.finish = native;
    if (choice.finish_reason && !isBad(this.finish)) this.finish = finishOf(choice.finish_reason) ?? "broken";

    this.addText(textOf(delta.content));
    this.refusal += asString(delta.refusal);
    for (const field of ["reasoning_content", "reasoning"]) {
      const thought = delta[field];
      if (typeof thought !== "string") continue;
      this.thoughts[field] = (this.thoughts[field] ?? "") + thought;
      this.progress += thought.length;
    }
    for (const detail of asArray(delta.reasoning_details)) this.addDetail(asObject(detail));
    for (const call of asArray(delta.tool_calls)) {
      this.progress += addCallDelta(this.calls, asObject(call), choice.delta === undefined);
    }
  }

  /** Some hosts send usage twice, so the last one stands. */
  private addUsage(usage: unknown): void {
    if (!isObject(usage)) return;
    this.hasUsage = true;
    const cached =
      asObject(usage.prompt_tokens_details).cached_tokens ?? usage.cached_tokens ?? usage.cache_read_input_tokens;
    this.usage = {
      requests: 1,
      input_tokens: asNumber(usage.prompt_tokens) ?? 0,
      cached_tokens: asNumber(cached) ?? 0,
      // xAI counts reasoning in the total alone.
      output_tokens: Math.max(
        asNumber(usage.completion_tokens) ?? 0,
        (asNumber(usage.total_tokens) ?? 0) - (asNumber(usage.prompt_tokens) ?? Infinity),
      ),
      cost_usd: costIn(usage) ?? this.usage.cost_usd,
    };
  }

  private addDetail(detail: JsonObject): void {
    this.progress++;
    const last = this.details.at(-1);
    // Only text and summaries are known to be safe to join. A signature comes in a last fragment of its own.
    const field = JOINED_DETAILS[asString(detail.type)];
    if (!field || !last || last.type !== detail.type || last.index !== detail.index) {
      this.details.push(detail);
      return;
    }
    const joined = asString(last[field]) + asString(detail[field]);
    for (const [name, value] of Object.entries(detail)) last[name] ||= value;
    last[field] = joined;
  }

  /** A host gets back only the fields that it sent itself: Groq refuses what DeepSeek requires. */
  protected reasoning(): Reasoning | undefined {
    const { model, profile } = this.settings;
    const sent = {
      reasoning_details: this.details.length > 0 ? this.details : undefined,
      ...this.thoughts,
    };
    const fields = Object.fromEntries(
      Object.entries(sent).filter(([name, value]) => value !== undefined && profile.reasoningFields.includes(name)),
    );
    return Object.keys(fields).length > 0 || this.calls.some((call) => call.reasoning) ? { model, fields } : undefined;
  }
}

/** Mistral's reasoning models send a list of parts in place of a string. */
const textOf = (content: unknown): string =>
  Array.isArray(content) ? content.map((part) => asString(asObject(part).text)).join("") : asString(content);
