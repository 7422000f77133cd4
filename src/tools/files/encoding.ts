import { countOf, hasUtf16Bom } from "../../core/bytes.js";

export const NOT_UTF8 =
  "The file is not UTF-8 (it may be Latin-1, Shift-JIS or binary), so this would damage it. Make edits in ASCII alone, or convert it with iconv first.";

/** Encodes text as the `old` file was: with its BOM, and in UTF-16 if that says so. */
export function encodeLike(old: Buffer, text: string): Buffer {
  const marked = text.startsWith("\uFEFF") ? text : `\uFEFF${text}`;
  if (!hasUtf16Bom(old)) return Buffer.from(old.toString("utf8", 0, 3) === "\uFEFF" ? marked : text);
  const bytes = Buffer.from(marked, "utf16le");
  return old[0] === 0xff ? bytes : bytes.swap16();
}

/** A line that `old` had keeps its line end, and any other gets the usual one there. */
export function withLineEndsOf(old: string, text: string): string {
  if (old.includes("\r") && !old.includes("\n")) return text.replace(/\r?\n/g, "\r");
  if (!old.includes("\r\n")) return text;
  const [usual, rare] = countOf(old, "\r\n") * 2 >= countOf(old, "\n") ? ["\r\n", "\n"] : ["\n", "\r\n"];
  const had = new Set(old.split(/(?<=\n)/));
  const endOf = (line: string): string => (had.has(line + rare) && !had.has(line + usual) ? rare : usual);
  return text.replace(/(?<![^\n])([^\n]*)(?<!\r)\n/g, (_, line: string) => line + endOf(line));
}
