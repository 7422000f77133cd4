import type { Outcome } from "../agent/loop.js";
import { setting } from "../config/env.js";
import { interrupted } from "../core/endings.js";
import type { Emit } from "../core/events.js";
import { NO_USAGE } from "../core/usage.js";
import { RECOMMENDED } from "../provider/free.js";
import { Conversation } from "../run/conversation.js";
import type { Input } from "../system/input.js";
import { chooseModel } from "../run/model.js";
import type { RunOptions } from "../run/options.js";
import type { RunResult } from "../run/result.js";
import { choosesTools, chooseTools } from "../run/toolset.js";
import { takeTurn, type Turn } from "../run/turn.js";
import type { Activity } from "../terminal/activity.js";
import { formatQuestion, isYes } from "../terminal/confirm.js";
import { formatUsage } from "../terminal/format.js";
import { stderr } from "../terminal/output.js";
import { dim } from "../terminal/style.js";
import { Editor } from "./editor.js";
import { CTRL_C, CTRL_Z, type Keyboard, type Keys } from "./keyboard.js";
import type { View } from "./view.js";

export const say = (text: string): void => stderr.write(`${text}\n`);

/** One person's conversation: what is chosen now, and the turns that are taken with it. */
export class Chat {
  readonly editor: Editor;
  /** Text that goes with the next message. */
  readonly inputs: Input[] = [];
  usage = NO_USAGE;
  sessionId: string | null = null;
  private current?: Conversation;
  private view?: View;
  private interrupt = (): void => {};

  constructor(
    public options: RunOptions,
    readonly keyboard: Keyboard,
    readonly activity: Activity,
    /** Aborts when the whole program has to end. */
    readonly signal: AbortSignal,
  ) {
    this.editor = new Editor(keyboard);
  }

  readonly emit: Emit = (event) => (this.view ?? this.activity).onEvent(event);

  get conversation(): Conversation {
    if (!this.current) throw new Error("No conversation is open.");
    return this.current;
  }

  get mode(): string {
    return this.options.plan ? "plan" : this.options.build ? "build" : "tools";
  }

  toggleMode(): void {
    const plan = !this.options.plan;
    this.options = { ...this.options, plan, build: !plan, tools: undefined };
  }

  /** Moves to the conversation that `given` asks for. If that fails, the one before it goes on. */
  async open(given: RunOptions): Promise<void> {
    chooseTools(given);
    const next = await Conversation.open(given, {
      emit: this.emit,
      confirm: (question, signal) => this.confirm(question, signal),
    });
    const [previous, { options, place }] = [this.current, next];
    this.current = next;
    this.inputs.length = 0;
    await previous?.close();
    const fallback = place.host.openRouter && !setting(options.env, "AGENT_LOOP_MODEL") ? RECOMMENDED[0] : undefined;
    const model = chooseModel({ ...options, model: options.model ?? fallback });
    this.options = {
      ...options,
      model,
      build: options.build || !choosesTools(options),
      continue: false,
      resume: undefined,
      session: undefined,
    };
    this.sessionId = next.messages.length > 0 ? next.id : null;
  }

  /** Runs `work` as a turn that Ctrl+C can interrupt, and shows its error if it has one. */
  async attempt(work: (turn: Turn) => Promise<Outcome | void>, prompt?: string): Promise<RunResult> {
    const controller = new AbortController();
    this.interrupt = () => {
      // What was typed meanwhile comes back at the prompt, unsent.
      for (const keys of this.keyboard.ahead) if (!keys.pasted) keys.text = keys.text.replace(/[\r\n]/g, " ");
      controller.abort(interrupted("Ctrl+C"));
    };
    const onKeys = (keys: Keys): void => {
      if (!keys.pasted && keys.text.includes(CTRL_C)) this.interrupt();
      else if (keys.text === CTRL_Z) this.keyboard.suspend();
      else this.keyboard.ahead.push(keys);
    };
    const signal = AbortSignal.any([this.signal, controller.signal]);
    const result = await this.keyboard.lend(onKeys, () =>
      takeTurn({ ...this.options, prompt }, { emit: this.emit, signal }, async (turn) => (await work(turn)) ?? {}),
    );
    this.view?.reply.end();
    this.activity.pause();
    if (result.error?.kind !== "interrupted") this.activity.finish({ ...result, usage: NO_USAGE });
    else if (!this.signal.aborted) say(dim("Interrupted."));
    return result;
  }

  async send(prompt: string): Promise<void> {
    const { usage, session_id } = await this.attempt(async (turn) => {
      // So that totals, and --max-cost, are of the whole sitting.
      turn.tally.meter.add(this.usage);
      await this.loadView();
      return this.conversation.send(this.inputs.splice(0), turn);
    }, prompt);
    this.sessionId = session_id ?? this.sessionId;
    if (usage.requests <= this.usage.requests) return;
    this.usage = usage;
    say(dim(formatUsage(usage)));
  }

  /** Loaded late, because Markdown and diffs are not needed to show a prompt. */
  async loadView(): Promise<View> {
    return (this.view ??= new (await import("./view.js")).View(this.activity));
  }

  async close(): Promise<void> {
    await this.current?.close();
  }

  private async confirm(question: string, signal: AbortSignal): Promise<boolean> {
    this.activity.pause();
    say(formatQuestion(question));
    const entry = await this.editor.read({ prompt: () => "[y/n] " }, signal);
    if ("key" in entry && entry.key === "Ctrl+C") this.interrupt();
    return "line" in entry && isYes(entry.line);
  }
}
