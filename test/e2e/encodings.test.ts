import { describe, expect, test } from "vitest";
import { agent, useTools } from "../support/cli.js";
import { call, say } from "../support/replies.js";

const utf16 = (text) => Buffer.from(`\uFEFF${text}`, "utf16le");
const latin1 = (text) => Buffer.from(text, "latin1");
const LOG = "a line of a log\n".repeat(100);
const read = ["read_file", { file_path: "f" }];

describe.concurrent("text", () => {
  test.for([
    ["UTF-16LE", utf16("José 😀"), "José 😀"],
    ["UTF-16BE", utf16("José 😀").swap16(), "José 😀"],
    ["one NUL", `a\0b\n${LOG}`, "a\0b"],
    ["one bad byte", latin1(`a\xffb\n${LOG}`), "a\uFFFDb"],
    ["a replacement character of its own", "a\uFFFDb", "a\uFFFDb"],
  ])("with %s is piped, attached and read", async ([, f, text]) => {
    const run = await agent([call(...read), say("ok")], ["--plan", "-f", "f"], { files: { f }, input: f });
    expect(run.code).toBe(0);
    expect(run.prompts()[0].split(`>\n${text}\n`)).toHaveLength(3);
    expect(run.results()[0].split("\n")[0]).toBe(`1\t${text}`);
  });

  test("a settings file may be UTF-16", async () => {
    expect((await agent(undefined, [], { files: { "AGENTS.md": utf16("Sé breve.") } })).system()).toContain(
      "Sé breve.",
    );
  });

  test.for([
    ["Latin-1", latin1("José,Málaga\n")],
    ["Shift-JIS", Buffer.from("96bc914f2c938c8b9e0a", "hex")],
    ["UTF-16 with no BOM", Buffer.from("a,b\n", "utf16le")],
  ])("%s input is refused before any request", async ([, input]) => {
    const run = await agent(undefined, [], { input });
    expect([run.code, run.stderr, run.host.requests]).toEqual([2, expect.stringContaining("iconv"), []]);
  });

  test("an answer may not carry a character that the input lost", async () => {
    const answer = (input) => agent([say("Jos\uFFFD")], [], { input });
    expect(await answer(latin1(`José\n${LOG}`))).toMatchObject({ code: 2, stdout: "" });
    expect(await answer(`Jos\uFFFD\n${LOG}`)).toMatchObject({ code: 0 });
  });
});

describe.concurrent("read", () => {
  test("takes an image, up to a limit", async () => {
    const png = (size) => Buffer.concat([latin1("\x89PNG"), Buffer.alloc(size)]);
    const run = await useTools([read, ["read_file", { file_path: "big" }]], { files: { f: png(9), big: png(4e6) } });
    expect(run.results()).toEqual([expect.stringContaining("image/png"), expect.stringContaining("over 3.5 MB")]);
  });

  test("points to the copy in context, unless the file has changed since or is tiny", async () => {
    const swap = (old_string, new_string) => call("edit_file", { file_path: "f", old_string, new_string });
    const [again, tiny] = [call(...read), call("read_file", { file_path: "tiny" })];
    const script = [again, again, swap("X", "Y"), again, swap("Y", "X"), again, tiny, tiny, say("NO_CHANGE: ok")];
    const run = await agent(script, ["--build"], { files: { f: `X\n${LOG}`, tiny: "t" } });
    const starts = run.results().map((result) => result.slice(0, 3));
    expect(starts).toEqual(["1\tX", "[Un", "Edi", "1\tY", "Edi", "1\tX", "1\tt", "1\tt"]);
  });
});
