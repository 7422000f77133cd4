import { interrupted, messageOf, unfinished, usageError } from "../core/endings.js";
import { type AgentEvent, type Emit, isPublic } from "../core/events.js";
import { isObject } from "../core/json.js";
import { libraryLayer } from "../options/layer.js";
import { collectLayers, type Layers } from "../options/merge.js";
import { failedResult, type RunResult } from "../run/result.js";
import type { FrontEnd } from "../run/run.js";

/** What a program can pass beside the options that have flags. */
export interface CallerOptions {
  /** Replaces `process.env` for settings, keys and commands. */
  env?: Record<string, string | undefined>;
  onEvent?: (event: AgentEvent) => unknown;
  /** Aborting it ends the run as `interrupted`. */
  signal?: AbortSignal;
}

/** Checks a program's options, and runs `work` with its listener and its signal. It never rejects. */
export async function withCaller(
  all: CallerOptions,
  work: (layers: Layers, front: FrontEnd) => Promise<RunResult>,
  controller = new AbortController(),
): Promise<RunResult> {
  const { onEvent, signal, env, ...options } = { ...all };
  if (!isEnv(env ?? {}) || (onEvent && typeof onEvent !== "function") || (signal && !(signal instanceof AbortSignal))) {
    return failedResult(
      usageError(
        "env takes an object of strings, onEvent a function and signal an AbortSignal.",
        "Correct the options.",
      ),
    );
  }
  const abort = (): void => controller.abort(interrupted("the caller"));
  // A signal of our own, since Node warns when many runs listen to the caller's.
  const callerSignal = AbortSignal.any(signal ? [signal] : []);
  if (callerSignal.aborted) abort();
  callerSignal.addEventListener("abort", abort);
  const tell = async (event: AgentEvent): Promise<unknown> => await onEvent?.(event);
  const fail = (error: unknown): void =>
    controller.abort(unfinished("internal", `onEvent threw: ${messageOf(error)}`, "Catch errors inside onEvent."));
  const emit: Emit = (event) => isPublic(event) && void tell(event).catch(fail);
  try {
    const layers = await collectLayers(libraryLayer(options), { ...(env ?? process.env) }, process.cwd());
    return await work(layers, { signal: controller.signal, emit });
  } catch (error) {
    return failedResult(error);
  } finally {
    callerSignal.removeEventListener("abort", abort);
  }
}

const isEnv = (env: unknown): boolean =>
  isObject(env) && Object.values(env).every((value) => typeof (value ?? "") === "string");
