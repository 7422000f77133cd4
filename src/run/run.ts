import type { Emit } from "../core/events.js";
import type { Confirm } from "../tools/boundary.js";
import { Conversation } from "./conversation.js";
import { taskMessage } from "./input.js";
import { chooseModel } from "./model.js";
import type { RunOptions } from "./options.js";
import { findPlace } from "./place.js";
import type { RunResult } from "./result.js";
import { chooseTools } from "./toolset.js";
import { takeTurn } from "./turn.js";

/** What a front end lends to a run. */
export interface FrontEnd {
  emit: Emit;
  /** Aborts with the `RunError` that should end the run. */
  signal: AbortSignal;
  readStdin?(signal: AbortSignal): Promise<string>;
  confirm?: Confirm;
}

/** A conversation of one turn. It never rejects, and leaves nothing behind. */
export async function runOnce(options: RunOptions, front: FrontEnd): Promise<RunResult> {
  let conversation: Conversation | undefined;
  try {
    return await takeTurn(options, front, async (turn) => {
      // What is already wrong is said before waiting on a slow pipe.
      chooseModel(options);
      chooseTools(options);
      const place = await findPlace(options, front.emit);
      const piped = (await front.readStdin?.(turn.signal)) ?? "";
      const task = taskMessage(options.prompt, piped, place.secrets);
      conversation = new Conversation(place, options, front);
      return conversation.send(task, turn);
    });
  } finally {
    await conversation?.close();
  }
}
