import { endpoint, type Host } from "../config/host.js";
import type { Secrets } from "../config/secrets.js";
import { timeLimit, within } from "../core/abort.js";
import { codeOf, messageOf, RunError } from "../core/endings.js";
import { isObject, parseJson } from "../core/json.js";
import { formatSeconds } from "../core/text.js";
import type { Http, HttpResponse } from "../system/http.js";
import { classify } from "./errors.js";
import { HostFailure, RETRY, STOP } from "./failure.js";
import type { ReplyBuilder } from "./chat/chat-reply.js";
import { EventStream } from "./stream.js";

/** A local model with no output limit can repeat itself for ever. */
const MAX_REPLY_CHARS = 32 * 1024 ** 2;
/** How long a host may take, after a reply's finish, to send its usage and to end its response. */
const LINGER_MS = { usage: 10_000, end: 1000 };
/** Finish reasons that mean the host gave up: OpenRouter's, vLLM's and DeepSeek's. */
const BROKEN_OFF = /^(error|abort|insufficient_system_resource)$/;

export interface Line {
  host: Host;
  http: Http;
  secrets: Secrets;
}

export interface Exchange {
  body: string;
  reply: ReplyBuilder;
  stallMs: number;
  /** A reply whose usage is lost counts as failed. */
  needsUsage: boolean;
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
  line: Line,
  { body, reply, stallMs, needsUsage, onProgress }: Exchange,
  signal: AbortSignal,
): Promise<void> {
  const stall = timeLimit(signal, stallMs, () => new Stall(stallMs));
  const url = endpoint(line.host.baseUrl, "chat/completions");
  let headers = {};
  try {
    const response = await send(line, url, body, stall.signal);
    headers = response.headers;
    if (/json|html/.test(String(response.headers["content-type"]))) {
      readWhole(await response.body.text(), reply);
    } else {
      await readStream(response, reply, () => (stall.restart(), onProgress()));
    }
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof RunError) throw error;
    // Past its finish a reply lacks only its usage.
    const whole = reply.finishReason && (reply.hasUsage || !needsUsage);
    if (!whole && reply.error === undefined) throw asFailure(error, url);
  } finally {
    stall.release();
  }
  if (reply.error !== undefined) {
    throw classify(200, parseJson(line.secrets.mask(JSON.stringify({ error: reply.error }))), headers);
  }
  if (reply.finishReason === "content_filter") {
    throw new HostFailure("refused", "A content filter cut the reply.", STOP);
  }
  if (BROKEN_OFF.test(reply.finishReason)) {
    throw new HostFailure("provider_busy", "The provider failed mid-reply.", RETRY);
  }
  if (!reply.finishReason) throw new HostFailure("provider_busy", "The reply ended before its finish.", RETRY);
}

/** A response with a 2xx status, or its failure. */
export async function send(line: Line, url: URL, body: string | undefined, signal: AbortSignal): Promise<HttpResponse> {
  const response = await line.http.request(url, { key: line.host.key, body, signal });
  if (response.statusCode < 300) return response;
  const text = line.secrets.mask(await response.body.text());
  throw classify(response.statusCode, parseJson(text) ?? text, response.headers);
}

export function asFailure(error: unknown, url: URL): HostFailure {
  if (error instanceof HostFailure) return error;
  const reason = `The connection to ${url.host} failed: ${messageOf(error)}.`;
  if (/CERT|UNABLE_TO_VERIFY/.test(codeOf(error))) {
    return new HostFailure("config", `${reason} A private authority goes in NODE_EXTRA_CA_CERTS.`, STOP);
  }
  return reason.includes("(407)") ? new HostFailure("config", reason, STOP) : new HostFailure("network", reason, RETRY);
}

function readWhole(text: string, reply: ReplyBuilder): void {
  const completion = parseJson(text);
  if (!isObject(completion)) {
    throw new HostFailure("provider_busy", "The host's answer is not a chat completion. Is the base URL right?", RETRY);
  }
  reply.add(completion);
  reply.finishReason ||= "stop";
}

async function readStream({ body }: HttpResponse, reply: ReplyBuilder, onProgress: () => void): Promise<void> {
  const stream = new EventStream(reply);
  const ended = new Promise((resolve, reject) => body.on("end", resolve).on("error", reject));
  let finish = (): void => {};
  const finished = new Promise<void>((resolve) => (finish = resolve));
  const complete = new Promise<void>((resolve, reject) => {
    body.on("data", (bytes: Buffer) => {
      const before = reply.progress;
      try {
        stream.write(bytes);
        if (reply.progress > before) onProgress();
      } catch (error) {
        reject(error);
      }
      if (reply.progress > MAX_REPLY_CHARS) reply.add({ choices: [{ finish_reason: "length" }] });
      if (reply.finishReason) finish();
      if (stream.done || reply.error !== undefined || (reply.finishReason && reply.hasUsage)) resolve();
      if (reply.progress > MAX_REPLY_CHARS) body.destroy();
    });
  });
  try {
    await Promise.race([ended, complete, finished]);
    await within(LINGER_MS.usage, Promise.race([ended, complete]));
    await within(LINGER_MS.end, ended);
    stream.end();
  } finally {
    body.destroy();
  }
}
