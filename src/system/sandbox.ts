import { existsSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { startError } from "../core/endings.js";
import { foldersFromRepoRoot, isInside, resolvedPaths } from "./paths.js";
import type { Processes } from "./processes.js";
import { type Command, readRecords } from "./records.js";
import { homeView } from "./sandbox-home.js";
import type { Temp } from "./temp.js";

export interface SandboxSetup {
  /** Real paths of the folders that may be written. */
  roots: string[];
  /** HOME, and the user's own home folder if that is another. */
  homes: string[];
  /** Further folders that commands may read, even in the home folder. */
  shown: string[];
  /** Files and folders that nothing may read. */
  hidden: string[];
  /** The same, but programs find these files empty, since many would fail without them. */
  blank: string[];
  network: boolean;
  temp: Temp;
  env: Readonly<NodeJS.ProcessEnv>;
}

/** A path inside the sandbox, and bubblewrap's arguments for what is there. */
type Mount = [path: string, ...args: string[]];

const bind =
  (flag: string) =>
  (path: string): Mount => [path, flag, path, path];

/** One policy, enforced by bubblewrap for programs and by `forbids` for the file tools. */
export class Sandbox {
  /** The one temporary folder that may be written. */
  readonly scratch: string;
  /** PATH for programs that run outside, without the folders in which a command could plant one. */
  readonly trustedPath: string;
  private readonly path: string;
  /** Folders that look empty, but for what is `shown` or `replaced` in them. */
  private readonly emptied: string[];
  private readonly shown: string[];
  private readonly replaced: Mount[];
  private readonly hidden: string[];
  /** What programs find in place of some hidden files. */
  private readonly standIns = new Map<string, string>();
  private readonly repos: string[];

  // Every path is resolved here, before a command can move a link.
  constructor(private readonly setup: SandboxSetup) {
    const { roots, env, network, temp } = setup;
    this.scratch = temp.path("scratch");
    mkdirSync(this.scratch);
    this.path = env.PATH ?? "/usr/bin:/bin";
    const isTrusted = (path: string): boolean =>
      isAbsolute(path) && ![path, ...resolvedPaths(path)].some((each) => this.isWritable(each));
    this.trustedPath = this.path.split(":").filter(isTrusted).join(":");

    const allHomes = [...new Set(setup.homes.flatMap(resolvedPaths))].filter(
      (folder) => folder !== "/" && isFolder(folder),
    );
    const homes = allHomes.filter((folder) => !this.isWritable(folder));
    const views = allHomes.map((folder) => homeView(folder, { ...env, PATH: this.trustedPath }, network, temp));
    const inHome = (path: string): boolean => homes.some((folder) => isInside(folder, path));
    this.emptied = [...homes, "/tmp", "/run"];
    // The resolver's settings are often a link into /run.
    const wanted = [
      ...views.flatMap(({ shown }) => shown),
      ...setup.shown,
      ...roots.flatMap(repositoryFolders),
      ...(network ? ["/etc/resolv.conf"] : []),
    ];
    this.shown = [
      ...new Set(
        wanted
          .filter(isTrusted)
          .filter(existsSync)
          .flatMap((path) => [path, ...resolvedPaths(path)]),
      ),
    ]
      .filter(
        (path) =>
          this.isEmptied(path) &&
          !resolvedPaths(path).some((real) => this.emptied.some((folder) => isInside(real, folder))),
      )
      .filter((path, _, all) => !all.some((other) => other !== path && isInside(other, path)));
    this.replaced = views
      .flatMap(({ replaced }) => replaced)
      .filter(([path]) => inHome(path) && !this.isWritable(path))
      .map(([path, standIn]) => [path, "--bind", standIn, path]);

    const holdsRoot = (path: string): boolean => roots.some((root) => isInside(path, root));
    const credentials = views.flatMap((view) => view.credentials).filter((path) => !holdsRoot(path));
    const inRoots = views.flatMap(({ filtered }) => filtered).filter(([path]) => this.isWritable(path));
    for (const [path, standIn] of inRoots) for (const real of resolvedPaths(path)) this.standIns.set(real, standIn);
    for (const path of setup.blank.flatMap(resolvedPaths)) this.standIns.set(path, temp.save("empty", ""));
    this.hidden = [...[...setup.hidden, ...credentials].flatMap(resolvedPaths), ...this.standIns.keys()];
    this.repos = roots.flatMap((root) => resolvedPaths(join(root, ".git")));
  }

  /** Throws unless a command can really be confined here. */
  async probe(processes: Processes, signal: AbortSignal): Promise<void> {
    const listing = { env: { PATH: this.trustedPath }, separator: "\n", onRecord: () => true };
    const { code, errors } = await readRecords(processes, this.wrap(["true"]), listing, signal);
    if (code === 0) return;
    const hint = /uid map|RTM_NEWADDR|Permission denied/.test(errors)
      ? "On Ubuntu 24.04 and later, AppArmor blocks bubblewrap. Run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0"
      : "It needs Linux, the bubblewrap package, and user namespaces (which containers often forbid).";
    throw startError("config", `--sandbox cannot be enforced: ${errors}`, hint);
  }

  forbids(path: string, writing: boolean): boolean {
    if (this.hidden.some((secret) => isInside(secret, path))) return true;
    if (!writing) return !this.isVisible(path);
    return (
      !this.isWritable(path) || path.split("/").includes(".git") || this.repos.some((repo) => isInside(repo, path))
    );
  }

  /** `visible` names further paths that the command must be able to read. */
  wrap(command: Command, visible: string[] = []): Command {
    const { roots, temp, network } = this.setup;
    const repos = this.repos.filter(existsSync);
    const covered = [...this.hidden, ...hostSockets()].filter((path) => this.isVisible(path) && existsSync(path));
    // A mount point cannot be renamed, so a protected path cannot be carried off inside its parent.
    const parents = [...repos, ...covered].flatMap((secret) => this.writableParents(secret));
    const mounts: Mount[] = [
      ...this.emptied.map((folder): Mount => [folder, "--tmpfs", folder]),
      ...[...this.shown, ...visible.filter((path) => !this.isVisible(path)), temp.dir].map(bind("--ro-bind-try")),
      ...this.replaced,
      ...[...new Set([...roots, ...parents, this.scratch])].map(bind("--bind")),
      ...repos.map(bind("--ro-bind")),
      ...covered
        .filter((path) => !covered.some((other) => other !== path && isInside(other, path)))
        .map((path) => this.cover(path)),
    ];
    const variables = { PATH: this.path, TMPDIR: this.scratch, XDG_CACHE_HOME: this.scratch };
    return [
      "bwrap",
      ...["--unshare-all", ...(network ? ["--share-net"] : []), "--die-with-parent", "--cap-drop", "ALL"],
      ...["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--ro-bind", "/proc/sys", "/proc/sys"],
      // A mount covers those that came before it at or below its path, so folders go before their contents.
      ...mounts.sort(([a], [b]) => a.length - b.length).flatMap(([, ...args]) => args),
      ...Object.entries(variables).flatMap((variable) => ["--setenv", ...variable]),
      "--",
      ...command,
    ];
  }

  private cover(path: string): Mount {
    if (isFolder(path)) return [path, "--tmpfs", path, "--remount-ro", path];
    return [path, "--ro-bind", this.standIns.get(path) ?? "/dev/null", path];
  }

  private isWritable(path: string): boolean {
    return [...this.setup.roots, this.scratch].some((root) => isInside(root, path));
  }

  private isEmptied(path: string): boolean {
    return this.emptied.some((folder) => isInside(folder, path));
  }

  private isVisible(path: string): boolean {
    return (
      !this.isEmptied(path) ||
      this.isWritable(path) ||
      [...this.shown, this.setup.temp.dir].some((folder) => isInside(folder, path))
    );
  }

  private writableParents(path: string): string[] {
    const parent = dirname(path);
    return parent !== path && this.isWritable(parent) ? [parent, ...this.writableParents(parent)] : [];
  }
}

const isFolder = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;

/** The rest of a folder's repository, and the git folders that a linked worktree or a submodule has elsewhere. */
function repositoryFolders(folder: string): string[] {
  const [root] = foldersFromRepoRoot(folder);
  if (root === undefined) return [];
  const pointedTo = (file: string, from: string): string =>
    resolve(
      from,
      readFileSync(file, "utf8")
        .replace(/^gitdir: /, "")
        .trim(),
    );
  try {
    const gitFolder = pointedTo(join(root, ".git"), root);
    // Anyone can write a .git file, so it counts only if it leads into the repository above, or is pointed back to.
    const above = join(foldersFromRepoRoot(dirname(root))[0] ?? root, ".git");
    if (isInside(above, gitFolder)) return [root, gitFolder];
    const isLinked = resolvedPaths(pointedTo(join(gitFolder, "gitdir"), gitFolder)).includes(join(root, ".git"));
    return isLinked && /\/worktrees\/[^/]+$/.test(gitFolder) && existsSync(join(gitFolder, "../../objects"))
      ? [root, resolve(gitFolder, "../..")]
      : [root];
  } catch {
    return [root];
  }
}

/** A read-only mount does not stop a connection to a socket, such as Docker's. */
function hostSockets(): string[] {
  const listed = existsSync("/proc/net/unix") ? (readFileSync("/proc/net/unix", "utf8").match(/ \/.*/g) ?? []) : [];
  const paths = new Set(listed.flatMap((path) => resolvedPaths(path.slice(1))));
  return [...paths].filter((path) => !/^\/(run|tmp|dev|proc)\//.test(path));
}
