import { spawn } from "node:child_process";
import { once } from "node:events";
import { pipeline } from "node:stream";
import { text } from "node:stream/consumers";
import type { Env } from "../config/env.js";
import { codeOf } from "../core/endings.js";

export interface GitCall {
  env: Env;
  cwd?: string;
  input?: string | Iterable<Buffer>;
  signal?: AbortSignal;
}

/** The environment without git's own variables. In a hook they name the user's repository and index. */
export const withoutGitVariables = (env: Env): Env =>
  Object.fromEntries(Object.entries(env).filter(([name]) => !name.startsWith("GIT_")));

/** Runs git and gives its output, with one character for each byte. So is text `input` read. Throws if git fails. */
export async function git(args: string[], { env, cwd = "/", input = "", signal }: GitCall): Promise<string> {
  signal?.throwIfAborted();
  // The monitor is a command that a repository's own settings can name.
  // In a group of its own, Ctrl+C cannot stop it half way through putting files back.
  const child = spawn("git", ["-c", "core.fsmonitor=", ...args], { cwd, env, detached: true });
  const stop = (): boolean => child.kill();
  signal?.addEventListener("abort", stop);
  try {
    // If git stops reading, its exit code and its message say why.
    pipeline(typeof input === "string" ? [Buffer.from(input, "latin1")] : input, child.stdin, () => {});
    const [stdout, stderr] = await Promise.all([
      text(child.stdout.setEncoding("latin1")),
      text(child.stderr.setEncoding("utf8")),
      once(child, "close"),
    ]);
    signal?.throwIfAborted();
    if (child.exitCode === 0) return stdout;
    throw new Error(stderr.trim() || `git ended with ${child.exitCode ?? child.signalCode}`);
  } catch (error) {
    throw codeOf(error) === "ENOENT" ? new Error("git is not installed") : error;
  } finally {
    signal?.removeEventListener("abort", stop);
  }
}
