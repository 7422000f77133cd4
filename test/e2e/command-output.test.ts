import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Capture } from "../../src/system/capture.js";
import { Temp } from "../../src/system/temp.js";
import { agent, KEY, scratch, useTools } from "../support/cli.js";
import { say } from "../support/replies.js";

const shown = async (out) =>
  (await useTools([["run_command", { command: "cat out" }]], { files: { out } })).results()[0];

describe.concurrent("command output", () => {
  test.for([
    ["\x1b[1;31mred\x1b(B\x1b[m\x1b[K é\r\n\x1b[?25l\x1b]8;;http://a\x1b\\link\x1b]8;;\x07", "red é\nlink"],
    ["10%\r100%\r\nlong text\r\x1b[Kok\nabé\b\bX\nwait\x1b[2K\x1b[1Gdone", "100%\nok\naXé\ndone"],
  ])("%j is shown as a terminal would", async ([out, seen]) => {
    expect(await shown(out)).toBe(seen);
  });

  test("redraws do not count against the limit", async () => {
    const bar = "working\r".repeat(99_000);
    expect(await shown(`${bar}\nmiddle\n${bar}`)).toBe("working\nmiddle\nworking");
  });

  test.for([
    ["not ok 7 - adds", "ok 1 - fine\n", 3000],
    ["not ok 7 - adds", "Error: expected noise\n", 50_000],
    ["thread 'a' panicked at a.rs", "ok 1 - fine\n", 50_000],
    ["  ✕ adds", "ok 1 - fine\n", 50_000],
    ["a.ts(1,1): error TS2322: no", "ok 1 - fine\n", 50_000],
  ])("%j survives among %j × %i, masked, with what follows", async ([line, filler, count]) => {
    const key = `${KEY.slice(0, 20)}\x1b[0m${KEY.slice(20)}`;
    const result = await shown(`${filler.repeat(count)}${line}\n  got: ${key}\n  want: 3\n${filler.repeat(count)}`);
    expect(result).toContain(`\n${line}\n  got: `);
    expect(result).toContain("  want: 3\n");
    expect([result.includes("cdef"), result.length <= 12_000]).toEqual([false, true]);
  });

  test("the check's failure survives too", async () => {
    const check = "seq 99999; echo FAILED $((6 * 7)); seq 99999; false";
    const run = await agent([say("Done")], ["--build", "--verify", check]);
    expect(run.prompts().join()).toContain("FAILED 42");
  });
});

test("what is captured does not depend on where the chunks end", () => {
  const temp = new Temp(scratch());
  const parts = fc.array(fc.constantFrom("é", "ab", "\n", "\r", "\b", "\x1b[31m", "\x1b[K", "not ok"), {
    size: "medium",
  });
  const capture = (bytes, size) => {
    const output = new Capture(temp, 1000);
    for (let at = 0; at < bytes.length; at += size) output.write(bytes.subarray(at, at + size));
    const { text, failures } = output.read();
    return { text, failures };
  };
  fc.assert(
    fc.property(parts, fc.integer({ min: 1, max: 9 }), (list, size) => {
      const bytes = Buffer.from(list.join(""));
      expect(capture(bytes, size)).toEqual(capture(bytes, 9999));
    }),
  );
});
