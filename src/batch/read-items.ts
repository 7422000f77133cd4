import { TextDecoder } from "node:util";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { LOST } from "../core/bytes.js";
import { parseJson } from "../core/json.js";
import { head } from "../core/text.js";
import { badItem, type Item, itemError, jsonItem, type LineParser, MAX_ITEM_CHARS, textItem } from "./item.js";

const withoutEnd = (text: string): string => text.replace(/\r?\n$|\r$/, "");

const plainLines: LineParser = { add: (text, line) => (/\S/.test(text) ? [textItem(withoutEnd(text), line)] : []) };

const jsonLines: LineParser = {
  add(text, line) {
    const json = text.trim();
    if (json === "") return [];
    const value = parseJson(json);
    return [value === undefined ? badItem(json, line, "is not valid JSON") : jsonItem(json, value, line)];
  },
};

export async function parserFor(kind: "lines" | "jsonl" | "csv" | "files"): Promise<LineParser> {
  if (kind === "csv") return new (await import("./csv-rows.js")).CsvRows();
  return kind === "jsonl" ? jsonLines : plainLines;
}

/** The items of an input, which is read only as they are needed. */
export async function* readItems(chunks: AsyncIterable<Buffer>, parser: LineParser): AsyncGenerator<Item> {
  let [rest, line] = ["", 0];
  let isSkipping = false;
  // Valid text may spell out the sign for a lost character too, so the sign alone proves nothing.
  let isDamaged = false;
  const checked = (item: Item): Item => (isDamaged && item.text.includes(LOST) ? undecodable(item) : item);
  const tooLong = (text: string, number: number): Item => badItem(head(text, 100), number, "is over 10 MB");
  const parse = (text: string): Item[] => {
    line++;
    if (!isSkipping) return text.length > MAX_ITEM_CHARS ? [tooLong(text, line)] : parser.add(text, line);
    isSkipping = false;
    return [];
  };
  let endedInReturn = false;
  for await (const piece of decodeStream(chunks, () => (isDamaged = true))) {
    // A CR at the very end may be half of a CRLF, so it waits for the next piece.
    const text: string = endedInReturn ? `\r${piece}` : piece;
    endedInReturn = text.endsWith("\r");
    let start = 0;
    for (const { 0: ending, index } of text.matchAll(/\r?\n|\r(?!$)/g)) {
      for (const item of parse(rest + text.slice(start, index + ending.length))) yield checked(item);
      [rest, start] = ["", index + ending.length];
    }
    if (!isSkipping) rest += text.slice(start, endedInReturn ? -1 : undefined);
    if (rest.length <= MAX_ITEM_CHARS) continue;
    yield tooLong(rest, line + 1);
    [rest, isSkipping] = ["", true];
  }
  yield* [...parse(rest), ...(parser.end?.() ?? [])].map(checked);
}

const undecodable = (item: Item): Item => ({
  ...item,
  error: itemError(
    item.line,
    "is not UTF-8. It may be Latin-1 or Shift-JIS",
    "Convert the input first, as with iconv -f latin1 -t utf-8.",
  ),
});

/** UTF-8, or UTF-16 if a BOM says so. `onDamage` is called before the first text in which bytes were lost. */
async function* decodeStream(chunks: AsyncIterable<Buffer>, onDamage: () => void): AsyncGenerator<string> {
  let decoders: { lenient: TextDecoder; strict: TextDecoder } | undefined;
  const decode = (chunk: Buffer, stream: boolean): string => {
    const encoding = getBOMEncoding(chunk) ?? "utf-8";
    decoders ??= { lenient: new TextDecoder(encoding), strict: new TextDecoder(encoding, { fatal: true }) };
    try {
      decoders.strict.decode(chunk, { stream });
    } catch {
      onDamage();
    }
    return decoders.lenient.decode(chunk, { stream });
  };
  for await (const chunk of chunks) yield decode(chunk, true);
  yield decode(Buffer.alloc(0), false);
}
