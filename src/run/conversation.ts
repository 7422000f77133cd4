import { History } from "../agent/history.js";
import { type Outcome, runLoop } from "../agent/loop.js";
import { tokensIn } from "../agent/size.js";
import { ContextWindow } from "../agent/window.js";
import { usageError } from "../core/endings.js";
import type { Emit } from "../core/events.js";
import type { JsonObject } from "../core/json.js";
import { type Message, note, type UserMessage } from "../core/messages.js";
import { type Model, UnsentRequest } from "../core/model.js";
import { estimateTokens, randomId, someOf } from "../core/text.js";
import type { ToolResult } from "../core/tools.js";
import type { Config } from "../options/resolve.js";
import { unfinishedRuns } from "../sessions/runs.js";
import type { Session } from "../sessions/session.js";
import { changesDir } from "../sessions/store.js";
import type { Input } from "../system/input.js";
import type { Confirm } from "../tools/boundary.js";
import { READERS } from "../tools/builtin.js";
import { bindTool, type ToolDefinition } from "../tools/define.js";
import { connectModel } from "./connect-model.js";
import { settingsOf } from "./open-session.js";
import { Recorder } from "./recorder.js";
import type { Shared } from "./shared.js";
import { offersAny, toolContext, type ToolContextSetup } from "./tool-context.js";
import { startToolRuntime, type ToolRuntime } from "./tool-runtime.js";
import type { Turn } from "./turn.js";
import { type TurnAgent, turnAgent } from "./turn-agent.js";
import { type MessageSetup, TaskMessage } from "./user-message.js";

const RESUMED = "This conversation was resumed: earlier background jobs and temporary files are gone.";

export interface ConversationSetup {
  config: Config;
  shared: Shared;
  /** From here on it belongs to the conversation. */
  session?: Session;
  confirm?: Confirm;
  /** Serves `--oversize split`: answers the prompt for each part of a text, and gives the answers. */
  split?: (prompt: string, text: string, tokens: number, turn: Turn) => Promise<string>;
  /** Stands in for the host, when the reply is known already and only has to be judged. */
  model?: Model;
}

/** Owns what outlives a turn: the history, its session and the tool runtime. */
export class Conversation {
  readonly id: string;
  /** A person can change the model and the tools between turns. */
  config: Config;
  readonly recorder: Recorder;
  private readonly history: History;
  private resumed: boolean;
  private temporaryStore?: string;

  private constructor(
    private readonly setup: ConversationSetup,
    private readonly runtime: ToolRuntime,
  ) {
    const { config, session } = setup;
    const messages = session?.saved?.messages ?? [];
    this.id = session?.id ?? randomId(12);
    this.config = config;
    this.recorder = new Recorder(session, config.secrets);
    this.history = new History(messages, this.recorder.onEvent);
    this.resumed = messages.length > 0;
  }

  static async open(setup: ConversationSetup, signal: AbortSignal): Promise<Conversation> {
    try {
      const { config, shared } = setup;
      const runsPrograms = config.toolset.length > 0 || config.verify || config.atomic || config.protect;
      const runtime =
        shared.runtime && !runsPrograms
          ? shared.runtime
          : await startToolRuntime(config, shared.client.http, signal, shared.runtime);
      return new Conversation(setup, runtime);
    } catch (error) {
      setup.session?.close();
      throw error;
    }
  }

  get messages(): readonly Message[] {
    return this.history.messages;
  }

  /** Where the contents of the files that it changes are saved. */
  get storeFolder(): string {
    return this.isSaved
      ? changesDir(this.config.folders, this.id)
      : (this.temporaryStore ??= this.runtime.temp.path("changes"));
  }

