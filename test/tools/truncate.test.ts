import { writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Secrets } from "../../src/config/secrets.js";
import { Capture } from "../../src/system/capture.js";
import { Temp } from "../../src/system/temp.js";
import { Boundary } from "../../src/tools/boundary.js";
import { chooseTimeout } from "../../src/tools/shell/job-result.js";
import { read } from "../../src/tools/files/read.js";
import { outputLimits, truncate } from "../../src/tools/truncate.js";
import { KEY, scratch } from "../support/cli.js";

const workspace = scratch();
const boundary = new Boundary({ workspace, roots: [workspace], readable: () => [] });
const context = { boundary, secrets: new Secrets(), temp: new Temp(workspace) };
const repeated = (units, max) =>
  fc.tuple(fc.constantFrom(...units), fc.integer({ min: 0, max })).map(([unit, n]) => unit.repeat(n));

test("truncation stays within its bounds, is never silent and never shows part of a key", () => {
  const texts = fc.array(repeated(["x", "é", "😀", "\n", "line\n", `${KEY} `], 4000)).map((parts) => parts.join(""));
  const sizes = fc.oneof(fc.constant(undefined), fc.integer({ min: 600, max: 99_999 }));
  fc.assert(
    fc.property(texts, sizes, fc.constantFrom("large", "other"), (text, size, kind) => {
      const limit = outputLimits({ maxToolOutput: size })[kind];
      const capture = new Capture(context.temp, limit.size);
      const bytes = Buffer.from(text);
      for (let i = 0; i < bytes.length; i += 50_000) capture.write(bytes.subarray(i, i + 50_000));
      for (const output of [{ text }, capture.read()]) {
        const result = truncate(output, limit, context);
        const lines = result.replace(/\n$/, "").split("\n");
        expect(limit.measure(result)).toBeLessThanOrEqual(limit.size);
        expect(lines.length).toBeLessThanOrEqual(2000);
        expect(lines.every((line) => line.replace(/\[truncated.*?\]/, "").length <= 2000)).toBe(true);
        expect([result.isWellFormed(), /sk-or|cdef/.test(result)]).toEqual([true, false]);
        if (!result.includes("[truncated"))
          expect(result).toBe(text.trim() ? context.secrets.mask(text) : "(no output)");
      }
    }),
  );
});

test("paging with read yields each line once", async () => {
  const files = fc.array(repeated(["a", "é", "😀", " "], 900), { minLength: 1, maxLength: 300, size: "max" });
  const sizes = fc.integer({ min: 4000, max: 60_000 });
  await fc.assert(
    fc.asyncProperty(
      files,
      fc.constantFrom("\n", "\r\n"),
      fc.integer({ min: 9, max: 400 }),
      sizes,
      async (lines, eol, limit, size) => {
        writeFileSync(`${workspace}/f`, lines.join(eol) + (lines.at(-1) && limit % 2 ? "" : eol));
        const limits = outputLimits({ maxFileOutput: size });
        const seen = [];
        for (let offset = 1; offset;) {
          const { text } = await read.run(
            { file_path: "f", offset, limit },
            { ...context, limits, seenFiles: new Map(), messages: () => [] },
            new AbortController().signal,
          );
          expect(Buffer.byteLength(text)).toBeLessThanOrEqual(size);
          offset = Number(/Use offset=(\d+) to continue\.\]$/.exec(text)?.[1]);
          seen.push(...text.split("\n").slice(0, offset ? -1 : undefined));
        }
        expect(seen).toEqual(lines.map((line, i) => `${i + 1}\t${line}`));
      },
    ),
    { numRuns: 40 },
  );
});

test("a command's timeout has a default and a cap", () => {
  expect([undefined, 0, 5, 999].map((asked) => chooseTimeout(asked, { usual: 60, cap: 120 }))).toEqual([
    60, 60, 5, 120,
  ]);
});
