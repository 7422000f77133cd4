import { messageOf } from "../../core/endings.js";
import { ToolError } from "../../core/tools.js";
import { defineTool, type ToolContext } from "../define.js";
import { openFile } from "./open.js";
import { type Edit, replaceOnce } from "./replace.js";
import { saveFile } from "./save.js";

const MAX_EDIT_BYTES = 128 * 1024 ** 2;
const EDIT = { old_string: { type: "string" }, new_string: { type: "string" } } as const;

export const editFile = defineTool({
  name: "edit_file",
  description: "Replace text in a file. old_string must match exactly once, whitespace included, without line numbers.",
  parameters: {
    type: "object",
    properties: { file_path: { type: "string" }, ...EDIT },
    required: ["file_path", "old_string", "new_string"],
  },
  mutates: true,
  run: ({ file_path, ...edit }, context, signal) => applyEdits(file_path, [edit], context, signal),
});

export const multiEdit = defineTool({
  name: "multi_edit",
  description: "Several exact replacements in one file, in order, all or nothing.",
  parameters: {
    type: "object",
    properties: {
      file_path: { type: "string" },
      edits: { type: "array", items: { type: "object", properties: EDIT, required: ["old_string", "new_string"] } },
    },
    required: ["file_path", "edits"],
  },
  mutates: true,
  run: ({ file_path, edits }, context, signal) => applyEdits(file_path, edits, context, signal),
});

async function applyEdits(shown: string, edits: Edit[], context: ToolContext, signal: AbortSignal): Promise<string> {
  if (edits.length === 0) throw new ToolError("edits is empty. Give at least one {old_string, new_string}.");
  const path = await context.boundary.admit(shown, "write", signal);
  let content = await load(path, shown);
  const lines = edits.map((edit, index) => {
    try {
      const result = replaceOnce(content, edit);
      content = result.content;
      return result.line;
    } catch (error) {
      const which = edits.length > 1 ? `Edit ${index + 1} of ${edits.length} failed: ` : "";
      throw new ToolError(`${shown} is unchanged. ${which}${messageOf(error)}`);
    }
  });
  signal.throwIfAborted();
  await saveFile(path, shown, content, context);
  return `Edited ${shown} at line ${lines.join(", ")}.`;
}

async function load(path: string, shown: string): Promise<Buffer> {
  const file = await openFile(path, shown);
  try {
    if ((await file.stat()).size > MAX_EDIT_BYTES) {
      throw new ToolError(`${shown} is over 128 MB. Edit it with a command.`);
    }
    return await file.readFile();
  } finally {
    await file.close();
  }
}
