import { chmodSync, lchownSync, mkdirSync, rmdirSync, symlinkSync, unlinkSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { type FileChange, type FileState, isSaved, typeOf } from "../core/file-change.js";
import { onDisk, statOf } from "./byte-path.js";
import type { ObjectStore } from "./object-store.js";

/**
 * Puts each path back as it was before, and gives those that could not be. Nothing is removed or overwritten unless
 * both its old and its new contents are saved.
 */
export async function restore(changes: FileChange[], store: ObjectStore): Promise<string[]> {
  const stored = await store.sizes(changes.flatMap(({ before }) => before?.blob ?? []));
  const isRestorable = ({ before, after }: FileChange): boolean =>
    isSaved(before) && isSaved(after) && (!before?.blob || stored.has(before.blob));
  const failed = new Set(changes.filter((change) => !isRestorable(change)).map(({ path }) => path));
  const foldersFirst = changes.filter(isRestorable).sort((a, b) => a.path.length - b.path.length);
  const put = (path: string, state: FileState, create: () => void): void => {
    // Below a link that could not be removed, the path would lead somewhere else.
    if (failed.has(dirname(path)) || !succeeds(create)) return void failed.add(path);
    const { owner } = state;
    if (owner) succeeds(() => lchownSync(onDisk(path), ...owner));
    if (typeOf(state) === "file" && !succeeds(() => chmodSync(onDisk(path), state.mode))) failed.add(path);
  };

  for (const { path, after } of foldersFirst) {
    if (typeOf(after) === "folder") succeeds(() => chmodSync(onDisk(path), 0o700));
  }
  for (const { path, before, after } of foldersFirst.toReversed()) {
    if (typeOf(after) === "folder") {
      // A new folder stays if it holds ignored files.
      if (typeOf(before) !== "folder" && !succeeds(() => rmdirSync(onDisk(path)))) {
        succeeds(() => chmodSync(onDisk(path), after?.mode ?? 0));
      }
    } else if (after && !succeeds(() => unlinkSync(onDisk(path))) && statOf(path)) {
      // A file that is a mount point cannot be removed, but can be written over.
      if (typeOf(before) !== "file" || typeOf(after) !== "file") failed.add(path);
    }
  }
  const byBlob = new Map<string, FileChange[]>();
  for (const change of foldersFirst) {
    const { path, before } = change;
    if (!before || failed.has(path)) continue;
    if (!before.blob) put(path, before, () => mkdirSync(onDisk(path), { recursive: true }));
    else if (!byBlob.get(before.blob)?.push(change)) byBlob.set(before.blob, [change]);
  }
  for await (const [blob, content] of store.read([...byBlob.keys()])) {
    for (const { path, before } of byBlob.get(blob) ?? []) {
      const link = (): void => symlinkSync(content, onDisk(path));
      if (before) {
        put(
          path,
          before,
          typeOf(before) === "link" ? link : () => writeFileSync(onDisk(path), content, { mode: 0o600 }),
        );
      }
    }
  }
  // Last, since a folder's own mode may forbid writing in it.
  for (const { path, before } of foldersFirst.toReversed()) {
    if (before && typeOf(before) === "folder" && !failed.has(path)) {
      succeeds(() => chmodSync(onDisk(path), before.mode));
    }
  }
  return [...failed];
}

function succeeds(action: () => void): boolean {
  try {
    action();
    return true;
  } catch {
    return false;
  }
}
