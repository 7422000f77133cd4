import { describe, expect, test } from "vitest";
import { agent, world } from "../support/cli.js";
import { call, calls, say } from "../support/replies.js";

const lines = (count, text = "x") => `${text}\n`.repeat(count);
const read = async (content, args = {}, env = {}) =>
  (
    await agent([call("read", { file_path: "f", ...args }), say("ok")], [], { files: { f: content }, env })
  ).results()[0];

describe.concurrent("read", () => {
  test("numbers lines, without a BOM or carriage returns", async () => {
    expect(await read("\uFEFFa\r\n\r\né")).toBe("1\ta\n2\t\n3\té");
  });

  test("stops at 2000 lines, whatever the limit", async () => {
    expect(await read(lines(5412), { limit: 9999 })).toMatch(
      /\n2000\tx\n\[Showing lines 1-2000 of 5412 \(lines limit\)\. Use offset=2001 to continue\.\]$/,
    );
  });

  test("stops at 50 KB, or at AGENT_LOOP_MAX_FILE_OUTPUT", async () => {
    for (const [size, env] of [
      [51_200, {}],
      [3000, { AGENT_LOOP_MAX_FILE_OUTPUT: "3000" }],
    ]) {
      const result = await read(lines(1000, "é".repeat(100)), {}, env);
      expect(result).toMatch(/of 1000 \(bytes limit\)\. Use offset=\d+ to continue\.\]$/);
      expect(Buffer.byteLength(result)).toBeLessThanOrEqual(size);
      expect(Buffer.byteLength(result)).toBeGreaterThan(size - 400);
    }
  });

  test("cuts a long line inline, between characters", async () => {
    expect(await read(`x${"😀".repeat(99_999)}\nnext`)).toMatch(/^1\tx(😀){999}\[truncated[^\n]*\]\n2\tnext$/u);
  });

  test("each thing that cannot be read has its own message", async () => {
    const cases = {
      missing: "does not exist",
      binary: "is binary",
      ".": "is a folder",
      fifo: "is a FIFO",
      "/dev/zero": "is a device",
      empty: "is empty",
      ...(process.getuid() !== 0 && { forbidden: "permission denied" }),
    };
    const w = await world([calls(Object.keys(cases).map((file_path) => ["read", { file_path }])), say("ok")]);
    await w.shell("mkfifo fifo; printf 'a\\0\\0' >binary; touch empty forbidden; chmod 0 forbidden");
    await w.run();
    expect(w.results()).toEqual(Object.values(cases).map((text) => expect.stringContaining(text)));
    expect(await read("a\nb\n", { offset: 3 })).toContain("past the end: f has 2 lines");
  });
});
