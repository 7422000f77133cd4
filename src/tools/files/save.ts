import { createHash } from "node:crypto";
import { closeSync, existsSync, fstatSync, statSync } from "node:fs";
import { messageOf } from "../../core/endings.js";
import { Denial, ToolError } from "../../core/tools.js";
import { lock, type Release } from "../../system/lock.js";
import { writeAtomically } from "../../system/write-atomically.js";
import type { ToolContext } from "../define.js";
import { explainFileError, markOf, openFile, readWhole } from "./open.js";

export interface OldFile {
  path: string;
  /** Empty if there is no such file. */
  bytes: Buffer;
  mark?: string;
}

/** Writes what `change` makes of a file, or leaves it as it was. `shown` is the path as the model wrote it. */
export async function changeFile(
  shown: string,
  { mayCreate, change }: { mayCreate: boolean; change: (old: OldFile) => Buffer },
  { boundary, changes, seenFiles }: ToolContext,
  signal: AbortSignal,
): Promise<void> {
  const path = await boundary.admit(shown, "write", signal);
  if ([path, shown].some((each) => /(^|\/)\.git(\/|$)/i.test(each))) {
    throw new Denial(`${shown} is part of .git, where file tools never write. Leave that to git's own commands.`);
  }
  const release = await waitForLock(path, signal);
  try {
    const old = mayCreate && !existsSync(path) ? { path, bytes: Buffer.alloc(0) } : load(path, shown);
    let content: Buffer;
    try {
      content = change(old);
    } catch (error) {
      throw new ToolError(`${shown} is unchanged. ${messageOf(error)}`);
    }
    signal.throwIfAborted();
    await changes?.willWrite(path);
    try {
      writeAtomically(path, content);
    } catch (error) {
      throw new ToolError(`Nothing was written. ${explainFileError(error, shown).message}`);
    }
    // An edit does not show the model the rest of the file.
    if (mayCreate || seenFiles.get(path) === old.mark) seenFiles.set(path, markOf(statSync(path)));
  } finally {
    release?.();
  }
}

function load(path: string, shown: string): OldFile {
  const fd = openFile(path, shown);
  try {
    return { path, mark: markOf(fstatSync(fd)), bytes: readWhole(fd, shown) };
  } finally {
    closeSync(fd);
  }
}

/** Keeps other runs from writing between this one's read and its write. They may have another HOME or TMPDIR. */
async function waitForLock(path: string, signal: AbortSignal): Promise<Release | undefined> {
  const id = createHash("sha256").update(path).digest("hex").slice(0, 16);
  for (;;) {
    signal.throwIfAborted();
    try {
      const release = await lock(`/tmp/agent-loop.locks.${process.getuid?.()}`, id, true);
      if (release) return release;
    } catch {
      // A machine with no /tmp to write in can still edit.
      return undefined;
    }
  }
}
