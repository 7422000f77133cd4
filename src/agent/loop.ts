import { RunError, unfinished } from "../core/endings.js";
import type { Emit } from "../core/events.js";
import type { JsonObject } from "../core/json.js";
import { note } from "../core/messages.js";
import type { Reply } from "../core/model.js";
import { plural } from "../core/text.js";
import type { Tool } from "../core/tools.js";
import { type Marker, readAnswer } from "./answer.js";
import { planCalls, type PlannedCall } from "./calls.js";
import { dispatch } from "./dispatch.js";
import { type Gate, passGates } from "./gate.js";
import type { History } from "./history.js";
import { recoverLeakedCalls } from "./leaked.js";
import { cutOff, Watchdog } from "./watchdog.js";
import type { ContextWindow } from "./window.js";

const WAY_OUT = "If you cannot do the task, start your last message with GIVE_UP: and the reason.";

export interface Agent {
  window: ContextWindow;
  system: string;
  tools: readonly Tool[];
  gates: readonly Gate[];
  /** The markers that the model has been told of, `GIVE_UP` first. */
  markers: readonly Marker[];
  /** A number that grows whenever a file changes. */
  countChanges: () => number;
  schema?: JsonObject;
  history: History;
  maxRounds: number;
  emit: Emit;
}

/** How a turn ended. An ending that leaves no answer to print is thrown instead. */
export interface Outcome {
  answer?: string;
  data?: unknown;
  /** The verdict of a yes-or-no question is no. */
  no?: boolean;
  error?: RunError;
  /** Of a batch that ran to its end, whose items have their own errors. */
  exitCode?: number;
}

/** Asks the model and runs its calls, round after round, until it answers. */
export async function runLoop(agent: Agent, signal: AbortSignal): Promise<Outcome> {
  const { history, emit, maxRounds } = agent;
  const watchdog = new Watchdog(agent.countChanges);
  for (let round = 1; round <= maxRounds; round++) {
    emit({ type: "round", round });
    if (round === maxRounds && round > 1) history.add(note("This is your last round. Answer now if you can."));
    const reply = await ask(agent, round, signal);
    const planned = planCalls(reply, agent.tools, history.callIds);
    record(history, reply, planned);

    if (planned.length > 0 || reply.rejection) {
      const results = await dispatch(planned, { round, history, emit }, signal);
      const advice = watchdog.review(reply, planned, results);
      if (advice) history.add(note(advice));
      continue;
    }
    const answer = readAnswer(reply.text, agent.markers);
    if (reply.cut && answer.marker !== "GIVE_UP") return { answer: answer.text, error: cutOff("the answer") };
    const objection = await passGates(agent.gates, answer, signal);
    if (!objection) return { answer: answer.text };
    const { feedback, error, final } = objection;
    // Even after the last try, so that a resumed model knows what was wrong.
    if (feedback) history.add(note(agent.markers.includes("GIVE_UP") ? `${feedback}\n${WAY_OUT}` : feedback));
    if (final || round === maxRounds) return { answer: answer.text, error };
    emit({ type: "sent_back", kind: error.kind });
  }
  const reason = `The model was still calling tools after ${plural(maxRounds, "round")}.`;
  return { answer: await closingAnswer(agent, signal), error: unfinished("max_rounds", reason, "Raise --max-rounds.") };
}

async function ask(
  { window, system, tools, schema, maxRounds, history }: Agent,
  round: number,
  signal: AbortSignal,
): Promise<Reply> {
  const reply = await window.complete({ round, system, tools, schema, toolsOff: round > maxRounds }, signal);
  return recoverLeakedCalls(reply, { tools, messages: history.messages });
}

function record(history: History, { text, reasoning }: Reply, planned: PlannedCall[]): void {
  const content = text.trim() === "" ? undefined : text;
  const toolCalls = planned.length > 0 ? planned.map(({ call }) => call) : undefined;
  if (content ?? toolCalls) history.add({ role: "assistant", content, toolCalls, reasoning });
}

/** One request past the limit, for whatever the model can say by now. The ending stands even if it fails. */
async function closingAnswer(agent: Agent, signal: AbortSignal): Promise<string | undefined> {
  agent.history.add(note("No more tool calls are possible. Give your best answer now, and say what is unfinished."));
  try {
    const reply = await ask(agent, agent.maxRounds + 1, signal);
    if (reply.calls.length > 0 || reply.rejection) return undefined;
    record(agent.history, reply, []);
    return readAnswer(
      reply.text,
      agent.markers.filter((marker) => marker !== "GIVE_UP"),
    ).text;
  } catch (error) {
    signal.throwIfAborted();
    if (!(error instanceof RunError)) throw error;
    agent.emit({ type: "warning", message: `No closing answer: ${error.explanation.reason}` });
    return undefined;
  }
}
