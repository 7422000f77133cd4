import type { Stats } from "node:fs";
import { dirname } from "node:path";
import type { Env } from "../config/env.js";
import { type FileState, isSaved } from "../core/file-change.js";
import { foldersFromRepoRoot, isInside } from "../system/paths.js";
import { statOf, toBytePath } from "./byte-path.js";
import { FileTree, type OnDifference } from "./file-tree.js";
import { IgnoreRules } from "./ignore-rules.js";
import type { ObjectStore } from "./object-store.js";
import { outputTest } from "./own-output.js";
import { exactBlob, readRepository, type Repository } from "./repository.js";

export interface SnapshotSetup {
  /** Real paths of the workspace and each `--add-dir`. */
  roots: string[];
  /** Real paths of the folders that the run itself writes to. */
  ownFolders: () => string[];
  env: Env;
}

type States = Map<string, FileState | undefined>;

const OWN_UID = process.getuid?.();

/** The files below the roots as they were when it was taken, and a way to find what has become of them. */
export class Snapshot {
  /** By byte path. */
  readonly original: States = new Map();
  private readonly tree = new FileTree((path, stats) => this.skips(path, stats));
  private readonly roots: { path: string; rules: IgnoreRules; repository?: Repository }[] = [];
  private ownFolders: string[] = [];
  private firstUnsaved?: string;
  private readonly isOutput = outputTest();
  /** Ignored paths that are followed all the same, with all that is in them. */
  private readonly forced: string[] = [];

  /** With no `store`, changes are noticed but nothing is saved. */
  constructor(
    private readonly setup: SnapshotSetup,
    private readonly store: ObjectStore | undefined,
  ) {}

  /** The first path that could not be saved, if any. */
  get unsaved(): string | undefined {
    if (this.tree.overflowed) return this.roots[0]?.path;
    return this.firstUnsaved;
  }

  async take(signal: AbortSignal): Promise<void> {
    for (const folder of this.setup.roots) {
      const inRepository = this.store && foldersFromRepoRoot(folder).length > 0;
      const repository = inRepository ? await readRepository(folder, this.setup.env, signal) : undefined;
      const path = toBytePath(folder);
      this.roots.push({ path, repository, rules: new IgnoreRules(folder, repository?.excludeFiles ?? []) });
      if (repository) this.store?.readFrom(repository.objectFolder);
      const entries = [...(repository?.tracked.values() ?? [])];
      const sizes =
        entries.length > 0
          ? await this.store?.sizes(
              entries.map(({ blob }) => blob),
              signal,
            )
          : undefined;
      entries.forEach((entry, index) => (entry.blobSize = sizes?.[index]));
      const look = async (found: OnDifference): Promise<void> => {
        await this.tree.add(path, found, signal);
        // A tracked file may lie in an ignored folder.
        for (const file of repository?.tracked.keys() ?? []) {
          if (!this.tree.has(file)) await this.addWithFolders(file, found);
        }
      };
      const inIndex = (file: string, stats: Stats): string | undefined =>
        repository && exactBlob(repository, file, stats);
      await this.collect(this.original, look, inIndex, signal);
    }
  }

  /** Takes in one more byte path as it is now, even an ignored one. */
  async include(path: string): Promise<void> {
    if (this.tree.has(path)) return;
    if (statOf(path)?.isDirectory()) this.forced.push(path);
    await this.collect(this.original, (found) => this.addWithFolders(path, found));
  }

  /** The state now of each path that may have changed since the last call. With `file`, only of it and its folders. */
  async differences(file?: string): Promise<States> {
    for (const { rules } of this.roots) rules.forget();
    const withFolders = (path: string): string[] =>
      this.tree.has(path) && path !== "/" ? [...withFolders(dirname(path)), path] : [];
    const states: States = new Map();
    await this.collect(states, (found) => this.tree.rescan(found, file === undefined ? undefined : withFolders(file)));
    return states;
  }

  private async addWithFolders(path: string, found: OnDifference): Promise<void> {
    if (this.tree.has(path)) return;
    const folder = dirname(path);
    if (this.roots.some((root) => isInside(root.path, folder)) || !statOf(folder)) {
      await this.addWithFolders(folder, found);
    }
    await this.tree.add(path, found);
  }

  /** Puts the state of each path that `look` finds into `states`, and saves the contents that have no `knownBlob`. */
  private async collect(
    states: States,
    look: (found: OnDifference) => Promise<void>,
    knownBlob?: (path: string, stats: Stats) => string | undefined,
    signal?: AbortSignal,
  ): Promise<void> {
    this.ownFolders = this.setup.ownFolders().map(toBytePath);
    const toSave: [string, Stats][] = [];
    await look((path, stats) => {
      if (!stats || this.isOutput(stats) || isSpecial(stats)) return void states.set(path, undefined);
      const state = stateOf(stats, knownBlob?.(path, stats));
      if (states !== this.original) state.movedFrom = this.tree.movedFrom(stats);
      states.set(path, state);
      if (!isSaved(state)) toSave.push([path, stats]);
    });
    if (toSave.length === 0) return;
    const blobs = await this.store?.save(toSave, signal);
    for (const [path, blob] of blobs ?? []) Object.assign(states.get(path) ?? {}, { blob });
    if (states === this.original) this.firstUnsaved ??= toSave.find(([path]) => !blobs?.has(path))?.[0];
  }

  private skips(path: string, stats: Stats): boolean {
    if (stats.isDirectory() && this.ownFolders.includes(path)) return true;
    const root = this.roots.findLast((each) => isInside(each.path, path));
    if (!root || root.repository?.tracked.has(path) || this.forced.some((folder) => isInside(folder, path))) {
      return false;
    }
    return root.rules.ignores(path, stats.isDirectory());
  }
}

const isSpecial = (stats: Stats): boolean => !stats.isFile() && !stats.isDirectory() && !stats.isSymbolicLink();

export const stateOf = (stats: Stats, blob?: string): FileState => ({
  mode: stats.mode,
  blob,
  inode: stats.nlink > 1 && stats.isFile() ? stats.ino : undefined,
  owner: stats.uid === OWN_UID ? undefined : [stats.uid, stats.gid],
});
