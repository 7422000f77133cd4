import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { findChecks } from "../../src/checks/detect.js";
import { projectEnv } from "../../src/checks/project-env.js";
import { scratch, writeFiles } from "../support/cli.js";

const js = (test, rest = {}) => JSON.stringify({ scripts: { test }, ...rest });
const PYTEST = "def test_a(): assert 1";
const UNITTEST = "import unittest\nclass A(unittest.TestCase):\n  def test_a(self): pass";
const MAKE = "test:\n\ttrue\n";
const NODE = { "package.json": js("x") };

/** A workspace, with `../bin` as the whole PATH. */
function project(files) {
  const workspace = join(scratch(), "work");
  mkdirSync(workspace);
  writeFiles(workspace, files);
  return { workspace, env: { PATH: join(workspace, "../bin") }, emit: () => {} };
}
const commands = (setup, changed = []) => findChecks(setup, changed).map(({ command }) => command);

describe("the workspace's check", () => {
  test.for([
    [{ "tests/test_a.py": UNITTEST }, "python3 -m unittest discover -s tests"],
    [{ "tests/test_a.py": UNITTEST, "tests/__init__.py": "" }, "python3 -m unittest discover"],
    [{ "a_test.py": UNITTEST }, "python3 -m unittest discover -p '*_test.py'"],
    [{ "tests/test_a.py": UNITTEST, Makefile: MAKE }, "make test"],
    [{ "tests/test_a.py": UNITTEST, "tests/test_b.py": PYTEST }, "pytest"],
    [{ "tests/test_a.py": PYTEST, Makefile: MAKE }, "make test"],
    [{ "tests/test_a.py": PYTEST, Makefile: MAKE, "../bin/pytest": "" }, "pytest"],
    [{ "manage.py": "", "app/tests.py": UNITTEST }, "python3 manage.py test"],
    [{ "test_a.py": PYTEST, "uv.lock": "", "../bin/uv": "" }, "uv run --frozen pytest"],
    [{ "test_a.py": PYTEST, "uv.lock": "", "../bin/uv": "", ".venv/bin/pytest": "" }, "pytest"],
    [{ "test_a.py": PYTEST, "uv.lock": "" }, "pytest"],
    [{ "test_a.py": PYTEST, "poetry.lock": "", "../bin/poetry": "" }, "poetry run pytest"],
    [{ "setup.py": "", "examples/test_a.py": PYTEST, "testing.py": "" }, undefined],
    [{ "Cargo.toml": "[package]\n[workspace]\n" }, "cargo test --workspace"],
    [{ "go.work": "go 1.21\nuse (\n\t./a // one\n\tb\n)\nuse .\n" }, "go test ./a/... ./b/... ./..."],
    [{ "go.mod": "", "../go.work": "use ./other" }, "GOWORK=off go test ./..."],
    [{ "go.mod": "", "../go.work": "use ./work" }, "go test ./..."],
    [{ "pnpm-workspace.yaml": "packages:\n  - 'p/*'\n", "p/a/package.json": js("x") }, "pnpm -r test"],
    [{ "pnpm-workspace.yaml": "packages: [p/*, '!p/a']", "p/a/package.json": js("x") }, undefined],
    [{ "../package.json": js("x") }, "cd .. && npm test"],
    [{ "../package.json": js("x"), ".git/HEAD": "" }, undefined],
    [{ "../pytest.ini": "", "test_a.py": PYTEST }, "cd .. && pytest"],
  ])("%j gives %s", ([files, command]) => {
    expect(commands(project(files))).toEqual(command ? [command] : []);
  });

  test("uv is told which extra holds pytest", () => {
    const settings = '[project.optional-dependencies]\ndocs = ["x"]\nqa = [\n  "pytest>=8",\n]\n';
    const setup = project({ "pyproject.toml": settings, "test_a.py": PYTEST, "uv.lock": "", "../bin/uv": "" });
    expect(commands(setup)).toEqual(["uv run --frozen --extra qa pytest"]);
  });

  test("a manifest in the home folder is not the project's", () => {
    const setup = project({ "../package.json": js("x") });
    expect(commands({ ...setup, env: { HOME: join(setup.workspace, "..") } })).toEqual([]);
  });

  test("looping links are not followed", () => {
    const setup = project({ "tests/test_a.py": PYTEST });
    for (const name of ["a", "b"]) symlinkSync("..", join(setup.workspace, "tests", name));
    expect(commands(setup, ["tests/a/tests/x.py"])[0]).toBe("pytest");
  });

  test("nothing in the workspace is run to find it", () => {
    const setup = project({ "test_a.py": PYTEST, ".venv/bin/python": '#!/bin/sh\n: >"$0.ran"' });
    chmodSync(join(setup.workspace, ".venv/bin/python"), 0o755);
    commands(setup);
    expect(execFileSync("ls", [join(setup.workspace, ".venv/bin")], { encoding: "utf8" })).toBe("python\n");
  });
});

