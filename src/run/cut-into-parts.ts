/** The places to cut at, best first: before a file of a diff, before a hunk, and after a line. */
const BOUNDARIES = ["\ndiff ", "\n@@ ", "\n"];

/** Cuts `text` into parts of `maxBytes` at most, which together are exactly the text. */
export function cutIntoParts(text: string, maxBytes: number): string[] {
  const bytes = Buffer.from(text);
  const parts: string[] = [];
  for (let start = 0; start < bytes.length;) {
    const end = start + maxBytes >= bytes.length ? bytes.length : start + lengthOfPart(bytes.subarray(start), maxBytes);
    parts.push(bytes.toString("utf8", start, end));
    start = end;
  }
  return parts;
}

function lengthOfPart(bytes: Buffer, maxBytes: number): number {
  for (const boundary of BOUNDARIES) {
    const length = bytes.subarray(0, maxBytes - 1 + boundary.length).lastIndexOf(boundary) + 1;
    // A better place is not worth a part that is nearly empty, which costs a request.
    if (length > (boundary === "\n" ? 0 : maxBytes / 4)) return length;
  }
  let length = maxBytes;
  // Bytes of the form 10xxxxxx continue a character.
  while (((bytes[length] ?? 0) & 0xc0) === 0x80) length--;
  return length;
}
