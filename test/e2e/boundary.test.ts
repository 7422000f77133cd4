import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { TASK, useTools, world } from "../support/cli.js";
import { calls, say } from "../support/replies.js";
import { terminal } from "../support/terminal.js";

const files = { "../work-2/f": "private" };
const setup =
  "ln -s ../work-2 dir; ln -s ../work-2/f file; ln -s ../work-2/new dangling; ln -s dangling twice; ln -s ../work-2/no/such deep";
const read = (file_path, name = "read_file") => [name, { file_path }];
const write = (file_path) => ["write_file", { file_path, content: "x" }];

describe.concurrent("the workspace boundary", () => {
  test("holds for every tool and every way out", async () => {
    const attempts = [];
    const w = await world(({ index }) => (index === 0 ? calls(attempts) : say("ok")), { files });
    await w.shell(setup);
    for (const path of [
      "../work-2/f",
      `${w.base}/work-2/f`,
      "dir/f",
      "dir/new",
      "file",
      "dangling",
      "twice",
      "deep/x",
      "no/../../work-2/f",
      "~/x",
    ]) {
      const change = { old_string: "private", new_string: "x" };
      attempts.push(
        read(path),
        write(path),
        ["edit_file", { path, ...change }],
        ["multi_edit", { path, edits: [change] }],
      );
      attempts.push(["list_dir", { path }], ["glob", { pattern: "*", path }], ["grep", { pattern: ".", path }]);
    }
    await w.run([...TASK, "--build"]);
    expect(w.results()).toEqual(attempts.map(() => expect.stringContaining("--add-dir")));
    expect([readdirSync(`${w.base}/work-2`), w.read("file")]).toEqual([["f"], "private"]);
  });

  test("searches follow no link out", async () => {
    const run = await useTools(
      [
        ["grep", { pattern: "priv" }],
        ["glob", { pattern: "dir/*" }],
        ["glob", { pattern: "../*/f" }],
      ],
      { files, setup },
    );
    expect(run.results().join("|")).toMatch(/^No matches.*\|No matches.*\|ERROR/);
  });

  test("a made-up path earns the likely one", async () => {
    expect((await useTools([read("/home/user/src/a.js")], { files: { "src/a.js": "" } })).results()[0]).toContain(
      "such as src/a.js;",
    );
  });

  test("--add-dir opens a folder", async () => {
    const run = await useTools([read("file"), write("dangling")], {
      files,
      setup,
      args: ["--build", "--add-dir", "../work-2"],
    });
    expect([run.results()[0], run.read("../work-2/new")]).toEqual(["1\tprivate", "x"]);
  });

  test.for([
    ["read,Bash", "read", "private"],
    ["read", "read", "--add-dir"],
    ["read_file,Bash", "read_file", "--add-dir"],
  ])("with --tools %s, %s gets %s", async ([tools, name, result]) => {
    expect((await useTools([read("../work-2/f", name)], { files, args: ["--tools", tools] })).results()[0]).toContain(
      result,
    );
  });

  test("a skill's folder can be read but not written", async () => {
    const skill = "../home/.agents/skills/s/SKILL.md";
    const run = await useTools([read(skill), write(skill)], { files: { [skill]: "---\ndescription: d\n---\nbody" } });
    expect(run.results()).toEqual([expect.stringContaining("body"), expect.stringContaining("--add-dir")]);
  });

  test("a terminal is asked, one question at a time; with -q it is not", async () => {
    const script = ({ body }) =>
      body.messages.length > 2 ? say("ok") : calls([read("../work-2/f"), read("../other")]);
    const w = await world(script, { files });
    const t = terminal(w, "agent -m m -p x --plan");
    t.type("n\r");
    await t.see("work-2/f, outside the workspace? [y/n]");
    t.type("y\r");
    await t.see("other, outside the workspace? [y/n]");
    t.type("n\r");
    expect(await t.exit()).toBe(0);
    expect(w.results()).toEqual(["1\tprivate", expect.stringContaining("--add-dir")]);

    expect(await terminal(w, "agent -m m -p x --plan -q").exit()).toBe(0);
    expect(w.results()[0]).toContain("--add-dir");
    expect(await terminal(w, "agent -m m -p x --plan --timeout 2").exit()).toBe(124);
  });
});

test.concurrent("a made-up absolute path is answered with the likely relative one", async () => {
  const files = { "src/a.js": "", "a.js": "" };
  const read = await useTools([["read", { file_path: "/made/up/src/a.js" }]], { files, args: [] });
  const write = await useTools([["write_file", { file_path: "/made/up/src/new.js", content: "" }]], { files });
  expect([...read.results(), ...write.results()].map((text) => /such as (\S+?)[.;]( |$)/.exec(text)[1])).toEqual([
    "src/a.js",
    "src/new.js",
  ]);
});
