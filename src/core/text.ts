/** The first `length` characters at most, never ending in half a surrogate pair. */
export const head = (text: string, length: number): string =>
  text.length <= length ? text : text.slice(0, Math.max(0, length)).replace(/[\ud800-\udbff]$/, "");

/** The last `length` characters at most, never starting with half a surrogate pair. */
export const tail = (text: string, length: number): string =>
  text.length <= length ? text : text.slice(text.length - length).replace(/^[\udc00-\udfff]/, "");

export function oneLine(text: string, length: number): string {
  const line = head(text, length * 8)
    .replace(/\s+/g, " ")
    .trim();
  return line.length > length || text.length > length * 8 ? `${head(line, length - 1)}…` : line;
}

export function formatBytes(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 1024 ** 2 ? `${(bytes / 1024).toFixed(1)} KB` : `${(bytes / 1024 ** 2).toFixed(1)} MB`;
}

export const formatSeconds = (ms: number): string => `${Number((ms / 1000).toFixed(1))} s`;

export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** Lower-case letters and digits. For names that must not collide, never for secrets. */
export const randomId = (length: number): string =>
  Array.from({ length }, () => Math.floor(Math.random() * 36).toString(36)).join("");

/** Close enough for budgets: the host's own count replaces it after every reply. */
export const BYTES_PER_TOKEN = 4;
export const estimateTokens = (text: string): number => Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
