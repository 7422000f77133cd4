import fc from "fast-check";
import { expect, test } from "vitest";
import { OPENROUTER } from "../../src/config/profiles.js";
import { ChatReply } from "../../src/provider/chat/chat-reply.js";
import { EventStream } from "../../src/provider/stream.js";
import { delta, DONE, event } from "../support/replies.js";

function parse(pieces) {
  const builder = new ChatReply({ model: "m", profile: OPENROUTER });
  const stream = new EventStream(builder);
  for (const piece of pieces) stream.write(Buffer.from(piece));
  stream.end();
  return builder.build();
}

const split = (whole, points) =>
  [0, ...points.map((point) => point % (whole.length + 1)).sort((a, b) => a - b)].map((start, i, starts) =>
    whole.slice(start, starts[i + 1]),
  );
const text = fc.string({ unit: "binary" });
const points = fc.array(fc.nat());

test("a stream parses the same wherever its deltas and bytes are split", () => {
  fc.assert(
    fc.property(text, text, text, points, points, fc.constantFrom("\n", "\r\n"), (thought, answer, args, a, b, eol) => {
      const deltas = [
        ...split(`<think>${thought}</think>A${answer}`, a).map((content) => ({ content })),
        { tool_calls: [{ index: 0, id: "c", function: { name: "f" } }] },
        ...split(args, a).map((part) => ({ tool_calls: [{ index: 0, function: { arguments: part } }] })),
      ];
      const body = `: keep-alive\n\n${deltas.map((fields) => event(delta(fields))).join("")}${DONE}`;
      expect(parse(split(Buffer.from(body.replaceAll("\n", eol)), b))).toMatchObject({
        text: `A${answer}`,
        calls: [{ id: "c", name: "f", arguments: args }],
      });
    }),
  );
});

const piece = (index, id, name, args) => ({ index, id, function: { name, arguments: args } });

test.for([
  ["no index", [piece(undefined, "a", "f", "{"), piece(undefined, "", "", "}"), piece(undefined, "b", "g", "{}")]],
  ["index 0 throughout", [piece(0, "a", "f", "{}"), piece(0, "b", "g", "{"), piece(0, "", "", "}")]],
  ["one id throughout", [piece(0, "a", "f", "{"), piece(0, "a", "f", "}"), piece(1, "a", "g", "{}")]],
  ["no ids and one index", [piece(0, "", "f", "{}"), piece(0, "", "g", {})]],
  ["interleaved", [piece(0, "a", "f", "{"), piece(1, "b", "g", "{"), piece(0, "", "", "}"), piece(1, "", "", "}")]],
])("calls are told apart with %s", ([, pieces]) => {
  expect(parse(pieces.map((call) => event(delta({ tool_calls: [call] })))).calls).toMatchObject([
    { name: "f", arguments: "{}" },
    { name: "g", arguments: "{}" },
  ]);
});
