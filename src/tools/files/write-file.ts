import { formatBytes } from "../../core/text.js";
import { ToolError } from "../../core/tools.js";
import { defineTool } from "../define.js";

export const writeFile = defineTool({
  name: "write_file",
  description:
    "Create a new file, with its folders, or replace a whole one. For a change, read the file and edit it instead.",
  parameters: {
    type: "object",
    properties: { file_path: { type: "string" }, content: { type: "string" } },
    required: ["file_path", "content"],
  },
  mutates: true,
  async run({ file_path, content }, context, signal) {
    if (file_path.endsWith("/")) throw new ToolError(`${file_path} names a folder. Add the file's name.`);
    const [{ changeFile }, { rewrite }] = await Promise.all([import("./save.js"), import("./rewrite.js")]);
    await changeFile(file_path, { mayCreate: true, change: (old) => rewrite(old, content, context) }, context, signal);
    return `Wrote ${formatBytes(Buffer.byteLength(content))} to ${file_path}.`;
  },
});
