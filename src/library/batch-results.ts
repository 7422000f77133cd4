import { once } from "node:events";
import { PassThrough } from "node:stream";
import type { Batch } from "../batch/batch.js";
import { badItem, type Item, jsonItem, MAX_ITEM_CHARS } from "../batch/item.js";
import { runBatch } from "../batch/run-batch.js";
import { abortable } from "../core/abort.js";
import { interrupted, messageOf, usageError } from "../core/endings.js";
import { mergeLayers } from "../options/merge.js";
import type { RunResult } from "../run/result.js";
import { type CallerOptions, withCaller } from "./caller.js";

type Result<Value> = RunResult & { index: number | null; item: Value | null };

/** A batch as an iterable. Leaving it early ends the batch. */
export async function* batchResults<Value>(
  values: Iterable<Value> | AsyncIterable<Value>,
  options: CallerOptions,
): AsyncGenerator<Result<Value>> {
  const results = new PassThrough({ objectMode: true });
  const originals = new WeakMap<Item, Value>();
  const controller = new AbortController();

  async function* items({ stopping }: Batch): AsyncGenerator<Item> {
    const iterator = (async function* () {
      if (typeof values === "string") throw new Error("they are one string, not a list");
      yield* values;
    })();
    const unreadable = (error: unknown): never => {
      throw usageError(`The items cannot be read: ${messageOf(error)}.`, "Pass an array or an iterable.");
    };
    try {
      for (let next; !(next = await abortable(iterator.next().catch(unreadable), stopping)).done;) {
        const item = itemOf(next.value);
        originals.set(item, next.value);
        yield item;
      }
    } finally {
      iterator.return().catch(() => {});
    }
  }
  const whole = withCaller(
    options,
    (layers, front) =>
      runBatch(
        { ...layers, given: { ...layers.given, each: mergeLayers(layers).each === "files" ? "files" : "jsonl" } },
        {
          ...front,
          items: (_config, _questions, batch) => items(batch),
          async onFinished({ result, index, item }) {
            if (results.write(Object.assign(result, { index, item: originals.get(item) }))) return;
            await once(results, "drain", { signal: controller.signal }).catch(() => {});
          },
        },
      ),
    controller,
  ).then((result) => results.end(result.error ? { ...result, index: null, item: null } : undefined));
  try {
    yield* results.iterator({ destroyOnReturn: false }) as AsyncIterable<Result<Value>>;
  } finally {
    controller.abort(interrupted("the caller"));
    await whole;
  }
}

function itemOf(value: unknown): Item {
  try {
    const json = JSON.stringify(value);
    return json.length > MAX_ITEM_CHARS ? badItem("", undefined, "is over 10 MB") : jsonItem(json, value);
  } catch {
    return badItem("", undefined, "is not a value that JSON can hold");
  }
}
