import { asNumber, type JsonObject } from "../core/json.js";

const NUMBER = "(\\d[\\d,]*)";
const pattern = (...forms: string[]): RegExp => new RegExp(forms.join("|").replaceAll("N", NUMBER));

// In the words of OpenRouter and vLLM, llama.cpp, Anthropic, Gemini, xAI and Mistral.
const WINDOW = pattern(
  "context length is (?:only )?N",
  "context size \\(N",
  "> N maximum",
  "allowed \\(N",
  "prompt length is N",
  "with N maximum",
);
const REQUESTED = pattern(
  "requested (?:about )?N",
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
