import type { Outcome } from "../agent/loop.js";
import { interrupted, usageError } from "../core/endings.js";
import type { Emit } from "../core/events.js";
import { addUsage, NO_USAGE } from "../core/usage.js";
import type { Layer } from "../options/layer.js";
import { type Layers, mergeLayers, savedOptions } from "../options/merge.js";
import type { Config } from "../options/resolve.js";
import { type OptionName, OPTIONS } from "../options/table.js";
import { chooseTools } from "../options/toolset.js";
import { CostLimit } from "../provider/cost-limit.js";
import { HostClient } from "../provider/host-client.js";
import { Conversation } from "../run/conversation.js";
import { openSession } from "../run/open-session.js";
import type { RunResult } from "../run/result.js";
import { takeTurn, type Turn } from "../run/turn.js";
import type { Input } from "../system/input.js";
import type { Activity } from "../terminal/activity.js";
import { formatQuestion, isYes } from "../terminal/confirm.js";
import { formatUsage } from "../terminal/format.js";
import { stderr } from "../terminal/output.js";
import { dim } from "../terminal/style.js";
import type { Confirm } from "../tools/boundary.js";
import { Editor } from "./editor.js";
import { CTRL_C, CTRL_Z, type Keyboard, type Keys } from "./keyboard.js";
import type { View } from "./view.js";

/** Whether a flag holds for every conversation of a sitting, and not just for the first. */
const outlastsConversation = (name: OptionName): boolean =>
  OPTIONS[name].resume !== "saved" && OPTIONS[name].resume !== "dropped";

export const say = (text: string): void => stderr.write(`${text}\n`);

/** One person's conversation: what is chosen now, and the turns that are taken with it. */
export class Chat {
  readonly editor: Editor;
  /** Text that goes with the next message. */
  readonly inputs: Input[] = [];
  usage = NO_USAGE;
  sessionId: string | null = null;
  private current?: { conversation: Conversation; client: HostClient };
  private readonly costLimit?: CostLimit;
  private view?: View;
  private interrupt = (): void => {};

  constructor(
    private readonly layers: Layers,
    readonly keyboard: Keyboard,
    readonly activity: Activity,
    /** Aborts when the whole program has to end. */
    readonly signal: AbortSignal,
  ) {
    this.editor = new Editor(keyboard);
    const { maxCost } = mergeLayers(layers);
    // One limit covers every conversation of the sitting.
    this.costLimit = maxCost === undefined ? undefined : new CostLimit(maxCost);
  }

  readonly emit: Emit = (event) => (this.view ?? this.activity).onEvent(event);

  get conversation(): Conversation {
    return this.opened.conversation;
  }

  get client(): HostClient {
    return this.opened.client;
  }

  get config(): Config {
    return this.conversation.config;
  }

  get mode(): string {
    return this.config.plan ? "plan" : this.config.build ? "build" : "tools";
  }

  toggleMode(): void {
    const plan = !this.config.plan;
    const choice = { plan, build: !plan, tools: undefined };
    this.conversation.config = { ...this.config, ...choice, toolset: chooseTools(choice) };
  }

  /** Starts a conversation with the model and tools that are chosen now. */
  startNew(turn: Turn): Promise<void> {
    return this.open(turn, savedOptions(this.config));
  }

  /** Moves to a saved session, with its own model and tools. */
  resume(id: string, turn: Turn): Promise<void> {
    if (this.config.noSession) {
      throw usageError("Sessions are off.", "Start without --no-session and AGENT_LOOP_NO_SESSION.");
    }
    const enforced = Object.entries(savedOptions(this.config)).filter(([name]) =>
      outlastsConversation(name as OptionName),
    );
    return this.open(turn, { ...Object.fromEntries(enforced), resume: id });
  }

  /**
   * Moves to the conversation that the flags ask for, with `choice` in place of their session, model and tools. If that
   * fails, the one before it goes on.
   */
  async open(turn: Turn, choice?: Layer): Promise<void> {
    const flags = Object.entries(this.layers.given).filter(
      ([name]) => !choice || outlastsConversation(name as OptionName),
    );
    const { config, session } = await openSession(
      { ...this.layers, given: { ...Object.fromEntries(flags), ...choice } },
      turn,
    );
    const client = new HostClient(config);
    const shared = { client, costLimit: this.costLimit };
    const split = config.oversize === "split" ? (await import("../run/ask.js")).splitter(config, shared) : undefined;
    const confirm: Confirm = (question, signal) => this.confirm(question, signal);
    const conversation = await Conversation.open({ config, shared, session, split, confirm }, turn.signal);
    await this.close();
    this.current = { conversation, client };
    this.inputs.length = 0;
    this.sessionId = conversation.messages.length > 0 ? conversation.id : null;
  }

  /** Runs `work` as a turn that Ctrl+C can interrupt, and shows its error if it has one. */
  async attempt(work: (turn: Turn) => Promise<Outcome | void>): Promise<RunResult> {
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
      takeTurn(mergeLayers(this.layers).timeout, { emit: this.emit, signal }, async (turn) => (await work(turn)) ?? {}),
    );
    this.view?.reply.end();
    this.activity.pause();
    if (result.error?.kind !== "interrupted") this.activity.finish({ ...result, usage: NO_USAGE });
    else if (!this.signal.aborted) say(dim("Interrupted."));
    return result;
  }

  async send(prompt: string): Promise<void> {
    const { usage, session_id } = await this.attempt(async (turn) => {
      await this.loadView();
      return this.conversation.send(prompt, this.inputs.splice(0), turn);
    });
    this.sessionId = session_id ?? this.sessionId;
    if (usage.requests === 0) return;
    this.usage = addUsage(this.usage, usage);
    say(dim(formatUsage(this.usage)));
  }

  /** Loaded late, because Markdown and diffs are not needed to show a prompt. */
  async loadView(): Promise<View> {
    return (this.view ??= new (await import("./view.js")).View(this.activity));
  }

  async close(): Promise<void> {
    await this.current?.conversation.close();
    await this.current?.client.close();
  }

  private get opened(): NonNullable<Chat["current"]> {
    if (!this.current) throw new Error("No conversation is open.");
    return this.current;
  }

  private async confirm(question: string, signal: AbortSignal): Promise<boolean> {
    this.activity.pause();
    say(formatQuestion(question));
    const entry = await this.editor.read({ prompt: () => "[y/n] " }, signal);
    if ("key" in entry && entry.key === "Ctrl+C") this.interrupt();
    return "line" in entry && isYes(entry.line);
  }
}