describe("the checks of changed files", () => {
  const members = { "p/a/package.json": js("x"), "other/package.json": js("x") };
  const crates = { "Cargo.toml": '[workspace]\nexclude = ["b"]', "a/Cargo.toml": "", "b/Cargo.toml": "" };

  test.for([
    [{ ...NODE, "pytest.ini": "" }, ["app.py"], ["pytest"]],
    [{ ...NODE, "pytest.ini": "" }, ["app.js", "README.md"], []],
    [{ ...NODE, "api/go.mod": "" }, ["api/gone/a.go", "api/data.json"], ["cd api && go test ./..."]],
    [{ ...NODE, "my api/go.mod": "" }, ["my api/a.go"], ["cd 'my api' && go test ./..."]],
    [{ ...NODE, "api/tests/test_a.py": PYTEST }, ["api/tests/test_a.py"], ["cd api && pytest"]],
    [{ "pytest.ini": "", "pkg/test_a.py": PYTEST, "tests/requirements.txt": "" }, ["pkg/a.py", "tests/a.py"], []],
    [{ ...NODE, "test/cases/a/package.json": js("x") }, ["test/cases/a/a.js"], []],
    [{ ...NODE, "examples/a/go.mod": "", "docs/Makefile": MAKE }, ["examples/a/a.go", "docs/a.md"], []],
    [{ "examples/a/go.mod": "" }, ["examples/a/a.go"], ["cd examples/a && go test ./..."]],
    [{ "fixtures/a/go.mod": "" }, ["fixtures/a/a.go"], []],
    [crates, ["a/a.rs", "b/b.rs"], ["cd b && cargo test"]],
    [
      { "go.work": "use ./a", "a/go.mod": "", "b/go.mod": "" },
      ["a/a.go", "b/b.go"],
      ["cd b && GOWORK=off go test ./..."],
    ],
    [{ "package.json": js("", { workspaces: ["p/*"] }), ...members }, ["p/a/a", "other/a"], ["cd other && npm test"]],
    [{ "package.json": js("turbo test", { workspaces: ["./p/*"] }), ...members }, ["p/a/a.js"], []],
    [{ "package.json": js("x", { workspaces: ["p/*"] }), ...members }, ["p/a/a.js"], ["cd p/a && npm test"]],
  ])("in %j, %j adds %j", ([files, changed, added]) => {
    const setup = project(files);
    expect(commands(setup, changed)).toEqual([...commands(setup), ...added]);
  });

  test("a file in an added folder brings its project", () => {
    const { workspace } = project({ "go.mod": "" });
    expect(commands(project(NODE), [`${workspace}/a/a.go`])).toEqual(["npm test", `cd ${workspace} && go test ./...`]);
  });
});

describe("projectEnv", () => {
  test.for([
    [{ ...NODE, "src/a.js": "" }, {}],
    [{ "setup.py": "", "src/pkg/__init__.py": "" }, { PYTHONPATH: "W/src:W:given" }],
    [{ "setup.py": "", "src/logging/__init__.py": "" }, { PYTHONPATH: "W:given" }],
    [{ "setup.py": "", "types.py": "" }, {}],
    [{ "setup.py": "package_dir={'': 'lib'}", "lib/a.py": "" }, { PYTHONPATH: "W/lib:W:given" }],
    [
      { "test_a.py": "", "venv/bin/python": "" },
      { PYTHONPATH: "W:given", PATH: "W/venv/bin" },
    ],
  ])("%j gives %j", ([files, expected]) => {
    const { workspace } = project(files);
    const added = JSON.stringify(projectEnv(workspace, { PYTHONPATH: "given" }));
    expect(JSON.parse(added.replaceAll(workspace, "W"))).toEqual(expected);
  });
});
