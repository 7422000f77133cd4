import fc from "fast-check";
import { expect, test } from "vitest";
import { compact } from "../../src/agent/compact.js";
import { isPrompt, pinnedPrompts } from "../../src/agent/pinned.js";
import { tokensIn } from "../../src/agent/size.js";
import { summarise } from "../../src/agent/summary.js";
import { classify } from "../../src/provider/errors.js";
import { chatProtocol } from "../../src/provider/chat/chat-protocol.js";
import { requestBody } from "../../src/provider/request-body.js";
import { faultIn } from "../support/strict.js";

const text = fc
  .tuple(fc.constantFrom("x", "😀", "字"), fc.integer({ min: 1, max: 9000 }))
  .map(([unit, n]) => unit.repeat(n));
let id = 0;
const round = fc
  .tuple(fc.oneof(fc.constant("x"), text), fc.array(text, { minLength: 1, maxLength: 4 }))
  .map(([argument, results]) => {
    const toolCalls = results.map(() => ({ id: `c${id++}`, name: "t", args: { argument } }));
    return [
      { role: "assistant", toolCalls },
      ...results.map((content, i) => ({ role: "tool", toolCallId: toolCalls[i].id, name: "t", content })),
    ];
  });
const exchange = fc.tuple(text, text, fc.constantFrom(true, undefined)).map(([answer, content, note]) => [
  { role: "assistant", content: answer },
  { role: "user", content, note },
]);
const history = fc
  .array(fc.oneof(round, round, exchange), { maxLength: 40, size: "max" })
  .map((turns) => [{ role: "user", content: "first" }, ...turns.flat()]);

test("compaction fits, keeps the task and never parts a call from its result", async () => {
  await fc.assert(
    fc.asyncProperty(history, fc.integer({ min: 2000, max: 30_000 }), text, async (messages, room, summary) => {
      const model = {
        async complete(request) {
          expect(tokensIn(request.messages)).toBeLessThan(room + 100);
          return { text: summary };
        },
      };
      const pinned = pinnedPrompts(messages, room * 2);
      const result = await compact(messages, pinned, room, (old, tokens) =>
        summarise({ model, budget: room }, old, tokens),
      );
      expect(result.findLast(isPrompt)).toBe(messages.findLast(isPrompt));
      expect(result).toEqual(expect.arrayContaining([...pinned]));
      expect(tokensIn(result) - tokensIn([...pinned])).toBeLessThanOrEqual(room);
      const body = requestBody(
        chatProtocol,
        { system: "s", tools: [], messages: result },
        { model: "m", profile: { reasoningFields: [] }, stripped: new WeakSet() },
      );
      expect(faultIn(JSON.parse(body))).toBeUndefined();
    }),
  );
});

test.for([
  "This endpoint's maximum context length is 8192 tokens. However, you requested about 9000 tokens",
  "request (9000 tokens) exceeds the available context size (8192 tokens)",
  "prompt is too long: 9000 tokens > 8192 maximum",
  "The input token count (9000) exceeds the maximum number of tokens allowed (8192)",
  "This model's maximum prompt length is 8,192 but the request contains 9,000 tokens",
  "Prompt contains 9000 tokens, too large for model with 8192 maximum context length",
])("the sizes are read from %j", (message) => {
  expect(classify(400, { error: { message } }).remedy).toEqual({ do: "compact", window: 8192, requested: 9000 });
});
