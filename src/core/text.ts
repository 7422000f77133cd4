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
export function randomId(length: number): string {
  let id = "";
  while (id.length < length) id += Math.floor(Math.random() * 36).toString(36);
  return id;
}

/** Close enough for budgets: the host's own count replaces it after every reply. */
export const BYTES_PER_TOKEN = 4;
export const estimateTokens = (text: string): number => Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);

/** "a, b and c". */
export const listOf = (words: string[]): string =>
  words.length > 1 ? `${words.slice(0, -1).join(", ")} and ${words.at(-1)}` : words.join("");

/** From 0 to 1: the share of their pairs of adjacent characters that two texts have in common. */
export function similarity(a: string, b: string): number {
  const pairsOf = (text: string): Set<number> => {
    const pairs = new Set<number>();
    for (let i = 1; i < text.length; i++) pairs.add(text.charCodeAt(i - 1) * 8191 + text.charCodeAt(i));
    return pairs;
  };
  const [first, second] = [pairsOf(a), pairsOf(b)];
  return (2 * [...first].filter((pair) => second.has(pair)).length) / (first.size + second.size || 1);
}

/** The one of `words` that a misspelt `word` most likely stands for. */
export function nearestWord(word: string, words: readonly string[]): string {
  const score = (candidate: string): number => similarity(` ${word.toLowerCase()} `, ` ${candidate.toLowerCase()} `);
  return words.reduce((best, candidate) => (score(candidate) > score(best) ? candidate : best));
}

/** The first ten, and how many more there are. */
export const someOf = (items: string[], separator = ", "): string =>
  [...items.slice(0, 10), ...(items.length > 10 ? [`and ${items.length - 10} more`] : [])].join(separator);

/** Text as one word of a shell command. */
export const shellWord = (text: string): string =>
  /^[\w./:@-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
