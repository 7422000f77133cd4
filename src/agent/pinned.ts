import type { Message } from "../core/messages.js";
import { tokensOf } from "./size.js";

export const isPrompt = (message: Message): boolean => message.role === "user" && !message.note;

/**
 * The prompts that compaction keeps whole: the latest; the unanswered ones before it, which hold the real task when
 * the latest says "Continue"; and, newest first, as many answered ones as fit in a sixteenth of the window.
 */
export function pinnedPrompts(messages: Message[], window: number): Set<Message> {
  const pinned = new Set<Message>();
  let tokens = 0;
  // An earlier prompt that is too large to send is not kept, or the session could never be resumed.
  let share = window * 0.95;
  for (const [index, message] of [...messages.entries()].reverse()) {
    const before = messages[index - 1];
    // A reply to a note does not count: it was forced by a limit, or follows a failed check, so work may remain.
    const answered = message.role === "assistant" && !message.toolCalls && !(before?.role === "user" && before.note);
    if (answered && pinned.size > 0) share = Math.min(share, tokens + window / 16);
    if (!isPrompt(message) || (pinned.size > 0 && tokens + tokensOf(message) > share)) continue;
    pinned.add(message);
    tokens += tokensOf(message);
  }
  return pinned;
}
