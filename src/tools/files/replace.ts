import { ToolError } from "../../core/tools.js";
import { nearestText } from "./nearest.js";

export interface Edit {
  old_string: string;
  new_string: string;
  replace_all?: boolean;
}

const MAX_COUNTED = 1000;
const MAX_LISTED = 10;

/** One character a byte, so that bytes which are not UTF-8 come through unchanged. */
const asBytes = (text: string): string => Buffer.from(text).toString("latin1");

/** Replaces the one match of an edit, or all if it says so, and no other byte. `line` is that of the first. */
export function replaceMatches(content: Buffer, edit: Edit): { content: Buffer; line: number; count: number } {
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
  if (matches.length > 1 && !edit.replace_all) {
    const lines = [...new Set(matches.slice(0, MAX_LISTED).map((index) => lineAt(searched, index)))].join(", ");
    const count = `${matches.length}${matches.length === MAX_COUNTED ? " or more" : ""}`;
    const more = matches.length > MAX_LISTED ? ", …" : "";
    throw new ToolError(
      `old_string matches ${count} times (lines ${lines}${more}). Add nearby text to make it unique, or set replace_all.`,
    );
  }

  const inFile = searched.length === file.length ? (index: number): number => index : withReturns(file);
  const lf = asBytes(edit.new_string);
  const crlf = lf.replace(/(?<!\r)\n/g, "\r\n");
  const lastLineEnd = file.lastIndexOf("\n");
  let [result, copied, lineEnd, count] = ["", 0, -1, 0];
  for (let at = match; at >= 0; at = searched.indexOf(old, at + old.length)) {
    const start = inFile(at);
    if (lineEnd < start) lineEnd = file.includes("\n", start) ? file.indexOf("\n", start) : Infinity;
    // The last line may have no end, and takes that of the one before it.
    result += file.slice(copied, start) + (file[Math.min(lineEnd, lastLineEnd) - 1] === "\r" ? crlf : lf);
    copied = inFile(at + old.length);
    count++;
  }
  return { content: Buffer.from(result + file.slice(copied), "latin1"), line: lineAt(searched, match), count };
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

/** Maps rising indexes in the file with CRLF read as LF to indexes in the file itself. */
function withReturns(file: string): (index: number) => number {
  let [next, returns] = [file.indexOf("\r\n"), 0];
  return (index) => {
    for (; next >= 0 && next < index + returns; next = file.indexOf("\r\n", next + 2)) returns++;
    return index + returns;
  };
}
