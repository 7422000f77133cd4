import { type Dirent, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { formatBytes } from "../../core/text.js";
import { ToolError } from "../../core/tools.js";
import { defineTool } from "../define.js";
import { explainFileError } from "./open.js";

export const listDir = defineTool({
  name: "list_dir",
  description: "List a folder (default: the workspace).",
  parameters: { type: "object", properties: { path: { type: "string" } } },
  mutates: false,
  async run({ path = "." }, { boundary }, signal) {
    const folder = await boundary.admit(path, "read", signal);
    let entries: Dirent[];
    try {
      if (!statSync(folder).isDirectory()) throw new ToolError(`${path} is a file. Read it, or list its folder.`);
      entries = readdirSync(folder, { withFileTypes: true });
    } catch (error) {
      throw explainFileError(error, path);
    }
    const lines = entries.sort((a, b) => (a.name < b.name ? -1 : 1)).map((entry) => describe(folder, entry));
    const isFolder = (line: string): boolean => line.endsWith("/");
    return [...lines.filter(isFolder), ...lines.filter((line) => !isFolder(line))].join("\n") || `${path} is empty.`;
  },
});

function describe(folder: string, entry: Dirent): string {
  if (entry.isDirectory()) return `${entry.name}/`;
  try {
    const stats = statSync(join(folder, entry.name));
    return stats.isDirectory() ? `${entry.name}/` : `${entry.name} (${formatBytes(stats.size)})`;
  } catch {
    return `${entry.name} (${entry.isSymbolicLink() ? "broken link" : "unreadable"})`;
  }
}
