import type { Message } from "../core/messages.js";
import { tokensOf } from "./size.js";

export const isPrompt = (message: Message): boolean => message.role === "user" && !message.note;

/**
 * The user's words that no compaction touches: the latest prompt; the ones before it that were never answered, which
 * are the real task when the latest says "Continue"; and, newest first, as many others as fit in a small share.
 */
export function pinnedPrompts(messages: Message[], window: number): Set<Message> {
  const pinned = new Set<Message>();
  // One that could never be sent is let go, or its session could never go on.
  let [tokens, share] = [0, window * 0.95];
  for (const [index, message] of [...messages.entries()].reverse()) {
    const before = messages[index - 1];
    // An answer that follows a note is a closing one, or one that a check has sent back before.
    const answered = message.role === "assistant" && !message.toolCalls && !(before?.role === "user" && before.note);
    if (answered && pinned.size > 0) share = Math.min(share, tokens + window / 16);
    if (!isPrompt(message) || (pinned.size > 0 && tokens + tokensOf(message) > share)) continue;
    pinned.add(message);
    tokens += tokensOf(message);
  }
  return pinned;
}
