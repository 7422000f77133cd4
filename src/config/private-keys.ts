import { looksRandom } from "./secret-values.js";

/** A block's header, or a line as wide as a key's, bare or as a pager, grep or diff shows it. */
const OPENING =
  /-----BEGIN ([A-Z\d ]{1,40})-----|^(?: {0,8}\d{1,9}[\t :-]|[^\s:]{1,200}:\d{1,9}:|[+-])??([A-Za-z\d+/]{64}(?:[A-Za-z\d+/]{6})?)$/gm;
const PIECE = /-----END|(?:\\[rn])?([A-Za-z\d+/]{4,4096}={0,2})(?![\w.:/-]\w|:)/g;
/** How far apart the lines of one block can be. */
const REACH = 200;

/** Finds the lines of PEM keys. It keeps its place between texts, since a file is read a line at a time. */
export class PrivateKeys {
  private reach = 0;
  private isPrivate = false;
  private isInBody = false;

  *linesIn(text: string): Generator<string> {
    for (let at = 0; at < text.length;) {
      const isOpen = this.reach > 0;
      const pattern = isOpen ? PIECE : OPENING;
      pattern.lastIndex = at;
      const match = pattern.exec(text);
      const distance = (match ? pattern.lastIndex : text.length) - at;
      at += distance;
      const line = match?.[isOpen ? 1 : 2] ?? "";
      const isRandom = /[a-z]/.test(line) && /[A-Z]/.test(line) && looksRandom(line);
      const isFull = line.length >= 40 && isRandom;
      // Without its header a certificate cannot be told from a key, and is taken for one.
      if (!isOpen) this.isPrivate = match?.[1]?.includes("PRIVATE KEY") ?? true;
      if (this.isPrivate && (isFull || (isOpen && this.isInBody && (isRandom || line.endsWith("="))))) yield line;
      this.isInBody = isFull || (isOpen && this.isInBody);
      if (match?.[0] === "-----END") this.reach = 0;
      else this.reach = isFull || (!isOpen && match?.[1]) ? REACH : Math.max(this.reach - distance, 0);
    }
  }
}
