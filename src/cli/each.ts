import { fstatSync } from "node:fs";
import type { Batch, Finished } from "../batch/batch.js";
import type { Item, LineParser } from "../batch/item.js";
import type { Questions } from "../batch/questions.js";
import { parserFor, readItems } from "../batch/read-items.js";
import { runBatch } from "../batch/run-batch.js";
import { abortable } from "../core/abort.js";
import { countOf } from "../core/bytes.js";
import { interrupted, usageError } from "../core/endings.js";
import { type Layers, mergeLayers } from "../options/merge.js";
import type { Config } from "../options/resolve.js";
import type { RunResult } from "../run/result.js";
import type { FrontEnd } from "../run/run.js";
import type { Activity } from "../terminal/activity.js";
import { stdout } from "../terminal/output.js";
import { Progress } from "../terminal/progress.js";
import { plain } from "../terminal/style.js";
import { resultLine } from "./render.js";

/** `--each`: prints a line for each item on stdin, and gives the result of the whole batch. */
export async function runEach(layers: Layers, { signal }: FrontEnd, activity: Activity): Promise<RunResult> {
  const { each = "lines", stdin, interactive, dryRun, quiet } = mergeLayers(layers);
  if (!stdin || interactive || process.stdin.isTTY) {
    throw usageError("--each reads its items from stdin.", "Pipe them in, and leave out -i and --no-stdin.");
  }
  const parser = await parserFor(each);
  const progress = new Progress(activity, !quiet && !dryRun);
  const output = new LineOutput(activity, signal);
  // Both are known once the batch asks for its items.
  let running: { batch: Batch; format: Format } | undefined;

  async function* items(config: Config, questions: Questions, batch: Batch): AsyncGenerator<Item> {
    running = { batch, format: await formatFor(config, parser) };
    let count = 0;
    for await (const item of readItems(stdinChunks(progress, batch.stopping), parser)) {
      if (count++ === 0 && parser.columns) questions.checkColumns(parser.columns);
      yield item;
      if (dryRun && count === (config.pack ?? 1)) return;
    }
    if (count === 0 && parser.columns) questions.checkColumns(parser.columns);
  }

  const result = await runBatch(layers, {
    signal,
    emit: (event) => (event.type === "retry" ? progress.noteRetry(event.reason) : activity.onEvent(event)),
    items,
    onFinished(finished) {
      if (!running || (dryRun && finished.index > 0)) return;
      progress.add(finished);
      // With nobody left to read them, more answers would only cost money.
      if (stdout.isClosed) running.batch.stop(interrupted("the reader of stdout", 13));
      return output.write(running.format.row(finished));
    },
  });
  if (result.error?.kind !== "usage") await output.write(running?.format.end?.() ?? "");
  output.flush();
  progress.finish();
  return result;
}

interface Format {
  row(finished: Finished): string;
  end?(): string;
}

async function formatFor(config: Config, parser: LineParser): Promise<Format> {
  if (config.dryRun) return { row: ({ result }) => (result.error ? resultLine(result, config) : `${result.answer}\n`) };
  if (config.outputFormat === "csv") {
    return new (await import("../batch/csv-output.js")).CsvOutput(config, () => parser.columns);
  }
  return { row: ({ result, index, item }) => resultLine(result, config, `"index":${index},"item":${item.json}`) };
}

/** Reads one chunk ahead, which shows the end of a small input early enough to give the time left. */
async function* stdinChunks(progress: Progress, signal: AbortSignal): AsyncGenerator<Buffer> {
  const { size } = fstatSync(0);
  const chunks = process.stdin[Symbol.asyncIterator]() as AsyncIterator<Buffer, undefined>;
  let [bytes, lines] = [0, 0];
  const next = async (): Promise<Buffer | undefined> => {
    const { value } = await chunks.next();
    bytes += value?.length ?? 0;
    lines += value ? countOf(value, "\n") : 0;
    if (!value) progress.expectedLines = lines;
    else if (size >= bytes) progress.expectedLines = (lines * size) / bytes;
    return value;
  };
  for (let coming = next(), chunk; (chunk = await abortable(coming, signal));) {
    coming = next();
    coming.catch(() => {});
    yield chunk;
  }
}

/** Joins the lines of one tick into one write, and makes the batch wait for a slow reader. */
class LineOutput {
  private pending = "";

  constructor(
    private readonly activity: Activity,
    private readonly signal: AbortSignal,
  ) {}

  write(line: string): Promise<void> | void {
    if (this.pending === "") setImmediate(() => this.flush());
    this.pending += line;
    if (this.pending.length > 65_536) this.flush();
    if (stdout.stream?.writableNeedDrain) return abortable(stdout.flush(), this.signal).catch(() => {});
  }

  flush(): void {
    if (stdout.isTerminal) this.activity.spinner.erase();
    if (this.pending !== "") stdout.write(stdout.isTerminal ? plain(this.pending) : this.pending);
    this.pending = "";
  }
}
