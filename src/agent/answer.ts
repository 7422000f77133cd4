/** A word that opens an answer to say how the task ended. */
export type Marker = "GIVE_UP" | "NO_CHANGE";

export interface Answer {
  /** Without its marker. */
  text: string;
  marker?: Marker;
}

// Models put Markdown around the word, around the word and its colon, or around the whole line.
const MARKED_LINE =
  /^ {0,3}(?:#{1,6} )?([*_`]{0,3})(GIVE(?:\\?_| )UP|NO\\?_CHANGE)([*_`]{0,3})(?::| [-–—]|$)([*_`]{0,3})/;
/** The system prompt shows the markers in quotes, which a model may copy. */
const QUOTED_LINE = /^["“]((?:GIVE_UP|NO_CHANGE): .*)["”]\.?$/;
/** The line speaks of the marker, and does not use it. */
const EXPLAINS = /^`[^`]+` (is|means|marks|tells|signals|and|or)\b/;

/** Finds one of `markers` where it opens the answer, its last paragraph or its last line, outside a code fence. */
export function readAnswer(reply: string, markers: readonly Marker[]): Answer {
  if (!/GIVE.?.UP|_CHANGE/.test(reply)) return { text: reply };
  const lines = reply.split("\n");
  const isText = (line: string): boolean => line.trim() !== "";
  const last = lines.findLastIndex(isText);
  const lastParagraph = lines.findLastIndex((line, index) => index < last && !isText(line)) + 1;
  const isFenced = (index: number): boolean =>
    lines.slice(0, index).filter((line) => /^ {0,3}(```|~~~)/.test(line)).length % 2 === 1;
  const found: string[] = [];
  for (const index of new Set([lines.findIndex(isText), lastParagraph, last])) {
    const line = lines[index]?.trimEnd().replace(QUOTED_LINE, "$1") ?? "";
    const [whole, opening = "", word = "", beforeColon, afterColon] = MARKED_LINE.exec(line) ?? [];
    const marker = word.replace(/\\?[_ ]/, "_");
    if (whole === undefined || !markers.includes(marker as Marker) || EXPLAINS.test(line) || isFenced(index)) continue;
    found.push(marker);
    const closesAtEnd = opening !== "" && !beforeColon && !afterColon && line.endsWith(opening);
    lines[index] = line.slice(whole.length, closesAtEnd ? -opening.length : undefined).trim();
  }
  return { text: lines.join("\n"), marker: markers.find((marker) => found.includes(marker)) };
}
