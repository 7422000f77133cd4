import type { ModelRequest } from "../core/model.js";
import type { HostFailure } from "./failure.js";
import { sendsFormat, type WireSettings } from "./protocol.js";
import { imagesOf } from "./tool-images.js";

/** Changes how requests are written, as a refusal asks. False if there is nothing to change. */
export function amend(wire: WireSettings, { kind, remedy, message }: HostFailure, request: ModelRequest): boolean {
  const sentToolImages = !wire.noToolImages && request.messages.some((each) => imagesOf(each).length > 0);
  if (remedy.do === "lower_max_tokens") {
    // A margin, because every later round has less credit left.
    wire.maxTokens = Math.ceil(remedy.to * 0.9);
  } else if (remedy.do === "rename_max_tokens") {
    wire.maxTokensField = "max_completion_tokens";
  } else if (remedy.do === "drop_reasoning") {
    for (const each of request.messages) wire.stripped.add(each);
  } else if (
    sentToolImages &&
    (kind === "bad_request" || /(?<![\w-])(images?|vision|multi-?modal)(?![\w-])/i.test(message))
  ) {
    // Some hosts name no cause, and local servers refuse an image with a 500.
    wire.noToolImages = true;
  } else if (kind === "bad_request" && sendsFormat(request, wire)) {
    // Hosts word this refusal in many ways, and the gate checks the answer either way.
    wire.noFormat = true;
  } else {
    return false;
  }
  return true;
}
