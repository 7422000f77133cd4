import { callsOf, type Message } from "../core/messages.js";
import { BYTES_PER_TOKEN, estimateTokens, head, tail } from "../core/text.js";

/** For a message's role, ids and markup. */
const FRAME_TOKENS = 20;
/** A flat guess for one image or page, because an attachment's size in bytes does not predict its tokens. */
export const ATTACHMENT_TOKENS = 1000;

const known = new WeakMap<Message, number>();

export function tokensOf(message: Message): number {
  let tokens = known.get(message);
  if (tokens === undefined) {
    // Stored reasoning is not counted: much of it is signatures, which take no tokens.
    const calls = callsOf(message).map(({ name, args }) => name + JSON.stringify(args));
    const files = message.role === "user" ? message.attachments : message.role === "tool" ? message.images : [];
    const attached = (files?.length ?? 0) * ATTACHMENT_TOKENS;
    tokens = FRAME_TOKENS + attached + estimateTokens(message.content ?? "") + estimateTokens(calls.join());
    known.set(message, tokens);
  }
  return tokens;
}

export const tokensIn = (list: readonly Message[]): number => list.reduce((sum, each) => sum + tokensOf(each), 0);

/** The start and end of `text`, in about `tokens`. */
export function shorten(text: string, tokens: number): string {
  if (estimateTokens(text) <= tokens) return text;
  const notice = "\n[truncated: the middle was cut to fit the context window. Ask for a smaller part to see it]\n";
  const bytes = Math.max(0, tokens * BYTES_PER_TOKEN - notice.length) / 2;
  const fit = (cut: typeof head): string => {
    let part = cut(text, Math.floor(bytes));
    while (Buffer.byteLength(part) > bytes) part = cut(part, Math.floor(part.length * 0.8));
    return part;
  };
  return fit(head) + notice + fit(tail);
}

/** The largest size that, as a cap on each of `sizes`, keeps their sum within `total`. */
export function fairShare(sizes: number[], total: number): number {
  const ascending = sizes.toSorted((a, b) => a - b);
  for (const [index, size] of ascending.entries()) {
    const share = Math.floor(total / (ascending.length - index));
    if (size > share) return share;
    total -= size;
  }
  return Infinity;
}
