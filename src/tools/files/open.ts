import { closeSync, constants, fstatSync, openSync, readFileSync, readSync, type Stats, statSync } from "node:fs";
import { codeOf, messageOf } from "../../core/endings.js";
import { ToolError } from "../../core/tools.js";
import { confirmOpened } from "../../system/paths.js";

const MAX_WHOLE_BYTES = 128 * 1024 ** 2;
const CHUNK_BYTES = 256 * 1024;

/**
 * Opens a regular file for reading, and gives its descriptor. `shown` is the path as the model wrote it. Files are
 * read synchronously, since a trip through Node's thread pool takes longer than reading a small file.
 */
export function openFile(path: string, shown: string): number {
  let fd: number | undefined;
  try {
    // Looked at first, because opening a FIFO or a device can block or have effects.
    requireFile(statSync(path), shown);
    fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    confirmOpened(fd, path);
    return fd;
  } catch (error) {
    if (fd !== undefined) closeSync(fd);
    throw explainFileError(error, shown);
  }
}

export function readWhole(fd: number, shown: string): Buffer {
  if (fstatSync(fd).size > MAX_WHOLE_BYTES) throw new ToolError(`${shown} is over 128 MB. Use a command.`);
  return readFileSync(fd);
}

/** Each chunk lasts only until the next is asked for. */
export async function* chunksOf(fd: number): AsyncGenerator<Buffer> {
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  for (let length; (length = readSync(fd, buffer)) > 0;) {
    yield buffer.subarray(0, length);
    // Lets a timeout or a signal through on a huge file.
    if (length === CHUNK_BYTES) await new Promise(setImmediate);
  }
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
