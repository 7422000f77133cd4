import {
  chmodSync,
  lchownSync,
  mkdirSync,
  renameSync,
  rmdirSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import { type FileChange, type FileState, isSaved, typeOf } from "../core/file-change.js";
import { onDisk, statOf } from "./byte-path.js";
import type { ObjectStore } from "./object-store.js";

/**
 * Puts each path back as it was before, and gives those that could not be. Nothing is removed or overwritten unless
 * both its old and its new contents are saved.
 */
export async function restore(changes: FileChange[], store: ObjectStore): Promise<string[]> {
  const foldersFirst = changes.toSorted((a, b) => a.path.length - b.path.length);
  const folderModes = openFolders(foldersFirst);
  const failed = new Set(foldersFirst.filter((change) => !moveBack(change)).map(({ path }) => path));
  const stored = await store.stored(changes.flatMap(({ before }) => before?.blob ?? []));
  for (const change of foldersFirst.toReversed()) {
    const { path, before, after } = change;
    const isRestorable =
      isSaved(before) && (!before?.blob || stored.has(before.blob)) && (isSaved(after) || !statOf(path));
    if (!failed.has(path) && !(isRestorable && clear(change))) failed.add(path);
  }

  const put = (path: string, state: FileState, content?: Buffer): void => {
    // Below a link that could not be removed, the path would lead somewhere else.
    if (failed.has(dirname(path)) || !succeeds(() => create(path, state, content))) failed.add(path);
  };
  const byBlob = new Map<string, [string, FileState][]>();
  for (const { path, before } of foldersFirst) {
    if (!before || failed.has(path)) continue;
    if (before.blob) {
      if (!byBlob.has(before.blob)) byBlob.set(before.blob, []);
      byBlob.get(before.blob)?.push([path, before]);
    } else {
      put(path, before);
      folderModes.set(path, before.mode);
    }
  }
  for await (const [blob, content] of store.read([...byBlob.keys()])) {
    for (const [path, state] of byBlob.get(blob) ?? []) put(path, state, content);
  }
  for (const [path, mode] of [...folderModes].sort(([a], [b]) => b.length - a.length)) {
    if (statOf(path)?.isDirectory()) succeeds(() => chmodSync(onDisk(path), mode));
  }
  return [...failed];
}

/** Makes the folders of the changes writable, and gives the modes that they had. */
function openFolders(changes: FileChange[]): Map<string, number> {
  const modes = new Map<string, number>();
  for (const folder of new Set(changes.flatMap(({ path }) => [dirname(path), path]))) {
    const stats = statOf(folder);
    if (!stats?.isDirectory() || (stats.mode & 0o700) === 0o700) continue;
    modes.set(folder, stats.mode);
    succeeds(() => chmodSync(onDisk(folder), stats.mode | 0o700));
  }
  return modes;
}

function moveBack({ path, after }: FileChange): boolean {
  const origin = after?.movedFrom;
  if (origin === undefined || !statOf(path)) return true;
  return (
    !statOf(origin) &&
    succeeds(() => {
      mkdirSync(onDisk(dirname(origin)), { recursive: true });
      renameSync(onDisk(path), onDisk(origin));
    })
  );
}

/** Makes way for what was at the path before. */
function clear({ path, before }: FileChange): boolean {
  const now = statOf(path);
  if (!now) return true;
  // A new folder stays if it holds ignored files.
  if (now.isDirectory()) return typeOf(before) === "folder" || succeeds(() => rmdirSync(onDisk(path))) || !before;
  // A file with other hard links, and one that is a mount point, are written in place.
  const mayWriteOver = now.isFile() && typeOf(before) === "file";
  if (mayWriteOver && now.ino === before?.inode) return succeeds(() => chmodSync(onDisk(path), 0o600));
  return succeeds(() => unlinkSync(onDisk(path))) || mayWriteOver;
}

function create(path: string, state: FileState, content?: Buffer): void {
  if (!content) mkdirSync(onDisk(path), { recursive: true });
  else if (typeOf(state) === "link") symlinkSync(content, onDisk(path));
  else writeFileSync(onDisk(path), content, { mode: 0o600 });
  const { owner } = state;
  // Only root may give a file away.
  if (owner) succeeds(() => lchownSync(onDisk(path), ...owner));
  if (typeOf(state) === "file") chmodSync(onDisk(path), state.mode);
}

function succeeds(action: () => void): boolean {
  try {
    action();
    return true;
  } catch {
    return false;
  }
}