  async send(prompt: string | undefined, inputs: Input[], outer: Turn): Promise<Outcome> {
    const { config, history, recorder } = this;
    const emit: Emit = (event) => {
      recorder.onEvent(event);
      outer.emit(event);
    };
    const turn = { signal: outer.signal, deadline: outer.deadline, onEnd: outer.onEnd, emit };
    turn.onEnd((outcome) => {
      if (recorder.end(outcome) && this.isSaved) emit({ type: "saved", session_id: this.id });
    });
    if (recorder.runs.at(-1)?.ending?.error?.kind === "input_unread" && inputs.length === 0 && !config.interactive) {
      throw usageError("This session's long input was never read, and was not kept.", "Give it again.");
    }
    const task = new TaskMessage(prompt, inputs, config.secrets);
    if (config.toolset.length > 0) await this.offerFirstLook(task, prompt, emit);
    const {
      store = { storeFolder: () => this.storeFolder, keeps: this.isSaved || config.interactive === true },
      systemPrompts,
    } = this.setup.shared;
    const agent = await turnAgent(
      { tools: this.toolSetup, store, unfinished: unfinishedRuns(recorder.runs), task, systemPrompts },
      turn,
    );
    let ended: Outcome;
    try {
      const window = await this.begin(task, agent, turn);
      ended = await runLoop({ window, history, maxRounds: config.maxRounds, emit, ...agent }, turn.signal);
    } catch (error) {
      if (!(error instanceof UnsentRequest)) throw error;
      return (await import("./dry-run.js")).dryRunOutcome(config, error.body);
    }
    if (ended.error?.kind === "masked_answer") return { error: ended.error };
    const outcome = agent.schemaGate?.present(ended) ?? ended;
    const mask = config.secrets.findMask(outcome.answer ?? "");
    if (mask) emit({ type: "warning", message: `The answer holds ${mask}, a mask, where the real text had a secret.` });
    return outcome;
  }

  /** Runs a tool for the user, outside the history. */
  async callTool(tool: ToolDefinition, args: JsonObject, { emit, signal }: Turn): Promise<ToolResult> {
    emit({ type: "waiting", on: tool.name });
    return bindTool(tool, await toolContext(this.toolSetup, emit)).run(args, signal);
  }

  async close(): Promise<void> {
    if (this.runtime !== this.setup.shared.runtime) await this.runtime.close();
    this.setup.session?.close();
  }

  private async offerFirstLook(task: TaskMessage, prompt: string | undefined, emit: Emit): Promise<void> {
    const { config } = this;
    // Only the user's own words can name a file. In a batch, the filled-in prompt holds piped input too.
    const words = (config.interactive ? prompt : config.prompt) ?? "";
    const { listing, files } = await (await import("./first-look.js")).firstLook(words, config, this.runtime);
    if (files.length > 0) {
      emit({ type: "info", message: `named in the prompt: ${someOf(files.map(({ name = "" }) => name))}` });
    }
    task.offer({ files, listing: this.messages.length === 0 ? listing : "" }, config.secrets);
  }

  private get toolSetup(): ToolContextSetup {
    return {
      config: this.config,
      runtime: this.runtime,
      http: this.setup.shared.client.http,
      confirm: this.setup.confirm,
      messages: () => this.messages,
    };
  }

  private get isSaved(): boolean {
    return this.setup.session?.isSaving ?? false;
  }

  /** Puts the task in the history, sized for the model that will read it. */
  private async begin(task: TaskMessage, { system, tools }: TurnAgent, turn: Turn): Promise<ContextWindow> {
    const { config, history, runtime } = this;
    const { shared, session, split } = this.setup;
    const { emit, signal } = turn;
    const model = this.setup.model ?? (await connectModel(config, shared, this.id, turn));
    emit({
      type: "start",
      model: model.name,
      workspace: config.workspace,
      tools: tools.map(({ name }) => name),
      session_id: session?.id ?? null,
    });

    const frame = estimateTokens(system + JSON.stringify(tools));
    // A verdict on input that the model has only searched would be a guess.
    const oversize = config.oversize ?? (config.yesNo ? "fail" : "search");
    const setup: MessageSetup = { frame, emit };
    if (oversize === "search" && offersAny(config, READERS)) setup.temp = runtime.temp;
    if (oversize === "split" && split) setup.split = (prompt, text, tokens) => split(prompt, text, tokens, turn);
    const refitTask = (tokens: number): Promise<UserMessage> => task.fit(tokens, setup);
    const window = new ContextWindow({
      model,
      history,
      emit,
      frame,
      override: config.maxContextTokens,
      maxTokens: config.maxTokens,
      refitTask,
    });
    const required = setup.temp || setup.split ? 0 : frame + task.tokens;
    const message = await refitTask(await window.tokens(task.tokens + tokensIn(history.messages), required, signal));

    const reverted = this.recorder.runs.at(-1)?.reverted ?? [];
    // Only a person goes on with a conversation that is not saved.
    if (session || config.interactive) this.recorder.begin(settingsOf(config), task.title);
    history.closeOpenCalls();
    if (this.resumed) history.add(note(RESUMED));
    if (reverted.length > 0) history.add(note(`Your changes to these files were undone: ${someOf(reverted)}.`));
    this.resumed = false;
    history.add(message);
    return window;
  }
}
