import { similarity } from "../../core/text.js";

const MAX_SHOWN_LINES = 20;
const COMPARED_CHARS = 200;

/** What to tell a model whose text is not in a file: the lines most like it. */
export function nearestText(content: Buffer, wanted: string): string {
  if (/^\d+\t/.test(wanted)) return "Leave out the line numbers: they are not part of the file.";
  if (wanted.includes("\uFFFD")) {
    return "\uFFFD stands for bytes that are not UTF-8. Match only text before or after it.";
  }
  const lines = content.toString().split(/\r?\n/);
  const wantedLines = wanted.split("\n");
  // The longest line says most about where the text was meant to be.
  const anchor = wantedLines.reduce((best, line) => (line.trim().length > best.trim().length ? line : best));
  const target = compared(anchor);
  let best = { index: -1, score: 0.4 };
  for (const [index, line] of lines.entries()) {
    const score = similarity(compared(line), target);
    if (score > best.score) best = { index, score };
  }
  if (best.index < 0) return "Nothing in the file is like it. Read the file and copy the text exactly.";
  const first = Math.max(0, best.index - Math.min(wantedLines.indexOf(anchor), MAX_SHOWN_LINES / 2));
  const shown = lines.slice(first, first + Math.min(wantedLines.length, MAX_SHOWN_LINES));
  return `Copy the text exactly, whitespace included. The nearest, from line ${first + 1}:\n${shown.join("\n")}`;
}

const compared = (line: string): string => line.trim().slice(0, COMPARED_CHARS);
