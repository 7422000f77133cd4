import fc from "fast-check";
import { expect, test } from "vitest";
import { ThinkFilter } from "../../src/provider/think.js";

function filtered(fragments) {
  const filter = new ThinkFilter();
  return fragments.map((fragment) => filter.push(fragment)).join("") + filter.push("", true);
}

test("only a block that opens the reply is dropped, wherever the stream is split", () => {
  const fragments = fc.array(fc.constantFrom("\n", " ", " a", "\n<", "<", "think>", "<think>", "</", "</think>"));
  fc.assert(
    fc.property(fragments, (list) => {
      expect(filtered(list)).toBe(list.join("").replace(/^(\s*<think>[^]*?(<\/think>\s*|$))+/, ""));
    }),
    { numRuns: 1000 },
  );
});

test("a million blank fragments can open a reply", () => {
  const blank = Array(1_000_000).fill("\n");
  expect(filtered([...blank, "<think>a</think>b"])).toBe("b");
  expect(filtered([...blank, "b"])).toHaveLength(1_000_001);
});

function answer(text) {
  const filter = new ThinkFilter();
  return filter.answerIn([...text].map((character) => filter.push(character)).join("") + filter.push("", true));
}

test.for([
  "Let me think.\n</think>\n\nAnswer",
  "Let me think:\n</think>\nAnswer",
  "Let me think. </think> Answer",
  "Hm, `a`.</think>Answer",
  "<thought>x</thought>Answer",
  "<thinking>x</thinking>\n<think>y</think>\nAnswer",
  "[THINK]x[/THINK]Answer",
  "<seed:think>x</seed:think>Answer",
  "<|channel|>analysis<|message|>x<|end|><|start|>assistant<|channel|>final<|message|>Answer<|return|>",
  "x<|end|><|start|>assistant<|channel|>final<|message|>Answer",
  "<|START_THINKING|>x<|END_THINKING|><|START_RESPONSE|>Answer<|END_RESPONSE|>",
])("%j gives only its answer", (text) => expect(answer(text)).toBe("Answer"));

test.for([
  "It ends with </think> and then answers.",
  "The </think> tag closes it",
  "There are two. </think> closes it.",
  "The closing tag is:\n</think>\nIt ends the block.",
  "It is:\n</think>",
  "Strip `</think>` first.",
  'Split on "</think>".',
  "So:\n```\nx\n</think>\n\ny\n```",
  "Like so\n<think>\nx\n</think>\ny",
  "<think> and </think> wrap the reasoning.",
  "  [1, 2]",
])("%j stays whole", (text) => expect(answer(text)).toBe(text));
