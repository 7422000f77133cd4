import { expect, test } from "vitest";
import { agent, TASK, useTools, world } from "../support/cli.js";
import { calls, say } from "../support/replies.js";

const ALLOW = ["--allow", "wc *", "--allow", "pwd"];
const run = (command, more = {}) => ["run_command", { command, ...more }];
const files = { "sub/a.txt": "one\ntwo\n" };

test.concurrent.each(["run_command", "Bash"])("%s runs what is listed, and reports what is not", async (tool) => {
  const list = ["cd sub && wc -l *.txt", "wc -l sub/a.txt; touch made"].map((command) => [tool, { command }]);
  const made = await useTools(list, { files, args: ["--tools", tool, ...ALLOW, "--output-format", "json"] });
  expect(made.system()).toContain("\nwc *\npwd");
  const [counted, refused] = made.results();
  expect(counted).toContain("2 a.txt");
  expect(refused).toContain("`touch made` is not allowed. You may run only: `wc *`, `pwd`.");
  expect(JSON.parse(made.stdout).denied).toEqual([{ tool, reason: expect.stringContaining("touch made") }]);
  expect(made.has("made")).toBe(false);
});

test.concurrent("cwd, cd and background jobs keep to the list and the workspace", async () => {
  const made = await useTools(
    [
      run("pwd", { cwd: "sub" }),
      run("cd .. && pwd", { cwd: "sub" }),
      run("cd home && pwd"),
      run("pwd", { cwd: ".." }),
      run("pwd", { cwd: "link" }),
      run("touch made", { background: true }),
    ],
    { files, setup: "ln -s ../home link", env: { CDPATH: ".." }, args: ["--tools", "run_command", ...ALLOW] },
  );
  const [below, back, searched, ...refused] = made.results();
  expect([below.trim(), back.trim()]).toEqual([`${made.cwd}/sub`, made.cwd]);
  expect(searched).toContain("No such file");
  expect(refused).toEqual(Array(3).fill(expect.stringContaining("Not run")));
});

test.concurrent("read stays inside the workspace", async () => {
  const list = ["sub/a.txt", "../home/b.txt"].map((file_path) => ["read", { file_path }]);
  const options = { files: { ...files, "../home/b.txt": "private" } };
  const [free, held] = await Promise.all(
    [[], ALLOW].map((args) => useTools(list, { ...options, args: ["--tools", "read,Bash", ...args] })),
  );
  expect(free.results()[1]).toContain("private");
  expect(held.results()).toEqual([expect.stringContaining("two"), expect.stringContaining("outside the workspace")]);
});

test.concurrent("the check is exempt", async () => {
  const made = await agent([say("ok")], [...ALLOW, "--verify", "echo ran >checked"]);
  expect(made.code).toBe(0);
  expect(made.read("checked")).toBe("ran\n");
});

test.concurrent("a resumed session adds to its patterns", async () => {
  const made = await world([say("ok"), calls([run("pwd; echo hi"), run("ls")]), say("ok")]);
  await made.run([...TASK, "--tools", "run_command", "--allow", "pwd"]);
  await made.run([...TASK, "-c", "--allow", "echo *"]);
  expect(made.results()).toEqual([`${made.cwd}\nhi\n`, expect.stringContaining("only: `pwd`, `echo *`.")]);
});

test.concurrent.each([" ", "a | b", "a; b", "a &", "git * -s", "git log*", "X=1 a", "a >b", "a $x", "a 'b", "a # b"])(
  "the pattern %j is a usage error",
  async (pattern) => {
    const made = await agent([], ["--allow", pattern]);
    expect(made.code).toBe(2);
    expect(made.stderr).toContain("--allow");
  },
);
