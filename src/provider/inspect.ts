import { callsOf } from "../core/messages.js";
import type { ModelRequest, Reply } from "../core/model.js";
import { BYTES_PER_TOKEN } from "../core/text.js";
import type { Usage } from "../core/usage.js";
import { HostFailure, RETRY } from "./failure.js";
import type { Finish } from "./reply-builder.js";

const SMALLEST_WINDOW = 2048;
const MARKUP = /<[^\s<>]|\[[A-Z_]{4}|\{\s*["']|\w\(\w+=|\w\{|^Action:/m;

/** The failure in a reply that arrived whole but holds nothing to go on with. */
export function emptiness({ text, calls, cut }: Reply, finish: Finish | undefined): HostFailure | undefined {
  if (cut || calls.length > 0) return undefined;
  if (text.trim() === "") return new HostFailure("empty_reply", "The model's reply was empty.", RETRY);
  // A call that leaked into the text is recovered later.
  if (finish !== "calls" || MARKUP.test(text)) return undefined;
  return new HostFailure("empty_reply", "The reply announced a tool call and held none.", RETRY);
}

/** Ollama drops part of a prompt that is too long, and says so only by counting as many tokens as its window holds. */
export function silentCut({ system, messages }: ModelRequest, usage: Usage): HostFailure | undefined {
  const { input_tokens: input, cached_tokens: cached } = usage;
  // Some hosts count cached tokens within the input, and some apart from it.
  const counts = cached > input ? [input + cached] : [input, input + cached];
  const nearestWindow = (count: number): number => Math.max(SMALLEST_WINDOW, 2 ** Math.round(Math.log2(count)));
  const count = counts.find((count) => Math.abs(count / nearestWindow(count) - 1) < 0.05);
  if (!count) return undefined;
  const texts = messages.flatMap((message) => [
    message.content,
    ...callsOf(message).map(({ args }) => JSON.stringify(args)),
  ]);
  // A low estimate: padding and rules take few tokens, and so do the several bytes of a letter outside ASCII.
  const sent = [system, ...texts].join("").replace(/[\s=_*#.~\u2500-\u259f-]{2,64}/g, " ").length / BYTES_PER_TOKEN;
  if (input + cached >= sent * 0.6) return undefined;
  const reason =
    `The host counted ${count} of about ${Math.round(sent)} prompt tokens, so it has cut the prompt. ` +
    "Raise its context setting (OLLAMA_CONTEXT_LENGTH for Ollama).";
  return new HostFailure("context_overflow", reason, { do: "compact", window: nearestWindow(count) });
}
