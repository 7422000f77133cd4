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
        expect(never.prompts()).toHaveLength(2);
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

describe.concurrent("the right check", () => {
  const PYTEST = "from add import add\ndef test_add():\n    assert add(2, 3) == 5\n";
  const UNITTEST =
    "import unittest\nfrom add import add\nclass A(unittest.TestCase):\n  def test(self): self.assertEqual(add(2, 3), 5)";
  const ADD = "def add(a, b): return a + b\n";
  const inside = (folder, files) =>
    Object.fromEntries(
      Object.entries(files).map(([name, text]) => [`${folder}/${name}`, text.replace("a - b", "a + b")]),
    );

  /** The first file of each holds `a + b`. The folder `../site` stands for installed packages. */
  const LAYOUTS = {
    "src layout": { "src/add.py": ADD, "setup.py": "", "tests/test_add.py": PYTEST, "../site/add.py": ADD },
    "module named like a standard one": { "src/add.py": ADD, "src/enum.py": "", "tests/test_add.py": PYTEST },
    "failing example and fixture": {
      "add.py": ADD,
      "tests/test_add.py": PYTEST,
      "examples/test_a.py": "import missing",
      "tests/fixtures/test_b.py": "import missing",
    },
    "unittest in nested folders": { "add.py": ADD, "tests/unit/test_add.py": UNITTEST },
    "make beside a test folder": { ...inside(".", PROJECTS["make test"]), "test/data": "" },
    "Python beside package.json": { "add.py": ADD, "test_add.py": PYTEST, "package.json": manifest("true") },
    "Go sub-project": { ...inside("api", PROJECTS["go test ./..."]), "package.json": manifest("true") },
    "go.work": { ...inside("a", PROJECTS["go test ./..."]), "go.work": "go 1.18\nuse ./a\n" },
    "Cargo workspace with a root package": {
      ...inside("a", PROJECTS["cargo test"]),
      "Cargo.toml": '[package]\nname = "top"\nversion = "0.1.0"\n[workspace]\nmembers = ["a"]\n',
      "src/lib.rs": "",
    },
    "npm workspace with an untested member": {
      ...inside("p/a", PROJECTS["npm test"]),
      "p/b/package.json": manifest('echo "Error: no test specified" && exit 1'),
      "package.json": '{"workspaces": ["p/*"]}',
    },
    "subfolder of a project": inside("..", PROJECTS["npm test"]),
  };

  async function exitAfter(command, files) {
    const w = await world([call("run_command", { command }), say("Done.")], { files });
    const env = { ...process.env, ...w.env, HOME: homedir(), XDG_STATE_HOME: w.home, XDG_CONFIG_HOME: w.home };
    return (await w.run([...TASK, "--build"], { env: { ...env, PYTHONPATH: `${w.base}/site` } })).code;
  }

  const all = test.skipIf(!["pytest", "go", "cargo", "make"].every(installed));
  all.for(Object.entries(LAYOUTS))("%s: a harmless change passes and a broken one fails", async ([, files]) => {
    const [file] = Object.keys(files);
    const change = (to) => `sed 's/a + b/${to}/' ${file} >edited; cp edited ${file}`;
    expect([await exitAfter(change("b + a"), files), await exitAfter(change("a * b"), files)]).toEqual([0, 4]);
  });

  all.for([[{ "pytest.ini": "" }], [{ "go.mod": "module a\ngo 1.18\n" }]])(
    "%j, with no tests, passes",
    async ([files]) => {
      expect(await exitAfter("touch notes", files)).toBe(0);
    },
  );

  test("commands get CI=1 unless it is set", async () => {
    const script = [call("run_command", { command: "echo CI=$CI" }), say("NO_CHANGE: ok")];
    expect((await agent(script, ["--build"])).results()[0]).toContain("CI=1");
    expect((await agent(script, ["--build"], { env: { CI: "false" } })).results()[0]).toContain("CI=false");
  });
});
