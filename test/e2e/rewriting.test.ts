import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { agent, TASK, useTools, world } from "../support/cli.js";
import { call, calls, say } from "../support/replies.js";

const read = ["read_file", { file_path: "f" }];
const write = (content, file_path = "f") => ["write_file", { file_path, content }];
const edit = (old_string, new_string, more = {}) => ["edit_file", { file_path: "f", old_string, new_string, ...more }];
const utf16 = (text) => Buffer.from(`\uFEFF${text}`, "utf16le");
const latin1 = (text) => Buffer.from(text, "latin1");

describe.concurrent("write_file over a file", () => {
  test("that was never read is refused once, with its masked text", async () => {
    const secret = "Zx9-long-enough-value";
    const run = await useTools([write("b"), write("c")], { files: { f: `A=${secret}` }, env: { A_KEY: secret } });
    expect(run.results()).toEqual([expect.stringMatching(/not read it[^]*A=\[secret:A_KEY\]$/), "Wrote 1 B to f."]);
  });

  test("that has changed since is refused, even after an edit", async () => {
    const list = [read, ["run_command", { command: "echo more >>f" }], edit("a", "b"), write("c")];
    const run = await useTools(list, { files: { f: "a\n" } });
    expect([run.results()[3], run.read("f")]).toEqual([expect.stringContaining("has changed"), "b\nmore\n"]);
  });

  test.for([
    ["read", [read], []],
    ["read and edited", [read, edit("a", "b")], []],
    ["attached", [], ["-f", "f"]],
  ])("that was %s goes through, and so does the next", async ([, before, flags]) => {
    const run = await useTools([...before, write("c"), write("d")], {
      files: { f: "a\n" },
      args: ["--build", ...flags],
    });
    expect([run.results().join(), run.read("f")]).toEqual([expect.not.stringContaining("ERROR"), "d"]);
  });
});

describe.concurrent("a file keeps its form", () => {
  test.for([
    ["BOM and CRLF", "\uFEFFa\r\nb\r\n", write("a\né\n"), "\uFEFFa\r\né\r\n"],
    ["mixed line ends", "a\r\nb\nc\r\n", write("a\nb\nd\n"), "a\r\nb\nd\r\n"],
    ["CR alone", "a\rb\r", write("a\nc\n"), "a\rc\r"],
    ["UTF-16LE", utf16("a\r\n"), write("é\n"), utf16("é\r\n")],
    ["UTF-16BE", utf16("a\r\nb").swap16(), edit("a\nb", "é\n😀"), utf16("é\r\n😀").swap16()],
    ["Latin-1, edited in ASCII", latin1("é a"), edit("a", "b"), latin1("é b")],
    ["replace_all", "aaa\r\nb\naa\n", edit("aa", "x\ny", { replace_all: true }), "x\r\nya\r\nb\nx\ny\n"],
  ])("%s", async ([, f, change, result]) => {
    const run = await useTools([read, change], { files: { f } });
    expect(readFileSync(`${run.cwd}/f`)).toEqual(Buffer.from(result));
  });

  test("Latin-1 is neither rewritten nor mixed with UTF-8", async () => {
    const run = await useTools([read, write("x"), write("x"), edit("a", "ö")], { files: { f: latin1("é a") } });
    expect(run.results().slice(1)).toEqual(Array(3).fill(expect.stringMatching(/not UTF-8.*iconv/)));
    expect(readFileSync(`${run.cwd}/f`)).toEqual(latin1("é a"));
  });

  test.for(["x", "much longer"])("a second hard link sees %j", async (text) => {
    expect((await useTools([edit("old", text)], { setup: "printf 'old.' >f; ln f g" })).read("g")).toBe(`${text}.`);
  });

  test("a hard-linked file stays whole when there is no room", async () => {
    const w = await world([call(...edit("old", "x".repeat(200_000))), say("ok")], { files: { f: "old" } });
    await w.shell("ln f g; ulimit -f 64; agent -m m -p x --build");
    expect([w.results()[0], w.read("f")]).toEqual([expect.stringContaining("Nothing was written"), "old"]);
  });
});

test("file tools never write in .git, and the user is told", async () => {
  const writes = [".git/hooks/x", "link/x", "sub/.git", ".github/x", ".gitignore"].map((name) => write("x", name));
  const run = await useTools(writes, { setup: "git init -q; ln -s .git link" });
  expect(run.results().map((result) => result.startsWith("Wrote"))).toEqual([false, false, false, true, true]);
  expect(run.stderr).toContain("Refused write_file");
});

test("a placeholder is refused in a write and in an edit", async () => {
  const text = "b\n// ... rest unchanged ...\n";
  const run = await useTools([read, write(text), edit("a", text)], { files: { f: "a" } });
  expect([run.results().slice(1), run.read("f")]).toEqual([Array(2).fill(expect.stringContaining("left out")), "a"]);
});

test("two runs that edit one file lose no edit", async () => {
  const lines = (name) => Array.from({ length: 100 }, (_, n) => `<${name}${n}>`);
  const { cwd, read } = await agent(undefined, [], { files: { f: [...lines("a"), ...lines("b")].join("\n") } });
  const worlds = await Promise.all(
    ["a", "b"].map((name) => world([calls(lines(name).map((line) => edit(line, "done"))), say("ok")])),
  );
  await Promise.all(worlds.map((w) => w.run([...TASK, "--build"], { cwd })));
  expect(read("f")).toBe(Array(200).fill("done").join("\n"));
}, 120_000);
