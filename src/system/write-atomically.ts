import {
  accessSync,
  closeSync,
  constants,
  fchmodSync,
  fchownSync,
  fsyncSync,
  mkdirSync,
  openSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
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
