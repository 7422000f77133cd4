import { History } from "../agent/history.js";
import { type Outcome, runLoop } from "../agent/loop.js";
import { tokensIn } from "../agent/size.js";
import { ContextWindow } from "../agent/window.js";
import { numberSetting } from "../config/env.js";
import type { Emit } from "../core/events.js";
import type { JsonObject } from "../core/json.js";
import { type Message, note } from "../core/messages.js";
import { estimateTokens, randomId } from "../core/text.js";
import type { Tool, ToolResult } from "../core/tools.js";
import type { Session } from "../sessions/session.js";
import type { Confirm } from "../tools/boundary.js";
import { equip, type Equipment } from "./equip.js";
import type { Input } from "../system/input.js";
import { connectModel } from "./model.js";
import type { RunOptions } from "./options.js";
import { findPlace, type Place } from "./place.js";
import { inherit, openSession, recorder, settingsOf } from "./resume.js";
import { Task } from "./user-message.js";
import { defaultRounds } from "./toolset.js";
import type { Turn } from "./turn.js";
import { Workbench } from "./tool-runtime.js";

const RESUMED = "This conversation was resumed: earlier background jobs and temporary files are gone.";

export interface Listener {
  emit: Emit;
  confirm?: Confirm;
}

/** Owns what outlives a turn: the history, its session, processes and temporary files. */
export class Conversation {
  readonly id: string;
  private readonly emit: Emit;
  private readonly history: History;
  private readonly bench: Workbench;
  private resumed: boolean;
  private unverified?: boolean;

  private constructor(
    /** As given, plus what a resumed session hands down. */
    readonly options: RunOptions,
    readonly place: Place,
    private readonly session: Session | undefined,
    private readonly front: Listener,
  ) {
    const { messages = [], masks = [] } = session?.saved ?? {};
    const record = session && recorder(session, place.secrets);
    for (const name of masks) place.secrets.made.add(name);
    this.id = session?.id ?? randomId(12);
    this.emit = (event) => (record?.(event), front.emit(event));
    this.history = new History(messages, this.emit);
    this.bench = new Workbench(place, options);
    this.resumed = messages.length > 0;
    this.unverified = session?.saved?.unverified;
  }

  /** `place` may be given if it is known already, which it cannot be for a session that is resumed. */
  static async open(given: RunOptions, front: Listener, place?: Place): Promise<Conversation> {
    const session = await openSession(given, front.emit);
    try {
      const options = inherit(given, session?.saved?.settings);
      return new Conversation(options, place ?? (await findPlace(options, front.emit)), session, front);
    } catch (error) {
      session?.close();
      throw error;
    }
  }

  get messages(): readonly Message[] {
    return this.history.messages;
  }

  async send(inputs: Input[], turn: Turn): Promise<Outcome> {
    const { place, bench, history, session } = this;
    const { options, tally, signal } = turn;
    const emit: Emit = (event) => {
      if (event.type === "round") tally.rounds = event.round;
      if (event.type === "unverified") this.unverified = event.unverified;
      this.emit(event);
    };
    const task = new Task(options.prompt, inputs, place.secrets);
    const equipment = await equip(
      { place, bench, emit, confirm: this.front.confirm, unverified: this.unverified },
      turn,
    );
    const maxRounds = options.maxRounds ?? defaultRounds(options);
    try {
      const window = await this.begin(task, equipment, turn, emit);
      const { structured } = equipment;
      const ended = await runLoop(
        { ...equipment, schema: structured?.schema, window, history, maxRounds, emit },
        signal,
      );
      const outcome = structured?.present(ended) ?? ended;
      const mask = place.secrets.findMask(outcome.answer ?? "");
      if (mask) {
        emit({ type: "warning", message: `The answer holds ${mask}, a mask, where the real text had a secret.` });
      }
      return outcome;
    } finally {
      tally.sessionId = session?.resumable ? session.id : null;
      await equipment.verifier.settle();
    }
  }

  /** Runs a built-in tool for the user, outside the history. */
  async callTool(name: string, args: JsonObject, turn: Turn): Promise<ToolResult> {
    const { place, bench, emit } = this;
    const options = { ...turn.options, build: false, plan: false, tools: [name] };
    const [tool] = (await equip({ place, bench, emit }, { ...turn, options })).tools as [Tool];
    emit({ type: "waiting", on: name });
    return tool.run(args, turn.signal);
  }

  async close(): Promise<void> {
    await this.bench.close();
    await this.place.http.close();
    this.session?.close();
  }

  /** Puts the task in the history, sized for the model that will read it. */
  private async begin(
    task: Task,
    { system, tools, canRead }: Equipment,
    turn: Turn,
    emit: Emit,
  ): Promise<ContextWindow> {
    const { place, history } = this;
    const fitting = {
      frame: estimateTokens(system + JSON.stringify(tools)),
      temp: canRead ? this.bench.temp : undefined,
      emit,
    };
    const model = await connectModel(place, turn, this.id, emit);
    const names = tools.map(({ name }) => name);
    emit({
      type: "start",
      model: model.name,
      workspace: place.workspace,
      tools: names,
      session_id: this.session?.id ?? null,
    });
    const window = new ContextWindow({
      model,
      history,
      emit,
      frame: fitting.frame,
      override: numberSetting(place.env, "AGENT_LOOP_MAX_CONTEXT_TOKENS"),
      maxTokens: turn.options.maxTokens,
      refitTask: (tokens) => task.message(tokens, fitting),
    });
    const message = task.message(await window.tokens(task.tokens + tokensIn(history.messages), turn.signal), fitting);
    this.session?.begin(settingsOf(turn.options), task.title);
    history.closeOpenCalls();
    if (this.resumed) history.add(note(RESUMED));
    this.resumed = false;
    history.add(message);
    return window;
  }
}
