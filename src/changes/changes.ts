import { messageOf } from "../core/endings.js";
import type { Emit } from "../core/events.js";
import { applyChanges, type FileChange, isSameState } from "../core/file-change.js";
import { fromBytePath, namesOf, shownPath, statOf, toBytePath } from "./byte-path.js";
import { ObjectStore } from "./object-store.js";
import { restore } from "./restore.js";
import { Snapshot, type SnapshotSetup } from "./snapshot.js";

export interface ChangesSetup extends SnapshotSetup {
  workspace: string;
  /** Where the contents of files are saved. */
  storeFolder: () => string;
  /** What changes has to outlast the run. */
  keeps: boolean;
  /** Real paths to follow even if they are ignored. */
  included: string[];
  emit: Emit;
}

/** Knows what one turn has changed on disk, and can put it back. */
export class Changes {
  /** Why not everything can be put back, if that is so. */
  shortfall?: string;
  /** How many different contents the model has given to files. Going back to an earlier one adds nothing. */
  readonly versions = new Set<string>();
  store?: ObjectStore;
  private snapshot?: Snapshot;
  private readonly byPath = new Map<string, FileChange>();
  /** The file that the running call has said it will write. */
  private target?: string;
  private callIsRunning = false;
  /** An interrupted call can still be recording when the turn's clean-up begins. */
  private queue: Promise<unknown> = Promise.resolve();

  constructor(private readonly setup: ChangesSetup) {}

  get all(): FileChange[] {
    return [...this.byPath.values()];
  }

  get byModel(): FileChange[] {
    return this.all.filter(({ byCheck }) => !byCheck);
  }

  names(changes: FileChange[]): string[] {
    return namesOf(this.setup.workspace, changes);
  }

  /** Whether `matches` holds for any byte path that was there at the start. */
  hadAny(matches: (path: string) => boolean): boolean {
    return [...(this.snapshot?.original.keys() ?? [])].some(matches);
  }

  /** Whether an earlier turn's change was still in place at the start. */
  stands({ path, after }: FileChange): boolean {
    return isSameState(this.snapshot?.original.get(path), after);
  }

  /** Takes the snapshot, once. A turn that only reads never pays for it. */
  async begin(signal: AbortSignal): Promise<void> {
    if (this.snapshot) return;
    try {
      this.store = new ObjectStore(this.setup.storeFolder(), this.setup.env);
      // An empty request shows whether git works at all.
      await this.store.sizes([], signal);
      await this.takeSnapshot(signal);
    } catch (error) {
      this.close();
      signal.throwIfAborted();
      await this.takeSnapshot(signal);
      this.shortfall = `Files cannot be saved: ${messageOf(error)}.`;
    }
  }

  /** Runs a call that may change files, and records what it did. */
  async during<T>(call: () => Promise<T>, signal: AbortSignal): Promise<T> {
    const isFirst = !this.snapshot;
    await this.begin(signal);
    if (isFirst && this.shortfall) this.warn(`${this.shortfall} This run cannot be undone in full.`);
    this.target = undefined;
    this.callIsRunning = true;
    const result = await call();
    await this.record({ file: this.target });
    this.callIsRunning = false;
    return result;
  }

  /** A file tool is about to write this real path, which may be ignored or outside the roots. */
  async willWrite(path: string): Promise<void> {
    const file = toBytePath(path);
    await this.snapshot?.include(file);
    // Its other hard links change with it.
    if ((statOf(file)?.nlink ?? 1) === 1) this.target = file;
  }

  /** Catches up with a call that was interrupted, and with background jobs if there are any. */
  async catchUp(jobsAreRunning: boolean): Promise<void> {
    if (this.callIsRunning || jobsAreRunning) await this.record({});
  }

  /** Looks at the disk again, at one `file` or at all. */
  record({ file, byCheck = false }: { file?: string; byCheck?: boolean }): Promise<void> {
    const done = this.queue.then(() => this.compare(file, byCheck));
    this.queue = done.catch(() => {});
    return done;
  }

  /** Puts `changes` back, and gives the names of the files that could not be. */
  async revert(changes: FileChange[]): Promise<string[]> {
    const failed = this.store ? await restore(changes, this.store) : changes.map(({ path }) => path);
    await this.record({});
    return failed.map((path) => shownPath(this.setup.workspace, path));
  }

  close(): void {
    this.store?.close();
    this.store = undefined;
  }

  private async takeSnapshot(signal: AbortSignal): Promise<void> {
    const snapshot = new Snapshot(this.setup, this.store);
    await snapshot.take(signal);
    for (const path of this.setup.included) await snapshot.include(toBytePath(path));
    this.snapshot = snapshot;
    const { unsaved } = snapshot;
    if (unsaved === undefined) return;
    this.shortfall = `${fromBytePath(unsaved)} cannot be saved: it is unreadable, or past the limits (100 MB a file; 1 GB that git does not hold already; a million paths).`;
  }

  private async compare(file: string | undefined, byCheck: boolean): Promise<void> {
    const { snapshot, store } = this;
    if (!snapshot) return;
    const files: FileChange[] = [];
    for (const [path, after] of await snapshot.differences(file)) {
      const [before, earlier] = [snapshot.original.get(path), this.byPath.get(path)];
      if (isSameState(earlier ? earlier.after : before, after)) continue;
      files.push({ path, before, after, byCheck: (byCheck && (!earlier || earlier.byCheck)) || undefined });
      if (!byCheck) this.versions.add(`${path}\0${after?.blob ?? (after && this.versions.size)}`);
    }
    if (files.length === 0) return;
    applyChanges(this.byPath, files);
    const blobs = files.flatMap(({ before, after }) => [before?.blob ?? [], after?.blob ?? []].flat());
    if (this.setup.keeps) {
      await store
        ?.keep(blobs)
        .catch((error: unknown) => this.warn(`These changes cannot be undone later: ${messageOf(error)}.`));
    }
    this.setup.emit({ type: "changes", files });
  }

  private warn(message: string): void {
    this.setup.emit({ type: "warning", message });
  }
}
