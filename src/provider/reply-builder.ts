import { asNumber, asObject, type JsonObject } from "../core/json.js";
import type { Reasoning } from "../core/messages.js";
import type { RawCall, Reply } from "../core/model.js";
import { NO_USAGE, type Served, type Usage } from "../core/usage.js";
import { ThinkFilter } from "./think.js";

/**
 * How the host says that a reply ended. `calls`: whole, and it should hold tool calls. `cut`: by the output token
 * limit. `filtered`: by a content filter. `broken`: the host gave up.
 */
export type Finish = "whole" | "calls" | "cut" | "filtered" | "broken";

/** With the user's own provider key, `cost` is only OpenRouter's fee. */
export function costIn({ cost, is_byok, cost_details }: JsonObject): number | undefined {
  const billedToOwnKey = is_byok === true ? asNumber(asObject(cost_details).upstream_inference_cost) : undefined;
  return typeof cost === "number" ? cost + (billedToOwnKey ?? 0) : undefined;
}

/** Builds one reply from its chunks. Each protocol says how to read them. An unstreamed reply is a single chunk. */
export abstract class ReplyBuilder {
  finish?: Finish;
  error?: unknown;
  /** The model's words, if it declined in a field of its own. */
  refusal = "";
  usage: Usage = { ...NO_USAGE, requests: 1 };
  hasUsage = false;
  served?: Served;
  /** Grows with every kind of model output, and with nothing else. */
  progress = 0;

  protected abstract readonly calls: RawCall[];
  private text = "";
  private unseen = "";
  private readonly think = new ThinkFilter();

  abstract add(chunk: JsonObject): void;

  /** What the host wants back with this reply. */
  protected abstract reasoning(): Reasoning | undefined;

  /** The text that has come since the last call. */
  takeText(): string {
    const text = this.unseen;
    this.unseen = "";
    return text;
  }

  build(): Reply {
    this.keep(this.think.push("", true));
    const { calls, finish, usage } = this;
    const text = this.think.answerIn(this.text);
    return { text, calls, cut: finish === "cut", promptTokens: usage.input_tokens, reasoning: this.reasoning() };
  }

  protected addText(fragment: string): void {
    this.progress += fragment.length;
    this.keep(this.think.push(fragment));
  }

  private keep(text: string): void {
    this.text += text;
    this.unseen += text;
  }
}
