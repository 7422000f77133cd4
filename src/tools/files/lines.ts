const NEWLINE = 10;
/** Far more of a line than is shown, so that a secret which straddles the cut is still masked whole. */
const KEPT_BYTES = 64 * 1024;

export interface LineVisitor {
  /** Whether the line with this 1-based number is worth decoding. */
  wants(number: number): boolean;
  visit(line: string, number: number): void;
}

/** Walks a file in constant memory and returns how many lines it has. Of a huge line, only the start is visited. */
export async function scanLines(
  chunks: AsyncIterable<Buffer> | Buffer[],
  visitor: LineVisitor,
  signal: AbortSignal,
): Promise<number> {
  const line = Buffer.allocUnsafe(KEPT_BYTES);
  let [number, kept, unfinished] = [1, 0, false];
  const visit = (): void =>
    visitor.visit(line.toString("utf8", 0, kept).replace(/\r$/, unfinished ? "\r" : ""), number);

  for await (const chunk of chunks) {
    signal.throwIfAborted();
    for (let start = 0; start < chunk.length;) {
      const end = chunk.indexOf(NEWLINE, start);
      const wanted = visitor.wants(number);
      if (wanted) kept += chunk.copy(line, kept, start, end < 0 ? chunk.length : end);
      unfinished = end < 0;
      if (unfinished) break;
      if (wanted) visit();
      kept = 0;
      number++;
      start = end + 1;
    }
  }
  if (unfinished && visitor.wants(number)) visit();
  return unfinished ? number : number - 1;
}
