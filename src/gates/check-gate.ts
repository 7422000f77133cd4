import type { Gate, Objection } from "../agent/gate.js";
import { RunError } from "../core/endings.js";
import { asString } from "../core/json.js";
import type { Tool } from "../core/tools.js";
import { TIMED_OUT } from "../system/shell.js";
import { resultOf } from "../tools/shell/job-result.js";
import type { ToolContext } from "../tools/define.js";
import { truncate } from "../tools/truncate.js";

const CHECK_MS = 600_000;
/** How long a run that was cut short may still spend on listing what it changed. */
const LAST_LOOK_MS = 3000;

/** The gate that runs the project's check itself, since the model's word counts for nothing. */
export class CheckGate implements Gate {
  retries = 3;
  /** Once the check is due it stays due: undoing a change does not undo a failure. */
  private due: boolean;
  /** No tool has run since the changed files were listed. */
  private listed = false;

  /** `unverified` says that an earlier turn may have left changes which no check has passed. */
  constructor(
    private readonly command: string | undefined,
    private unverified: boolean,
    private readonly context: ToolContext,
    private readonly options: { verify?: string | false; deadline?: number; script?: string },
  ) {
    this.due = command !== undefined && (unverified || options.verify !== undefined);
  }

  /** What the model needs to know about the check. */
  get instruction(): string | undefined {
    if (!this.command) return undefined;
    const when = this.options.verify ? "When you finish" : "When you finish after changing files";
    return `${when}, \`${this.command}\` is run for you and a failure comes back to you, so you need not run it. Never weaken tests to pass it.`;
  }

  /** The tool, with its effects watched. */
  watch(tool: Tool): Tool {
    if (!tool.mutates) return tool;
    const run: Tool["run"] = async (args, signal) => {
      await this.context.changes?.watch(signal);
      this.listed = false;
      // Before the tool runs, so that it holds after a kill too.
      this.announce(true);
      this.due ||= this.command !== undefined && asString(args.command).includes(this.command);
      return tool.run(args, signal);
    };
    return { ...tool, run };
  }

  async review(_answer: string, signal: AbortSignal): Promise<Objection | undefined> {
    const { emit } = this.context;
    // Before the check runs, so that what the check writes is not put down to the model.
    await this.listChanges(signal);
    if (!this.due || this.options.verify === false) return undefined;
    if (this.command) return this.check(this.command, signal);
    emit({
      type: "warning",
      message: "Files changed, but no check is known, so nothing verified them. Name one with --verify.",
    });
    return undefined;
  }

  /** Lists the changes of a turn that ended with no answer to review. */
  async settle(): Promise<void> {
    if (!this.listed && this.context.changes) await this.listChanges(AbortSignal.timeout(LAST_LOOK_MS)).catch(() => {});
  }

  private async listChanges(signal: AbortSignal): Promise<void> {
    const files = await this.context.changes?.list(signal);
    if (files) this.context.emit({ type: "changes", files });
    this.listed = true;
    this.due ||= Boolean(files?.length);
    if (!this.due) this.announce(false);
  }

  private announce(unverified: boolean): void {
    if (this.command === undefined || unverified === this.unverified) return;
    this.unverified = unverified;
    this.context.emit({ type: "unverified", unverified });
  }

  private async check(command: string, signal: AbortSignal): Promise<Objection | undefined> {
    const { context, options } = this;
    const shown = context.secrets.mask(command);
    const timeout = options.deadline === undefined ? CHECK_MS : Infinity;
    context.emit({ type: "waiting", on: shown });
    const job = await context.shell.start(options.script ?? command);
    const code = await job.wait(timeout, signal);
    const output = truncate(await resultOf(job, code, timeout), context.limits.other, context);
    // A test server left behind would fail the next check.
    await job.stop();
    const verdict = { command: shown, passed: code === 0 };
    context.emit({ type: "verification", ...verdict, exit_code: code ?? TIMED_OUT, output });
    this.announce(!verdict.passed);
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
