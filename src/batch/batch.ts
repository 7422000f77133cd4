import { setMaxListeners } from "node:events";
import { setImmediate as nextTick } from "node:timers/promises";
import { pMapIterable } from "p-map";
import type { Outcome } from "../agent/loop.js";
import { within } from "../core/abort.js";
import { asRunError, type ErrorKind, RunError, statusOf, usageError, VERDICT_NO } from "../core/endings.js";
import { parseJson } from "../core/json.js";
import type { Config } from "../options/resolve.js";
import { Limiter } from "../provider/limiter.js";
import { ask, USUAL_JOBS } from "../run/ask.js";
import { failedResult, ResultBuilder, type RunResult } from "../run/result.js";
import type { Shared } from "../run/shared.js";
import { offersAny } from "../run/tool-context.js";
import type { Turn } from "../run/turn.js";
import type { SavedItem } from "../sessions/entries.js";
import { EDITORS } from "../tools/builtin.js";
import type { Item } from "./item.js";
import type { Packed } from "./pack.js";
import type { Questions } from "./questions.js";

/** How many items may finish while an earlier one is still running. */
const LOOK_AHEAD = 4096;
/** How long a pack that is not full waits for more input. */
const PACK_WAIT_MS = 1000;
const FAILS_EVERY_ITEM: ErrorKind[] = [
  "config",
  "missing_key",
  "invalid_key",
  "no_credit",
  "unknown_model",
  "no_tool_support",
  "data_policy",
  "max_cost",
  "rate_limit_daily",
  "timeout",
  "interrupted",
];
/** This many items or packs in a row that fail with exit 75 are an outage. */
const OUTAGE_AT = 20;

export interface Finished {
  index: number;
  item: Item;
  result: RunResult;
  /** It was taken from the session, with no request. */
  reused?: boolean;
}

export interface BatchSetup {
  config: Config;
  shared: Shared;
  questions: Questions;
  /** The items that earlier runs have done, by key. */
  done: Map<string, string>;
  save: (items: SavedItem[]) => void;
}

type Job = Omit<Finished, "result"> & Partial<Finished & Packed>;

/** Asks about many items side by side, and gives their results in order. */
export class Batch {
  /** Aborts when no further item may start. */
  readonly stopping: AbortSignal;
  private readonly stopper = new AbortController();
  private readonly shared: Shared;
  private readonly limiter: Limiter;
  private readonly jobs: number;
  private passingFailures = 0;
  private exitCode = 0;
  /** Why the input broke off. The items before that are still asked about. */
  private inputError?: RunError;
  private readonly unsaved: SavedItem[] = [];
  private saving?: Promise<void>;

  constructor(
    private readonly setup: BatchSetup,
    private readonly turn: Turn,
  ) {
    this.jobs = jobsOf(setup.config);
    this.limiter = new Limiter(setup.config.rpm);
    this.shared = { ...setup.shared, limiter: this.limiter, systemPrompts: new Map() };
    this.stopping = this.stopper.signal;
    setMaxListeners(0, this.stopping);
    const onAbort = (): void => this.stop(asRunError(turn.signal.reason));
    turn.signal.addEventListener("abort", onAbort);
    turn.onEnd(() => turn.signal.removeEventListener("abort", onAbort));
  }

  /** Gives the exit code of the first item that failed, or of a verdict of no. Throws what stopped the batch. */
  async run(items: AsyncIterable<Item>, onFinished: (finished: Finished) => Promise<void> | void): Promise<Outcome> {
    const { pack = 1 } = this.setup.config;
    const backpressure = Math.max(this.jobs, Math.ceil(LOOK_AHEAD / pack));
    for await (const group of pMapIterable(this.groups(items), (jobs) => this.work(jobs).finally(() => this.saving), {
      concurrency: this.jobs,
      backpressure,
    })) {
      for (const job of group) {
        const code = job.result?.exit_code;
        if (code === undefined) continue;
        if (code !== 0 && statusOf(this.exitCode) === "done") this.exitCode = code;
        await onFinished(job as Finished);
      }
    }
    this.stopping.throwIfAborted();
    if (this.inputError) throw this.inputError;
    return { exitCode: this.exitCode };
  }

  /** Requests in flight still finish. */
  stop(reason: RunError): void {
    this.stopper.abort(reason);
    this.limiter.close(reason);
  }

