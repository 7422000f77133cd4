import { call, say } from "./replies.js";

export const ROUNDS = 500;
export const WINDOW = 32_000;
const LINES = 50;

/** A file to page through in results of about 1,000 tokens. */
export const book = () =>
  Array.from({ length: ROUNDS * LINES }, (_, i) => `line ${i} `.padEnd(73, "lorem ipsum ")).join("\n");

/** A model that reads the book a page a round, and summarises when it is asked with no tools. */
export function reader() {
  let round = 0;
  return ({ body }) => {
    if (!body.tools) return say(`Read up to page ${round}. `.repeat(40));
    return ++round < ROUNDS ? call("read", { file_path: "book", offset: round * LINES, limit: LINES }) : say("done");
  };
}

export const hardWindow = (id) => ({ window: WINDOW, models: [{ id, context_length: WINDOW }] });
