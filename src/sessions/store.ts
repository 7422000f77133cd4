import { closeSync, fstatSync, openSync, readdirSync, readSync } from "node:fs";
import { join } from "node:path";
import type { Folders } from "../config/folders.js";
import { usageError } from "../core/endings.js";
import { type Header, parseHeader } from "./entries.js";

const SUFFIX = ".jsonl";
const LIST_HINT = "agent-loop --list-sessions shows what is saved.";

export interface Listed {
  id: string;
  header: Header;
  /** Epoch milliseconds. */
  updated: number;
}

export const sessionsDir = (folders: Folders): string => join(folders.state, "sessions");
export const sessionPath = (folders: Folders, id: string): string => join(sessionsDir(folders), id + SUFFIX);

/** Where the contents of the files that a session has changed are kept. */
export const changesDir = (folders: Folders, id: string): string => join(folders.state, "changes", id);

function savedIds(folders: Folders): string[] {
  try {
    return readdirSync(sessionsDir(folders)).flatMap((name) =>
      name.endsWith(SUFFIX) ? [name.slice(0, -SUFFIX.length)] : [],
    );
  } catch {
    return [];
  }
}

/** This workspace's sessions first, newest first. */
export function listSessions(folders: Folders, workspace: string): Listed[] {
  const listed = scan(folders).filter((entry): entry is Listed => entry.header !== undefined);
  const here = ({ header }: Listed): number => Number(header.workspace === workspace);
  return listed.sort((a, b) => here(b) - here(a));
}

export function latestId(folders: Folders, workspace: string): string {
  // One whose header is damaged could be this workspace's, so it is opened, and refused, rather than passed over.
  const latest = scan(folders).find(({ header }) => header === undefined || header.workspace === workspace);
  if (latest) return latest.id;
  throw usageError(`There is no session in ${workspace}.`, LIST_HINT);
}

/** Every session that has a whole first line, newest first. Nothing more of a file is read. */
function scan(folders: Folders): (Omit<Listed, "header"> & { header?: Header })[] {
  const folder = sessionsDir(folders);
  const buffer = Buffer.allocUnsafe(8192);
  const found = savedIds(folders).flatMap((id) => {
    let fd: number | undefined;
    try {
      fd = openSync(`${folder}/${id}${SUFFIX}`, "r");
      const end = buffer.subarray(0, readSync(fd, buffer)).indexOf(10);
      return end < 0
        ? []
        : [{ id, header: parseHeader(buffer.toString("utf8", 0, end)), updated: fstatSync(fd).mtimeMs }];
    } catch {
      return [];
    } finally {
      if (fd !== undefined) closeSync(fd);
    }
  });
  return found.sort((a, b) => b.updated - a.updated);
}

export function idByPrefix(folders: Folders, prefix: string): string {
  const ids = savedIds(folders).filter((id) => prefix !== "" && id.startsWith(prefix));
  const [id] = ids;
  if (id === undefined) throw usageError(`No session's id starts with "${prefix}".`, LIST_HINT);
  if (ids.length > 1 && !ids.includes(prefix)) {
    throw usageError(`${ids.length} sessions' ids start with "${prefix}".`, LIST_HINT);
  }
  return ids.length > 1 ? prefix : id;
}

/** Derived, not looked up, so that two scripts which create one name at once meet at one lock. */
export async function idByName(workspace: string, name: string): Promise<string> {
  const { createHash } = await import("node:crypto");
  return createHash("sha256").update(`${workspace}\0${name}`).digest("hex").slice(0, 16);
}
