import type { ModelRequest } from "../core/model.js";
import type { HostFailure } from "./failure.js";
import { keptReasoning, sendsFormat, type WireSettings } from "./protocol.js";
import { imagesOf } from "./tool-images.js";

/** Fields that are sent unasked, and that a request can do without. */
const OPTIONAL_FIELDS = ["stream_options", "include", "prompt_cache_key"];
const UNKNOWN_FIELD =
  /extra.{0,12}(forbidden|not permitted)|unknown (field|name|param)|unrecogni[sz]ed|additional propert/i;
const ROLE_ORDER =
  /role.{0,60}(after|follow).{0,30}tool|after.{0,20}tool.{0,60}(user|assistant)|user.{0,60}(after|follow).{0,20}tool|roles must alternate|message_order/i;
const REASONING =
  /signature.{0,20}thinking|thinking.{0,40}signature|thought.?signature|encrypted.content|message.{0,80}\breasoning(_content)?\b|\breasoning(_content)?\b.{0,80}message/i;
const WANTS_RESPONSES = /\/responses\b|responses (api|endpoint)|chatCompletion operation does not work/i;
const IMAGES = /(?<![\w-])(images?|vision|multi-?modal)(?![\w-])/i;

/** Changes how requests are written, as a refusal asks. Each change is made once. False if there is none to make. */
export function amend(
  wire: WireSettings,
  { kind, remedy, message, evidence }: HostFailure,
  request: ModelRequest,
): boolean {
  const { messages } = request;
  const isBad = kind === "bad_request";
  const isChat = wire.protocol !== "responses";
  const unrefused = OPTIONAL_FIELDS.filter(
    (name) => !wire.refusedFields?.includes(name) && isChat === (name === "stream_options"),
  );
  const named = unrefused.filter((name) => new RegExp(`(?<!must |should |to )\\b${name}\\b`).test(evidence));
  const reasoned = messages.filter((each) => keptReasoning(each, wire));
  const hasUserAfterResult = messages.some(
    (each, index) => each.role === "tool" && (messages[index + 1]?.role === "user" || imagesOf(each).length > 0),
  );

  if (remedy.do === "lower_max_tokens" && remedy.to < (wire.maxTokens ?? Infinity)) {
    // A margin, because every later round has less credit left.
    wire.maxTokens = Math.ceil(remedy.to * 0.9);
  } else if (WANTS_RESPONSES.test(message) && remedy.do === "stop" && !wire.protocol && !wire.profile.openRouterApi) {
    wire.protocol = "responses";
  } else if (isBad && /max_tokens.*max_completion_tokens/.test(message) && !wire.maxTokensField) {
    wire.maxTokensField = "max_completion_tokens";
  } else if (isBad && named.length > 0) {
    wire.refusedFields = [...(wire.refusedFields ?? []), ...named];
  } else if (ROLE_ORDER.test(evidence) && hasUserAfterResult && !wire.needsReplyAfterResults) {
    wire.needsReplyAfterResults = true;
  } else if (isBad && REASONING.test(message) && reasoned.length > 0) {
    for (const each of reasoned) wire.stripped.add(each);
  } else if (
    (isBad || IMAGES.test(message)) &&
    !wire.noToolImages &&
    messages.some((each) => imagesOf(each).length > 0)
  ) {
    // Some hosts name no cause, and local servers refuse an image with a 500.
    wire.noToolImages = true;
  } else if (isBad && sendsFormat(request, wire)) {
    // Hosts word this refusal in many ways, and the gate checks the answer either way.
    wire.noFormat = true;
  } else if (isBad && UNKNOWN_FIELD.test(evidence) && unrefused.length > 0 && !wire.profile.openRouterApi) {
    wire.refusedFields = [...(wire.refusedFields ?? []), ...unrefused];
  } else {
    return false;
  }
  return true;
}
