import type { Gate, Objection } from "../agent/gate.js";
import { RunError } from "../core/endings.js";
import { asString } from "../core/json.js";
import type { Tool } from "../core/tools.js";
import { TIMED_OUT } from "../system/shell.js";
import { resultOf } from "../tools/command.js";
import type { ToolContext } from "../tools/define.js";
import { truncate } from "../tools/truncate.js";
import { checkScript } from "./checks.js";
import type { Turn } from "./turn.js";

const CHECK_MS = 600_000;

/** The gate that runs the project's check itself, since the model's word counts for nothing. */
export class Verifier implements Gate {
  retries = 3;
  /** Once the check is due it stays due: undoing a change does not undo a failure. */
  private due: boolean;

  constructor(
    private readonly command: string | undefined,
    private readonly context: ToolContext,
    private readonly turn: Turn,
  ) {
    this.due = typeof turn.options.verify === "string";
  }

  /** What the model needs to know about the check. */
  get instruction(): string | undefined {
    if (!this.command) return undefined;
    const when = this.due ? "When you finish" : "When you finish after changing files";
    return `${when}, \`${this.command}\` is run for you and a failure comes back to you, so you need not run it. Never weaken tests to pass it.`;
  }

  /** The tool, with its effects watched. */
  watch(tool: Tool): Tool {
    if (!tool.mutates) return tool;
    const run: Tool["run"] = async (args, signal) => {
      await this.context.changes?.watch(signal);
      this.turn.tally.filesAreCurrent = false;
      this.due ||= this.command !== undefined && asString(args.command).includes(this.command);
      return tool.run(args, signal);
    };
    return { ...tool, run };
  }

  async review(_answer: string, signal: AbortSignal): Promise<Objection | undefined> {
    const { changes, emit } = this.context;
    const { tally, options } = this.turn;
    // Listed before the check runs, so that what the check writes is not put down to the model.
    tally.filesChanged = (await changes?.list(signal)) ?? null;
    tally.filesAreCurrent = true;
    this.due ||= Boolean(tally.filesChanged?.length);
    if (!this.due || options.verify === false) return undefined;
    if (this.command) return this.check(this.command, signal);
    emit({
      type: "warning",
      message: "Files changed, but no check is known, so nothing verified them. Name one with --verify.",
    });
    return undefined;
  }

  private async check(command: string, signal: AbortSignal): Promise<Objection | undefined> {
    const { context, turn } = this;
    const shown = context.secrets.mask(command);
    const timeout = turn.deadline === undefined ? CHECK_MS : Infinity;
    context.emit({ type: "waiting", on: shown });
    const job = await context.shell.start(checkScript(command));
    const code = await job.wait(timeout, signal);
    const output = truncate(await resultOf(job, code, timeout), context.limits.other, context);
    // A test server left behind would fail the next check.
    await job.stop();
    const verdict = { command: shown, passed: code === 0 };
    turn.tally.verification = verdict;
    context.emit({ type: "verification", ...verdict, exit_code: code ?? TIMED_OUT, output });
    if (verdict.passed) return undefined;
    const error = new RunError("verify_failed", {
      attempt: "Could not get the check to pass.",
      reason: [
        `\`${shown}\` still fails with exit code ${code ?? TIMED_OUT}:`,
        ...output.trimEnd().split("\n").slice(1).slice(-10),
      ].join("\n"),
      hint:
        code === 127
          ? "Install what the check needs, or name another with --verify."
          : "Look at the changes, which are left in place, or pass a stronger model with -m.",
    });
    return {
      feedback: `You are not done: \`${shown}\` failed.\n${output}\n\nCall tools to find the cause and fix it, then answer again.`,
      error,
    };
  }
}
