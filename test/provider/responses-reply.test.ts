import fc from "fast-check";
import { expect, test } from "vitest";
import { ResponsesReply } from "../../src/provider/responses/responses-reply.js";
import { functionCall, message, thought } from "../support/responses.js";

function read(events, settings = {}) {
  const builder = new ResponsesReply({ model: "m", ...settings });
  for (const event of events) builder.add(event);
  return builder;
}
const ended = (response, status = "completed") => ({ type: `response.${status}`, response: { status, ...response } });

test("a reply is the same whichever of its repeated events a host sends, and however it names the items", () => {
  const forms = fc.subarray(["delta", "done", "item", "output"], { minLength: 1 });
  const names = fc.subarray(["id", "index"], { minLength: 1 });
  const words = fc.stringMatching(/^[a-z][a-z é"\\]{0,20}$/);
  fc.assert(
    fc.property(forms, names, words, fc.array(words, { maxLength: 3 }), (sent, named, text, values) => {
      const calls = values.map((value, index) => functionCall(`c${index}`, "tool", { value }));
      const items = [message(text, { id: "msg" }), ...calls].map((item) => ({
        ...item,
        id: named.includes("id") ? item.id : undefined,
      }));
      const events = items.flatMap((item, index) => {
        const at = { item_id: item.id, output_index: named.includes("index") ? index : undefined };
        const [kind, field, whole] = index
          ? ["function_call_arguments", "arguments", item.arguments]
          : ["output_text", "text", text];
        const all = {
          delta: [...whole].map((delta) => ({ type: `response.${kind}.delta`, ...at, delta })),
          done: { type: `response.${kind}.done`, ...at, [field]: whole },
          item: { type: "response.output_item.done", ...at, item },
        };
        const added = { type: "response.output_item.added", ...at, item: { ...item, content: [], arguments: "" } };
        return [
          ...(sent.includes("item") && !sent.includes("delta") && !sent.includes("done") ? [] : [added]),
          ...sent.flatMap((form) => all[form] ?? []),
        ];
      });
      const builder = read([...events, ended({ output: sent.includes("output") ? items : [] })]);
      expect(builder.build()).toMatchObject({
        text,
        cut: false,
        calls: calls.map(({ call_id, arguments: args }) => ({ id: call_id, name: "tool", arguments: args })),
      });
      expect(builder.takeText()).toBe(text);
    }),
  );
});

test.each([
  ["cut", ended({ incomplete_details: { reason: "max_output_tokens" } }, "incomplete")],
  ["cut", ended({ usage: { output_tokens: 50 } })],
  ["whole", ended({ usage: { output_tokens: 49 } })],
  ["cut", ended({ output: [{ ...functionCall("a", "tool", {}), status: "incomplete" }] })],
  ["filtered", ended({ incomplete_details: { reason: "content_filter" } }, "incomplete")],
  ["broken", ended({ incomplete_details: { reason: "upstream" } }, "incomplete")],
  ["broken", ended({}, "failed")],
  ["broken", { object: "response", status: "queued" }],
  [undefined, ended({}, "in_progress")],
  [undefined, {}],
])("with a limit of 50 tokens, the finish is %s after %j", (finish, event) => {
  expect(read([event], { maxTokens: 50 }).finish).toBe(finish);
});

test.each([
  [true, { type: "response.reasoning_summary_text.delta", delta: "hmm" }],
  [true, { type: "response.reasoning_text.delta", delta: "hmm" }],
  [true, { type: "response.output_item.added", item: { type: "reasoning" } }],
  [false, { type: "keepalive" }],
  [false, ended({}, "in_progress")],
])("progress is %s for %j", (grows, event) => {
  expect(read([event]).progress > 0).toBe(grows);
});

test("calls that share an index stay apart, and one whose id changes in the last event is not doubled", () => {
  const [a, b, c] = ["a", "b", "c"].map((id) => functionCall(id, "tool", { id }));
  const done = [a, b].map((item) => ({ type: "response.output_item.done", output_index: 0, item }));
  expect(
    read([...done, ended({ output: [a, c] })])
      .build()
      .calls.map(({ id }) => id),
  ).toEqual(["a", "c"]);
});

test("commentary is left out of the answer, and the served model and id are kept", () => {
  const output = [message("Let me see.", { phase: "commentary" }), message("42", { phase: "final_answer" })];
  const builder = read([ended({ id: "resp_1", model: "m-1", output })]);
  expect([builder.build().text, builder.served]).toEqual(["42", { model: "m-1", generation: "resp_1" }]);
});

test("encrypted reasoning that comes only with the last event is kept", () => {
  const done = { type: "response.output_item.done", item: { ...thought("rs_1"), encrypted_content: null } };
  const { reasoning } = read([done, ended({ output: [thought("rs_1")] })]).build();
  expect(reasoning.fields.responses_items).toEqual([thought("rs_1")]);
});
