import { RunError } from "../core/endings.js";
import type { Emit } from "../core/events.js";
import { callsOf, type Message, note } from "../core/messages.js";
import type { Model } from "../core/model.js";
import { estimateTokens } from "../core/text.js";
import { fairShare, shorten } from "./size.js";

const SYSTEM = "You summarise an agent's work so far, so that it can go on from your notes alone.";
const MIN_PART_TOKENS = 60;

/** A summary of `old` in about `tokens`. The request is cut to `budget`, so that it fits too. */
export async function summarise(
  { model, emit, round, budget }: { model: Model; emit: Emit; round: number; budget: number },
  old: Message[],
  tokens: number,
  signal: AbortSignal,
): Promise<string> {
  const words = Math.min(800, Math.floor(tokens / 2));
  const ask = `Write the notes in at most ${words} words: what was asked, what was found (exact paths, names and values), what was changed, what failed, and what is left.`;
  const messages = [note(`<transcript>\n${transcript(old, budget)}\n</transcript>\n\n${ask}`)];
  try {
    const { text } = await model.complete({ round, system: SYSTEM, messages, tools: [], aside: true }, signal);
    if (text.trim() !== "") return text.trim();
  } catch (error) {
    if (!(error instanceof RunError && error.kind === "empty_reply")) throw error;
  }
  emit({ type: "warning", message: "The model wrote no summary, so excerpts stand in for the oldest turns." });
  return transcript(old, tokens);
}

function transcript(messages: Message[], budget: number): string {
  const parts = messages.map(transcribe);
  const share = Math.max(MIN_PART_TOKENS, fairShare(parts.map(estimateTokens), budget));
  // User messages hold the task and any earlier summary, so they get more room than results.
  const userShare = Math.max(share, budget / 4);
  const shortened = parts.map((part, i) => shorten(part, messages[i]?.role === "user" ? userShare : share));
  return shorten(shortened.join("\n"), budget);
}

function transcribe(message: Message): string {
  if (message.role !== "assistant") return `${message.role === "user" ? "User" : "Result"}: ${message.content}`;
  const calls = callsOf(message).map(({ name, args }) => `${name} ${JSON.stringify(args)}`);
  return `Agent: ${[message.content, ...calls].filter(Boolean).join("\n")}`;
}
