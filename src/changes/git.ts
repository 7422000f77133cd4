import { Readable } from "node:stream";
import { execa } from "execa";
import type { Env } from "../config/env.js";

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
  // The monitor is a command that a repository's own settings can name.
  const result = await execa("git", ["-c", "core.fsmonitor=", ...args], {
    cwd,
    env,
    extendEnv: false,
    input: typeof input === "string" ? Buffer.from(input, "latin1") : Readable.from(input, { objectMode: false }),
    encoding: "buffer",
    stripFinalNewline: false,
    maxBuffer: 500 * 1024 ** 2,
    cancelSignal: signal,
    // In a group of its own, so that Ctrl+C cannot stop it half way through putting files back.
    detached: true,
    reject: false,
  });
  signal?.throwIfAborted();
  const text = (bytes: Uint8Array = new Uint8Array()): string =>
    Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("latin1");
  if (!result.failed) return text(result.stdout);
  throw new Error(
    result.code === "ENOENT" ? "git is not installed" : text(result.stderr).trim() || result.shortMessage,
  );
}
