import { sleep } from "../core/abort.js";
import type { Emit } from "../core/events.js";
import type { Model, ModelRequest, Reply } from "../core/model.js";
import { estimateTokens, formatBytes, formatSeconds } from "../core/text.js";
import type { Catalogue } from "./catalogue.js";
import { exchange, type Line, Stall } from "./exchange.js";
import { HostFailure, RETRY } from "./failure.js";
import { Fallbacks } from "./fallback.js";
import type { Meter } from "./meter.js";
import { Patience } from "./patience.js";
import { ReplyBuilder } from "./reply.js";
import { requestBody, sendsFormat, type WireSettings } from "./request.js";

const LONG_WAIT_MS = 30_000;
const SMALLEST_WINDOW = 2048;

export interface ModelSetup {
  /** The model, then its fallbacks. */
  models: [string, ...string[]];
  line: Line;
  catalogue: Catalogue;
  meter: Meter;
  emit: Emit;
  sessionId: string;
  stallMs: number;
  /** When the run times out, in epoch milliseconds. */
  deadline?: number;
  effort?: string;
  maxTokens?: number;
}

/** A model on a host that may misbehave: each request is tried until it yields a whole reply or cannot. */
export class HostedModel implements Model {
  private wire: WireSettings;
  private readonly fallbacks: Fallbacks;
  private warnedOfCut = false;

  constructor(private readonly setup: ModelSetup) {
    const [first, ...reserve] = setup.models;
    this.wire = this.wireFor(first);
    this.fallbacks = new Fallbacks(reserve);
  }

  get name(): string {
    return this.wire.model;
  }

  window(signal: AbortSignal): Promise<number> {
    return this.setup.catalogue.windowOf(this.name, signal);
  }

  async complete(request: ModelRequest, signal: AbortSignal): Promise<Reply> {
    const { emit, line, deadline } = this.setup;
    const patience = new Patience(deadline);
    const amended = new Set<string>();
    for (;;) {
      const failure = await this.attempt(request, signal);
      if (!(failure instanceof HostFailure)) return failure;
      const { kind, message: reason, remedy } = failure;
      if (remedy.do === "tell_model") return { text: "", calls: [], cut: false, promptTokens: 0, rejection: reason };

      const next = this.fallbacks.after(this.name, failure);
      if (next !== undefined) {
        emit({
          type: "retry",
          round: request.round,
          model: next,
          kind,
          reason: `${reason} Moving on to ${next}.`,
          wait_ms: 0,
        });
        if (failure instanceof Stall) emit({ type: "warning", message: reason });
        this.wire = this.wireFor(next);
        return this.complete(request, signal);
      }

      const wait = !amended.has(remedy.do) && this.amend(failure, request) ? 0 : patience.delayAfter(failure);
      amended.add(remedy.do);
      if (wait === undefined) throw failure.final(`Could not get a reply from ${this.name}.`, line.host);
      emit({ type: "retry", round: request.round, model: this.name, kind, reason, wait_ms: wait });
      if (failure instanceof Stall || wait > LONG_WAIT_MS) {
        emit({ type: "warning", message: `${reason} Waiting ${formatSeconds(wait)} to try again.` });
      }
      await sleep(wait, signal);
    }
  }

  private wireFor(model: string): WireSettings {
    const { line, sessionId, effort, maxTokens } = this.setup;
    return {
      model,
      openRouter: line.host.openRouter,
      sessionId,
      effort,
      maxTokens,
      maxTokensField: "max_tokens",
      stripped: new WeakSet(),
    };
  }

  private async attempt(request: ModelRequest, signal: AbortSignal): Promise<Reply | HostFailure> {
    const { emit, line, meter, stallMs } = this.setup;
    signal.throwIfAborted();
    meter.beforeRequest();
    const body = requestBody(request, this.wire);
    const builder = new ReplyBuilder();
    const showText = (): void => {
      const text = builder.takeText();
      if (text && !request.aside) emit({ type: "text", round: request.round, text });
    };
    const summary = `${request.messages.length} messages, ${request.tools.length} tools, ${formatBytes(body.length)}`;
    emit({ type: "debug", message: `request to ${line.host.baseUrl.host} for ${this.name}: ${summary}` });
    emit({ type: "waiting", on: this.name });
    try {
      await exchange(line, { body, reply: builder, stallMs, needsUsage: meter.limited, onProgress: showText }, signal);
    } catch (error) {
      if (error instanceof HostFailure) return error;
      throw error;
    } finally {
      meter.add(builder.usage);
      emit({ type: "usage", usage: builder.usage });
    }
    const reply = builder.build(this.name, line.host.openRouter);
    showText();
    if (!reply.cut && reply.calls.length === 0 && reply.text.trim() === "") {
      return new HostFailure("empty_reply", "The model's reply was empty.", RETRY);
    }
    if (
      builder.finishReason === "tool_calls" &&
      !reply.cut &&
      reply.calls.length === 0 &&
      !reply.text.includes("tool_call>")
    ) {
      return new HostFailure("empty_reply", "The reply announced a tool call and held none.", RETRY);
    }
    meter.afterReply(builder.usage);
    this.noticeCutPrompt(request, reply);
    return reply;
  }

  /** Ollama drops the start of a prompt that is too long, and says so only in its count. */
  private noticeCutPrompt({ messages }: ModelRequest, { promptTokens }: Reply): void {
    if (this.wire.openRouter || this.warnedOfCut || promptTokens === 0) return;
    const sent = messages.reduce((sum, { content = "" }) => sum + estimateTokens(content), 0);
    this.warnedOfCut = sent > SMALLEST_WINDOW && promptTokens < sent * 0.6;
    if (!this.warnedOfCut) return;
    const advice =
      "Raise its context setting (OLLAMA_CONTEXT_LENGTH for Ollama), or set AGENT_LOOP_MAX_CONTEXT_TOKENS to match it.";
    this.setup.emit({
      type: "warning",
      message: `The host counted ${promptTokens} of about ${sent} prompt tokens, so it has probably cut the prompt. ${advice}`,
    });
  }

  /** Changes the request as a refusal asks. False if there is nothing to change. */
  private amend({ kind, remedy }: HostFailure, request: ModelRequest): boolean {
    if (remedy.do === "lower_max_tokens") {
      // A margin, because every later round has less credit left.
      this.wire.maxTokens = Math.ceil(remedy.to * 0.9);
    } else if (remedy.do === "rename_max_tokens") {
      this.wire.maxTokensField = "max_completion_tokens";
    } else if (remedy.do === "drop_reasoning") {
      for (const message of request.messages) this.wire.stripped.add(message);
    } else if (kind === "bad_request" && sendsFormat(request, this.wire)) {
      // Hosts word this refusal in many ways, and the gate checks the answer either way.
      this.wire.noFormat = true;
    } else {
      return false;
    }
    return true;
  }
}
