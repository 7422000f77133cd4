import {
  accessSync,
  closeSync,
  constants,
  fchmodSync,
  fchownSync,
  fsyncSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { codeOf } from "../core/endings.js";
import { randomId } from "../core/text.js";
import { confirmOpened } from "./paths.js";

/**
 * Replaces the file at a real path, keeping its mode and owner, or leaves it as it was. Synchronous, so that no
 * signal is handled while the temporary file exists.
 */
export function writeAtomically(path: string, content: string | Buffer): void {
  const old = statSync(path, { throwIfNoEntry: false });
  // A rename would get past a read-only mode.
  if (old) accessSync(path, constants.W_OK);
  // A rename would part the file from its other hard links.
  if (old && old.nlink > 1) return writeInPlace(path, Buffer.from(content), old);
  try {
    replace(path, content, old);
  } catch (error) {
    // A file that is mounted on its own cannot be renamed over, and its folder may be closed to writing.
    if (!old || !/^(EBUSY|EXDEV|EROFS|EACCES)$/.test(codeOf(error))) throw error;
    writeInPlace(path, Buffer.from(content), old);
  }
}

function writeInPlace(path: string, content: Buffer, { size }: Stats): void {
  const fd = openSync(path, constants.O_WRONLY);
  try {
    confirmOpened(fd, path);
    try {
      // The end goes first, so that a full disk shows before any old byte is lost.
      for (let at = size; at < content.length;) at += writeSync(fd, content, at, content.length - at, at);
    } catch (error) {
      ftruncateSync(fd, size);
      throw error;
    }
    writeFileSync(fd, content.subarray(0, size));
    ftruncateSync(fd, content.length);
    fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
}

function replace(path: string, content: string | Buffer, old?: Stats): void {
  mkdirSync(dirname(path), { recursive: true });
  const draft = join(dirname(path), `.agent-loop-${randomId(8)}`);
  const fd = openSync(draft, "wx", old ? 0o600 : 0o666);
  try {
    confirmOpened(fd, draft);
    writeFileSync(fd, content);
    if (old) {
      keepOwner(fd, old.uid, old.gid);
      fchmodSync(fd, old.mode);
    }
    fsyncSync(fd);
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  } finally {
    closeSync(fd);
  }
}

function keepOwner(fd: number, uid: number, gid: number): void {
  try {
    fchownSync(fd, uid, gid);
  } catch {
    // Only root may give a file away.
  }
}
