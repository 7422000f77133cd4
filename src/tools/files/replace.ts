import { ToolError } from "../../core/tools.js";
import { nearestText } from "./nearest.js";

export interface Edit {
  old_string: string;
  new_string: string;
}

const MAX_COUNTED = 1000;
const MAX_LISTED = 10;

/** One character a byte, so that bytes which are not UTF-8 come through unchanged. */
const asBytes = (text: string): string => Buffer.from(text).toString("latin1");

/** Replaces the one match of an edit, and no other byte. Returns the new content and the match's line. */
export function replaceOnce(content: Buffer, edit: Edit): { content: Buffer; line: number } {
  if (edit.old_string === "") {
    throw new ToolError("old_string is empty. Quote the text to replace, or write the whole file.");
  }
  if (edit.old_string === edit.new_string) {
    throw new ToolError("old_string and new_string are the same. Put the change in new_string.");
  }
  const file = content.toString("latin1");
  const old = asBytes(edit.old_string);
  // A call that spells out its carriage returns is taken at its word.
  const searched = old.includes("\r") ? file : file.replaceAll("\r\n", "\n");
  const matches = findAll(searched, old);
  const [match] = matches;
  if (match === undefined) throw new ToolError(`old_string was not found. ${nearestText(content, edit.old_string)}`);
  if (matches.length > 1) {
    const lines = [...new Set(matches.slice(0, MAX_LISTED).map((index) => lineAt(searched, index)))].join(", ");
    const count = `${matches.length}${matches.length === MAX_COUNTED ? " or more" : ""}`;
    const more = matches.length > MAX_LISTED ? ", …" : "";
    throw new ToolError(
      `old_string matches ${count} times (lines ${lines}${more}). Add nearby text to make it unique.`,
    );
  }

  const inFile = (index: number): number => (searched.length === file.length ? index : withReturns(file, index));
  const [start, end] = [inFile(match), inFile(match + old.length)];
  const replacement = endsInCrlf(file, start) ? edit.new_string.replace(/(?<!\r)\n/g, "\r\n") : edit.new_string;
  const parts = [content.subarray(0, start), Buffer.from(replacement), content.subarray(end)];
  return { content: Buffer.concat(parts), line: lineAt(searched, match) };
}

/** Overlapping matches count. */
function findAll(text: string, part: string): number[] {
  const found: number[] = [];
  for (let at = text.indexOf(part); at >= 0 && found.length < MAX_COUNTED; at = text.indexOf(part, at + 1)) {
    found.push(at);
  }
  return found;
}

function lineAt(text: string, index: number): number {
  let line = 1;
  for (let at = text.indexOf("\n"); at >= 0 && at < index; at = text.indexOf("\n", at + 1)) line++;
  return line;
}

/** Maps an index in the file with CRLF read as LF to the index in the file itself. */
function withReturns(file: string, index: number): number {
  for (let at = file.indexOf("\r\n"); at >= 0 && at < index; at = file.indexOf("\r\n", at + 2)) index++;
  return index;
}

/** How the line at `index` ends, or the one before it if it is the last. */
function endsInCrlf(file: string, index: number): boolean {
  const next = file.indexOf("\n", index);
  return file[(next >= 0 ? next : file.lastIndexOf("\n")) - 1] === "\r";
}
