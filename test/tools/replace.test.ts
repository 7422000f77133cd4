import fc from "fast-check";
import { expect, test } from "vitest";
import { ToolError } from "../../src/core/tools.js";
import { replaceMatches } from "../../src/tools/files/replace.js";

const piece = fc.oneof(
  fc.constantFrom("\n", "\r\n", "\r", "a", "b", "é", "\uFEFF").map((text) => Buffer.from(text)),
  fc.uint8Array({ maxLength: 2 }),
);
const bytes = fc.array(piece).map((parts) => Buffer.concat(parts));
const text = fc.string({ unit: fc.constantFrom("a", "b", "\n", "é"), maxLength: 4 });
const latin1 = (value) => Buffer.from(value).toString("latin1");

test("an edit changes only its match, or nothing", () => {
  let edits = 0;
  fc.assert(
    fc.property(bytes, text, text, fc.boolean(), bytes, (before, old_string, new_string, crlf, after) => {
      const content = Buffer.concat([
        before,
        Buffer.from(crlf ? old_string.replaceAll("\n", "\r\n") : old_string),
        after,
      ]);
      const file = latin1(content);
      // The rule said another way: each LF takes the CR before it along.
      const pattern = new RegExp(`(?=(${latin1(old_string).replaceAll("\n", "(?:\\r\\n|(?<!\\r)\\n)")}))`, "g");
      const matches = [...file.matchAll(pattern)];
      if (matches.length !== 1 || !old_string || old_string === new_string) {
        expect(() => replaceMatches(content, { old_string, new_string })).toThrow(ToolError);
        return;
      }
      const [{ index, 1: match }] = matches;
      const allowed = [new_string, new_string.replaceAll("\n", "\r\n")].map(
        (middle) => file.slice(0, index) + latin1(middle) + file.slice(index + match.length),
      );
      expect(allowed).toContain(latin1(replaceMatches(content, { old_string, new_string }).content));
      edits++;
    }),
    { numRuns: 2000 },
  );
  expect(edits).toBeGreaterThan(500);
});

test.for([
  ["a\r\nb\nc", "a", "x\r\ny\r\nb\nc"],
  ["a\r\nb\nc", "b", "a\r\nx\ny\nc"],
  ["a\r\nc", "c", "a\r\nx\r\ny"],
])("in %j, lines that replace %j end as that line does", ([file, old_string, result]) => {
  expect(replaceMatches(Buffer.from(file), { old_string, new_string: "x\ny" }).content.toString()).toBe(result);
});
