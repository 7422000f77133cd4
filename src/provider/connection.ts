import { endpoint, type Host } from "../config/host.js";
import type { Secrets } from "../config/secrets.js";
import { codeOf, messageOf } from "../core/endings.js";
import { type JsonObject, parseJson } from "../core/json.js";
import type { Http } from "../system/http.js";
import { EndlessBody, type HttpResponse, type WaitLimits } from "../system/http-response.js";
import { classify } from "./errors.js";
import { HostFailure, RETRY, STOP } from "./failure.js";

/** Sends single requests to one host, and turns what goes wrong into a `HostFailure`. */
export class Connection {
  private readonly urls = new Map<string, URL>();

  constructor(
    readonly host: Host,
    private readonly headers: Record<string, string> | undefined,
    private readonly http: Http,
    /** Masks the host's error messages, which may quote the key. */
    readonly secrets: Secrets,
  ) {}

  /** A response with a 2xx status. `path` is below the base URL. */
  async send(path: string, body: string | undefined, { signal, wait }: WaitLimits): Promise<HttpResponse> {
    const url = this.urls.get(path) ?? endpoint(this.host.baseUrl, path);
    this.urls.set(path, url);
    const response = await this.http.request(url, { key: this.host.key, headers: this.headers, body, signal, wait });
    if (response.statusCode < 300) return response;
    const text = await response.text();
    throw this.classify(response.statusCode, parseJson(text) ?? text, response.headers);
  }

  classify(status: number, body: unknown, headers: JsonObject): HostFailure {
    return classify(status, parseJson(this.secrets.mask(JSON.stringify(body))), headers);
  }

  /** What was thrown while sending a request or reading its response. */
  asFailure(error: unknown): HostFailure {
    if (error instanceof HostFailure) return error;
    if (error instanceof EndlessBody) return new HostFailure("provider_busy", error.message, { do: "retry", times: 1 });
    const reason = `The connection to ${this.host.baseUrl.host} failed: ${messageOf(error)}.`;
    if (/CERT|UNABLE_TO_VERIFY/.test(codeOf(error))) {
      return new HostFailure("config", `${reason} A private authority goes in NODE_EXTRA_CA_CERTS.`, STOP);
    }
    return reason.includes("(407)")
      ? new HostFailure("config", reason, STOP)
      : new HostFailure("network", reason, RETRY);
  }
}
