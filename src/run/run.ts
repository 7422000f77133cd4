import { Conversation, type Listener } from "./conversation.js";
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
  readStdin?(signal: AbortSignal): Promise<string>;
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
      const piped = (await front.readStdin?.(turn.signal)) ?? "";
      conversation = await Conversation.open(options, front, place);
      return conversation.send(/\S/.test(piped) ? [{ text: piped }] : [], { ...turn, options: conversation.options });
    });
  } finally {
    await conversation?.close();
  }
}
