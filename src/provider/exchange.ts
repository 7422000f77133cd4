import { within } from "../core/abort.js";
import { RunError } from "../core/endings.js";
import { isObject, parseJson } from "../core/json.js";
import { formatSeconds, oneLine } from "../core/text.js";
import type { HttpResponse } from "../system/http-response.js";
import type { Connection } from "./connection.js";
import { HostFailure, RETRY, STOP } from "./failure.js";
import type { ReplyBuilder } from "./reply-builder.js";
import { EventStream } from "./stream.js";

/** A local model with no output limit can repeat itself for ever. */
const MAX_REPLY_CHARS = 32 * 1024 ** 2;
/** How long a host may take, after a reply's finish, to send its usage and to end its response. */
const LINGER_MS = { usage: 10_000, end: 1000 };

export interface Exchange {
  path: string;
  body: string;
  reply: ReplyBuilder;
  stallMs: number;
  /** A reply whose usage is lost counts as failed. */
  needsUsage: boolean;
  onHeaders?: (headers: HttpResponse["headers"]) => void;
  /** Called whenever the reply has grown. */
  onProgress: () => void;
}

export class Stall extends HostFailure {
  constructor(ms: number) {
    super("provider_busy", `The model stalled: no output for ${formatSeconds(ms)}.`, { do: "retry", times: 1 });
  }
}

/** One request. Returns once `reply` is whole, or throws a `HostFailure`. */
export async function exchange(
  connection: Connection,
  { path, body, reply, stallMs, needsUsage, onHeaders, onProgress }: Exchange,
  signal: AbortSignal,
): Promise<void> {
  let response: HttpResponse | undefined;
  try {
    response = await connection.send(path, body, { signal, wait: { ms: stallMs, error: () => new Stall(stallMs) } });
    onHeaders?.(response.headers);
    if (/json|html/.test(String(response.headers["content-type"]))) {
      readWhole(await response.text(), reply);
    } else {
      await readStream(response, reply, onProgress);
    }
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof RunError) throw error;
    // Past its finish a reply lacks only its usage.
    const whole = reply.finish && (reply.hasUsage || !needsUsage);
    if (!whole && reply.error === undefined) throw connection.asFailure(error);
  } finally {
    response?.abort();
  }
  if (reply.error !== undefined) {
    throw connection.classify(200, { error: reply.error }, response?.headers ?? {});
  }
  if (reply.refusal) {
    throw new HostFailure(
      "refused",
      `The model refused: ${oneLine(connection.secrets.mask(reply.refusal), 600)}`,
      STOP,
    );
  }
  if (reply.finish === "filtered") throw new HostFailure("refused", "A content filter cut the reply.", STOP);
  if (reply.finish === "broken") throw new HostFailure("provider_busy", "The provider failed mid-reply.", RETRY);
  if (!reply.finish) throw new HostFailure("provider_busy", "The reply ended before its finish.", RETRY);
}

function readWhole(text: string, reply: ReplyBuilder): void {
  const completion = parseJson(text);
  if (!isObject(completion)) {
    throw new HostFailure("provider_busy", "The host's answer is not a model's reply. Is the base URL right?", RETRY);
  }
  reply.add(completion);
  reply.finish ??= "whole";
}

async function readStream(response: HttpResponse, reply: ReplyBuilder, onProgress: () => void): Promise<void> {
  const stream = new EventStream(reply);
  let [onFinish, onComplete] = [(): void => {}, (): void => {}];
  const finished = new Promise<void>((resolve) => (onFinish = resolve));
  const complete = new Promise<void>((resolve) => (onComplete = resolve));
  const ended = response.read((bytes) => {
    const before = reply.progress;
    stream.write(bytes);
    if (reply.progress > before) {
      response.keepWaiting();
      onProgress();
    }
    if (reply.progress > MAX_REPLY_CHARS) {
      reply.finish = "cut";
      throw new Error("The reply is too long.");
    }
    if (reply.finish) onFinish();
    if (stream.done || reply.error !== undefined || (reply.finish && reply.hasUsage)) onComplete();
  });
  await Promise.race([ended, complete, finished]);
  if (!response.hasEnded) await within(LINGER_MS.usage, Promise.race([ended, complete]));
  await (response.hasEnded ? ended : within(LINGER_MS.end, ended));
  stream.end();
}
