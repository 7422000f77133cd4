import { within } from "../core/abort.js";
import { asRunError, messageOf, RunError } from "../core/endings.js";
import { type RunResult, Tally } from "../run/result.js";
import { type FrontEnd, runOnce } from "../run/run.js";
import { Activity } from "../terminal/activity.js";
import { confirm } from "../terminal/confirm.js";
import { stderr, stdout } from "../terminal/output.js";
import { catchEndings } from "../terminal/signals.js";
import { plain } from "../terminal/style.js";
import { type Flags, parseFlags, resumeCommand } from "./flags.js";
import { chooseList, runList } from "./lists.js";
import { readStdin } from "./stdin.js";

/** Runs the command line, and returns its exit code once all output has been taken. */
export async function main(args: string[]): Promise<number> {
  let flags: Flags | undefined;
  let activity = new Activity({});
  let result: RunResult;
  try {
    flags = parseFlags(args);
    activity = new Activity(flags ?? {});
    result = flags ? await execute(flags, activity) : new Tally().result({});
  } catch (error) {
    result = new Tally().result({ error: asRunError(error) });
  }

  activity.pause();
  if (result.answer !== null) stdout.write(`${stdout.isTerminal ? plain(result.answer) : result.answer}\n`);
  await stdout.flush();
  if (stdout.failure) result = { ...new Tally().result({ error: unwritable(stdout.failure) }), usage: result.usage };
  activity.finish(
    result,
    result.error && result.session_id ? resumeCommand(result.session_id, flags ?? {}) : undefined,
  );
  // A parent that never reads stderr must not outlast a time limit or a signal.
  await within(flags?.timeout || result.status === "interrupted" ? 2000 : Infinity, stderr.flush());
  return result.exit_code;
}

async function execute(flags: Flags, activity: Activity): Promise<RunResult> {
  const emit = activity.onEvent;
  const list = chooseList(flags);
  const options = { ...flags, cwd: flags.cwd ?? ".", env: { ...process.env } };
  const controller = new AbortController();
  const stop = (error: RunError): void => controller.abort(error);
  const front: FrontEnd = { emit, signal: controller.signal };
  if (flags.stdin)
    front.readStdin = (signal) => readStdin({ optional: flags.prompt !== undefined, emit, stop }, signal);
  if (!flags.quiet && flags.stdin && stderr.isTerminal && process.stdin.isTTY) {
    front.confirm = (question, signal) => (activity.pause(), confirm(question, signal));
  }
  const release = catchEndings(stop);
  try {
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
