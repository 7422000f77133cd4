import { homedir } from "node:os";
import { describe, expect, test } from "vitest";
import { installed, TASK, world } from "../support/cli.js";
import { call, say } from "../support/replies.js";

const PROJECTS = {
  node: { "package.json": '{"scripts":{"test":"node --test"}}', "a.test.js": 'require("node:assert").ok(true);' },
  pytest: { "pytest.ini": "[pytest]", "test_a.py": "def test_a():\n    assert 1 + 1 == 2\n" },
  cargo: {
    "Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\n',
    "src/lib.rs": "#[test] fn a() { assert_eq!(1 + 1, 2); }",
  },
  go: {
    "go.mod": "module a\ngo 1.18\n",
    "a_test.go": 'package a\nimport "testing"\nfunc TestA(t *testing.T) { t.Log() }\n',
  },
};

describe.skipIf(!installed("bwrap")).concurrent("with the real home folder hidden", () => {
  for (const [program, files] of Object.entries(PROJECTS)) {
    test.skipIf(!installed(program))(`${program} passes a project's tests`, async () => {
      const w = await world([call("run_command", { command: "touch notes" }), say("Done.")], { files });
      const env = { ...process.env, ...w.env, HOME: homedir(), XDG_STATE_HOME: w.home, XDG_CONFIG_HOME: w.home };
      const run = await w.run([...TASK, "--build", "--sandbox"], { env });
      expect(run).toMatchObject({ code: 0, stderr: expect.stringContaining("· passed") });
    });
  }
});
