import type { ErrorKind } from "../core/endings.js";
import { asNumber, asObject, asString, isObject, type JsonObject, parseJson } from "../core/json.js";
import { oneLine } from "../core/text.js";
import { HostFailure, type Remedy, RETRY, STOP } from "./failure.js";
import { exceedsMinuteAllowance, isOverflow, sizesIn } from "./overflow.js";

const DAY_MS = 86_400_000;

// Each alternative is a phrase that some host really sends.
const NO_TOOLS = /requires --jinja|enable-auto-tool-choice|tool-call-parser|support tool use|not support tools/i;
const NO_CREDIT =
  /insufficient[_ ](quota|balance|credit|funds)|(doesn't have any|all available|out of|enough) (credits?|funds)|\b(credits?|balance|budget)\b.{0,20}\b(too low|exhausted|depleted|insufficient|exceeded)|spend(ing)? limit|billing.{0,20}(hard.limit|not.active|disabled)|usage limit.{0,40}(reached|regain)|"code":"?1308/i;
const REGION =
  /\b(country|region|territory|user location)\b.{0,40}(not |un)(supported|available)|(not (supported|available|allowed|be used)|un(supported|available)|blocked).{0,30}\b(country|region|territory|your location)|unsupported_country/i;
const UNKNOWN_MODEL = /not a valid model|model_not_found|model .{0,100}(not found|does not exist)/i;
const REFUSAL = /(content|bio|cyber)_policy|content_filter|"refusal"|moderation|flagged/i;
const DAILY = /(per|by)[-_ ]?day|_daily\b|daily (\w+ )?(quota|limit)/i;
const PER_MINUTE = /per[-_ ]min/i;
/** A 5xx may quote the model or ask for patience about "too many tokens", so only these count in one. */
const CERTAIN_OVERFLOW = /maximum context length is|exceed_context_size|context_length_exceeded|prompt is too long/i;
const CONGESTED = /upstream|"provider_name":"/i;

/** For an error inside a 200 that carries a name but no number. */
const NAMED_STATUSES: [RegExp, number][] = [
  [/rate_limit/, 429],
  [/authentication|invalid_api_key/, 401],
  [/payment_required|insufficient_quota/, 402],
  [/permission_denied/, 403],
  [/not_found/, 404],
  [/invalid_|context_length|_policy|refusal|tool_use_failed/, 400],
];

/** Reads an error response, or an error inside a 200, of any host. `body` is its JSON or its text. */
export function classify(httpStatus: number, body: unknown, headers: JsonObject = {}): HostFailure {
  const error = errorIn(body);
  const status = httpStatus === 200 ? statusIn(error) : httpStatus;
  const metadata = asObject(error.metadata);
  // The model's own words, the flagged prompt and other providers' failures could hold any phrase that is looked for.
  const evidence = JSON.stringify({
    ...error,
    failed_generation: undefined,
    metadata: { ...metadata, flagged_input: undefined, previous_errors: undefined },
  });
  const reason = reasonIn(error) || `HTTP ${status}.`;
  const { after, reset } = retryTimes({ ...asObject(metadata.headers), ...headers });
  const failure = (kind: ErrorKind, remedy: Remedy = STOP, at?: number): HostFailure =>
    Object.assign(new HostFailure(kind, reason, remedy, at), { evidence });

  if (NO_TOOLS.test(evidence)) return failure("no_tool_support");
  if (error.code === "tool_use_failed") return failure("bad_tool_call", { do: "tell_model" });
  // Checked first, since hosts give these the status of a bad request, a refusal or a rate limit.
  if (
    status >= 400 &&
    status < 500 &&
    status !== 402 &&
    NO_CREDIT.test(evidence) &&
    !/free-models-per/.test(evidence) &&
    !PER_MINUTE.test(evidence)
  ) {
    return failure("no_credit");
  }
  if ([400, 403, 451].includes(status) && REGION.test(evidence)) return failure("config");
  if (status === 413 || (status === 429 && exceedsMinuteAllowance(reason))) {
    return failure("context_overflow", { do: "compact", ...sizesIn(error, reason) });
  }
  if (status === 429) {
    if (CONGESTED.test(evidence) && !/free-models-per/.test(evidence)) {
      return failure("provider_busy", { do: "wait" }, after ?? reset);
    }
    if (PER_MINUTE.test(evidence) || !DAILY.test(evidence)) {
      return failure("rate_limit_minute", { do: "wait" }, after ?? reset);
    }
    return failure("rate_limit_daily", STOP, reset ?? after ?? Math.ceil(Date.now() / DAY_MS) * DAY_MS);
  }
  if (status === 402) {
    if (after !== undefined) return failure("rate_limit_minute", { do: "wait" }, after);
    const affordable = Number(/can only afford (\d+)/.exec(evidence)?.[1]);
    return failure("no_credit", affordable > 0 ? { do: "lower_max_tokens", to: affordable } : STOP);
  }
  if (status === 401 || /API key not valid|(incorrect|invalid) API key/i.test(reason)) return failure("invalid_key");
  if (status === 403) return failure(/key limit|budget|resets_at/i.test(evidence) ? "no_credit" : "refused");
  if (status >= 500 ? CERTAIN_OVERFLOW.test(evidence) : isOverflow(evidence, reason)) {
    return failure("context_overflow", { do: "compact", ...sizesIn(error, reason) });
  }
  // llama.cpp, just started: a large model takes longer than the retries would last.
  if (status === 503 && /^Loading model/.test(reason)) return failure("provider_busy", { do: "wait" });
  if (status === 408 || status >= 500) return failure("provider_busy", RETRY, after);
  if (status < 400) {
    return new HostFailure("config", `The host redirects to ${asString(headers.location)}; use that address.`, STOP);
  }
  if (/data policy/i.test(evidence)) return failure("data_policy");
  if (REFUSAL.test(evidence)) return failure("refused");
  if (/tool_choice|requested parameters|support .*input/.test(evidence)) {
    return failure("bad_request", { do: "switch_model" });
  }
  return failure(status === 404 || UNKNOWN_MODEL.test(evidence) ? "unknown_model" : "bad_request");
}

function errorIn(body: unknown): JsonObject {
  // Google's endpoint wraps its error in a list.
  const outer: unknown = Array.isArray(body) ? body[0] : body;
  const error = isObject(outer) ? (outer.error ?? outer) : outer;
  return isObject(error) ? error : { message: asString(error) };
}

function statusIn(error: JsonObject): number {
  const numbered = asNumber(error.status_code) ?? asNumber(error.http_status) ?? Number(error.code);
  if (numbered >= 400 && numbered < 600) return numbered;
  const names = [error.code, error.type, error.error_type, asObject(error.metadata).error_type].map(asString).join();
  return NAMED_STATUSES.find(([name]) => name.test(names))?.[1] ?? 502;
}

/** "Provider returned error" says nothing: the cause is in `metadata.raw`, often as JSON inside a string. */
function reasonIn(error: JsonObject): string {
  const { raw } = asObject(error.metadata);
  const inner = typeof raw === "string" ? (parseJson(raw) ?? raw) : raw;
  const cause = inner ? asString(errorIn(inner).message) || JSON.stringify(inner) : "";
  // A server that validates its requests gives an object or a list in place of a message.
  const given = error.message ?? asObject(error.detail).error ?? error.detail ?? "";
  const message = typeof given === "string" ? given : JSON.stringify(given);
  const parts = cause && message === "Provider returned error" ? [cause] : [message, cause];
  const text = parts.filter(Boolean).join(": ");
  const reason = oneLine(text.trimStart().startsWith("<") ? text.replace(/<[^>]*>/g, " ") : text, 600);
  return reason.replace(/(?<=[\w)])$/, ".");
}

function retryTimes(headers: JsonObject): { after?: number; reset?: number } {
  const header = (name: string): string => {
    const value = Object.entries(headers).findLast(([key]) => key.toLowerCase() === name)?.[1];
    return typeof value === "number" ? String(value) : asString(value);
  };
  const valid = (time: number): number | undefined => (new Date(time).getTime() > 0 ? time : undefined);
  const after = header("retry-after");
  const reset = Number(header("x-ratelimit-reset"));
  return {
    after: valid(/^\d+(\.\d+)?$/.test(after) ? Date.now() + Number(after) * 1000 : Date.parse(after)),
    // OpenRouter counts in epoch milliseconds, gateways often in epoch seconds.
    reset: reset > 1e9 ? valid(reset < 1e11 ? reset * 1000 : reset) : undefined,
  };
}
