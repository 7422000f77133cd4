import { expect, test } from "vitest";
import { classify } from "../../src/provider/errors.js";

const TPM = "on tokens per min (TPM): Limit 6000,";

test.for([
  [400, "Input length 9000 exceeds the maximum allowed input length of 8192 tokens", "context_overflow"],
  [400, "Your request exceeded model token limit: 8192", "context_overflow"],
  [422, "`inputs` tokens + `max_new_tokens` must be <= 8193", "context_overflow"],
  [400, "The conversation is too long for this model", "context_overflow"],
  [400, "Range of input length should be [1, 30720]", "context_overflow"],
  [413, "", "context_overflow"],
  [429, `Request too large ${TPM} Requested 9000`, "context_overflow"],
  [429, `Rate limit reached ${TPM} Used 5000, Requested 2000`, "rate_limit_minute"],
  [400, "max_tokens: 99999 exceeds the maximum allowed number of output tokens for this model", "bad_request"],
  [400, "Invalid 'messages[2].tool_calls[0].id': string too long, maximum length 40", "bad_request"],
  [400, "Your credit balance is too low to access the API", "no_credit"],
  [403, "Your team has either used all available credits or reached its monthly spending limit", "no_credit"],
  [429, "Insufficient balance or no resource package. Please recharge.", "no_credit"],
  [429, "You exceeded your current quota, please check your plan and billing details", "rate_limit_minute"],
  [429, "Quota exceeded: GenerateRequestsPerDayPerProjectPerModel-FreeTier", "rate_limit_daily"],
  [403, "Country, region, or territory not supported", "config"],
  [400, "User location is not supported for the API use.", "config"],
  [403, "Input was flagged", "refused"],
])("%i %j is %s", ([status, message, kind]) => expect(classify(status, { error: { message } }).kind).toBe(kind));
