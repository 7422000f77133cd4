import { formatBytes } from "../../core/text.js";
import { ToolError } from "../../core/tools.js";
import { defineTool } from "../define.js";
import { saveFile } from "./save.js";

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
    await saveFile(await context.boundary.admit(file_path, "write", signal), file_path, content, context);
    return `Wrote ${formatBytes(Buffer.byteLength(content))} to ${file_path}.`;
  },
});
