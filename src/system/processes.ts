import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { constants } from "node:os";
import type { Readable } from "node:stream";
import { messageOf } from "../core/endings.js";
import { randomId } from "../core/text.js";

const GRACE_MS = 1000;

export interface Exit {
  /** As a shell would give it: 128 + n for signal n. */
  code: number;
  /** Why the program never started. */
  failure?: string;
}

export interface Started {
  pid?: number;
  stdout: Readable | null;
  stderr: Readable | null;
  exited: Promise<Exit>;
  /** Ends this program and everything that it started. */
  stop: () => Promise<void>;
}

export interface Launch {
  cwd?: string;
  env: Readonly<NodeJS.ProcessEnv>;
  /** Where stdout and stderr go: a descriptor, streams of their own, or nowhere. */
  output: number | "pipe" | "ignore";
}

/**
 * Starts programs and makes sure that they end. Each leads a process group, and carries a variable that its
 * descendants inherit, by which one that left the group (a daemon, `setsid`) is found in /proc.
 */
export class Processes {
  private readonly marker = `AGENT_LOOP_RUN_${randomId(8)}`;
  private readonly groups = new Set<number>();
  private readonly tag = String(Math.floor(1e9 + Math.random() * 1e9));
  private count = 0;
  /** Processes that were there before ours, and need no look. */
  private older?: Set<string>;

  /**
   * A shell script that marks its descendants a second way, because nginx and Redis overwrite their environment.
   * The mark is a limit on file locks, which Linux passes on and shows but has long stopped enforcing.
   */
  tagged(script: string): string {
    return process.platform === "linux" ? `ulimit -Sx ${this.tag} 2>&-; ${script}` : script;
  }

  /** The variable that marks a process as this run's. */
  mark(): Record<string, string> {
    this.older ??= new Set(listProc());
    return { [this.marker]: String(++this.count) };
  }

  async start(file: string, args: string[], { cwd, env, output }: Launch): Promise<Started> {
    const { spawn } = await import("node:child_process");
    const mark = this.mark();
    let child: ChildProcess;
    try {
      child = spawn(file, args, { cwd, env: { ...env, ...mark }, stdio: ["ignore", output, output], detached: true });
      // Some failures to start are thrown, and others come as an event.
      if (child.pid === undefined) await once(child, "spawn");
    } catch (error) {
      const exited = Promise.resolve({ code: 127, failure: messageOf(error) });
      return { stdout: null, stderr: null, exited, stop: async () => {} };
    }
    const { pid, stdout, stderr } = child as ChildProcess & { pid: number };
    this.groups.add(pid);
    const exited = new Promise<Exit>((resolve) =>
      child.on("close", (code, name) => {
        // An empty group's number is free for a stranger to take.
        if (!signal(-pid, 0)) this.groups.delete(pid);
        resolve({ code: name ? 128 + constants.signals[name] : (code ?? 1) });
      }),
    );
    const stop = (): Promise<void> =>
      this.end([pid], (other) => readProc(other, "environ").includes(`${this.marker}=${mark[this.marker]}\0`));
    return { pid, stdout, stderr, exited, stop };
  }

  /** Whether any program, or a child that it left in its group, is still running. */
  get running(): boolean {
    return this.groups.size > 0;
  }

  async stopAll(): Promise<void> {
    if (this.count === 0) return;
    const marked = (pid: string): boolean =>
      readProc(pid, "environ").includes(this.marker) || readProc(pid, "limits").includes(` ${this.tag} `);
    await this.end([...this.groups], marked);
  }

  private async end(groups: number[], marked: (pid: string) => boolean): Promise<void> {
    const deadline = Date.now() + GRACE_MS;
    let left = this.find(groups, marked);
    for (const target of left) signal(target, "SIGTERM");
    // Past the grace period each sweep kills, which also catches what forked since the last one.
    while (left.length > 0 && Date.now() < deadline + GRACE_MS) {
      await new Promise((resolve) => setTimeout(resolve, 10));
      left = this.find(groups, marked);
      if (Date.now() >= deadline) for (const target of left) signal(target, "SIGKILL");
    }
  }

  /** What is still running, as arguments for kill(2). */
  private find(groups: number[], marked: (pid: string) => boolean): number[] {
    const pids = listProc();
    if (pids.length === 0) return groups.map((group) => -group).filter((group) => signal(group, 0));
    const targets = pids.flatMap((pid) => {
      if (this.older?.has(pid)) return [];
      const stat = readProc(pid, "stat");
      const [state, , group, session] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
      // In a container nothing may reap a zombie, and waiting for one would only waste the grace period.
      if (state === "Z") return [];
      if (groups.includes(Number(session))) return [-Number(group)];
      return marked(pid) ? [Number(pid)] : [];
    });
    return [...new Set(targets)];
  }
}

function signal(target: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(target, name);
  } catch {
    return false;
  }
}

export function listProc(): string[] {
  return process.platform === "linux" ? readdirSync("/proc").filter((name) => /^\d+$/.test(name)) : [];
}

function readProc(pid: string, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "latin1");
  } catch {
    return "";
  }
}
