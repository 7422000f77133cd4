import { abortable } from "../core/abort.js";
import type { Emit } from "../core/events.js";
import type { Instructing } from "../core/messages.js";
import type { ToolResult } from "../core/tools.js";
import type { PlannedCall } from "./calls.js";
import type { History } from "./history.js";

/** Bounds the files and processes that one reply can have open. */
const MAX_SIDE_BY_SIDE = 16;

/** Runs a round's calls and adds their results to the history, in call order. */
export async function dispatch(
  planned: PlannedCall[],
  { round, history, emit }: { round: number; history: History; emit: Emit },
  signal: AbortSignal,
): Promise<ToolResult[]> {
  const results: ToolResult[] = [];
  for (const batch of batches(planned)) {
    signal.throwIfAborted();
    const running = batch.map((item) => {
      const { id, name, args } = item.call;
      emit({ type: "tool_call", round, id, name, args });
      const result = start(item, signal);
      // Results are awaited in order below. After an abort, the later ones would be unhandled rejections.
      result.catch(() => {});
      return { call: item.call, result };
    });
    for (const { call, result } of running) {
      const { content, failed, images, instructions } = await abortable(result, signal);
      history.add({ role: "tool", toolCallId: call.id, name: call.name, content, images, instructions });
      emit({ type: "tool_result", round, id: call.id, name: call.name, content, is_error: failed });
      results.push({ content, failed, images });
    }
  }
  return results;
}

const start = (item: PlannedCall, signal: AbortSignal): Promise<ToolResult & Instructing> =>
  "tool" in item
    ? item.tool.run(item.call.args, signal)
    : Promise.resolve({ content: `ERROR: ${item.fault}`, failed: true });

/** Adjacent reading calls share a batch; a call that may change something has its own. */
function batches(planned: PlannedCall[]): PlannedCall[][] {
  const mutates = (item: PlannedCall): boolean => "tool" in item && item.tool.mutates;
  const all: PlannedCall[][] = [];
  for (const item of planned) {
    const last = all.at(-1);
    if (last && last.length < MAX_SIDE_BY_SIDE && !mutates(item) && !last.some(mutates)) last.push(item);
    else all.push([item]);
  }
  return all;
}
