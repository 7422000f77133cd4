// undici's index loads fetch, caches and WebSocket too, which would double start-up time. Its inner files are
// imported only here and in proxy.ts, and its version is pinned.
import type { Dispatcher } from "undici";
import Pool from "undici/lib/dispatcher/pool.js";
import { version } from "../../package.json";
import { HttpResponse, type WaitLimits } from "./http-response.js";

export interface HttpRequest extends WaitLimits {
  key?: string;
  /** By lower-case name. They replace the usual ones. */
  headers?: Record<string, string>;
  /** JSON text. With it the request is a POST. */
  body?: string;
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

/** A pool of connections for each origin. A request takes an idle one if there is any, and else opens another. */
export class Http {
  private readonly dispatchers = new Map<string, Promise<Dispatcher>>();

  constructor(private readonly proxies: Proxies) {}

  /** Resolves when the headers have come. The caller has to read the body, or abort it. */
  async request(url: URL, { key, headers: given, body, signal, wait }: HttpRequest): Promise<HttpResponse> {
    const { origin } = url;
    const headers: Record<string, string> = { "user-agent": `agent-loop/${version}` };
    if (key) headers.authorization = `Bearer ${key}`;
    if (body) headers["content-type"] = "application/json";
    Object.assign(headers, given);
    const dispatcher = await this.dispatcher(origin);
    signal.throwIfAborted();
    return new Promise((resolve, reject) => {
      const response: HttpResponse = new HttpResponse({ signal, wait }, { resolve: () => resolve(response), reject });
      dispatcher.dispatch(
        { origin, path: url.pathname + url.search, method: body ? "POST" : "GET", headers, body },
        response,
      );
    });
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
