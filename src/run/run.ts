import { usageError } from "../core/endings.js";
import type { Emit } from "../core/events.js";
import { formatBytes } from "../core/text.js";
import { type Layers, mergeLayers } from "../options/merge.js";
import { resolveConfig } from "../options/resolve.js";
import type { Options } from "../options/table.js";
import { type Input, readAttachment, sizeOf } from "../system/input.js";
import type { Confirm } from "../tools/boundary.js";
import { Conversation } from "./conversation.js";
import { mayResume, openSession } from "./open-session.js";
import type { RunResult } from "./result.js";
import { type Shared, sharedFor } from "./shared.js";
import { takeTurn, type Turn } from "./turn.js";

/** What the CLI or the library provides to a run. */
export interface FrontEnd {
  emit: Emit;
  /** Aborts with the `RunError` that should end the run. */
  signal: AbortSignal;
  confirm?: Confirm;
  readStdin?: (required: boolean, signal: AbortSignal) => Promise<Input | undefined>;
}

/** A conversation of one turn. It never rejects, and leaves nothing behind. */
export async function runOnce(layers: Layers, front: FrontEnd): Promise<RunResult> {
  const options = mergeLayers(layers);
  let shared: Shared | undefined;
  let conversation: Conversation | undefined;
  try {
    return await takeTurn(options.timeout, front, async (turn) => {
      if (options.each) throw usageError("The option each is for a batch.", "Call runBatch.");
      // A wrong option is reported without waiting for a slow pipe.
      const resolved = mayResume(options) ? undefined : await resolveConfig(layers, turn.emit, turn.signal);
      // Input is read before the session is locked, since an earlier run of that session may be producing it.
      const inputs = await gatherInputs(options, turn, front.readStdin);
      const { config, session } = await openSession(layers, turn, resolved);
      shared = sharedFor(config);
      const split = config.oversize === "split" ? (await import("./ask.js")).splitter(config, shared) : undefined;
      conversation = await Conversation.open({ config, shared, session, split, confirm: front.confirm }, turn.signal);
      return conversation.send(config.prompt, inputs, turn);
    });
  } finally {
    await conversation?.close();
    await shared?.client.close();
  }
}

export async function gatherInputs(
  { file = [], cwd }: Options,
  { emit, signal }: Turn,
  readStdin?: FrontEnd["readStdin"],
): Promise<Input[]> {
  const inputs: Input[] = [];
  for (const name of new Set(file)) if (name !== "-") inputs.push(await readAttachment(name, cwd, signal));
  const piped = await readStdin?.(file.includes("-"), signal);
  if (piped && !("text" in piped && !/\S/.test(piped.text))) inputs.push(piped);
  else if (file.includes("-")) {
    throw usageError("-f - needs input on stdin, and there is none.", "Check the command that feeds it.");
  }
  for (const input of inputs) {
    emit({ type: "info", message: `${input.name ?? "stdin"}: ${formatBytes(sizeOf(input))}` });
  }
  return inputs;
}
