import { within } from "../core/abort.js";
import { asRunError, messageOf, RunError, usageError } from "../core/endings.js";
import type { Emit } from "../core/events.js";
import { type RunResult, Tally } from "../run/result.js";
import { type FrontEnd, runOnce } from "../run/run.js";
import { Activity } from "../terminal/activity.js";
import { confirm } from "../terminal/confirm.js";
import { stderr, stdout } from "../terminal/output.js";
import { catchEndings } from "../terminal/signals.js";
import { type Flags, parseFlags } from "./flags.js";
import { chooseList, runList } from "./lists.js";
import { eventPrinter, FORMATS, printResult, wantsJson } from "./render.js";
import { resumeCommand } from "./resume-command.js";
import { readStdin } from "./stdin.js";

const LAST_FLUSH_MS = 3000;

/** Runs the command line, and returns its exit code once all output has been taken. */
export async function main(args: string[]): Promise<number> {
  const { flags, error, shown } = parseFlags(args);
  const activity = new Activity(flags);
  const failure = (thrown: unknown): RunResult => new Tally().result({ error: asRunError(thrown) });
  if (shown) return stdout.flush().then(() => 0);
  let result = error ? failure(error) : await execute(flags, activity).catch(failure);

  activity.pause();
  printResult(result, flags);
  // A parent that never reads must not outlast a time limit or a signal.
  const stopped = result.status === "interrupted" || result.error?.kind === "timeout";
  await within(stopped ? LAST_FLUSH_MS : Infinity, stdout.flush());
  if (stdout.failure) result = { ...failure(unwritable(stdout.failure)), usage: result.usage };
  activity.finish(result, resumeCommand(result, flags));
  await within(stopped || flags.timeout ? LAST_FLUSH_MS : Infinity, stderr.flush());
  return result.exit_code;
}

async function execute(flags: Flags, activity: Activity): Promise<RunResult> {
  if (!FORMATS.includes(flags.outputFormat ?? "text")) {
    throw usageError(`--output-format takes one of: ${FORMATS.join(", ")}.`);
  }
  if (!flags.stdin && flags.file?.includes("-")) throw usageError("Only one of -f - and --no-stdin can be given.");
  if (flags.interactive && wantsJson(flags)) throw usageError("-i prints only text.", "Leave out --output-format.");
  const list = chooseList(flags);
  const options = { ...flags, cwd: flags.cwd ?? ".", env: { ...process.env } };
  const printEvent = eventPrinter(flags);
  const emit: Emit = (event) => (activity.onEvent(event), printEvent(event));
  const controller = new AbortController();
  const stop = (error: RunError): void => controller.abort(error);

  const front: FrontEnd = { emit, signal: controller.signal };
  const hasPrompt = flags.prompt !== undefined;
  if (flags.stdin) front.readStdin = (required, signal) => readStdin({ required, hasPrompt, emit, stop }, signal);
  if (!flags.quiet && flags.stdin && stderr.isTerminal && process.stdin.isTTY) {
    front.confirm = (question, signal) => (activity.pause(), confirm(question, signal));
  }
  const release = catchEndings(stop);
  try {
    if (flags.interactive) {
      const { interact } = await import("../interactive/repl.js");
      return { ...new Tally().result({}), exit_code: await interact(options, activity, controller.signal, stop) };
    }
    return await (list ? runList(list, options, front) : runOnce(options, front));
  } finally {
    release();
  }
}

const unwritable = (cause: unknown): RunError =>
  new RunError("config", {
    attempt: "Could not write to stdout.",
    reason: messageOf(cause),
    hint: "Check the space left where the output goes.",
  });
