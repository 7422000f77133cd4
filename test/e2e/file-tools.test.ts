import { lstatSync, readdirSync, statSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { agent, useTools, world } from "../support/cli.js";
import { call, say, sh } from "../support/replies.js";

const edit = (old_string, new_string, file_path = "f") => ["edit_file", { file_path, old_string, new_string }];
const READERS = ["read_file", "list_dir", "glob", "grep", "web_search", "load_skill"];

describe.concurrent("tool sets", () => {
  test.for([
    [[], ["read", "Bash"]],
    [["--plan"], READERS],
    [["--build"], [...READERS, "write_file", "edit_file", "multi_edit", "run_command"]],
    [
      ["--tools", "grep, Bash"],
      ["grep", "Bash"],
    ],
    [["--tools", "none"], []],
  ])("%j offers %j", async ([args, names]) => {
    expect((await agent(undefined, args)).toolNames().sort()).toEqual(names.toSorted());
  });

  test.for([
    [["--build", "--plan"]],
    [["--tools", "nope"]],
    [["--tools", ""]],
    [["--add-dir", "nope"]],
    [["--verify", " "]],
    [["--skill", "nope"]],
  ])("%j is a usage error", async ([args]) =>
    expect(await agent(undefined, args)).toMatchObject({ code: 2, kind: "usage" }),
  );

  test("--plan can change nothing, and asks what would change", async () => {
    const attempts = [
      ["write_file", { file_path: "new", content: "x" }],
      edit("a", "b"),
      ["run_command", { command: "touch new" }],
      ["Bash", { command: "touch new" }],
      ["grep", { pattern: "--pre=touch", glob: "--pre=rm" }],
      ["glob", { pattern: "$(touch new)" }],
    ];
    const run = await useTools(attempts, { args: ["--plan"], files: { f: "a" } });
    expect([readdirSync(run.cwd), run.read("f")]).toEqual([["f"], "a"]);
    expect(run.system()).toContain("what you would change");
  });

  test("a tool flag allows 100 rounds", async () => {
    const run = await agent(({ index }) => call("read_file", { file_path: "f", limit: index + 1 }), ["--plan"], {
      files: { f: "a" },
    });
    expect([run.code, run.host.requests.length]).toEqual([3, 101]);
  });

  test("the first request of --build is small", async () => {
    const run = await agent(undefined, ["--build"], { files: { Makefile: "test:\n" } });
    expect(run.host.requests[0].bytes).toBeLessThan(5400);
  });
});

describe.concurrent("writing", () => {
  test("write_file creates folders, goes through links and keeps the mode", async () => {
    const writes = ["a/b/new", "link"].map((file_path) => ["write_file", { file_path, content: "é" }]);
    const run = await useTools(writes, { setup: "touch f; chmod 751 f; ln -s f link" });
    expect([run.read("a/b/new"), run.read("f")]).toEqual(["é", "é"]);
    expect([lstatSync(`${run.cwd}/link`).isSymbolicLink(), statSync(`${run.cwd}/f`).mode & 0o777]).toEqual([
      true,
      0o751,
    ]);
  });

  test("after a link, .. means what it means to the shell", async () => {
    const run = await useTools([["write_file", { file_path: "link/../f", content: "x" }]], {
      setup: "mkdir -p a/b; ln -s a/b link",
    });
    expect([run.has("a/f"), run.has("f")]).toEqual([true, false]);
  });

  test("a FIFO or a folder is not replaced", async () => {
    const writes = ["fifo", ".", "dir/"].map((file_path) => ["write_file", { file_path, content: "" }]);
    expect((await useTools(writes, { setup: "mkfifo fifo" })).results().join()).toMatch(
      /FIFO.*is a folder.*names a folder/,
    );
  });

  test("a write that runs out of room leaves the old file whole, and nothing beside it", async () => {
    const w = await world([call(...edit("old", "x".repeat(200_000))), say("ok")], {
      files: { f: "old" },
    });
    await w.shell("ulimit -f 64; agent -m m -p x --build");
    expect(w.results()[0]).toContain("Nothing was written");
    expect([w.read("f"), readdirSync(w.cwd)]).toEqual(["old", ["f"]]);
  });

  test("a read-only file stays as it is", async () => {
    const w = await world([call(...edit("old", "new")), say("ok")], { files: { f: "old" } });
    // Root may write anything, unless it gives up that power.
    const asUser = process.getuid() === 0 ? "setpriv --bounding-set=-dac_override" : "";
    await w.shell(`chmod 444 f; ${asUser} node "$CLI" -m m -p x --build`);
    expect([w.results()[0], w.read("f")]).toEqual([expect.stringContaining("permission denied"), "old"]);
  });

  test("an edit is literal, and keeps a BOM and CRLF", async () => {
    const run = await useTools([edit("a\nb", "$&\n$1\nc")], { files: { f: "\uFEFFa\r\nb\r\nz" } });
    expect(run.read("f")).toBe("\uFEFF$&\r\n$1\r\nc\r\nz");
  });

  test.for([
    [edit("aa", "b"), /matches 3 times \(lines 1, 3\)/],
    [edit("return  total +1;", "x"), /not found.*line 2:\n\treturn total \+ 1;/],
    [edit("2\t\treturn", "x"), /line numbers/],
    [edit("", "x"), /is empty/],
    [edit("aaa", "aaa"), /the same/],
    [["multi_edit", { file_path: "f", edits: [edit("aaa", "b")[1], edit("zzz", "y")[1]] }], /Edit 2 of 2/],
  ])("%j fails and changes nothing", async ([attempt, message]) => {
    const f = "aaa\n\treturn total + 1;\naa\n";
    const run = await useTools([attempt], { files: { f } });
    expect([run.results()[0], run.read("f")]).toEqual([expect.stringMatching(message), f]);
  });

  test("multi_edit applies in order, and takes its list as a string", async () => {
    const edits = JSON.stringify([edit("a", "b")[1], edit("b", "c")[1]]);
    expect((await useTools([["multi_edit", { path: "f", edits }]], { files: { f: "a" } })).read("f")).toBe("c");
  });
});

describe.concurrent("searching", () => {
  const files = Object.fromEntries(
    [
      "a.ts",
      ".hidden/b.ts",
      "src/c.ts",
      "src/(app)/d.js",
      "ignored.ts",
      "logs/e.ts",
      "node_modules/p/dist/f.ts",
      "dist/g.ts",
    ].map((name) => [name, "Needle\r\n"]),
  );
  files[".gitignore"] = "ignored.ts\nlogs/\n";
  const found = async (name, args, setup = "git init -q") =>
    (await useTools([[name, args]], { files, setup })).results()[0].split("\n").sort().join(" ");

  test.for([
    [{ pattern: "**/*.ts" }, ".hidden/b.ts a.ts dist/g.ts src/c.ts"],
    [{ pattern: "**" }, ".gitignore .hidden/b.ts a.ts dist/g.ts src/(app)/d.js src/c.ts"],
    [{ pattern: "?.{js,md}" }, "src/(app)/d.js"],
    [{ pattern: "./src/*" }, "src/c.ts"],
    [{ pattern: "src/(app)/*" }, "src/(app)/d.js"],
    [{ pattern: "{src/c,a}.ts" }, "a.ts src/c.ts"],
    [{ pattern: "*.ts", path: "node_modules/p" }, "node_modules/p/dist/f.ts"],
    [{ pattern: "*", path: "logs" }, "logs/e.ts"],
  ])("glob %j", async ([args, names]) => expect(await found("glob", args)).toBe(names));

  test("outside a repository, .gitignore still counts and build folders are skipped", async () => {
    expect(await found("glob", { pattern: "*.ts" }, "")).toBe(".hidden/b.ts a.ts src/c.ts");
  });

  test.for([
    ["out/*", { pattern: "*", path: "out" }, "out/[...all]/a"],
    ["", { pattern: "out/[...all]/*" }, "out/[...all]/a"],
    ["", { pattern: "out/" }, "out/[...all]/a"],
    ["*", { pattern: "{x, a}" }, "out/[...all]/a"],
  ])("with %j in a .gitignore further up, glob %j", async ([ignored, args, result]) => {
    const tree = { "../.gitignore": ignored.replace("out", "work/out"), "out/[...all]/a": "", ".ignore": "a" };
    expect((await useTools([["glob", args]], { files: tree })).results()).toEqual([result]);
  });

  test("many searches at once leave stderr empty", async () => {
    expect((await useTools(Array(16).fill(["grep", { pattern: "N" }]), { files, args: ["--plan", "-q"] })).stderr).toBe(
      "",
    );
  });

  test("of very many files, glob keeps the newest", async () => {
    const setup = "seq 9000 | xargs touch -t 202001010000; touch 1 9000 4500";
    expect((await useTools([["glob", { pattern: "*" }]], { setup })).results()[0].split("\n", 3).sort()).toEqual([
      "1",
      "4500",
      "9000",
    ]);
  });

  test("glob puts the newest first", async () => {
    const setup = "touch -t 202001010000 b; touch -t 202101010000 c; touch -t 202201010000 a";
    expect((await useTools([["glob", { pattern: "*" }]], { setup })).results()).toEqual(["a\nc\nb"]);
  });

  test.for([
    [
      { pattern: "needle$", ignore_case: true, glob: "*.ts" },
      /^\.hidden\/b\.ts:1: Needle a\.ts:1: Needle dist\S+ Needle src\/c\.ts:1: Needle$/,
    ],
    [{ pattern: "N.+e", path: "ignored.ts" }, /^ignored\.ts:1: Needle$/],
    [{ pattern: "Needle", glob: "!*.ts" }, /^src\/\(app\)\/d\.js:1: Needle$/],
    [{ pattern: "Needle", glob: "ignored.ts" }, /^No matches.*skipped/],
    [{ pattern: "f(" }, /ERROR.*escape/],
    [{ pattern: "x", path: "nope" }, /does not exist/],
  ])("grep %j", async ([args, result]) => expect(await found("grep", args)).toMatch(result));

  test("grep shows the text around a match in a huge line, masked, and no pattern can make it hang", async () => {
    const secret = "Zx9-long-enough-value".repeat(12);
    const f = `${"a".repeat(3e6)}needle ${secret}${"b".repeat(1e6)}`;
    const run = await useTools(
      [
        ["grep", { pattern: "needle" }],
        ["grep", { pattern: "(a+)+$" }],
      ],
      { files: { f }, env: { A_KEY: secret } },
    );
    expect(run.results()).toEqual([
      expect.stringMatching(/^f:1: …a{100}needle \[secret:A_KEY\]b+…$/),
      expect.stringContaining("No matches"),
    ]);
  });

  test("a long result stops at 12,000 characters, and the rest can be read", async () => {
    const rest = ({ body }) =>
      call("read_file", { file_path: /is in (\S+)/.exec(body.messages.at(-1).content)[1], offset: 5000 });
    const script = (request) => [() => call("grep", { pattern: "x" }), rest, () => say("ok")][request.index](request);
    const [result, page] = (await agent(script, ["--plan"], { files: { f: "x\n".repeat(9000) } })).results();
    expect(result.length).toBeLessThanOrEqual(12_000);
    expect(page).toMatch(/^5000\tf:5000: x\n5001\t\[truncated: stopped/);
  });

  test("list_dir puts folders first, then files with sizes", async () => {
    const run = await useTools([["list_dir", {}]], { files: { a: "123", "z/x": "" }, setup: "ln -s gone b" });
    expect(run.results()).toEqual(["z/\na (3 B)\nb (broken link)"]);
  });

  test("a tool that was not offered never runs", async () => {
    expect((await agent([sh("touch ran"), say("ok")], ["--plan"])).has("ran")).toBe(false);
  });
});
