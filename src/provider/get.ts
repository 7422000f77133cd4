import { endpoint } from "../config/host.js";
import { sleep } from "../core/abort.js";
import { RunError } from "../core/endings.js";
import { isObject, type JsonObject, parseJson } from "../core/json.js";
import type { Connection } from "./connection.js";
import { HostFailure, STOP } from "./failure.js";
import { RetryPolicy } from "./retry-policy.js";

const TIMEOUT_MS = 15_000;

/** One try at a JSON document below the host's base URL. Throws a `HostFailure`. */
export async function getOnce(
  connection: Connection,
  path: string,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<JsonObject> {
  const url = endpoint(connection.host.baseUrl, path);
  const wait = { ms: timeoutMs, error: () => new HostFailure("network", `${url.host} did not answer.`, STOP) };
  try {
    const document = parseJson(await (await connection.send(path, undefined, { signal, wait })).text());
    if (Array.isArray(document)) return { data: document };
    if (isObject(document) && document.data) return document;
    throw new HostFailure("config", `${url.origin}${url.pathname} did not answer with API data.`, STOP);
  } catch (error) {
    signal.throwIfAborted();
    throw error instanceof RunError ? error : connection.asFailure(error);
  }
}

/** The same with retries. `attempt` heads the error that ends the run. */
export async function get(
  connection: Connection,
  path: string,
  attempt: string,
  signal: AbortSignal,
): Promise<JsonObject> {
  const policy = new RetryPolicy();
  for (;;) {
    try {
      return await getOnce(connection, path, TIMEOUT_MS, signal);
    } catch (error) {
      if (!(error instanceof HostFailure)) throw error;
      const wait = error.remedy.do === "retry" ? policy.delayAfter(error) : undefined;
      if (wait === undefined) throw error.final(attempt, connection.host);
      await sleep(wait, signal);
    }
  }
}
