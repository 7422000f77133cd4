import { describe, expect, test } from "vitest";
import { useTools } from "../support/cli.js";
import { json } from "../support/replies.js";

describe.concurrent("arguments", () => {
  test.for([
    ["run_command", "cwd", ["--build"]],
    ["Bash", "workingDirectory", ["--build"]],
    ["functions.run_command", "workdir", []],
  ])("%s runs in its %s, or not at all", async ([name, key, args]) => {
    const list = ["missing", "it's"].map((folder) => [name, { cmd: "true; rm -r out", [key]: folder, reason: "tidy" }]);
    const run = await useTools(list, { args, files: { "out/a": "", "it's/out/a": "" } });
    expect([run.has("out"), run.has("it's/out")]).toEqual([true, false]);
    expect(run.results()).toEqual([expect.stringContaining("No such file"), "(no output)"]);
  });

  test("a changing call with an unknown or unclear argument does not run; a reading one says what it ignored", async () => {
    const run = await useTools(
      [
        ["write_file", { file_path: "b", content: "x", append: true }],
        ["multi_edit", { filePath: "a", edits: [{ old_str: "A", newText: "x", regex: true }] }],
        ["write_file", { file_path: "b", path: "c", content: "x" }],
        ["run_command", { command: "touch b", timeout: 1800 }],
        ["read", { path: "a", encoding: "hex" }],
      ],
      { files: { a: "A" } },
    );
    const said = [/take append/, /take edits\[0\]\.regex/, /differ/, /unit/, /^1\tA\n\[ignored.*encoding/];
    expect(run.results()).toEqual(said.map((words) => expect.stringMatching(words)));
    expect([run.read("a"), run.has("b"), run.has("c")]).toEqual(["A", false, false]);
  });

  test.for([{ timeout: 1 }, { timeout: "1000" }, { timeoutSeconds: 1 }, { timeoutMs: 1000 }])("%j", async (limit) => {
    const run = await useTools([["Bash", { command: "sleep 99", ...limit }]]);
    expect(run.results()[0]).toContain("timed out after 1 s");
  });

  test("raw whitespace in a string is itself, unless a backslash comes before it", async () => {
    const run = await useTools(
      ['{"command":\n"echo \'a\tb\'\necho c"}', '{"command":"echo \\\nb"}'].map((args) => ["Bash", args]),
    );
    expect(run.results()).toEqual(["a\tb\nc\n", expect.stringContaining("not a valid JSON")]);
  });

  test("a tool with no twin on offer does not run", async () => {
    const run = await useTools([["Bash", { command: "touch b" }]], { args: ["--plan"] });
    expect([run.has("b"), run.results()[0]]).toEqual([false, expect.stringContaining("no tool named")]);
  });
});

describe.concurrent("searches", () => {
  test("grep gives the lines around a match", async () => {
    const list = [{ "-C": 1 }, { "-A": 1, "-i": true, include: "a" }].map((more) => [
      "grep",
      { pattern: "3", ...more },
    ]);
    const run = await useTools(list, { files: { a: "1\n2\n3\n4\n5\n" } });
    expect(run.results()).toEqual(["a-2- 2\na:3: 3\na-4- 4", "a:3: 3\na-4- 4"]);
  });

  test("grep reads text with a stray byte or in UTF-16, and names the binaries it skipped", async () => {
    const files = {
      bad: Buffer.from("\xff\nneedle", "latin1"),
      nul: "a\0 needle",
      program: "\0\0\0\0needle",
      wide: Buffer.from("\ufeffneedle é\r\n", "utf16le"),
    };
    const run = await useTools([["grep", { pattern: "needle" }]], { files });
    expect(run.results()).toEqual([
      "bad:2: needle\nnul:1: a\0 needle\nwide:1: needle é\nSkipped binary files that match: program",
    ]);
  });

  test("four web searches are all sent before any is answered", async () => {
    const waiting = [];
    const hold = (response) => {
      if (waiting.push(response) === 4) waiting.forEach((each) => json({ results: [] })(each));
    };
    const list = ["a", "b", "c", "d"].map((query) => ["web_search", { query }]);
    const run = await useTools(list, { env: { TAVILY_API_KEY: "tavily-key" }, routes: { "/search": hold } });
    expect([run.results(), waiting.length]).toEqual([Array(4).fill("No results. Try other keywords."), 4]);
  });
});
