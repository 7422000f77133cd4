import { closeSync, constants, openSync, readSync } from "node:fs";
import type { Secrets } from "../../config/secrets.js";
import { head, someOf, tail } from "../../core/text.js";
import { confirmOpened } from "../../system/paths.js";
import { defineTool } from "../define.js";
import { type Hit, search } from "./search.js";
import { SECRET_MARGIN } from "../truncate.js";

const MAX_COLUMNS = 400;

export const grep = defineTool({
  name: "grep",
  description: "Search file contents by regex. Gives file:line: text.",
  parameters: {
    type: "object",
    properties: {
      pattern: { type: "string" },
      path: { type: "string" },
      glob: { type: "string", description: "Only files like this, e.g. *.ts" },
      ignore_case: { type: "boolean" },
      context: { type: "integer" },
      before_context: { type: "integer" },
      after_context: { type: "integer" },
    },
    required: ["pattern"],
  },
  unlisted: ["context", "before_context", "after_context"],
  mutates: false,
  async run({ pattern, path = ".", glob, ignore_case, ...around }, context, signal) {
    const { context: both = 0, before_context = both, after_context = both } = around;
    const lines = [`-B${Math.max(0, before_context)}`, `-A${Math.max(0, after_context)}`, "--no-context-separator"];
    const format = ["--with-filename", "--line-number", "--column", "--byte-offset", `--max-columns=${MAX_COLUMNS}`];
    const args = [
      ...format,
      ...lines,
      "--text",
      "--crlf",
      ...(ignore_case ? ["--ignore-case"] : []),
      `--regexp=${pattern}`,
    ];
    const binary = new Map<string, boolean>();
    const skips = (file: string, shown: string): boolean => {
      try {
        if (!binary.has(shown)) binary.set(shown, isBinary(file));
      } catch {
        // The file has just gone, or its name is not UTF-8. This runs in a stream's callback, and must not throw.
      }
      return binary.get(shown) === true;
    };
    const { hits, notes } = await search({ path, glob, args, separator: "\n", skips }, context, signal);
    const skipped = [...binary.keys()].filter((shown) => binary.get(shown)).sort();
    if (skipped.length > 0) notes.push(`Skipped binary files that match: ${someOf(skipped)}`);
    // ripgrep finishes files in any order; the same search should give the same result.
    hits.sort((a, b) => (a.shown === b.shown ? 0 : a.shown < b.shown ? -1 : 1));
    return [...hits.map((hit) => describe(hit, context.secrets)), ...notes].join("\n");
  },
});

function describe({ path, shown, detail }: Hit, secrets: Secrets): string {
  const [, line, column, offset, text = ""] = /^(\d+)(?::(\d+):(\d+):|-\d+-)([^]*?)\r?$/.exec(detail) ?? [];
  if (line === undefined) return shown;
  if (column === undefined) return `${shown}-${line}- ${text}`;
  // In UTF-16, ripgrep's offsets count the converted text, so they are no place in the file.
  const omitted = /^\[Omitted long .*\]$/.test(text) && !isUtf16(readPart(path, 0, 2));
  return `${shown}:${line}: ${omitted ? aroundMatch(path, Number(offset), Number(column) - 1, secrets) : text}`;
}

const isUtf16 = (start: Buffer): boolean => ["fffe", "feff"].includes(start.toString("hex", 0, 2));

/** ripgrep gives up on a file at one NUL. Here it takes more control bytes than a few strays. */
function isBinary(path: string): boolean {
  const start = readPart(path, 0, 4096);
  return !isUtf16(start) && start.filter((byte) => byte < 7).length > Math.max(2, start.length / 100);
}

function readPart(path: string, position: number, length: number): Buffer {
  const buffer = Buffer.allocUnsafe(length);
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    confirmOpened(fd, path);
    return buffer.subarray(0, readSync(fd, buffer, 0, length, position));
  } finally {
    closeSync(fd);
  }
}

/** Reads the text around a match in a huge line, with enough on each side to mask any secret in it. */
function aroundMatch(path: string, lineStart: number, column: number, secrets: Secrets): string {
  const lead = Math.min(column, SECRET_MARGIN);
  const buffer = readPart(path, lineStart + column - lead, lead + SECRET_MARGIN);
  const text = secrets.mask(buffer.toString().replace(/\r?\n[^]*/, ""));
  const at = secrets.mask(buffer.toString("utf8", 0, lead)).length;
  const [before, after] = [text.slice(0, at), text.slice(at)];
  const [start, end] = [tail(before, MAX_COLUMNS / 4), head(after, MAX_COLUMNS / 2)];
  return `${start === before ? "" : "…"}${start}${end}${end === after ? "" : "…"}`;
}
