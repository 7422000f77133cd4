import { existsSync, mkdirSync, statSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { startError } from "../core/endings.js";
import { isInside, realPath } from "./paths.js";
import type { Processes } from "./processes.js";
import { type Command, readRecords } from "./records.js";
import type { Temp } from "./temp.js";

export interface SandboxSetup {
  /** Real paths of the folders that may be written. */
  roots: string[];
  /** Files and folders that nothing may read. */
  hidden: string[];
  temp: Temp;
  path: string;
}

/** One policy, enforced by bubblewrap for programs and by `forbids` for the file tools. */
export class Sandbox {
  /** The one temporary folder that may be written. */
  readonly scratch: string;
  /** PATH for programs that run outside, without the folders in which a command could plant one. */
  readonly trustedPath: string;
  private readonly hidden: string[];
  private readonly repos: string[];

  constructor(private readonly setup: SandboxSetup) {
    this.scratch = setup.temp.path("scratch");
    mkdirSync(this.scratch);
    // Resolved now, before a command can move a link.
    this.hidden = setup.hidden.flatMap(resolved);
    this.repos = setup.roots.flatMap((root) => resolved(join(root, ".git")));
    const trusted = (folder: string): boolean =>
      isAbsolute(folder) && !resolved(folder).some((real) => this.isWritable(real));
    this.trustedPath = setup.path.split(":").filter(trusted).join(":");
  }

  /** Throws unless a command can really be confined here. */
  async probe(processes: Processes, signal: AbortSignal): Promise<void> {
    const listing = { env: { PATH: this.trustedPath }, separator: "\n", onRecord: () => true };
    const { code, errors } = await readRecords(processes, this.wrap(["true"]), listing, signal);
    if (code === 0) return;
    const hint = "It needs Linux, the bubblewrap package, and user namespaces (which containers often forbid).";
    throw startError("config", `--sandbox cannot be enforced: ${errors}`, hint);
  }

  forbids(path: string, writing: boolean): boolean {
    const inRepo = path.split("/").includes(".git") || this.repos.some((repo) => isInside(repo, path));
    return this.hidden.some((secret) => isInside(secret, path)) || (writing && (inRepo || !this.isWritable(path)));
  }

  /** `visible` names further paths that the command must be able to read, even if they are under /tmp. */
  wrap(command: Command, visible: string[] = []): Command {
    const { roots, temp, path } = this.setup;
    const bind = (flag: string) => (source: string) => [flag, source, source];
    const [repos, hidden] = [this.repos.filter(existsSync), this.hidden.filter(existsSync)];
    // A mount point cannot be renamed, so a protected path cannot be carried off inside its parent.
    const parents = [...repos, ...hidden].flatMap((secret) => this.writableParents(secret));
    const variables = { PATH: path, TMPDIR: this.scratch, XDG_CACHE_HOME: this.scratch };
    return [
      "bwrap",
      ...["--unshare-all", "--die-with-parent", "--cap-drop", "ALL", "--ro-bind", "/", "/"],
      ...[
        "--dev",
        "/dev",
        "--proc",
        "/proc",
        "--ro-bind",
        "/proc/sys",
        "/proc/sys",
        "--tmpfs",
        "/tmp",
        "--tmpfs",
        "/run",
      ],
      ...[...visible, temp.dir].flatMap(bind("--ro-bind")),
      ...[...new Set([...roots, ...parents, this.scratch])].sort().flatMap(bind("--bind")),
      ...repos.flatMap(bind("--ro-bind")),
      ...hidden.flatMap((secret) =>
        statSync(secret).isDirectory()
          ? ["--tmpfs", secret, "--remount-ro", secret]
          : ["--ro-bind", "/dev/null", secret],
      ),
      ...Object.entries(variables).flatMap((variable) => ["--setenv", ...variable]),
      "--",
      ...command,
    ];
  }

  private isWritable(path: string): boolean {
    return [...this.setup.roots, this.scratch].some((root) => isInside(root, path));
  }

  private writableParents(path: string): string[] {
    const parent = dirname(path);
    return parent !== path && this.isWritable(parent) ? [parent, ...this.writableParents(parent)] : [];
  }
}

function resolved(path: string): string[] {
  try {
    return [realPath(path)];
  } catch {
    return [];
  }
}
