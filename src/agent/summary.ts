import { type Message, note } from "../core/messages.js";
import type { ModelRequest } from "../core/model.js";
import { estimateTokens } from "../core/text.js";
import { fairShare, shorten } from "./size.js";

const SYSTEM = "You summarise an agent's work so far, so that it can go on from your notes alone.";
const MIN_PART_TOKENS = 60;

/** A request for a summary of `old` in `tokens`. The transcript in it is cut to `budget`, so that it fits too. */
export function summaryRequest(old: Message[], tokens: number, budget: number, round: number): ModelRequest {
  const parts = old.map(transcribe);
  const share = Math.max(MIN_PART_TOKENS, fairShare(parts.map(estimateTokens), budget));
  // What the user asked, and an earlier summary, say more than any result.
  const shortened = parts.map((part, i) =>
    shorten(part, old[i]?.role === "user" ? Math.max(share, budget / 4) : share),
  );
  const words = Math.min(800, Math.floor(tokens / 2));
  const ask = `Write the notes in at most ${words} words: what was asked, what was found (exact paths, names and values), what was changed, what failed, and what is left.`;
  const content = `<transcript>\n${shorten(shortened.join("\n"), budget)}\n</transcript>\n\n${ask}`;
  return { round, system: SYSTEM, messages: [note(content)], tools: [], aside: true };
}

function transcribe(message: Message): string {
  if (message.role !== "assistant") return `${message.role === "user" ? "User" : "Result"}: ${message.content}`;
  const calls = (message.toolCalls ?? []).map(({ name, args }) => `${name} ${JSON.stringify(args)}`);
  return `Agent: ${[message.content, ...calls].filter(Boolean).join("\n")}`;
}
