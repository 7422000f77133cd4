import { usageError } from "../core/endings.js";
import { formatBytes } from "../core/text.js";
import { Conversation, type Listener } from "./conversation.js";
import { type Input, readAttachment, sizeOf } from "../system/input.js";
import { chooseModel } from "./model.js";
import type { RunOptions } from "./options.js";
import { findPlace } from "./place.js";
import type { RunResult } from "./result.js";
import { mayResume } from "./resume.js";
import { chooseTools } from "./toolset.js";
import { takeTurn } from "./turn.js";

/** What a front end lends to a run. */
export interface FrontEnd extends Listener {
  /** Aborts with the `RunError` that should end the run. */
  signal: AbortSignal;
  readStdin?(required: boolean, signal: AbortSignal): Promise<Input | undefined>;
}

/** A conversation of one turn. It never rejects, and leaves nothing behind. */
export async function runOnce(options: RunOptions, front: FrontEnd): Promise<RunResult> {
  let conversation: Conversation | undefined;
  try {
    return await takeTurn(options, front, async (turn) => {
      // What is already wrong is said before waiting on a slow pipe.
      chooseTools(options);
      if (!mayResume(options)) chooseModel(options);
      const place = mayResume(options) ? undefined : await findPlace(options, front.emit);
      // Before the session is locked, since the producer may be an earlier run of it.
      const inputs = await gatherInputs(options, front, turn.signal);
      conversation = await Conversation.open(options, front, place);
      return conversation.send(inputs, { ...turn, options: conversation.options });
    });
  } finally {
    await conversation?.close();
  }
}

export async function gatherInputs(
  { file = [], cwd }: RunOptions,
  front: FrontEnd,
  signal: AbortSignal,
): Promise<Input[]> {
  const inputs: Input[] = [];
  for (const name of new Set(file)) if (name !== "-") inputs.push(await readAttachment(name, cwd, signal));
  const piped = await front.readStdin?.(file.includes("-"), signal);
  if (piped && !("text" in piped && !/\S/.test(piped.text))) inputs.push(piped);
  else if (file.includes("-")) {
    throw usageError("-f - needs input on stdin, and there is none.", "Check the command that feeds it.");
  }
  for (const input of inputs) {
    front.emit({ type: "info", message: `${input.name ?? "stdin"}: ${formatBytes(sizeOf(input))}` });
  }
  return inputs;
}
