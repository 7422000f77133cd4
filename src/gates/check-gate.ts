import type { Answer } from "../agent/answer.js";
import type { Gate, Objection } from "../agent/gate.js";
import type { Check } from "../checks/detect.js";
import type { Env } from "../config/env.js";
import { RunError } from "../core/endings.js";
import type { FinishedCall } from "../core/tools.js";
import { TIMED_OUT } from "../system/shell.js";
import type { ToolContext } from "../tools/define.js";
import { resultOf } from "../tools/shell/job-result.js";
import { truncate } from "../tools/truncate.js";

const CHECK_MS = 600_000;

export interface CheckSetup {
  /** The checks that are due now. */
  checks: () => Check[];
  /** The answer as it would be printed. Given only if the checks are the user's own, which may read it. */
  printed?: (answer: Answer) => string;
  /** Further variables for the user's own checks. */
  variables?: () => Env;
  calls: readonly FinishedCall[];
  context: ToolContext;
  /** The turn has a time limit, which replaces a check's own. */
  hasDeadline: boolean;
}

interface Failure {
  command: string;
  code: number;
  output: string;
}

/** Runs the checks itself, since the model's word that they pass counts for nothing. */
export class CheckGate implements Gate {
  retries = 3;
  /** The last run of the checks, and all that their outcome could depend on. */
  private last?: { calls: number; answer?: string; failure?: Failure };

  constructor(private readonly setup: CheckSetup) {}

  async review(given: Answer, signal: AbortSignal): Promise<Objection | undefined> {
    const [calls, answer] = [this.setup.calls.length, this.setup.printed?.(given)];
    if (this.last?.calls === calls && this.last.answer === answer) {
      const hint = "If that failure is no part of the task, name a narrower check with --verify.";
      return this.last.failure && { error: checkFailed(this.last.failure, hint) };
    }
    const failure = await this.runAll(answer, signal);
    this.last = { calls, answer, failure };
    if (!failure) return undefined;
    return {
      feedback: `You are not done: \`${failure.command}\` failed.\n${failure.output}\n\nFind the cause and fix it, then answer again. If this failure is no part of the task, leave it alone and say so.`,
      error: checkFailed(
        failure,
        "Look at the changes, or pass a stronger model with -m. --verify names another check.",
      ),
    };
  }

  private async runAll(answer: string | undefined, signal: AbortSignal): Promise<Failure | undefined> {
    const { temp, changes } = this.setup.context;
    const checks = this.setup.checks();
    if (checks.length === 0) return undefined;
    const env =
      answer === undefined
        ? {}
        : { ...this.setup.variables?.(), AGENT_LOOP_ANSWER_FILE: temp.save("answer", `${answer}\n`) };
    try {
      for (const check of checks) {
        const failure = await this.run(check, env, signal);
        if (failure) return failure;
      }
      return undefined;
    } finally {
      await changes?.record({ byCheck: true });
    }
  }

  private async run(check: Check, env: Env, signal: AbortSignal): Promise<Failure | undefined> {
    const { context, hasDeadline } = this.setup;
    const command = context.secrets.mask(check.command);
    const timeout = hasDeadline ? Infinity : CHECK_MS;
    context.emit({ type: "waiting", on: command });
    const job = await context.shell.start(check.script, { env });
    const exit = await job.wait(timeout, signal);
    const output = truncate(await resultOf(job, exit, timeout), context.limits.other, context);
    // A test server left behind would fail the next check.
    await job.stop();
    const code = exit ?? TIMED_OUT;
    context.emit({ type: "verification", command, passed: code === 0, exit_code: code, output });
    return code === 0 ? undefined : { command, code, output };
  }
}

function checkFailed({ command, code, output }: Failure, hint: string): RunError {
  // The frames of a stack would push out the error above them.
  const lines = output
    .trimEnd()
    .split("\n")
    .filter((line) => !/^\s+at .*:\d+/.test(line));
  const lastLines = lines.slice(1).slice(-10);
  return new RunError("verify_failed", {
    attempt: "Could not get the check to pass.",
    reason: [`\`${command}\` still fails with exit code ${code}:`, ...lastLines].join("\n"),
    hint: code === 127 ? "Install what the check needs, or name another with --verify." : hint,
  });
}
