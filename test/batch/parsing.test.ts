import fc from "fast-check";
import { expect, test } from "vitest";
import { parserFor, readItems } from "../../src/batch/read-items.js";
import { valueTexts } from "../../src/core/json.js";
import { cutIntoParts } from "../../src/run/cut-into-parts.js";

const textOf = (...units) => fc.string({ unit: fc.constantFrom(...units) });

test("CSV gives the same rows wherever its bytes are split", async () => {
  const cell = textOf("a", "é", "😀", ",", ";", '"', "\n", "\r\n", " ").map((text) => `x${text}`);
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.tuple(cell, cell)),
      fc.constantFrom(",", ";", "\t"),
      fc.constantFrom("\n", "\r\n", "\r"),
      fc.integer({ min: 1, max: 30 }),
      async (rows, separator, eol, size) => {
        const quoted = (text) => `"${text.replaceAll('"', '""')}"`;
        const bytes = Buffer.from([["a", "b"], ...rows].map((row) => row.map(quoted).join(separator) + eol).join(""));
        const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, i) =>
          bytes.subarray(i * size, (i + 1) * size),
        );
        const read = [];
        for await (const item of readItems(chunks, await parserFor("csv"))) read.push([...item.fields.values()]);
        expect(read).toEqual(rows);
      },
    ),
  );
});

test("the texts of an object's values are those values", () => {
  fc.assert(
    fc.property(fc.dictionary(fc.string(), fc.jsonValue()), fc.constantFrom(0, 2), (object, indent) => {
      const texts = [...valueTexts(JSON.stringify(object, null, indent))];
      expect(JSON.stringify(texts.map(([key, text]) => [key, JSON.parse(text)]))).toBe(
        JSON.stringify(Object.entries(object)),
      );
    }),
  );
});

test("parts fit, and together are the text", () => {
  fc.assert(
    fc.property(
      fc.array(textOf("x", "😀", "\n", "\ndiff ", "\n@@ "), { size: "medium" }),
      fc.integer({ min: 4, max: 80 }),
      (pieces, size) => {
        const parts = cutIntoParts(pieces.join(""), size);
        expect([parts.join(""), parts.every((part) => part !== "" && Buffer.byteLength(part) <= size)]).toEqual([
          pieces.join(""),
          true,
        ]);
      },
    ),
  );
});
