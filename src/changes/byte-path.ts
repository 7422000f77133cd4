import { lstatSync, type Stats } from "node:fs";
import { type FileChange, touchesFile } from "../core/file-change.js";
import { displayPath } from "../system/paths.js";

// Paths in this folder have one character for each byte, so that a name which is not UTF-8 stays as it is.

export const toBytePath = (path: string): string => Buffer.from(path).toString("latin1");
export const fromBytePath = (path: string): string => Buffer.from(path, "latin1").toString();

/** The path as Node's file functions take it. They are faster with a string, which only ASCII can be. */
export const onDisk = (path: string): string | Buffer =>
  /[\x80-\xff]/.test(path) ? Buffer.from(path, "latin1") : path;

export const shownPath = (workspace: string, path: string): string => displayPath(workspace, fromBytePath(path));

/** The files among `changes` as a person reads them: sorted, and without folders. */
export const namesOf = (workspace: string, changes: FileChange[]): string[] =>
  [...new Set(changes.filter(touchesFile).map(({ path }) => shownPath(workspace, path)))].sort();

export function statOf(path: string): Stats | undefined {
  try {
    return lstatSync(onDisk(path), { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}
