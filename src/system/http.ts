// undici's index loads fetch, caches and WebSocket too, which would double start-up time. Its inner files are
// imported only here and in proxy.ts, and its version is pinned.
import type { Dispatcher } from "undici";
import request from "undici/lib/api/api-request.js";
import Pool from "undici/lib/dispatcher/pool.js";
import { version } from "../../package.json";
import { abortable } from "../core/abort.js";

export type HttpResponse = Dispatcher.ResponseData;

export interface HttpRequest {
  key?: string;
  /** By lower-case name. They replace the usual ones. */
  headers?: Record<string, string>;
  /** JSON text. With it the request is a POST. */
  body?: string;
  signal: AbortSignal;
}

// Callers time their own waits, and the connection has to outlive a slow tool.
const TIMEOUTS = { headersTimeout: 0, bodyTimeout: 0, keepAliveTimeout: 600_000 };

export type Proxies = Record<"httpProxy" | "httpsProxy" | "noProxy", string>;

export function proxiesIn(env: Readonly<NodeJS.ProcessEnv>): Proxies {
  const variable = (name: string): string => env[name.toLowerCase()] || env[name] || "";
  // curl takes a bare host:port, so people write it that way.
  const proxy = (name: string): string => variable(name).replace(/^(?!$|\w+:\/\/)/, "http://");
  return { httpProxy: proxy("HTTP_PROXY"), httpsProxy: proxy("HTTPS_PROXY"), noProxy: variable("NO_PROXY") };
}

export const MAX_BODY_BYTES = 64 * 1024 ** 2;

/** A whole body as text. Throws if it goes on past the limit. */
export async function bodyText({ body }: HttpResponse): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  await new Promise((resolve, reject) => {
    body.on("end", resolve).on("error", reject);
    body.on("data", (chunk: Buffer) => {
      chunks.push(chunk);
      bytes += chunk.length;
      if (bytes > MAX_BODY_BYTES) body.destroy(new EndlessBody());
    });
  });
  return new TextDecoder().decode(Buffer.concat(chunks));
}

export class EndlessBody extends Error {
  constructor() {
    super("The host's response went on past 64 MB, and was cut off.");
  }
}

/** A pool of connections for each origin. A request takes an idle one if there is any, and else opens another. */
export class Http {
  private readonly dispatchers = new Map<string, Promise<Dispatcher>>();

  constructor(private readonly proxies: Proxies) {}

  request(url: URL, { key, headers: given, body, signal }: HttpRequest): Promise<HttpResponse> {
    const { origin } = url;
    const headers = {
      "user-agent": `agent-loop/${version}`,
      ...(key && { authorization: `Bearer ${key}` }),
      ...(body && { "content-type": "application/json" }),
      ...given,
    };
    const path = url.pathname + url.search;
    const options = { origin, path, method: body ? "POST" : "GET", headers, body, signal };
    // undici heeds a signal only once it has connected.
    return abortable(
      this.dispatcher(origin).then((dispatcher) => request.call(dispatcher, options)),
      signal,
    );
  }

  /** The global `fetch` through the same proxy, for a library that wants one. */
  readonly fetch = async (url: string | URL, init?: RequestInit): Promise<Response> => {
    const dispatcher = await this.dispatcher(new URL(url).origin);
    return fetch(url, dispatcher instanceof Pool ? init : ({ ...init, dispatcher } as unknown as RequestInit));
  };

  async close(): Promise<void> {
    await Promise.allSettled([...this.dispatchers.values()].map(async (open) => (await open).destroy()));
  }

  private dispatcher(origin: string): Promise<Dispatcher> {
    const dispatcher = this.dispatchers.get(origin) ?? this.connect(origin);
    this.dispatchers.set(origin, dispatcher);
    return dispatcher;
  }

  private async connect(origin: string): Promise<Dispatcher> {
    const hasProxy = this.proxies.httpProxy || this.proxies.httpsProxy;
    const proxy = hasProxy && (await import("./proxy.js")).proxyFor(new URL(origin), this.proxies, TIMEOUTS);
    return proxy || new Pool(origin, TIMEOUTS);
  }
}
