import type { Host } from "../config/host.js";
import { type ErrorKind, RunError } from "../core/endings.js";
import { Overflow } from "../core/model.js";

/** What may be done about a failure. */
export type Remedy =
  | { do: "stop" }
  | { do: "retry"; times: number }
  /** Wait it out, for as long as the round's allowance lasts. */
  | { do: "wait" }
  | { do: "lower_max_tokens"; to: number }
  /** This model cannot take the request, but another might. */
  | { do: "switch_model" }
  | { do: "compact"; window?: number; requested?: number }
  /** The host threw out the model's call: that is the model's mistake, not the host's. */
  | { do: "tell_model" };

export const STOP: Remedy = { do: "stop" };
export const RETRY: Remedy = { do: "retry", times: 4 };

/** One failed request. */
export class HostFailure extends Error {
  /** The host's whole error as JSON text, which may name a field that its message does not. */
  evidence = "";

  constructor(
    readonly kind: ErrorKind,
    reason: string,
    readonly remedy: Remedy,
    /** When the host says that it is worth trying again, in epoch milliseconds. */
    readonly retryAt?: number,
  ) {
    super(reason);
  }

  /** The failure as the end of a run. */
  final(attempt: string, host: Host): RunError {
    const retryAt = this.retryAt === undefined ? undefined : new Date(this.retryAt);
    const when = retryAt ? ` The limit resets at ${retryAt.toISOString().replace(/T(.{8}).*/, " $1")} UTC.` : "";
    const explanation = { attempt, reason: this.message + when, hint: hintFor(this.kind, host) };
    if (this.remedy.do === "compact") return new Overflow(explanation, this.remedy.window, this.remedy.requested);
    const error = new RunError(this.kind, explanation);
    error.retryAt = retryAt;
    return error;
  }
}

function hintFor(kind: ErrorKind, { profile }: Host): string {
  const hints: Partial<Record<ErrorKind, string>> = {
    invalid_key: `Set ${profile.keyVariable} to this host's key.`,
    no_credit: "Add credit or raise the key's limit, or pass a free model with -m.",
    unknown_model:
      "Check the name with --list-models, and that the base URL ends where /chat/completions starts (often /v1).",
    no_tool_support:
      "Use a model that can call tools; start llama.cpp with --jinja, vLLM with --enable-auto-tool-choice.",
    data_policy: "Allow this model's providers at https://openrouter.ai/settings/privacy, or pass another with -m.",
    config: "Check the base URL and the proxy settings, and that the host serves your region.",
    refused: "Reword the task, or pass another model with -m.",
    context_overflow: "Send less input, lower --max-tokens if it is set, or pass a model with a larger window with -m.",
    empty_reply: "Run it again, or pass another model with -m.",
    rate_limit_minute: "Run fewer jobs at once, or allow a longer wait with --timeout.",
    rate_limit_daily: "Wait, or pass a paid model with -m.",
    provider_busy: "Try again later, or name other models with --fallback-model.",
    network: "Check the network, the proxy settings and that the host is up, then try again.",
  };
  return (
    profile.hints[kind] ?? hints[kind] ?? "Check the flags against what this model accepts; --debug shows each request."
  );
}
