import { within } from "../core/abort.js";
import { messageOf, RunError, usageError } from "../core/endings.js";
import type { Emit } from "../core/events.js";
import { FLAGS, fromText, makeLayer } from "../options/layer.js";
import { collectLayers, type Layers, mergeLayers } from "../options/merge.js";
import type { Options } from "../options/table.js";
import { failedResult, ResultBuilder, type RunResult } from "../run/result.js";
import { type FrontEnd, runOnce } from "../run/run.js";
import { Activity } from "../terminal/activity.js";
import { confirm } from "../terminal/confirm.js";
import { stderr, stdout } from "../terminal/output.js";
import { catchEndings } from "../terminal/signals.js";
import { chooseAction, runAction } from "./actions.js";
import { parseFlags, type TypedFlag } from "./flags.js";
import { printEvent, printResult, wantsJson } from "./render.js";
import { resumeCommand } from "./resume-command.js";
import { readStdin } from "./stdin.js";

const LAST_FLUSH_MS = 3000;

/** Runs the command line, and returns its exit code once all output has been taken. */
export async function main(args: string[]): Promise<number> {
  const { typed, error, shown } = parseFlags(args);
  if (shown) return stdout.flush().then(() => 0);
  // Until the options are checked, an error is reported in the format that the flags ask for.
  let options = Object.fromEntries(typed) as Partial<Options>;
  let activity = new Activity(options);
  let result: RunResult;
  try {
    if (error) throw error;
    const layers = await collectLayers(flagsLayer(typed), { ...process.env }, process.cwd());
    options = mergeLayers(layers);
    if (chooseAction(layers.given)) options.each = undefined;
    activity = new Activity(options);
    result = await execute(layers, activity);
  } catch (thrown) {
    result = failedResult(thrown);
  }

  activity.pause();
  // A batch has printed a line for each item, and its stdout holds nothing else.
  if (!options.each || (result.exit_code === 2 && result.error && !result.session_id)) printResult(result, options);
  // A parent that never reads must not outlast a time limit or a signal.
  const stopped = result.status === "interrupted" || result.error?.kind === "timeout";
  await within(stopped ? LAST_FLUSH_MS : Infinity, stdout.flush());
  if (stdout.failure) result = { ...failedResult(unwritable(stdout.failure)), usage: result.usage };
  activity.finish(result, resumeCommand(result, typed, options));
  await within(stopped || options.timeout ? LAST_FLUSH_MS : Infinity, stderr.flush());
  return result.exit_code;
}

const flagsLayer = (typed: TypedFlag[]): Partial<Options> =>
  makeLayer(
    typed.map(([name, value]) => (typeof value === "string" ? fromText(name, value) : [name, value])),
    FLAGS,
  );

async function execute(layers: Layers, activity: Activity): Promise<RunResult> {
  const options = mergeLayers(layers);
  if (!options.stdin && options.file?.includes("-")) throw usageError("Only one of -f - and --no-stdin can be given.");
  if (options.interactive && wantsJson(options)) throw usageError("-i prints only text.", "Leave out --output-format.");
  if (options.interactive && options.dryRun) throw usageError("Only one of -i and --dry-run can be given.");
  if (options.outputFormat === "csv" && !options.each) throw usageError("--output-format csv needs --each.");
  const action = chooseAction(layers.given);
  const emit: Emit = (event) => {
    activity.onEvent(event);
    printEvent(event, options);
  };
  const controller = new AbortController();
  const stop = (error: RunError): void => controller.abort(error);

  const front: FrontEnd = { emit, signal: controller.signal };
  const hasPrompt = options.prompt !== undefined;
  if (options.stdin) front.readStdin = (required, signal) => readStdin({ required, hasPrompt, emit, stop }, signal);
  if (!options.quiet && options.stdin && stderr.isTerminal && process.stdin.isTTY) {
    front.confirm = (question, signal) => {
      activity.pause();
      return confirm(question, signal);
    };
  }
  const release = catchEndings(stop);
  try {
    if (options.interactive) {
      const { interact } = await import("../interactive/repl.js");
      return { ...new ResultBuilder().build({}), exit_code: await interact(layers, activity, controller.signal, stop) };
    }
    if (options.each && !action) return await (await import("./each.js")).runEach(layers, front, activity);
    return await (action ? runAction(action, layers, front) : runOnce(layers, front));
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
