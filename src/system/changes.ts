import { existsSync, lstatSync, type Stats } from "node:fs";
import { displayPath, isInside } from "./paths.js";
import type { Processes } from "./processes.js";
import { type Command, readRecords } from "./records.js";
import { ripgrep } from "./ripgrep.js";

/** A stamp for each file, by its path in the workspace. */
type Snapshot = Map<string, number>;

// The monitor is a command from the repository's own settings.
const GIT_LIST: Command = ["git", "-c", "core.fsmonitor=", "ls-files", "-z", "-co", "--exclude-standard"];

/** Notices files that were added, removed or rewritten, among those that git does not ignore. */
export class Changes {
  private before?: Snapshot;
  private byGit?: boolean;
  private readonly written = new Set<string>();

  constructor(
    private readonly workspace: string,
    private readonly env: Readonly<NodeJS.ProcessEnv>,
    private readonly processes: Processes,
  ) {}

  /** Call before anything that may change a file. A run that only reads never pays for a snapshot. */
  async watch(signal: AbortSignal): Promise<void> {
    this.before ??= await this.snapshot(signal);
  }

  /** A tool wrote this real path, perhaps where no snapshot looks. */
  wrote(path: string): void {
    if (!this.byGit || !isInside(this.workspace, path)) this.written.add(displayPath(this.workspace, path));
  }

  async list(signal: AbortSignal): Promise<string[]> {
    const { before } = this;
    if (!before) return [];
    const after = await this.snapshot(signal);
    const changed = new Set([...this.written].filter((path) => existsSync(this.absolute(path))));
    for (const [path, stamp] of after) if (before.get(path) !== stamp) changed.add(path);
    // A file also leaves the listing when it becomes ignored.
    for (const [path, stamp] of before) if (!after.has(path) && stampOf(this.stat(path)) !== stamp) changed.add(path);
    return [...changed].sort();
  }

  private async snapshot(signal: AbortSignal): Promise<Snapshot> {
    const files: Snapshot = new Map();
    if (this.byGit !== false) await this.add(files, "", GIT_LIST, signal);
    // git lists nothing outside a repository, in one it distrusts, and in a folder that it ignores.
    this.byGit ??= files.size > 0;
    if (!this.byGit)
      await this.add(files, "", [...ripgrep(false), "--files", "--no-ignore-parent", "--no-ignore-dot"], signal);
    return files;
  }

  private async add(files: Snapshot, folder: string, command: Command, signal: AbortSignal): Promise<void> {
    const nested: string[] = [];
    const onRecord = (name: string): true => {
      const path = folder + name;
      const stats = this.stat(path);
      // git shows a submodule or a nested repository as one entry.
      if (stats?.isDirectory()) nested.push(path.replace(/\/?$/, "/"));
      else if (stats) files.set(path, stampOf(stats));
      return true;
    };
    const listing = { cwd: this.absolute(folder), env: this.env, separator: "\0", onRecord };
    await readRecords(this.processes, command, listing, signal);
    for (const path of nested) {
      if (path !== folder && this.stat(`${path}.git`) && !path.endsWith("/./"))
        await this.add(files, path, command, signal);
    }
  }

  private absolute(path: string): string {
    return path.startsWith("/") ? path : `${this.workspace}/${path}`;
  }

  private stat(path: string): Stats | undefined {
    try {
      return lstatSync(this.absolute(path), { throwIfNoEntry: false });
    } catch {
      return undefined;
    }
  }
}

/** The change time cannot be set back; size and inode cover file systems that keep only whole seconds. */
const stampOf = (stats: Stats | undefined): number =>
  stats ? stats.ctimeMs + stats.size + (stats.ino % 2 ** 20) * 1009 : 0;
