import type { Emit } from "../core/events.js";
import { usageError } from "../core/endings.js";
import { addUsage, NO_USAGE } from "../core/usage.js";
import { type Layers, mergeLayers } from "../options/merge.js";
import type { Config } from "../options/resolve.js";
import { firstLook } from "../run/first-look.js";
import { preloadedSkills, projectInstructions } from "../run/instructions.js";
import { openSession, settingsOf } from "../run/open-session.js";
import { Recorder } from "../run/recorder.js";
import type { RunResult } from "../run/result.js";
import { gatherInputs } from "../run/run.js";
import { sharedFor } from "../run/shared.js";
import { isReadOnly } from "../run/tool-context.js";
import { startToolRuntime, type ToolRuntime } from "../run/tool-runtime.js";
import { takeTurn, type Turn } from "../run/turn.js";
import { changesDir } from "../sessions/store.js";
import { Batch, type Finished } from "./batch.js";
import type { Item } from "./item.js";
import { Questions } from "./questions.js";

/** What the CLI or the library provides to a batch. */
export interface BatchFront extends Pick<Turn, "emit" | "signal"> {
  /** The items, which have to end when `batch.stopping` aborts. */
  items(config: Config, questions: Questions, batch: Batch): AsyncIterable<Item>;
  /** No further result is handed over until this has resolved. */
  onFinished(finished: Finished): Promise<void> | void;
}

/** Runs a batch as one session, and gives the result of the whole. It never rejects. */
export function runBatch(layers: Layers, front: BatchFront): Promise<RunResult> {
  return takeTurn(mergeLayers(layers).timeout, front, async (turn) => {
    const { config, session } = await openSession(layers, turn);
    turn.onEnd(() => session?.close());
    if (config.prompt?.trim() === "") throw usageError("The prompt is blank.", 'Pass the task with -p "…".');
    const attached = await gatherInputs({ ...config, file: config.file?.filter((name) => name !== "-") }, turn);
    const shared = sharedFor(config);
    turn.onEnd(() => shared.client.close());
    const runtime = await startToolRuntime(config, shared.client.http, turn.signal);
    turn.onEnd(() => runtime.close());

    const questions = new Questions(config, attached, await textsFromFiles(config, runtime));
    const recorder = new Recorder(session, config.secrets);
    const store = session?.isSaving
      ? { storeFolder: () => changesDir(config.folders, session.id), keeps: true }
      : undefined;
    const batch = new Batch(
      {
        config,
        shared: { ...shared, runtime, store },
        questions,
        done: session?.saved?.items ?? new Map<string, string>(),
        save: (items) => recorder.save(...items),
      },
      { ...turn, emit: itemListener(recorder, turn.emit) },
    );
    recorder.begin(settingsOf(config), config.secrets.mask(config.prompt ?? `--each ${config.each}`));
    let usage = NO_USAGE;
    let count = 0;
    turn.onEnd((outcome) => {
      if (count === 0 && outcome.error?.exitCode === 2) return;
      recorder.save({ type: "usage", usage });
      recorder.end(outcome);
      if (session?.isSaving) turn.emit({ type: "saved", session_id: session.id });
    });
    const outcome = await batch.run(front.items(config, questions, batch), (finished) => {
      count++;
      usage = addUsage(usage, finished.result.usage);
      finished.result.session_id = session?.isSaving ? session.id : null;
      return front.onFinished(finished);
    });
    if (count === 0 && config.file?.includes("-")) {
      throw usageError("-f - needs input on stdin, and there is none.", "Check the command that feeds it.");
    }
    return outcome;
  });
}

/** What files add to each request, beside those that are attached. */
async function textsFromFiles(config: Config, runtime: ToolRuntime): Promise<string[]> {
  // Each item's own run reports what it loads.
  const emit: Emit = () => {};
  const skills = config.skill ? (await import("../skills/find.js")).findSkills(config, emit) : [];
  // Items that edit may change the file that the prompt names, and must not be done twice for that.
  const named = isReadOnly(config) ? (await firstLook(config.prompt ?? "", config, runtime)).files : [];
  const instructions = [...projectInstructions(config, emit), ...preloadedSkills(config.skill ?? [], skills, emit)];
  return [...instructions, ...named.map(({ text }) => text)].filter(Boolean);
}

/** Passes on what concerns the whole batch. The items' changes add up to one run, which `--undo` can revert. */
function itemListener(recorder: Recorder, emit: Emit): Emit {
  const warned = new Set<string>();
  return (event) => {
    if (event.type === "usage" || event.type === "retry" || event.type === "debug" || event.type === "reverted") {
      emit(event);
    }
    if (event.type === "warning" && !warned.has(event.message)) {
      if (warned.size < 1000) warned.add(event.message);
      emit(event);
    }
    if (event.type !== "changes") return;
    const earlier = recorder.runs.at(-1)?.changes;
    recorder.add({
      type: "changes",
      files: event.files.map((change) => ({ ...change, before: (earlier?.get(change.path) ?? change).before })),
    });
  };
}
