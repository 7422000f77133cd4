import { readdirSync, type Stats } from "node:fs";
import { dirname } from "node:path";
import { setImmediate as nextTick } from "node:timers/promises";
import { onDisk, statOf } from "./byte-path.js";

const MAX_PATHS = 1_000_000;
/** The coarsest clock of a file system in use. */
const CLOCK_TICK_MS = 2000;
const FOLDERS_BETWEEN_PAUSES = 500;

/** Gets each path that is new, different or gone. */
export type OnDifference = (path: string, stats: Stats | undefined) => void;

/** Finds the paths that differ from when it last looked, by their `stat` alone. All paths are byte paths. */
export class FileTree {
  /** There were too many paths to follow them all. */
  overflowed = false;
  /** A folder always comes before what is in it. A path that is gone stays, with a stamp of 0. */
  private readonly stamps = new Map<string, number>();
  /** Skipped once, skipped for good: a file must not pass for new because it stopped being ignored. */
  private readonly skipped = new Set<string>();

  /** Skipped paths by `identityOf`. */
  private readonly skippedByIdentity = new Map<string, string>();

  constructor(private readonly skips: (path: string, stats: Stats) => boolean) {}

  has(path: string): boolean {
    return this.stamps.has(path);
  }

  /** The skipped path that this file or folder had, if it has been moved from one. */
  movedFrom(stats: Stats): string | undefined {
    const path = this.skippedByIdentity.get(identityOf(stats));
    return path !== undefined && statOf(path)?.ino !== stats.ino ? path : undefined;
  }

  /** Starts to follow a path, which need not exist, and all that is below it. */
  async add(path: string, found: OnDifference, signal?: AbortSignal): Promise<void> {
    if (this.stamps.has(path)) return;
    this.skipped.delete(path);
    const stats = statOf(path);
    this.stamps.set(path, stampOf(stats));
    found(path, stats);
    if (stats?.isDirectory()) await this.discover([path], found, signal);
  }

  /** Looks again at `paths`, which have folders before their contents, or else at everything. */
  async rescan(differs: OnDifference, paths: Iterable<string> = this.stamps.keys()): Promise<void> {
    const changedFolders: string[] = [];
    const notFolders = new Set<string>();
    for (const path of paths) {
      // A link in a folder's place would make the folder's files seem to be there still.
      const stats = notFolders.size > 0 && notFolders.has(dirname(path)) ? undefined : statOf(path);
      const stamp = stampOf(stats);
      if (!stats || stats.isSymbolicLink()) notFolders.add(path);
      if (stamp === this.stamps.get(path)) continue;
      this.stamps.set(path, stamp);
      differs(path, stats);
      if (stats?.isDirectory()) changedFolders.push(path);
    }
    await this.discover(changedFolders, differs);
  }

  private async discover(folders: string[], found: OnDifference, signal?: AbortSignal): Promise<void> {
    for (const [index, folder] of folders.entries()) {
      // Lets a timeout or a signal through on a huge tree.
      if (index % FOLDERS_BETWEEN_PAUSES === FOLDERS_BETWEEN_PAUSES - 1) await nextTick();
      signal?.throwIfAborted();
      const names = this.skipped.has(folder) ? [] : this.namesIn(folder);
      for (const name of names) {
        const path = `${folder === "/" ? "" : folder}/${name}`;
        if (this.stamps.has(path) || this.skipped.has(path)) continue;
        const stats = statOf(path);
        if (!stats) continue;
        // Something that was moved is followed even if it is ignored here too, so that it can be moved back.
        const isSkipped = name === ".git" || this.skips(path, stats);
        if (isSkipped) this.skipped.add(path);
        if (isSkipped && !this.movedFrom(stats)) {
          this.skippedByIdentity.set(identityOf(stats), path);
          continue;
        }
        this.stamps.set(path, stampOf(stats));
        found(path, stats);
        if (stats.isDirectory()) folders.push(path);
      }
    }
  }

  /** A folder that is not read now is never read, or its old files would pass for new ones later. */
  private namesIn(folder: string): string[] {
    this.overflowed ||= this.stamps.size > MAX_PATHS;
    try {
      if (!this.overflowed) return readdirSync(onDisk(folder), "latin1");
    } catch {
      // It is forbidden, or gone already.
    }
    this.skipped.add(folder);
    return [];
  }
}

/** An inode's number is used again once it is free, so its age is needed too. */
const identityOf = ({ ino, birthtimeMs, mtimeMs }: Stats): string => `${ino} ${birthtimeMs || mtimeMs}`;

/**
 * The change time cannot be set back; size and inode cover file systems that keep only whole seconds. A folder that
 * has just changed can change again within one tick of the clock, so it gets a stamp that equals no other.
 */
function stampOf(stats: Stats | undefined): number {
  if (!stats) return 0;
  if (stats.isDirectory() && Date.now() - stats.ctimeMs < CLOCK_TICK_MS) return NaN;
  return stats.ctimeMs + stats.size + (stats.ino % 2 ** 20) * 1009;
}
