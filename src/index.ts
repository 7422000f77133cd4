import { interrupted, messageOf, unfinished } from "./core/endings.js";
import { type AgentEvent, type Emit, isPublic } from "./core/events.js";
import type { RunOptions } from "./run/options.js";
import type { RunResult } from "./run/result.js";
import { runOnce } from "./run/run.js";

export type { ErrorKind, Status } from "./core/endings.js";
export type { CustomTool } from "./core/tools.js";
export type { Usage } from "./core/usage.js";
export type { AgentEvent, RunResult };

export interface AgentOptions extends Partial<RunOptions> {
  prompt: string;
  onEvent?: (event: AgentEvent) => unknown;
  /** Aborting it ends the run as `interrupted`. */
  signal?: AbortSignal;
}

/** Runs one task. It never rejects: a failure is a result with an `error`. */
export async function runAgent({ onEvent, signal, cwd, env, ...options }: AgentOptions): Promise<RunResult> {
  const controller = new AbortController();
  const abort = (): void => controller.abort(interrupted("the caller"));
  if (signal?.aborted) abort();
  signal?.addEventListener("abort", abort);
  const tell = async (event: AgentEvent): Promise<unknown> => await onEvent?.(event);
  const fail = (error: unknown): void =>
    controller.abort(unfinished("internal", `onEvent threw: ${messageOf(error)}`, "Catch errors inside onEvent."));
  const emit: Emit = (event) => isPublic(event) && void tell(event).catch(fail);
  try {
    return await runOnce(
      { ...options, cwd: cwd ?? process.cwd(), env: { ...(env ?? process.env) } },
      { signal: controller.signal, emit },
    );
  } finally {
    signal?.removeEventListener("abort", abort);
  }
}
