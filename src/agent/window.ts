import { unfinished } from "../core/endings.js";
import type { Emit } from "../core/events.js";
import type { Message, UserMessage } from "../core/messages.js";
import { type Model, type ModelRequest, Overflow, type Reply } from "../core/model.js";
import { compact } from "./compact.js";
import type { History } from "./history.js";
import { isPrompt, pinnedPrompts } from "./pinned.js";
import { tokensIn } from "./size.js";
import { summarise } from "./summary.js";

const COMPACT_AT = 0.75;
/** Below this, nearly any model has room, and the catalogue is not worth a request. */
const LOOK_UP_AT = 8000;
const MIN_ROOM = 400;
const MAX_REFUSALS = 3;

export interface WindowSetup {
  model: Model;
  history: History;
  emit: Emit;
  /** Tokens that the system prompt and the tools take. */
  frame: number;
  /** The user's own figure for the window. */
  override?: number;
  /** Output tokens that each request asks for, which many hosts count against the window. */
  maxTokens?: number;
  /** Writes the task again for a window that proved smaller. */
  refitTask(window: number): UserMessage;
}

type Request = Omit<ModelRequest, "messages">;

/** Sends the history to the model, and keeps it within the model's window. */
export class ContextWindow {
  private limit?: number;
  /** The host's count for the last request, beside the estimate for it. */
  private counted?: { tokens: number; estimate: number };
  /** How far estimates fall short of the host's counts. */
  private scale = 1;
  /** The size that the last compaction reached. */
  private compacted = 0;

  constructor(private readonly setup: WindowSetup) {
    this.limit = setup.override;
  }

  /** The window in tokens, as far as it matters to a conversation of `size`. */
  async tokens(size: number, signal: AbortSignal): Promise<number> {
    return this.limit ?? (size > LOOK_UP_AT ? this.setup.model.window(signal) : Infinity);
  }

  async complete(request: Request, signal: AbortSignal): Promise<Reply> {
    const { model, history, frame } = this.setup;
    let refusal: Overflow | undefined;
    for (let refusals = 1; ; refusals++) {
      let estimate: number | undefined;
      try {
        await this.makeRoom(request.round, refusal, signal);
        estimate = frame + tokensIn(history.messages);
        const reply = await model.complete({ ...request, messages: history.messages }, signal);
        // A count far below the estimate is missing, or is of a prompt that the host cut.
        this.count(reply.promptTokens > estimate / 2 ? reply.promptTokens : undefined, estimate);
        return reply;
      } catch (error) {
        if (!(error instanceof Overflow) || error === refusal || refusals > MAX_REFUSALS) throw error;
        this.learn((refusal = error), estimate);
      }
    }
  }

  private count(tokens: number | undefined, estimate: number): void {
    this.counted = tokens === undefined ? undefined : { tokens, estimate };
    if (tokens !== undefined) this.scale = Math.max(1, tokens / estimate);
  }

  private size(estimate: number): number {
    return this.counted ? this.counted.tokens + estimate - this.counted.estimate : Math.ceil(estimate * this.scale);
  }

  /** With no `estimate`, it was the request for a summary that was refused. */
  private learn({ window, requested }: Overflow, estimate: number | undefined): void {
    const size = estimate === undefined ? Infinity : this.size(estimate);
    const previous = this.limit ?? Infinity;
    this.limit = Math.min(previous, window ?? Math.floor(size * 0.9));
    if (estimate !== undefined) {
      this.count(Math.max(size, (requested ?? this.limit) - (this.setup.maxTokens ?? 0)), estimate);
    } else if (this.limit === previous) this.scale *= 2;
    if (this.limit === Infinity) this.limit = undefined;
  }

  private async makeRoom(round: number, refusal: Overflow | undefined, signal: AbortSignal): Promise<void> {
    const { model, history, emit, frame, maxTokens = 0 } = this.setup;
    const before = this.size(frame + tokensIn(history.messages));
    const whole = await this.tokens(before, signal);
    const window = Math.min(whole, Math.max(whole - maxTokens, whole / 2) / COMPACT_AT);
    // A large task can hold the size near the mark, and must not cause a compaction in every round.
    if (before < Math.max(window * COMPACT_AT, (this.compacted + window) / 2) && !refusal) return;

    // From here on, sizes are estimates, and so is the window that they are held to.
    const usable = window / this.scale;
    let messages = this.withTaskRefitted(usable);
    const pinned = pinnedPrompts(messages, usable);
    const fixed = frame + tokensIn([...pinned]);
    // Before anything is given up for a request that cannot be sent anyway.
    if (fixed > whole) {
      const reason = `The task, instructions and tools take about ${fixed} tokens, and the window holds ${whole}.`;
      throw (
        refusal ?? unfinished("context_overflow", reason, "Send less, or pass a model with a larger window with -m.")
      );
    }
    // A task that takes most of a half leaves the rest a share of what remains.
    const room = Math.max(usable / 2 - fixed, (usable - fixed) / 4, MIN_ROOM);
    let summarised = false;
    messages = await compact(messages, pinned, room, (old, tokens) => {
      summarised = true;
      return summarise({ model, emit, round, budget: Math.max(usable / 2, MIN_ROOM) }, old, tokens, signal);
    });

    if (messages !== history.messages) {
      history.replace(messages);
      this.counted = undefined;
      this.compacted = this.size(frame + tokensIn(messages));
      emit({ type: "compaction", round, tokens_before: before, tokens_after: this.compacted, summarised });
    } else if (refusal) {
      throw refusal;
    }
  }

  private withTaskRefitted(window: number): Message[] {
    const { messages } = this.setup.history;
    const at = messages.findLastIndex(isPrompt);
    const task = this.setup.refitTask(window);
    return task.content === messages[at]?.content ? messages : messages.with(at, task);
  }
}
