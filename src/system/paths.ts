import { existsSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { codeOf, usageError } from "../core/endings.js";

const MAX_LINKS = 40;

export const isInside = (folder: string, path: string): boolean =>
  path === folder || path.startsWith(folder.endsWith("/") ? folder : `${folder}/`);

/** Relative where that is shorter to read: inside the workspace. */
export const displayPath = (workspace: string, path: string): string =>
  isInside(workspace, path) ? relative(workspace, path) || "." : path;

/** Like `resolve`, but leaves `..` to the file system: after a link it leads to the target's parent. */
export const under = (folder: string, path: string): string => (path.startsWith("/") ? path : `${folder}/${path}`);

/** Where an absolute path really leads, even if it, or the target of a link in it, does not exist yet. */
export function realPath(path: string, links = 0): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if (codeOf(error) !== "ENOENT" || links > MAX_LINKS) throw error;
  }
  const parent = realPath(dirname(path), links);
  const real = join(parent, basename(path));
  let target: string;
  try {
    target = readlinkSync(real);
  } catch {
    return real;
  }
  return realPath(under(parent, target), links + 1);
}

/** The real path, in a list that is empty if there is none. */
export function resolvedPaths(path: string): string[] {
  try {
    return [realPath(path)];
  } catch {
    return [];
  }
}

/** The folders from the root of the git repository down to `folder`; empty outside a repository. */
export function foldersFromRepoRoot(folder: string): string[] {
  if (existsSync(join(folder, ".git"))) return [folder];
  const above = folder === dirname(folder) ? [] : foldersFromRepoRoot(dirname(folder));
  return above.length > 0 ? [...above, folder] : [];
}

/** Whether a file of the project is a link to something that a checkout should not be able to put in a prompt. */
export function leavesRepo(path: string, workspace: string): boolean {
  const [root = workspace] = foldersFromRepoRoot(workspace);
  const real = realPath(path);
  return !isInside(root, real) || /(^|\/)(\.git\/|\.env(\.[^/]*)?$|auth\.yaml$)/.test(relative(root, real));
}

/** A background job could swap a folder for a link after a real path was judged; Linux shows what was opened. */
export function confirmOpened(fd: number, path: string): void {
  if (process.platform !== "linux" || readlinkSync(`/proc/self/fd/${fd}`) === path) return;
  throw new Error("it moved while it was being opened. Try again");
}

export function realFolder(path: string, what: string, base = "."): string {
  try {
    const folder = resolve(base, path);
    if (path !== "" && statSync(folder).isDirectory()) return realpathSync.native(folder);
  } catch {
    // Missing and forbidden get the same advice.
  }
  throw usageError(`${what}, ${path}, is not a folder that can be opened.`, "Check the path.");
}
