import { sleep } from "../core/abort.js";
import type { Emit } from "../core/events.js";
import type { Model, ModelRequest, Reply } from "../core/model.js";
import { formatBytes, formatSeconds } from "../core/text.js";
import { amend } from "./amend.js";
import type { CostLimit } from "./cost-limit.js";
import { exchange, Stall } from "./exchange.js";
import { HostFailure } from "./failure.js";
import { Fallbacks } from "./fallback.js";
import type { HostClient } from "./host-client.js";
import { emptiness, silentCut } from "./inspect.js";
import type { WireSettings } from "./protocol.js";
import { RetryPolicy } from "./retry-policy.js";

const LONG_WAIT_MS = 30_000;

export interface ModelSetup {
  /** The model, then its fallbacks. */
  models: [string, ...string[]];
  client: HostClient;
  costLimit?: CostLimit;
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

  constructor(private readonly setup: ModelSetup) {
    const [first, ...reserve] = setup.models;
    this.wire = this.wireFor(first);
    this.fallbacks = new Fallbacks(reserve);
  }

  get name(): string {
    return this.wire.model;
  }

  window(signal: AbortSignal): Promise<number> {
    return this.setup.client.catalogue.windowOf(this.name, signal);
  }

  async complete(request: ModelRequest, signal: AbortSignal): Promise<Reply> {
    const { emit, client, deadline } = this.setup;
    const policy = new RetryPolicy(deadline);
    const triedRemedies = new Set<string>();
    for (;;) {
      const attempt = await this.attempt(request, signal);
      if (!(attempt instanceof HostFailure)) return attempt;
      const failure = attempt;
      const { kind, message: reason, remedy } = failure;
      if (remedy.do === "tell_model") return { text: "", calls: [], cut: false, promptTokens: 0, rejection: reason };

      const next = this.fallbacks.after(this.name, failure, request.messages.length === 1 && !request.aside);
      const amended = !next && !triedRemedies.has(remedy.do) && amend(this.wire, failure, request);
      triedRemedies.add(remedy.do);
      const wait = next || amended ? 0 : policy.delayAfter(failure);
      if (wait === undefined) throw failure.final(`Could not get a reply from ${this.name}.`, client.connection.host);

      const plan = next ? `Moving on to ${next}.` : `Retrying in ${formatSeconds(wait)}.`;
      emit({
        type: "retry",
        round: request.round,
        model: next ?? this.name,
        kind,
        reason: `${reason} ${plan}`,
        wait_ms: wait,
      });
      if (failure instanceof Stall || wait > LONG_WAIT_MS) emit({ type: "warning", message: `${reason} ${plan}` });
      if (next) {
        this.wire = this.wireFor(next);
        return this.complete(request, signal);
      }
      await sleep(wait, signal);
    }
  }

  private wireFor(model: string): WireSettings {
    const { client, sessionId, effort, maxTokens } = this.setup;
    return {
      model,
      profile: client.connection.host.profile,
      sessionId,
      effort,
      maxTokens,
      maxTokensField: "max_tokens",
      stripped: new WeakSet(),
    };
  }

  private async attempt(request: ModelRequest, signal: AbortSignal): Promise<Reply | HostFailure> {
    const { emit, client, costLimit, stallMs } = this.setup;
    const { connection, protocol } = client;
    signal.throwIfAborted();
    costLimit?.beforeRequest();
    const body = protocol.encode(request, this.wire);
    const builder = protocol.decoder(this.wire);
    const showText = (): void => {
      const text = builder.takeText();
      if (text && !request.aside) emit({ type: "text", round: request.round, text });
    };
    const summary = `${request.messages.length} messages, ${request.tools.length} tools, ${formatBytes(body.length)}`;
    emit({ type: "debug", message: `request to ${connection.host.baseUrl.host} for ${this.name}: ${summary}` });
    emit({ type: "waiting", on: this.name });
    try {
      await exchange(
        connection,
        {
          path: protocol.path,
          body,
          reply: builder,
          stallMs,
          needsUsage: costLimit !== undefined,
          onProgress: showText,
        },
        signal,
      );
    } catch (error) {
      if (error instanceof HostFailure) return error;
      throw error;
    } finally {
      costLimit?.add(builder.usage);
      emit({ type: "usage", usage: builder.usage, served: builder.served });
    }
    const overflow = this.wire.profile.mayCutPrompts && silentCut(request, builder.usage);
    if (overflow) {
      emit({ type: "warning", message: overflow.message });
      return overflow;
    }
    const reply = builder.build();
    showText();
    const empty = emptiness(reply, builder.finish);
    if (empty) return empty;
    costLimit?.afterReply(builder.usage);
    return reply;
  }
}
