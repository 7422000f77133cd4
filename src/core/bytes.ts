/** Stands in decoded text for bytes that could not be decoded. */
export const LOST = "\uFFFD";
/** Text has at most one NUL or undecodable character in this many. */
export const CHARS_PER_FLAW = 1000;

/** By their first bytes, read as Latin-1: a file's name may lie, and a pipe has none. */
const MEDIA = {
  "image/png": /^\x89PNG/,
  "image/jpeg": /^\xff\xd8\xff/,
  "image/gif": /^GIF8[79]a/,
  "image/webp": /^RIFF[^]{4}WEBP/,
  "application/pdf": /^%PDF-\d/,
};

export const mediaTypeOf = (bytes: Buffer): string | undefined =>
  Object.entries(MEDIA).find(([, magic]) => magic.test(bytes.toString("latin1", 0, 12)))?.[0];

export const hasUtf16Bom = (bytes: Buffer): boolean => /^(fffe|feff)/.test(bytes.toString("hex", 0, 2));

export function countOf(whole: string | Buffer, part: string): number {
  let count = 0;
  for (let at = whole.indexOf(part); at >= 0; at = whole.indexOf(part, at + 1)) count++;
  return count;
}
