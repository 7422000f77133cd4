import { fstatSync, lstatSync, type Stats } from "node:fs";
import { displayPath, isInside, realPath } from "../system/paths.js";
import type { Processes } from "../system/processes.js";
import { type Command, readRecords } from "../system/records.js";
import { BUILD_FOLDERS, ripgrep } from "../system/ripgrep.js";

/** A stamp for each file, by its real path. */
type Snapshot = Map<string, number>;

// The monitor is a command from the repository's own settings.
const GIT_LIST: Command = ["git", "-c", "core.fsmonitor=", "ls-files", "-z", "-co", "--exclude-standard"];

/** Only a top-level build folder is surely not source. */
const plainList = (): Command => [
  ...ripgrep(),
  ...["--files", "--no-require-git", "--no-ignore-parent", "--glob=!__pycache__/"],
  ...BUILD_FOLDERS.map((name) => `--glob=!/${name}/`),
];

/** Notices files that were added, removed or rewritten, among those that git does not ignore. */
export class Changes {
  private before?: Snapshot;
  /** The roots that git can list. */
  private repos?: string[];
  private readonly written = new Set<string>();

  /** The first of `roots` is the workspace. `own` are the folders that the run itself writes to. */
  constructor(
    private readonly roots: string[],
    private readonly own: string[],
    private readonly env: Readonly<NodeJS.ProcessEnv>,
    private readonly processes: Processes,
  ) {}

  /** Call before anything that may change a file. A run that only reads never pays for a snapshot. */
  async watch(signal: AbortSignal): Promise<void> {
    this.before ??= await this.snapshot(signal);
  }

  /** A tool wrote this real path, perhaps where no snapshot looks. */
  wrote(path: string): void {
    if (!this.repos?.some((root) => isInside(root, path))) this.written.add(path);
  }

  async list(signal: AbortSignal): Promise<string[]> {
    const { before } = this;
    if (!before) return [];
    const after = await this.snapshot(signal);
    const changed = new Set([...this.written].filter(stat));
    for (const [path, stamp] of after) if (before.get(path) !== stamp) changed.add(path);
    // A file also leaves the listing when it becomes ignored.
    for (const [path, stamp] of before) if (!after.has(path) && stampOf(stat(path)) !== stamp) changed.add(path);
    const own = this.own.filter(stat).map((folder) => realPath(folder));
    // stdout or stderr may have been redirected to a file here.
    const outputs = [fstatSync(1), fstatSync(2)];
    const isOutput = (file: Stats | undefined): boolean =>
      outputs.some(({ dev, ino }) => dev === file?.dev && ino === file.ino);
    const isOwn = (path: string): boolean => own.some((folder) => isInside(folder, path)) || isOutput(stat(path));
    return [...changed]
      .filter((path) => !isOwn(path))
      .map((path) => displayPath(this.roots[0] ?? "", path))
      .sort();
  }

  private async snapshot(signal: AbortSignal): Promise<Snapshot> {
    const files: Snapshot = new Map();
    const repos: string[] = [];
    for (const root of this.roots) {
      // git lists nothing outside a repository, in one that it distrusts, and in a folder that it ignores.
      const byGit = (this.repos?.includes(root) ?? true) && (await this.add(files, root, GIT_LIST, signal));
      if (byGit) repos.push(root);
      else await this.add(files, root, plainList(), signal);
    }
    this.repos ??= repos;
    return files;
  }

  /** Whether `command` listed anything in `folder`. */
  private async add(files: Snapshot, folder: string, command: Command, signal: AbortSignal): Promise<boolean> {
    const nested: string[] = [];
    let listed = false;
    const onRecord = (name: string): true => {
      const path = `${folder}/${name}`;
      const stats = stat(path);
      listed = true;
      // git shows a submodule or a nested repository as one entry.
      if (stats?.isDirectory() && name !== "./") nested.push(path.replace(/\/$/, ""));
      else if (stats) files.set(path, stampOf(stats));
      return true;
    };
    await readRecords(this.processes, command, { cwd: folder, env: this.env, separator: "\0", onRecord }, signal);
    for (const path of nested) if (stat(`${path}/.git`)) await this.add(files, path, command, signal);
    return listed;
  }
}

function stat(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** The change time cannot be set back; size and inode cover file systems that keep only whole seconds. */
const stampOf = (stats: Stats | undefined): number =>
  stats ? stats.ctimeMs + stats.size + (stats.ino % 2 ** 20) * 1009 : 0;
