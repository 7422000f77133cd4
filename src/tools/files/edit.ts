import { defineTool } from "../define.js";

const EDIT = {
  old_string: { type: "string" },
  new_string: { type: "string" },
  replace_all: { type: "boolean" },
} as const;

const applyEdits: typeof import("./apply-edits.js").applyEdits = async (...args) =>
  (await import("./apply-edits.js")).applyEdits(...args);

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
