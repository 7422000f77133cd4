import { constants, type Stats } from "node:fs";
import { type FileHandle, open, stat } from "node:fs/promises";
import { codeOf, messageOf } from "../../core/endings.js";
import { ToolError } from "../../core/tools.js";
import { confirmOpened } from "../../system/paths.js";

const MAX_WHOLE_BYTES = 128 * 1024 ** 2;

/** Opens a regular file for reading. `shown` is the path as the model wrote it. */
export async function openFile(path: string, shown: string): Promise<FileHandle> {
  let file: FileHandle | undefined;
  try {
    // Looked at first, because opening a FIFO or a device can block or have effects.
    requireFile(await stat(path), shown);
    file = await open(path, constants.O_RDONLY | constants.O_NONBLOCK);
    confirmOpened(file.fd, path);
    return file;
  } catch (error) {
    await file?.close();
    throw explainFileError(error, shown);
  }
}

export async function readWhole(file: FileHandle, shown: string): Promise<Buffer> {
  if ((await file.stat()).size > MAX_WHOLE_BYTES) throw new ToolError(`${shown} is over 128 MB. Use a command.`);
  return file.readFile();
}

/** Differs once the file has been written. */
export const markOf = ({ ino, size, mtimeMs }: Stats): string => `${ino} ${size} ${mtimeMs}`;

export function requireFile(stats: Stats, shown: string): void {
  if (stats.isDirectory()) throw new ToolError(`${shown} is a folder. List it, then name a file in it.`);
  if (stats.isFIFO()) throw new ToolError(`${shown} is a FIFO, not a regular file. Choose another file.`);
  if (!stats.isFile()) throw new ToolError(`${shown} is a device or socket, not a regular file. Choose another file.`);
}

export function explainFileError(error: unknown, shown: string): ToolError {
  if (error instanceof ToolError) return error;
  const explanations: Record<string, string> = {
    ENOENT: "does not exist. List its folder to find the right name",
    ENOTDIR: "does not exist: part of that path is a file, not a folder",
    EACCES: "is forbidden: permission denied. Choose another file",
    EPERM: "is forbidden: permission denied. Choose another file",
    ELOOP: "is a loop of symbolic links. Choose another file",
  };
  return new ToolError(`${shown} ${explanations[codeOf(error)] ?? `cannot be used: ${messageOf(error)}`}.`);
}
