import { existsSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { startError } from "../core/endings.js";
import { foldersFromRepoRoot, isInside, resolvedPaths } from "./paths.js";
import type { Processes } from "./processes.js";
import { type Command, readRecords } from "./records.js";
import type { Temp } from "./temp.js";

export interface SandboxSetup {
  /** Real paths of the folders that may be written. */
  roots: string[];
  /** Files and folders that nothing may read. */
  hidden: string[];
  /** The same, but programs find these files empty, since many would fail without them. */
  blank: string[];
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
  private readonly blank: string[];
  private readonly emptyFile: string;
  private readonly repos: string[];

  constructor(private readonly setup: SandboxSetup) {
    this.scratch = setup.temp.path("scratch");
    mkdirSync(this.scratch);
    this.emptyFile = setup.temp.save("empty", "");
    // Resolved now, before a command can move a link.
    this.blank = setup.blank.flatMap(resolvedPaths);
    this.hidden = [...setup.hidden.flatMap(resolvedPaths), ...this.blank];
    this.repos = setup.roots.flatMap((root) => resolvedPaths(join(root, ".git")));
    const trusted = (folder: string): boolean =>
      isAbsolute(folder) && !resolvedPaths(folder).some((real) => this.isWritable(real));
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
      // A workspace below /tmp would otherwise lose the rest of its repository.
      ...[...roots.flatMap((root) => foldersFromRepoRoot(root).slice(0, 1)), ...visible, temp.dir].flatMap(
        bind("--ro-bind"),
      ),
      ...[...new Set([...roots, ...parents, this.scratch])].sort().flatMap(bind("--bind")),
      ...repos.flatMap(bind("--ro-bind")),
      ...[...hostSockets().filter((socket) => !this.forbids(socket, false)), ...hidden].flatMap((secret) =>
        this.cover(secret),
      ),
      ...Object.entries(variables).flatMap((variable) => ["--setenv", ...variable]),
      "--",
      ...command,
    ];
  }

  private cover(path: string): string[] {
    if (statSync(path).isDirectory()) return ["--tmpfs", path, "--remount-ro", path];
    return ["--ro-bind", this.blank.includes(path) ? this.emptyFile : "/dev/null", path];
  }

  private isWritable(path: string): boolean {
    return [...this.setup.roots, this.scratch].some((root) => isInside(root, path));
  }

  private writableParents(path: string): string[] {
    const parent = dirname(path);
    return parent !== path && this.isWritable(parent) ? [parent, ...this.writableParents(parent)] : [];
  }
}

/** A read-only mount does not stop a connection, and Docker and ssh keep sockets in the home folder. */
function hostSockets(): string[] {
  const listed = existsSync("/proc/net/unix") ? (readFileSync("/proc/net/unix", "utf8").match(/ \/.*/g) ?? []) : [];
  const paths = new Set(listed.flatMap((path) => resolvedPaths(path.slice(1))));
  return [...paths].filter((path) => !/^\/(run|tmp|dev|proc)\//.test(path) && existsSync(path));
}
