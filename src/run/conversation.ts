import { History } from "../agent/history.js";
import { type Outcome, runLoop } from "../agent/loop.js";
import { tokensIn } from "../agent/size.js";
import { ContextWindow } from "../agent/window.js";
import { findChecks } from "../checks/detect.js";
import type { Emit } from "../core/events.js";
import type { JsonObject } from "../core/json.js";
import { type Message, note } from "../core/messages.js";
import { estimateTokens, randomId } from "../core/text.js";
import type { Tool, ToolResult } from "../core/tools.js";
import { CheckGate } from "../gates/check-gate.js";
import { SchemaGate } from "../gates/schema-gate.js";
import type { Config } from "../options/resolve.js";
import type { CostLimit } from "../provider/cost-limit.js";
import type { HostClient } from "../provider/host-client.js";
import { HostedModel } from "../provider/hosted-model.js";
import { modelChain } from "../provider/model-chain.js";
import type { Session } from "../sessions/session.js";
import type { Input } from "../system/input.js";
import type { Confirm } from "../tools/boundary.js";
import { READERS } from "../tools/builtin.js";
import { bindTool, type ToolContext, type ToolDefinition } from "../tools/define.js";
import { recorder, settingsOf } from "./open-session.js";
import { systemPrompt } from "./system-prompt.js";
import { offersAny, toolContext } from "./tool-context.js";
import { startToolRuntime, type ToolRuntime } from "./tool-runtime.js";
import type { Turn } from "./turn.js";
import { TaskMessage } from "./user-message.js";

const RESUMED = "This conversation was resumed: earlier background jobs and temporary files are gone.";

export interface ConversationSetup {
  config: Config;
  /** Shared, and closed by whoever made it. */
  client: HostClient;
  costLimit?: CostLimit;
  /** From here on it belongs to the conversation. */
  session?: Session;
  confirm?: Confirm;
}

/** Owns what outlives a turn: the history, its session and the tool runtime. */
export class Conversation {
  readonly id: string;
  /** A person can change the model and the tools between turns. */
  config: Config;
  private readonly record: Emit;
  private readonly history: History;
  private resumed: boolean;
  private unverified: boolean;

  private constructor(
    private readonly setup: ConversationSetup,
    private readonly runtime: ToolRuntime,
  ) {
    const { config, session } = setup;
    const { messages = [], masks = [], unverified = false } = session?.saved ?? {};
    for (const name of masks) config.secrets.made.add(name);
    this.id = session?.id ?? randomId(12);
    this.config = config;
    this.record = session ? recorder(session, config.secrets) : () => {};
    this.history = new History(messages, this.record);
    this.resumed = messages.length > 0;
    this.unverified = unverified;
  }

  static async open(setup: ConversationSetup, signal: AbortSignal): Promise<Conversation> {
    try {
      return new Conversation(setup, await startToolRuntime(setup.config, setup.client.http, signal));
    } catch (error) {
      setup.session?.close();
      throw error;
    }
  }

  get messages(): readonly Message[] {
    return this.history.messages;
  }

  async send(prompt: string | undefined, inputs: Input[], { signal, deadline, ...turn }: Turn): Promise<Outcome> {
    const { config, history } = this;
    const emit: Emit = (event) => {
      if (event.type === "unverified") this.unverified = event.unverified;
      this.record(event);
      turn.emit(event);
    };
    const task = new TaskMessage(prompt, inputs, config.secrets);
    const context = await this.toolContext(emit);
    const detects = context.changes && context.hasShell && config.verify === undefined;
    const [found] = detects ? findChecks({ workspace: config.workspace, env: context.env, emit }, []) : [];
    const command = found?.command ?? (config.verify || undefined);
    const check = new CheckGate(command, this.unverified, context, {
      verify: config.verify,
      deadline,
      script: found?.script,
    });
    const schemaGate = config.answerSchema && new SchemaGate(config.answerSchema);
    const extra = [...(this.runtime.mcp?.tools ?? []), ...config.ownTools].filter(
      ({ mutates }) => !(config.plan && mutates),
    );
    const tools = [...config.toolset, ...extra].map((tool) => check.watch(bindTool(tool, context)));
    const system = systemPrompt(config, context, {
      hasTools: tools.length > 0,
      aboutWork: check.instruction,
      aboutAnswer: schemaGate?.instruction,
    });
    const gates = schemaGate ? [schemaGate, check] : [check];
    try {
      const window = await this.begin(task, system, tools, { signal, deadline, emit });
      const ended = await runLoop(
        { system, tools, gates, schema: schemaGate?.schema, window, history, maxRounds: config.maxRounds, emit },
        signal,
      );
      const outcome = schemaGate?.present(ended) ?? ended;
      const mask = config.secrets.findMask(outcome.answer ?? "");
      if (mask) {
        emit({ type: "warning", message: `The answer holds ${mask}, a mask, where the real text had a secret.` });
      }
      return outcome;
    } finally {
      await check.settle();
      if (this.setup.session?.resumable) emit({ type: "saved", session_id: this.id });
    }
  }

  /** Runs a tool for the user, outside the history. */
  async callTool(tool: ToolDefinition, args: JsonObject, { emit, signal }: Turn): Promise<ToolResult> {
    emit({ type: "waiting", on: tool.name });
    return bindTool(tool, await this.toolContext(emit)).run(args, signal);
  }

  async close(): Promise<void> {
    await this.runtime.close();
    this.setup.session?.close();
  }

  private toolContext(emit: Emit): Promise<ToolContext> {
    const { client, confirm } = this.setup;
    return toolContext(this.config, this.runtime, { http: client.http, emit, confirm });
  }

  /** Puts the task in the history, sized for the model that will read it. */
  private async begin(
    task: TaskMessage,
    system: string,
    tools: Tool[],
    { emit, signal, deadline }: Turn,
  ): Promise<ContextWindow> {
    const { config, history } = this;
    const { client, session, costLimit } = this.setup;
    const { maxTokens, workspace } = config;
    const model = new HostedModel({
      models: await modelChain(
        [config.model, ...(config.fallbackModel ?? [])],
        client.catalogue,
        config.folders,
        signal,
      ),
      client,
      costLimit,
      emit,
      sessionId: this.id,
      stallMs: config.stallSeconds * 1000,
      deadline,
      effort: config.reasoning,
      maxTokens,
    });
    emit({
      type: "start",
      model: model.name,
      workspace,
      tools: tools.map(({ name }) => name),
      session_id: session?.id ?? null,
    });
    const frame = estimateTokens(system + JSON.stringify(tools));
    const temp = offersAny(config, READERS) ? this.runtime.temp : undefined;
    const refitTask = (tokens: number): ReturnType<TaskMessage["fit"]> => task.fit(tokens, { frame, temp, emit });
    const window = new ContextWindow({
      model,
      history,
      emit,
      frame,
      override: config.maxContextTokens,
      maxTokens,
      refitTask,
    });
    const message = refitTask(await window.tokens(task.tokens + tokensIn(history.messages), signal));
    session?.begin(settingsOf(config), task.title);
    history.closeOpenCalls();
    if (this.resumed) history.add(note(RESUMED));
    this.resumed = false;
    history.add(message);
    return window;
  }
}
