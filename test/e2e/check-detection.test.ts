import { homedir } from "node:os";
import { describe, expect, test } from "vitest";
import { agent, installed, TASK, world } from "../support/cli.js";
import { call, say } from "../support/replies.js";

const manifest = (test) => JSON.stringify({ scripts: { test } });

/** In each, `a - b` should be `a + b`. */
const PROJECTS = {
  "npm test": {
    "add.js": "module.exports = (a, b) => a - b;",
    "add.test.js": 'require("node:assert").equal(require("./add.js")(2, 3), 5);',
    "package.json": manifest("node --test"),
  },
  "make test": { "add.sh": "a=$1 b=$2; echo $((a - b))", Makefile: "test:\n\ttest `sh add.sh 2 3` = 5\n" },
  "cargo test": {
    "src/lib.rs": "pub fn add(a: i32, b: i32) -> i32 { a - b }",
    "tests/add.rs": "#[test] fn adds() { assert_eq!(add::add(2, 3), 5); }",
    "Cargo.toml": '[package]\nname = "add"\nversion = "0.1.0"\nedition = "2021"\n',
  },
  "go test ./...": {
    "add.go": "package add\nfunc Add(a, b int) int { return a - b }\n",
    "add_test.go": 'package add\nimport "testing"\nfunc TestAdd(t *testing.T) { if Add(2, 3) != 5 { t.Fail() } }\n',
    "go.mod": "module add\ngo 1.18\n",
  },
  pytest: {
    "add.py": "def add(a, b):\n    return a - b\n",
    "tests/unit/test_add.py": "from add import add\ndef test_add():\n    assert add(2, 3) == 5\n",
  },
};

describe.concurrent("real projects", () => {
  for (const [check, files] of Object.entries(PROJECTS)) {
    const fix = (from, to) => call("edit_file", { file_path: Object.keys(files)[0], old_string: from, new_string: to });
    // Toolchains find themselves and their caches through the real home.
    const options = (w) => ({
      env: { ...process.env, ...w.env, HOME: homedir(), XDG_STATE_HOME: w.home, XDG_CONFIG_HOME: w.home },
    });

    test.skipIf(!installed(check.split(" ")[0]))(
      `${check} sends a wrong fix back, and passes only the right one`,
      async () => {
        const wrong = [fix("a - b", "a * b"), say("Fixed, and all tests pass.")];
        const right = await world([...wrong, fix("a * b", "a + b"), say("Really fixed.")], { files });
        expect(await right.run([...TASK, "--build"], options(right))).toMatchObject({
          code: 0,
          stdout: "Really fixed.\n",
        });
        expect(right.system()).toContain(`\`${check}\` is run for you`);
        expect(right.prompts()).toEqual(["the task", expect.stringContaining("ERROR (Exit Code")]);

        const never = await world(wrong, { files });
        const run = await never.run([...TASK, "--build"], options(never));
        expect(run).toMatchObject({ code: 4, stdout: "Fixed, and all tests pass.\n", kind: "verify_failed" });
        expect(never.prompts()).toHaveLength(4);
      },
    );
  }
});

describe.concurrent("detection", () => {
  test.for([
    [{ "package.json": `\uFEFF${manifest("x")}\r\n` }, "npm test"],
    [{ "package.json": manifest("x"), "pnpm-lock.yaml": "" }, "pnpm test"],
    [{ "package.json": manifest("x"), "../yarn.lock": "", "../.git/HEAD": "" }, "yarn test"],
    [{ "package.json": manifest("x"), "bun.lock": "" }, "bun run test"],
    [{ "package.json": manifest('echo "Error: no test specified" && exit 1') }, undefined],
    [{ "pyproject.toml": "[tool.pytest.ini_options]" }, "pytest"],
    [{ "pyproject.toml": "[project]" }, undefined],
    [{ "package.json": `${manifest("x")},` }, "npm test"],
    [{ Makefile: "all test: x\r\n" }, "make test"],
    [{ Makefile: "test := 1\ntest: A += 1\nunit-test:\n.PHONY: test\n" }, undefined],
  ])("%j gives %s", async ([files, check]) => {
    expect(/`(.*)` is run for you/.exec((await agent(undefined, ["--build"], { files })).system())?.[1]).toBe(check);
  });

  test("a broken package.json is named", async () => {
    expect((await agent(undefined, ["--build"], { files: { "package.json": "{" } })).stderr).toContain(
      "package.json is not valid",
    );
  });
});
