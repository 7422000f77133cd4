import { closeSync, fstatSync, readFileSync, readSync } from "node:fs";
import { CHARS_PER_FLAW, countOf, hasUtf16Bom, mediaTypeOf } from "../../core/bytes.js";
import { callsOf, type Message } from "../../core/messages.js";
import { head, plural } from "../../core/text.js";
import { ToolError } from "../../core/tools.js";
import { defineTool, type ToolDefinition } from "../define.js";
import { scanLines } from "./lines.js";
import { chunksOf, markOf, openFile, readWhole } from "./open.js";
import { beforeNotice, MAX_LINE_CHARS, MAX_LINES, type Output, Page } from "../truncate.js";

const NOTICE_BYTES = 110;
const SAMPLE_BYTES = 64 * 1024;
/** In base64 this stays under 5 MB, the most that some hosts take. */
const MAX_IMAGE_BYTES = 3.5 * 1024 ** 2;
const UNCHANGED = "[Unchanged since you read it: see that result above. If it is gone, read again.]";
const LINE_CUT = `[truncated at ${MAX_LINE_CHARS} characters; search the file or use a shell to see the rest]`;

/** A reader that `roams` may go anywhere beside a shell with no sandbox and no allow-list, since the shell could. */
const reader = (name: string, roams: boolean): ToolDefinition =>
  defineTool({
    name,
    description: "Read a file to see what it says or to look up a value. Gives numbered lines.",
    parameters: {
      type: "object",
      properties: {
        file_path: { type: "string" },
        offset: { type: "integer", description: "First line, from 1" },
        limit: { type: "integer", description: "Default 2000 lines" },
      },
      required: ["file_path"],
    },
    mutates: false,
    limit: "file",
    async run({ file_path, offset = 1, limit = MAX_LINES }, context, signal) {
      if (offset < 0) throw new ToolError("offset counts lines from 1. Leave it out to start at the top.");
      if (limit < 1) throw new ToolError("limit must be 1 or more. Leave it out to read as much as fits.");
      const first = Math.max(offset, 1);
      const page = new Page(beforeNotice(context.limits.file, NOTICE_BYTES), Math.min(limit, MAX_LINES));
      let taking = true;
      const wants = (number: number): boolean => taking && number >= first;
      const visit = (line: string, number: number): void => {
        const text = context.secrets.mask(number === 1 ? line.replace(/^\uFEFF/, "") : line);
        taking = page.take(`${number}\t${head(text, MAX_LINE_CHARS)}${text.length > MAX_LINE_CHARS ? LINE_CUT : ""}`);
      };

      const { boundary, hasShell, sandbox, allowed } = context;
      const free = roams && hasShell && !sandbox && !allowed;
      const path = free ? boundary.find(file_path) : await boundary.admit(file_path, "read", signal);
      const fd = openFile(path, file_path);
      let total: number;
      try {
        const stats = fstatSync(fd);
        const buffer = Buffer.allocUnsafe(SAMPLE_BYTES);
        const start = buffer.subarray(0, readSync(fd, buffer, { position: 0 }));
        const type = mediaTypeOf(start);
        if (type?.startsWith("image/")) return readImage(fd, file_path, type);
        total = await scanLines(await utf8Chunks(fd, file_path, start), { wants, visit }, signal);
        // Only a page that reaches the end counts, or a rewrite would drop the rest unseen.
        if (first + page.lines.length > total) context.seenFiles.set(path, markOf(stats));
      } finally {
        closeSync(fd);
      }

      if (total === 0) return `${file_path} is empty.`;
      if (first > total) {
        throw new ToolError(`offset ${first} is past the end: ${file_path} has ${plural(total, "line")}.`);
      }
      const last = first + page.lines.length - 1;
      const cause = page.full ? "lines" : "bytes";
      const notice = `[Showing lines ${first}-${last} of ${total} (${cause} limit). Use offset=${last + 1} to continue.]`;
      const text = [...page.lines, ...(last < total ? [notice] : [])].join("\n");
      const repeats = text.length > UNCHANGED.length && text === lastPage(context.messages(), file_path, first);
      return { text: repeats ? UNCHANGED : text, paged: true };
    },
  });

function readImage(fd: number, name: string, type: string): Output {
  if (fstatSync(fd).size > MAX_IMAGE_BYTES) {
    throw new ToolError(`${name} is an image of over 3.5 MB. Make a smaller copy with a command, and read that.`);
  }
  return { text: `${name} is an image (${type}).`, images: [{ name, type, data: readFileSync(fd, "base64") }] };
}

/** `start` is the file's first bytes. A stray NUL among them does not make it binary. */
async function utf8Chunks(fd: number, shown: string, start: Buffer): Promise<AsyncIterable<Buffer> | Buffer[]> {
  const whole = hasUtf16Bom(start) && Buffer.from((await import("../../core/decode.js")).decode(readWhole(fd, shown)));
  const sample = whole || start;
  if (countOf(sample, "\0") > Math.max(1, sample.length / CHARS_PER_FLAW)) {
    throw new ToolError(`${shown} is binary, or UTF-16 with no BOM. Inspect or convert it with a command.`);
  }
  return whole ? [whole] : chunksOf(fd);
}

/** The latest result still in the conversation that shows this file from this line. */
function lastPage(messages: readonly Message[], shown: string, first: number): string | undefined {
  const ids = new Set(messages.flatMap(callsOf).flatMap(({ id, args }) => (args.file_path === shown ? [id] : [])));
  return messages.findLast(
    (message) => message.role === "tool" && ids.has(message.toolCallId) && message.content.startsWith(`${first}\t`),
  )?.content;
}

export const read = reader("read", true);
export const readFile = reader("read_file", false);
