import { asNumber, type JsonObject } from "../core/json.js";

const NUMBER = "(\\d[\\d,]*)";
const pattern = (...forms: string[]): RegExp => new RegExp(forms.join("|").replaceAll("N", NUMBER));

// In the words of OpenRouter and vLLM, llama.cpp, Anthropic, Gemini, xAI, Mistral, OpenAI and Together.
const WINDOW = pattern(
  "context length is (?:only )?N",
  "context size \\(N",
  "> N maximum",
  "allowed \\(N",
  "prompt length is N",
  "with N maximum",
  "[Ll]imit(?::| of| is)? N",
  "(?:length|window) of N",
);
const REQUESTED = pattern(
  "(?:[Rr]equested:?|needs) (?:about )?N",
  "[Ii]nput length \\(?N",
  "request \\(N",
  "N tokens >",
  "token count \\(N",
  "(?:contains|resulted in|request has) N",
);

export interface Sizes {
  window?: number;
  requested?: number;
}

/** What an overflow refusal says about the window and the request, in tokens. */
export function sizesIn(error: JsonObject, reason: string): Sizes {
  const find = (forms: RegExp): number | undefined =>
    Number(forms.exec(reason)?.slice(1).join("").replaceAll(",", "")) || undefined;
  return {
    window: asNumber(error.n_ctx) || find(WINDOW),
    requested: asNumber(error.n_prompt_tokens) || find(REQUESTED),
  };
}

const NAMED =
  /context[_ ](length|window|size)|input token count|too many tokens|reduce the length of|maximum prompt length|request_too_large/i;
const TOO_MUCH =
  /exceed|too (long|large|big|many)|(longer|larger|greater|more) than|over the|must be (<=|less)|must have less|does not fit|range of input length|(input|prompt|context).{0,20}limit reached/i;
const WHAT_WAS_SENT =
  /\b(inputs?|prompt|context|conversation|messages?|request|payload|sequence)\b.{0,80}\b(tokens?|length|size|long|large|big|context)\b|\btokens?\b.{0,80}\b(input|prompt|limit|model|maximum)\b/i;
/** The fault is in one field, such as the output limit or a tool's name, so compacting would not help. */
const ONE_FIELD =
  /max_?\w*_?tokens|(output|completion) tokens|(un(known|recognized|supported)|invalid) (param|field|arg)|(\b|_)(name|id|description|tools?|schema|image|stop)\b/i;
const ALL_THAT_WAS_SENT =
  /\b(inputs?|prompt|total)\b.{0,12}(tokens|length|is too)|maximum context length|context_length_exceeded|exceed_context_size/i;

/** Whether a refusal says, in any words, that the conversation is too large. */
export function isOverflow(evidence: string, reason: string): boolean {
  if (ONE_FIELD.test(reason) && !ALL_THAT_WAS_SENT.test(evidence) && !/exceed.{0,30}context/i.test(reason)) {
    return false;
  }
  return NAMED.test(evidence) || (TOO_MUCH.test(reason) && WHAT_WAS_SENT.test(reason));
}

/** One request is larger than a whole minute's allowance of tokens, so no wait would let it through. */
export function exceedsMinuteAllowance(reason: string): boolean {
  const { window = Infinity, requested = 0 } = sizesIn({}, reason);
  return /token/i.test(reason) && (requested > window || /request (is )?too large/i.test(reason));
}
