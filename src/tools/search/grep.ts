import { closeSync, constants, openSync, readSync } from "node:fs";
import type { Secrets } from "../../config/secrets.js";
import { head, tail } from "../../core/text.js";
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
    },
    required: ["pattern"],
  },
  mutates: false,
  async run({ pattern, path = ".", glob, ignore_case }, context, signal) {
    const format = ["--with-filename", "--line-number", "--column", "--byte-offset", `--max-columns=${MAX_COLUMNS}`];
    const args = [...format, "--crlf", ...(ignore_case ? ["--ignore-case"] : []), `--regexp=${pattern}`];
    const { hits, notes } = await search({ path, glob, args, separator: "\n" }, context, signal);
    // ripgrep finishes files in any order; the same search should give the same result.
    hits.sort((a, b) => (a.shown === b.shown ? 0 : a.shown < b.shown ? -1 : 1));
    return [...hits.map((hit) => describe(hit, context.secrets)), ...notes].join("\n");
  },
});

function describe({ path, shown, detail }: Hit, secrets: Secrets): string {
  const [, line, column, offset, text = ""] = /^(\d+):(\d+):(\d+):([^]*?)\r?$/.exec(detail) ?? [];
  // ripgrep's remark about a binary file.
  if (line === undefined) return shown;
  const omitted = /^\[Omitted long .*\]$/.test(text);
  return `${shown}:${line}: ${omitted ? aroundMatch(path, Number(offset), Number(column) - 1, secrets) : text}`;
}

/** Reads the text around a match in a huge line, with enough on each side to mask any secret in it. */
function aroundMatch(path: string, lineStart: number, column: number, secrets: Secrets): string {
  const lead = Math.min(column, SECRET_MARGIN);
  const buffer = Buffer.allocUnsafe(lead + SECRET_MARGIN);
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  let length: number;
  try {
    confirmOpened(fd, path);
    length = readSync(fd, buffer, 0, buffer.length, lineStart + column - lead);
  } finally {
    closeSync(fd);
  }
  const text = secrets.mask(buffer.toString("utf8", 0, length).replace(/\r?\n[^]*/, ""));
  const at = secrets.mask(buffer.toString("utf8", 0, lead)).length;
  const [before, after] = [text.slice(0, at), text.slice(at)];
  const [start, end] = [tail(before, MAX_COLUMNS / 4), head(after, MAX_COLUMNS / 2)];
  return `${start === before ? "" : "…"}${start}${end}${end === after ? "" : "…"}`;
}
