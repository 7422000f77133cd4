import { asNumber, asObject, asString, type JsonObject, parseJson } from "../../core/json.js";
import type { RawCall } from "../../core/model.js";

export interface StreamedCall extends RawCall {
  index?: number;
  /** The lengths of the earlier fragments, for as long as each fragment has repeated all that came before it. */
  repeated?: number[];
}

/** Adds a piece of a tool call to `calls`, and gives how much that adds. A `whole` call continues no other. */
export function addCallDelta(calls: StreamedCall[], delta: JsonObject, whole: boolean): number {
  const { name: givenName, arguments: args } = asObject(delta.function);
  const [id, index, name] = [asString(delta.id), asNumber(delta.index), asString(givenName)];
  const fragment = typeof args === "object" && args !== null ? JSON.stringify(args) : asString(args);
  let call = whole ? undefined : continued(calls, { id, index, name, arguments: fragment });
  if (!call) {
    call = { id, index, name: "", arguments: "", repeated: [] };
    calls.push(call);
  }
  const before = call.name.length + call.arguments.length;
  call.id ||= id;
  call.name ||= name;
  if (fragment !== "") addArguments(call, fragment);
  if (delta.extra_content) call.reasoning = { extra_content: delta.extra_content };
  return call.name.length + call.arguments.length - before;
}

/** The call that a piece continues. Hosts leave out, repeat and change both ids and indexes. */
function continued(
  calls: StreamedCall[],
  { id, index, name, arguments: fragment }: StreamedCall,
): StreamedCall | undefined {
  const mayBe = (call: StreamedCall | undefined): call is StreamedCall =>
    call !== undefined && (!call.name || !name || call.name === name);
  const same = calls.findLast(
    (call) => (index === undefined || call.index === index) && (id === "" || call.id === id || call.id === ""),
  );
  if (same) return mayBe(same) ? same : undefined;
  const nearest = calls.findLast((call) => (id !== "" && call.id === id) || call.index === index) ?? calls.at(-1);
  if (!mayBe(nearest) || fragment === "") return undefined;
  if (name === "") return nearest;
  // With its name repeated, it is the same call only if that one is unfinished and this cannot be a start.
  const opens = fragment.trimStart().startsWith("{");
  const extendsIt =
    (nearest.index === index || nearest.id === id) &&
    nearest.arguments !== "" &&
    fragment.startsWith(nearest.arguments);
  return parseJson(nearest.arguments) === undefined && (!opens || extendsIt) ? nearest : undefined;
}

/** Some hosts send all the arguments so far in each piece, and not just what is new. */
function addArguments(call: StreamedCall, fragment: string): void {
  const { repeated, arguments: soFar } = call;
  if (repeated && fragment.startsWith(soFar)) {
    repeated.push(soFar.length);
    call.arguments = fragment;
    return;
  }
  // It was chance that earlier pieces began alike, as in nested objects.
  call.arguments = (repeated ?? []).map((length) => soFar.slice(0, length)).join("") + soFar + fragment;
  call.repeated = undefined;
}
