import { instructionsOf, type Message, note, type ToolMessage } from "../core/messages.js";
import { estimateTokens, formatBytes } from "../core/text.js";
import { ATTACHMENT_TOKENS, fairShare, shorten, tokensIn, tokensOf } from "./size.js";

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

  // Aims at half the room so that compactions are rare: each one invalidates the host's prompt cache.
  const limited = limitInstructions(messages, room / 3);
  let result = stubOldResults(limited, newest, weigh(messages) - room / 2);
  if (weigh(result) <= room) return result;

  const cut = oldTurnsEnd(result, newest, room, pinned);
  // A summary costs a request, so it is made only if it replaces enough.
  if (weigh(result.slice(0, cut)) > room / 3) {
    const old = messages.slice(0, cut);
    const summaryTokens = Math.floor(room / 4);
    const summary = shorten(await summarise(old, summaryTokens), summaryTokens);
    const notes = note(`Your notes on the work so far, which replace the earlier messages:\n${summary}`);
    const instructions = limited.slice(0, cut).flatMap(instructionsOf);
    const kept = { ...notes, content: [notes.content, ...instructions].join("\n\n"), instructions };
    result = [...old.filter((message) => pinned.has(message)), kept, ...result.slice(cut)];
  }
  result = cutResults(result, weigh(result) - room);
  return result.length === messages.length && result.every((message, i) => message === limited[i]) ? messages : result;
}

/** Keeps, newest first and once each, the instructions that fit in `tokens`. The others become ordinary text. */
function limitInstructions(messages: Message[], tokens: number): Message[] {
  const kept = new Set<string>();
  const keep = (text: string): boolean => {
    if (kept.has(text) || estimateTokens(text) > tokens) return false;
    tokens -= estimateTokens(text);
    kept.add(text);
    return true;
  };
  const limited = messages.toReversed().map((message) => {
    const instructions = instructionsOf(message);
    return instructions.length > 0 ? { ...message, instructions: instructions.filter(keep) } : message;
  });
  return limited.reverse();
}

/** A result's text and tokens, apart from its instructions. */
const outputOf = (message: ToolMessage): string =>
  instructionsOf(message).reduce((text, each) => text.replace(each, ""), message.content);
const outputTokens = (message: ToolMessage): number =>
  estimateTokens(outputOf(message)) + (message.images?.length ?? 0) * ATTACHMENT_TOKENS;

const withOutput = (message: ToolMessage, output: string, images?: ToolMessage["images"]): ToolMessage => ({
  ...message,
  content: [output, ...instructionsOf(message)].join("\n\n"),
  images,
});

function stubOldResults(messages: Message[], newest: number, excess: number): Message[] {
  return messages.map((message, index) => {
    if (index >= newest || excess <= 0 || message.role !== "tool" || outputTokens(message) <= SMALL_TOKENS) {
      return message;
    }
    const content = `[Old result of ${formatBytes(message.content.length)} dropped. Call again if needed.]`;
    const stub = withOutput(message, content);
    excess -= tokensOf(message) - tokensOf(stub);
    return stub;
  });
}

/** The index of the first message to keep. It is never a tool result, which must stay with its call. */
function oldTurnsEnd(messages: Message[], newest: number, room: number, pinned: Set<Message>): number {
  // A call's arguments, such as a whole file, cannot be shortened. If the newest are too large, summarise them too.
  const uncuttable = messages.slice(newest).filter((message) => !pinned.has(message) && message.role !== "tool");
  if (tokensIn(uncuttable) > room / 2) return messages.length;
  let cut = newest;
  let kept = 0;
  for (const [index, message] of [...messages.entries()].reverse()) {
    if (!pinned.has(message)) kept += tokensOf(message);
    if (kept > room / 3) break;
    if (index < cut && message.role !== "tool") cut = index;
  }
  return cut;
}

function cutResults(messages: Message[], excess: number): Message[] {
  if (excess <= 0) return messages;
  const sizes = messages.flatMap((message) => (message.role === "tool" ? [outputTokens(message)] : []));
  const share = Math.max(SMALL_TOKENS, fairShare(sizes, sizes.reduce((a, b) => a + b, 0) - excess));
  return messages.map((message) => {
    if (message.role !== "tool" || outputTokens(message) <= share) return message;
    const images = message.images?.slice(0, Math.floor((share - SMALL_TOKENS) / ATTACHMENT_TOKENS));
    const lost = images?.length === message.images?.length ? "" : "\n[Images left out to fit the context window.]";
    const tokens = share - (images?.length ?? 0) * ATTACHMENT_TOKENS;
    return withOutput(message, shorten(outputOf(message) + lost, tokens), images);
  });
}
