import type { Secrets } from "../config/secrets.js";
import type { Attachment } from "../core/messages.js";
import { formatBytes, head, tail } from "../core/text.js";
import type { Captured, SavedOutput } from "../system/capture.js";
import type { Excerpt } from "../system/failure-lines.js";
import type { Temp } from "../system/temp.js";

export const MAX_LINES = 2000;
export const MAX_LINE_CHARS = 2000;
/** Text this close to a gap may hold half a secret, which no mask would match. */
export const SECRET_MARGIN = 8192;

export interface Limit {
  size: number;
  measure(text: string): number;
}

export type Limits = Record<"file" | "large" | "other", Limit>;

export interface Output extends Partial<Captured> {
  text: string;
  failed?: boolean;
  images?: Attachment[];
  /** Already masked and bounded by `Page`, with its own notice. */
  paged?: boolean;
}

export function outputLimits({
  maxFileOutput,
  maxToolOutput,
}: {
  maxFileOutput?: number;
  maxToolOutput?: number;
}): Limits {
  const bytes = (size = 51_200): Limit => ({ size: Math.ceil(size), measure: (text) => Buffer.byteLength(text) });
  return {
    file: bytes(maxFileOutput),
    large: bytes(maxToolOutput),
    other: { size: Math.ceil(maxToolOutput ?? 12_000), measure: (text) => text.length },
  };
}

/** Lines that are taken for as long as they fit. */
export class Page {
  readonly lines: string[] = [];
  private used = 0;

  constructor(
    private readonly limit: Limit,
    private readonly maxLines: number,
  ) {}

  get full(): boolean {
    return this.lines.length >= this.maxLines;
  }

  /** The first line is always taken, cut as far as it must be, so that paging moves on under any limit. */
  take(line: string): boolean {
    if (this.full) return false;
    const size = this.limit.measure(line) + 1;
    if (this.used + size > this.limit.size && this.lines.length > 0) return false;
    // Three bytes is the most that one UTF-16 unit takes.
    this.lines.push(size > this.limit.size ? `${head(line, Math.floor(this.limit.size / 3) - 5)}[truncated]` : line);
    this.used += size;
    return true;
  }
}

/** What is left of a limit once there is room for the notice. A tiny limit bounds the text alone. */
export const beforeNotice = (limit: Limit, notice: number): Limit => ({
  ...limit,
  size: Math.max(limit.size - notice, Math.ceil(limit.size / 2)),
});

/** Keeps both ends: a progress bar is one line, and the error comes last. */
const cutLine = (line: string): string =>
  line.length > MAX_LINE_CHARS
    ? `${head(line, MAX_LINE_CHARS * 0.75)}[truncated: ${line.length - MAX_LINE_CHARS} characters]${tail(line, MAX_LINE_CHARS * 0.25)}`
    : line;

/** Masks a result, then keeps its start, its end and its failures, and says where the rest is. */
export function truncate(output: Output, limit: Limit, { secrets, temp }: { secrets: Secrets; temp: Temp }): string {
  if (output.paged) return output.text;
  const text = secrets.mask(output.text);
  const gap = output.tail !== undefined;
  const start = (gap ? head(text, text.length - SECRET_MARGIN) : text.replace(/\n$/, "")).split("\n");
  const fits = (lines: string[], size: number): boolean => lines.length <= MAX_LINES && size <= limit.size;
  if (!gap && fits(start, limit.measure(text)) && start.every((line) => line.length <= MAX_LINE_CHARS)) {
    return text.trim() === "" ? "(no output)" : text;
  }

  const rest = whereIsTheRest(output.save ?? (() => ({ path: temp.save("output", text), whole: true })));
  const size = formatBytes(output.bytes ?? Buffer.byteLength(text));
  const notice = (shown: string): string => `[truncated: showing ${shown} of ${size}. ${rest}]`;
  if (!gap && start.length < MAX_LINES) {
    const cut = [...start.map((line) => cutLine(line)), notice("the ends of each long line")].join("\n");
    if (limit.measure(cut) <= limit.size) return cut;
  }

  const ends = (first: number, last: number): string => notice(`the first ${first} and last ${last} lines`);
  const room = beforeNotice(limit, limit.measure(ends(MAX_LINES, MAX_LINES)));
  const page = (share: number): Page =>
    new Page({ ...room, size: Math.floor(room.size * share) }, MAX_LINES * share - 1);
  const afterGap = output.tail === undefined ? undefined : linesAfterGap(secrets.mask(output.tail));
  const failures = (output.failures ?? []).map((lines) =>
    lines.map(({ text, rank }) => ({ text: cutLine(secrets.mask(text)), rank })),
  );
  const keepEnds = (share: number): { first: string[]; last: string[]; lost: Excerpt } => {
    const [first, last] = [page(share), page(share)];
    start.every((line) => first.take(cutLine(line)));
    (afterGap ?? start.slice(first.lines.length)).toReversed().every((line) => last.take(cutLine(line)));
    const shown = new Set([...first.lines, ...last.lines]);
    const lost = failures.filter((lines) => lines.some(({ text }) => !shown.has(text))).flat();
    return { first: first.lines, last: last.lines.reverse(), lost };
  };
  const halves = keepEnds(1 / 2);
  const { first, last, lost } = halves.lost.length === 0 ? halves : keepEnds(1 / 5);
  return [...first, ends(first.length, last.length), ...bestFailures(lost, page(3 / 5)), ...last].join("\n");
}

/** As many of the lines as fit, chosen by rank and shown in their own order. */
function bestFailures(lines: Excerpt, page: Page): string[] {
  if (lines.length === 0) return [];
  const [opening, closing] = ["[failures from the part that was cut:]", "[the end of the output:]"];
  page.take(`${opening}\n${closing}`);
  const chosen = new Set(lines.toSorted((a, b) => a.rank - b.rank).filter(({ text }) => page.take(text)));
  return [opening, ...lines.filter((line) => chosen.has(line)).map(({ text }) => text), closing];
}

function linesAfterGap(text: string): string[] {
  const lines = text.slice(SECRET_MARGIN).replace(/\n$/, "").split("\n");
  // The first has lost its start, so its end is the part to show.
  return lines.with(0, tail(lines[0] ?? "", MAX_LINE_CHARS));
}

function whereIsTheRest(save: () => SavedOutput): string {
  try {
    const { path, whole } = save();
    return `${whole ? "The whole output" : "Its start, up to 64 MB,"} is in ${path} to read or search`;
  } catch {
    return "Ask for less to see the rest";
  }
}
