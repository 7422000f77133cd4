import type { ProtocolName } from "../config/profiles.js";
import { sleep } from "../core/abort.js";
import type { Emit } from "../core/events.js";
import { hasPdf, note } from "../core/messages.js";
import { type Model, type ModelRequest, type Reply, UnsentRequest } from "../core/model.js";
import { formatBytes, formatSeconds } from "../core/text.js";
import { amend } from "./amend.js";
import { chatProtocol } from "./chat/chat-protocol.js";
import type { CostLimit } from "./cost-limit.js";
import { exchange, Stall } from "./exchange.js";
import { HostFailure } from "./failure.js";
import { Fallbacks } from "./fallback.js";
import type { HostClient } from "./host-client.js";
import { emptiness, silentCut } from "./inspect.js";
import type { Limiter } from "./limiter.js";
import type { RequestOptions, WireSettings } from "./protocol.js";
import { requestBody } from "./request-body.js";
import { RetryPolicy } from "./retry-policy.js";

const LONG_WAIT_MS = 30_000;
const ASK_AGAIN = note("Your reply was empty. Go on with the task, or give your answer.");

export interface ModelSetup {
  /** The model, then its fallbacks. */
  models: [string, ...string[]];
  client: HostClient;
  costLimit?: CostLimit;
  limiter?: Limiter;
  emit: Emit;
  sessionId: string;
  stallMs: number;
  /** When the run times out, in epoch milliseconds. */
  deadline?: number;
  request: RequestOptions;
  /** The user's choice. */
  protocol?: ProtocolName;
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

  async window(signal: AbortSignal): Promise<number | undefined> {
    return (await this.setup.client.catalogue.find(this.name, signal))?.context_length ?? undefined;
  }

  async complete(request: ModelRequest, signal: AbortSignal): Promise<Reply> {
    const { emit, client, deadline, limiter } = this.setup;
    const policy = new RetryPolicy(deadline);
    for (;;) {
      const attempt = await this.attempt(request, signal);
      if (!(attempt instanceof HostFailure)) return attempt;
      const failure = attempt;
      const { kind, message: reason, remedy } = failure;
      if (remedy.do === "tell_model") return { text: "", calls: [], cut: false, promptTokens: 0, rejection: reason };

      // A long reply shows that it is alive only if it is streamed.
      if (failure instanceof Stall) this.wire.unstreamed = false;
      const amended = amend(this.wire, failure, request);
      const next = amended
        ? undefined
        : this.fallbacks.after(this.name, failure, request.messages.length === 1 && !request.aside);
      if (kind === "empty_reply" && request.messages.at(-1)?.role === "tool") {
        request = { ...request, messages: [...request.messages, ASK_AGAIN] };
      }
      const wait = next || amended ? 0 : policy.delayAfter(failure);
      const isHopeless = !next && policy.hasWaitedTooLong(limiter?.refusingSince);
      if (wait === undefined || isHopeless) {
        const error = failure.final(`Could not get a reply from ${this.name}.`, client.connection.host);
        if (isHopeless) limiter?.close(error);
        throw error;
      }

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
    const { client, sessionId, request, protocol } = this.setup;
    const { profile } = client.connection.host;
    const { maxTokensField, refusedFields, needsReplyAfterResults } = profile;
    const dialect = client.dialects.get(model) ?? {
      protocol: protocol ?? profile.protocol,
      maxTokensField,
      refusedFields,
      needsReplyAfterResults,
    };
    return Object.assign({ model, profile, sessionId, stripped: new WeakSet() }, request, dialect);
  }

  private async attempt(request: ModelRequest, signal: AbortSignal): Promise<Reply | HostFailure> {
    const { emit, client, costLimit, limiter, stallMs } = this.setup;
    const { connection } = client;
    const { wire } = this;
    const protocol =
      wire.protocol === "responses"
        ? (await import("./responses/responses-protocol.js")).responsesProtocol
        : chatProtocol;
    if (wire.profile.openRouterApi && hasPdf(request.messages)) {
      wire.readsFiles = (await client.catalogue.find(this.name, signal))?.readsFiles;
    }
    signal.throwIfAborted();
    const body = requestBody(protocol, request, wire);
    if (client.dryRun) throw new UnsentRequest(body);
    const builder = protocol.decoder(this.wire);
    const showText = (): void => {
      const text = builder.takeText();
      if (text && !request.aside) emit({ type: "text", round: request.round, text });
    };
    const summary = `${request.messages.length} messages, ${request.tools.length} tools, ${formatBytes(body.length)}`;
    emit({ type: "debug", message: `request to ${connection.host.baseUrl.host} for ${this.name}: ${summary}` });
    emit({ type: "waiting", on: this.name });
    if (limiter) await limiter.acquire();
    // After the wait, since other runs may have spent the rest meanwhile. Reaching the limit ends them all.
    costLimit?.beforeRequest();
    const startedAt = Date.now();
    let failure: HostFailure | undefined;
    try {
      await exchange(
        connection,
        {
          path: protocol.path,
          body,
          reply: builder,
          stallMs,
          needsUsage: costLimit !== undefined,
          onHeaders: limiter?.onHeaders,
          onProgress: showText,
        },
        signal,
      );
    } catch (error) {
      if (!(error instanceof HostFailure)) throw error;
      failure = error;
      return error;
    } finally {
      limiter?.release(startedAt, failure?.kind === "rate_limit_minute" ? failure : undefined);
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
    if (builder.usage.cost_usd === null) costLimit?.costIsUnknown(reply.calls.length === 0, emit);
    const { maxTokensField, refusedFields, needsReplyAfterResults, noFormat } = wire;
    client.dialects.set(this.name, {
      protocol: wire.protocol,
      maxTokensField,
      refusedFields,
      needsReplyAfterResults,
      noFormat,
    });
    return reply;
  }
}
