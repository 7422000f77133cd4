import { unfinished } from "../core/endings.js";
import type { Emit } from "../core/events.js";
import type { Message, UserMessage } from "../core/messages.js";
import { type Model, type ModelRequest, Overflow, type Reply } from "../core/model.js";
import { compact } from "./compact.js";
import type { History } from "./history.js";
import { isPrompt, pinnedPrompts } from "./pinned.js";
import { tokensIn } from "./size.js";
import { summarise } from "./summary.js";
import { roomForHistory, roomForSummaryRequest, TokenBudget } from "./token-budget.js";

/** Below this, nearly any model has room, and the catalogue is not worth a request. */
const LOOK_UP_AT = 8000;
const USUAL_WINDOW = 128_000;
const LARGEST_WINDOW = 10_000_000;
const MAX_REFUSALS = 3;

export interface WindowSetup {
  model: Model;
  history: History;
  emit: Emit;
  /** Tokens that the system prompt and the tools take. */
  frame: number;
  /** The user's own figure for the window. */
  override?: number;
  /** Output tokens that each request asks for. */
  maxTokens?: number;
  /** Builds the task's message again, cut to fit `window`. */
  refitTask(window: number): Promise<UserMessage>;
}

/** Sends the history to the model, and keeps it within the model's window. */
export class ContextWindow {
  private readonly budget: TokenBudget;

  constructor(private readonly setup: WindowSetup) {
    this.budget = new TokenBudget(setup.override, setup.maxTokens);
  }

  /**
   * The window in tokens. Infinity if `size` is too small for the window to be worth looking up. A window that is only
   * guessed always holds the `required` tokens, so that it is the host which refuses, and not the guess.
   */
  async tokens(size: number, required: number, signal: AbortSignal): Promise<number> {
    if (this.budget.limit < Infinity) return this.budget.limit;
    if (size <= LOOK_UP_AT) return Infinity;
    return (await this.setup.model.window(signal)) ?? Math.min(Math.max(USUAL_WINDOW, required * 2), LARGEST_WINDOW);
  }

  async complete(request: Omit<ModelRequest, "messages">, signal: AbortSignal): Promise<Reply> {
    const { model, history, frame } = this.setup;
    let refusal: Overflow | undefined;
    for (let refusals = 1; ; refusals++) {
      let estimate: number | undefined;
      try {
        await this.makeRoom(request.round, refusal, signal);
        estimate = frame + tokensIn(history.messages);
        const reply = await model.complete({ messages: history.messages, ...request }, signal);
        this.budget.recordCount(reply.promptTokens, estimate);
        return reply;
      } catch (error) {
        if (!(error instanceof Overflow) || error === refusal || refusals > MAX_REFUSALS) throw error;
        refusal = error;
        if (estimate === undefined) this.budget.recordSummaryRefusal(refusal.window);
        else this.budget.recordRefusal(refusal, estimate);
      }
    }
  }

  /** Compacts the history if it is near the window or was refused. Throws the refusal if it cannot be made smaller. */
  private async makeRoom(round: number, refusal: Overflow | undefined, signal: AbortSignal): Promise<void> {
    const { model, history, emit, frame } = this.setup;
    const before = this.budget.size(frame + tokensIn(history.messages));
    const window = await this.tokens(before, frame + tokensIn(history.messages.filter(isPrompt)), signal);
    if (!refusal && !this.budget.needsCompaction(before, window)) return;

    const capacity = this.budget.capacity(window);
    const refitted = await this.withTaskRefitted(capacity);
    const pinned = pinnedPrompts(refitted, capacity);
    const fixed = frame + tokensIn([...pinned]);
    // Checked first, so that no history is lost for a request that could not be sent anyway.
    if (fixed > window) {
      if (refusal) throw refusal;
      const reason = `The task, instructions and tools take about ${fixed} tokens, and the window holds ${window}.`;
      throw unfinished("context_overflow", reason, "Send less, or pass a model with a larger window with -m.");
    }
    let summarised = false;
    const messages = await compact(refitted, pinned, roomForHistory(capacity, fixed), (old, tokens) => {
      summarised = true;
      return summarise({ model, emit, round, budget: roomForSummaryRequest(capacity) }, old, tokens, signal);
    });

    if (messages !== history.messages) {
      history.replace(messages);
      const estimate = frame + tokensIn(messages);
      this.budget.recordCompaction(estimate);
      emit({ type: "compaction", round, tokens_before: before, tokens_after: this.budget.size(estimate), summarised });
    } else if (refusal) throw refusal;
  }

  private async withTaskRefitted(window: number): Promise<Message[]> {
    const { messages } = this.setup.history;
    const at = messages.findLastIndex(isPrompt);
    const task = await this.setup.refitTask(window);
    return task.content === messages[at]?.content ? messages : messages.with(at, task);
  }
}
