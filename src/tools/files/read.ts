import type { FileHandle } from "node:fs/promises";
import { head, plural } from "../../core/text.js";
import { ToolError } from "../../core/tools.js";
import { defineTool, type ToolDefinition } from "../define.js";
import { scanLines } from "./lines.js";
import { openFile } from "./open.js";
import { beforeNotice, MAX_LINE_CHARS, MAX_LINES, Page } from "../truncate.js";

const NOTICE_BYTES = 110;
const LINE_CUT = `[truncated at ${MAX_LINE_CHARS} characters; search the file or use a shell to see the rest]`;

/** A reader that `roams` may go anywhere beside an unsandboxed shell, since the shell could. */
const reader = (name: string, roams: boolean): ToolDefinition =>
  defineTool({
    name,
    description: "Read a file to see what it says or to look up a value in it. Gives numbered lines.",
    parameters: {
      type: "object",
      properties: {
        file_path: { type: "string" },
        offset: { type: "integer", description: "Optional first line. Default 1" },
        limit: { type: "integer", description: "Optional number of lines. Default 2000" },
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

      const { boundary, hasShell, sandbox } = context;
      const path =
        roams && hasShell && !sandbox ? boundary.locate(file_path) : await boundary.admit(file_path, "read", signal);
      const file = await openFile(path, file_path);
      let total: number;
      try {
        await refuseBinary(file, file_path);
        total = await scanLines(file, { wants, visit }, signal);
      } finally {
        await file.close();
      }

      if (total === 0) return `${file_path} is empty.`;
      if (first > total) {
        throw new ToolError(`offset ${first} is past the end: ${file_path} has ${plural(total, "line")}.`);
      }
      const last = first + page.lines.length - 1;
      const cause = page.full ? "lines" : "bytes";
      const notice = `[Showing lines ${first}-${last} of ${total} (${cause} limit). Use offset=${last + 1} to continue.]`;
      return { text: [...page.lines, ...(last < total ? [notice] : [])].join("\n"), paged: true };
    },
  });

async function refuseBinary(file: FileHandle, shown: string): Promise<void> {
  const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(8192), 0, 8192, 0);
  if (buffer.subarray(0, bytesRead).includes(0)) {
    throw new ToolError(`${shown} is binary or UTF-16, not UTF-8 text. Inspect or convert it with a command.`);
  }
}

export const read = reader("read", true);
export const readFile = reader("read_file", false);