  /** Each group has as many items to ask about as one request takes, with those between them that need none. */
  private async *groups(items: AsyncIterable<Item>): AsyncGenerator<Job[]> {
    const { pack = 1 } = this.setup.config;
    const iterator = items[Symbol.asyncIterator]();
    let group: Job[] = [];
    let toAsk = 0;
    try {
      for (let index = 0; !this.stopping.aborted; index++) {
        const coming = iterator.next();
        if (group.length > 0 && !(await within(PACK_WAIT_MS, coming))) {
          coming.catch(() => {});
          yield group;
          [group, toAsk] = [[], 0];
        }
        const next = await coming;
        if (next.done) break;
        const job = await this.prepare(next.value, index);
        group.push(job);
        if (!job.result) toAsk++;
        if (toAsk > 0 && toAsk < pack && group.length < LOOK_AHEAD) continue;
        yield group;
        [group, toAsk] = [[], 0];
      }
    } catch (error) {
      this.inputError = asRunError(error);
    }
    yield group;
  }

  private async prepare(item: Item, index: number): Promise<Job> {
    try {
      const question = await this.setup.questions.of(item, this.turn.signal);
      const saved = this.setup.done.get(question.key);
      return saved
        ? { index, item, result: savedResult(saved, this.setup.config), reused: true }
        : { index, item, question, result: undefined };
    } catch (error) {
      this.turn.signal.throwIfAborted();
      return { index, item, result: failedResult(error) };
    }
  }

  private async work(group: Job[]): Promise<Job[]> {
    const { config, questions } = this.setup;
    if (this.stopping.aborted) return group;
    const open = group.filter((job): job is Job & Packed => job.question !== undefined);
    const isPackable = ({ question }: Packed): boolean =>
      config.pack !== undefined && question.inputs.slice(questions.attached.length).every((input) => "text" in input);
    for (const job of open) {
      if (!isPackable(job)) this.settle(job, await ask(job.question, config, this.shared, this.turn));
    }
    const packed = open.filter(isPackable);
    if (packed.length === 0) return group;
    await (
      await import("./pack.js")
    ).askPack(packed, {
      config,
      attached: questions.attached,
      ask: (question, asked, model) => ask(question, asked, this.shared, this.turn, model),
      settle: (index, result) => this.settle(packed.find((job) => job.index === index) as Job & Packed, result),
    });
    return group;
  }

  private settle(job: Job & Packed, result: RunResult): void {
    const { error, exit_code, answer, model, data, usage } = result;
    // Of a pack's items, only one reports the request.
    if (usage.requests > 0) this.passingFailures = exit_code === 75 ? this.passingFailures + 1 : 0;
    if (this.limiter.closedBy) this.stop(this.limiter.closedBy);
    if (error && (FAILS_EVERY_ITEM.includes(error.kind) || this.passingFailures >= OUTAGE_AT)) {
      this.stop(errorOf(error));
    }
    // An item that the stop has cut short is not finished.
    if (
      error &&
      this.stopping.aborted &&
      (error.kind === asRunError(this.stopping.reason).kind || FAILS_EVERY_ITEM.includes(error.kind))
    ) {
      return;
    }
    const ownData = this.setup.config.answerSchema?.given ? undefined : (data ?? undefined);
    this.unsaved.push({
      type: "item",
      key: job.question.key,
      exit_code,
      answer,
      model,
      error: error?.kind,
      data: ownData,
    });
    this.saving ??= nextTick().then(() => this.save());
    // A file's contents need not wait in memory for the items before it.
    Object.assign(job, { result, question: undefined });
  }

  /** The results of one tick share a write. None is printed, and no request takes its place, before that. */
  private save(): void {
    this.saving = undefined;
    try {
      this.setup.save(this.unsaved.splice(0));
    } catch (error) {
      this.stop(asRunError(error));
    }
  }
}

function jobsOf(config: Config): number {
  if (
    config.pack !== undefined &&
    (config.toolset.length > 0 || config.mcpServers.length > 0 || config.libraryTools.length > 0)
  ) {
    throw usageError("--pack works only with no tools.", "Leave out one or the other.");
  }
  if (!offersAny(config, EDITORS) && !config.atomic && !config.protect) return config.jobs ?? USUAL_JOBS;
  if ((config.jobs ?? 1) === 1) return 1;
  throw usageError(
    "Items that can change files run one at a time, or their changes and checks would mix.",
    "Leave out --jobs.",
  );
}

function savedResult(line: string, { answerSchema }: Config): RunResult {
  const { exit_code, answer, model, data } = JSON.parse(line) as SavedItem;
  const parsed = answerSchema?.given ? parseJson(answer ?? "") : data;
  return { ...new ResultBuilder().build({ answer: answer ?? "", data: parsed, no: exit_code === VERDICT_NO }), model };
}

function errorOf({ kind, message, hint, retry_at }: NonNullable<RunResult["error"]>): RunError {
  const [attempt = "", ...reason] = message.split("\n");
  return Object.assign(new RunError(kind, { attempt, reason: reason.join("\n"), hint }), {
    retryAt: retry_at ? new Date(retry_at) : undefined,
  });
}
