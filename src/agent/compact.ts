import { type Message, note } from "../core/messages.js";
import { estimateTokens, formatBytes } from "../core/text.js";
import { fairShare, shorten, tokensIn, tokensOf } from "./size.js";

/** A result this short is no larger than its stub, or too small to cut further. */
const SMALL_TOKENS = 50;

export type Summarise = (old: Message[], tokens: number) => Promise<string>;

/**
 * Shrinks all but the `pinned` prompts to `room` tokens, by the cheapest means that is enough: stubs, then a summary,
 * then cuts. Returns the same list if there is nothing to do.
 */
export async function compact(
  messages: Message[],
  pinned: Set<Message>,
  room: number,
  summarise: Summarise,
): Promise<Message[]> {
  const weigh = (list: Message[]): number => tokensIn(list.filter((message) => !pinned.has(message)));
  if (weigh(messages) <= room) return messages;
  const newest = messages.findLastIndex((message) => message.role === "assistant" || pinned.has(message));

  // Well below the room, because each compaction costs the host's cache.
  let result = stubOldResults(messages, newest, weigh(messages) - room / 2);
  if (weigh(result) <= room) return result;

  const cut = oldTurnsEnd(result, newest, room, pinned);
  // A summary is a request, so it has to be worth one.
  if (weigh(result.slice(0, cut)) > room / 3) {
    const old = messages.slice(0, cut);
    const summary = shorten(await summarise(old, Math.floor(room / 4)), Math.floor(room / 4));
    result = [
      ...old.filter((message) => pinned.has(message)),
      note(`Your notes on the work so far, which replace the earlier messages:\n${summary}`),
      ...result.slice(cut),
    ];
  }
  result = cutResults(result, weigh(result) - room);
  return result.length === messages.length && result.every((message, i) => message === messages[i]) ? messages : result;
}

function stubOldResults(messages: Message[], newest: number, excess: number): Message[] {
  return messages.map((message, index) => {
    if (index >= newest || excess <= 0 || message.role !== "tool" || tokensOf(message) <= SMALL_TOKENS) return message;
    const stub = {
      ...message,
      content: `[Old result of ${formatBytes(message.content.length)} dropped. Call again if needed.]`,
    };
    excess -= tokensOf(message) - tokensOf(stub);
    return stub;
  });
}

/** Where the turns that stay begin: never at a result, so that none is parted from its call. */
function oldTurnsEnd(messages: Message[], newest: number, room: number, pinned: Set<Message>): number {
  // Results can be cut, but a call that writes a whole file cannot.
  const uncuttable = messages.slice(newest).filter((message) => !pinned.has(message) && message.role !== "tool");
  if (tokensIn(uncuttable) > room / 2) return messages.length;
  let [cut, kept] = [newest, 0];
  for (const [index, message] of [...messages.entries()].reverse()) {
    if (!pinned.has(message)) kept += tokensOf(message);
    if (kept > room / 3) break;
    if (index < cut && message.role !== "tool") cut = index;
  }
  return cut;
}

function cutResults(messages: Message[], excess: number): Message[] {
  if (excess <= 0) return messages;
  const sizes = messages.flatMap((message) => (message.role === "tool" ? [estimateTokens(message.content)] : []));
  const share = Math.max(SMALL_TOKENS, fairShare(sizes, sizes.reduce((a, b) => a + b, 0) - excess));
  return messages.map((message) =>
    message.role === "tool" && estimateTokens(message.content) > share
      ? { ...message, content: shorten(message.content, share) }
      : message,
  );
}
