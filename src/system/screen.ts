/* eslint-disable no-control-regex */
/** Every control sequence but those that erase in a line (K) or set the column (G), and the bell. */
const INVISIBLE = /\x1b(?:\[(?!\d*[KG])[0-?]*[ -/]*[@-~]|[\]P^_][^\x07\x1b\n]*|(?!\[)[ -/]*[0-~])|\x07|\r(?=\n)/g;
const MOVES = /([\r\x08]|\x1b\[\d*[KG])/;

/** What a terminal would show of some output. Both hold UTF-8 as one character for each byte. */
export function onScreen(bytes: string): string {
  if (!["\x1b", "\r", "\b", "\x07"].some((control) => bytes.includes(control))) return bytes;
  const visible = bytes.replace(INVISIBLE, "");
  return MOVES.test(visible) ? visible.split("\n").map(redraw).join("\n") : visible;
}

function redraw(line: string): string {
  // ASCII that only returns to the start of the line, as most progress bars do, needs no cells.
  if (!/[\x08\x1b\x80-\xff]/.test(line)) {
    return line.split("\r").reduceRight((top, under) => top + under.slice(top.length));
  }
  if (!MOVES.test(line)) return line;
  const cells: string[] = [];
  let column = 0;
  for (const part of Buffer.from(line, "latin1").toString().split(MOVES)) {
    if (part === "\r") column = 0;
    else if (part === "\b") column = Math.max(0, column - 1);
    else if (!MOVES.test(part)) for (const character of part) cells[column++] = character;
    else if (part.endsWith("G")) column = Math.min(cells.length, Math.max(0, Number(part.slice(2, -1)) - 1));
    else cells.length = Number(part.slice(2, -1)) === 0 ? Math.min(cells.length, column) : 0;
    column = Math.min(column, cells.length);
  }
  return Buffer.from(cells.join("")).toString("latin1");
}
