import { endpoint } from "../config/host.js";
import { sleep, timeLimit } from "../core/abort.js";
import { RunError } from "../core/endings.js";
import { isObject, type JsonObject, parseJson } from "../core/json.js";
import { asFailure, type Line, send } from "./exchange.js";
import { HostFailure, STOP } from "./failure.js";
import { RetryPolicy } from "./retry-policy.js";

const TIMEOUT_MS = 15_000;

/** One try at a JSON document below the host's base URL. Throws a `HostFailure`. */
export async function getOnce(line: Line, path: string, timeoutMs: number, signal: AbortSignal): Promise<JsonObject> {
  const url = endpoint(line.host.baseUrl, path);
  const limit = timeLimit(signal, timeoutMs, () => new HostFailure("network", `${url.host} did not answer.`, STOP));
  try {
    const document = parseJson(await (await send(line, url, undefined, limit.signal)).body.text());
    if (isObject(document) && document.data) return document;
    throw new HostFailure("config", `${url.origin}${url.pathname} did not answer with API data.`, STOP);
  } catch (error) {
    signal.throwIfAborted();
    throw error instanceof RunError ? error : asFailure(error, url);
  } finally {
    limit.release();
  }
}

/** The same with retries. `attempt` heads the error that ends the run. */
export async function get(line: Line, path: string, attempt: string, signal: AbortSignal): Promise<JsonObject> {
  const policy = new RetryPolicy();
  for (;;) {
    try {
      return await getOnce(line, path, TIMEOUT_MS, signal);
    } catch (error) {
      if (!(error instanceof HostFailure)) throw error;
      const wait = error.remedy.do === "retry" ? policy.delayAfter(error) : undefined;
      if (wait === undefined) throw error.final(attempt, line.host);
      await sleep(wait, signal);
    }
  }
}
