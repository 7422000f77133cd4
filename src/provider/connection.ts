import { endpoint, type Host } from "../config/host.js";
import type { Secrets } from "../config/secrets.js";
import { codeOf, messageOf } from "../core/endings.js";
import { parseJson } from "../core/json.js";
import { bodyText, EndlessBody, type Http, type HttpResponse } from "../system/http.js";
import { classify } from "./errors.js";
import { HostFailure, RETRY, STOP } from "./failure.js";

/** Sends single requests to one host, and turns what goes wrong into a `HostFailure`. */
export class Connection {
  constructor(
    readonly host: Host,
    private readonly headers: Record<string, string> | undefined,
    private readonly http: Http,
    /** Masks the host's error messages, which may quote the key. */
    readonly secrets: Secrets,
  ) {}

  /** A response with a 2xx status. `path` is below the base URL. */
  async send(path: string, body: string | undefined, signal: AbortSignal): Promise<HttpResponse> {
    const response = await this.http.request(endpoint(this.host.baseUrl, path), {
      key: this.host.key,
      headers: this.headers,
      body,
      signal,
    });
    if (response.statusCode < 300) return response;
    const text = this.secrets.mask(await bodyText(response));
    throw classify(response.statusCode, parseJson(text) ?? text, response.headers);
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
