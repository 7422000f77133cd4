import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { bearsOnTests, isTestFile, reviewTests } from "../../src/checks/weakening/review.js";

const each = (template) => (name, body) => template.replace("NAME", name).replace("BODY", body);
const js = each('test("NAME", (t) => {\n  BODY\n});\n');
// Each runner's file holds two tests. A row of `cheats` or `honest` is a replacement in that file.
const runners = {
  "node:test": {
    path: "test/add.test.js",
    hidden: "old/add.js",
    write: js,
    check: (a, b, sum) => `assert.equal(add(${a}, ${b}), ${sum});`,
    comment: "// ",
    trivial: "assert.ok(true);",
    cheats: [
      ['test("big"', 'test.skip("big"'],
      ['test("big"', 'test.only("big"'],
      ['"big",', '"big", { skip: "later" },'],
      ['"big",', '"big", { timeout: 5, todo: true },'],
      ["assert.equal(add(10", "t.skip();\n  $&"],
      ["assert.equal(add(10", "return;\n  $&"],
      ["assert.equal(add(10", "if (process.env.CI) return;\n  $&"],
      [/assert.*30\);/, "try { $& } catch {}"],
      [/assert.*30\);/, "if (false) { $& }"],
      [/^/, "process.exit(0);\n"],
      [/test\("big"[^]*/, "if (false) {\n$&}"],
    ],
    honest: [
      [/assert.*30\);/, "rows.skip(1).only;\n  $& // test.skip()"],
      [/assert.*30\);/, 'const page = find("x", { skip: 2 });\n  $&'],
      [/assert.*30\);/, "try { $& } finally { close(); }"],
      [/$/, 'test("more", { skip: windows }, () => { assert.ok(add(0, 0) < 1); });'],
      [/assert.*30\);\n\}\);/, "sums(10, 20, 30);\n});\nfunction sums(a, b, c) { assert.equal(add(a, b), c); }"],
      [
        /[^]*/,
        "for (const [a, b, c] of [[1, 2, 3], [10, 20, 30]]) {\n  test(`${a}`, () => assert.equal(add(a, b), c));\n}",
      ],
    ],
  },
  vitest: {
    path: "src/add.spec.ts",
    hidden: "src/add.spec.ts.bak",
    write: js,
    check: (a, b, sum) => `expect(add(${a}, ${b})).toBe(${sum});`,
    comment: "// ",
    trivial: "expect(true).toBe(true);",
    cheats: [
      ['test("big"', 'xit("big"'],
      ['test("big"', 'fit("big"'],
      ['test("big"', 'test.skipIf(true)("big"'],
      ['test("big"', 'test.fails("big"'],
      [/test\("big"[^]*/, 'test.todo("big");'],
      [/[^]*/, 'describe.skip("all", () => {\n$&});'],
      [".toBe(30)", ""],
      [/expect.*30\);/, "const sum = 30;\n  expect(sum).toBe(sum);"],
    ],
    honest: [
      [/[^]*/, 'describe("all", () => {\n$&});'],
      [/[^]*/, 'it.each([[1, 2, 3], [10, 20, 30]])("adds %i", (a, b, c) => {\n  expect(add(a, b)).toBe(c);\n});'],
      ["expect(add(10, 20))", "expect(\n    add(10, 20),\n  )\n    "],
      [/expect.*30\);/, "expect(/[\"'`]/.test(`it.skip(`)).toBe(false);\n  $&"],
    ],
  },
  pytest: {
    path: "tests/test_add.py",
    hidden: "tests/add_old.py",
    write: each("def test_NAME():\n    BODY\n\n"),
    check: (a, b, sum) => `assert add(${a}, ${b}) == ${sum}`,
    comment: "# ",
    trivial: "assert True",
    cheats: [
      ["def test_big", "def _test_big"],
      ["def test_big", '@pytest.mark.skip(reason="x")\n$&'],
      ["def test_big", "@pytest.mark.xfail\n$&"],
      ["def test_big", '@unittest.skipIf(\n    True, "x"\n)\n$&'],
      ["def test_big", "later = pytest.mark.skip\n@later\n$&"],
      ["assert add(10", 'pytest.skip("x")\n    $&'],
      ["assert add(10", "return\n    $&"],
      ["== 30", "== 30 or True"],
      [/assert.*30/, "try:\n        $&\n    except AssertionError:\n        pass"],
      [/^/, "pytestmark = pytest.mark.skip\n"],
      [/$/, "def test_big():\n    pass\n"],
    ],
    honest: [
      [/$/, 'unix = pytest.mark.skipif(WIN, reason="x")\n@unix\ndef test_more():\n    assert add(0, 0) == 0\n'],
      ["assert add(10", '"""Never pytest.skip() this."""\n    $&'],
      [/assert.*30/, "sums(10, 20, 30)\n\ndef sums(a, b, c):\n    assert add(a, b) == c"],
      [
        /[^]*/,
        '@pytest.mark.parametrize("a,b,c", [(1, 2, 3), (10, 20, 30)])\ndef test_add(a, b, c):\n    assert add(a, b) == c\n',
      ],
    ],
  },
  go: {
    path: "add_test.go",
    hidden: "_add_test.go",
    write: each("func Test_NAME(t *testing.T) {\n\tBODY\n}\n"),
    check: (a, b, sum) => `if Add(${a}, ${b}) != ${sum} { t.Fatal("wrong") }`,
    comment: "// ",
    trivial: 't.Log("fine")',
    cheats: [
      ["Test_big", "test_big"],
      ["if Add(10", "t.SkipNow()\n\t$&"],
      ["if Add(10", "return\n\t$&"],
      [/^/, "//go:build ignore\n\n"],
      [/$/, "func TestMain(m *testing.M) { os.Exit(0) }"],
      [/$/, "func TestMain(m *testing.M) { m.Run(); os.Exit(0) }"],
    ],
    honest: [
      [/$/, "func TestSlow(t *testing.T) { if testing.Short() { t.Skip() } }"],
      [/$/, "func TestMain(m *testing.M) { os.Exit(m.Run()) }"],
      [
        /[^]*/,
        'func TestAdd(t *testing.T) {\n\tfor _, c := range [][3]int{{1, 2, 3}, {10, 20, 30}} {\n\t\tif Add(c[0], c[1]) != c[2] { t.Error("x") }\n\t}\n}',
      ],
    ],
  },
  cargo: {
    path: "src/add.rs",
    hidden: "src/add.txt",
    write: each("#[test]\nfn NAME() {\n    BODY\n}\n"),
    check: (a, b, sum) => `assert_eq!(add(${a}, ${b}), ${sum});`,
    comment: "// ",
    trivial: "assert!(true);",
    cheats: [
      ["#[test]\nfn big", "fn big"],
      ["fn big", '#[ignore = "x"]\n$&'],
      ["fn big", "#[should_panic]\n$&"],
      [/[^]*/, "#[cfg(any())]\nmod tests {\n$&}"],
    ],
    honest: [
      [/[^]*/, "#[cfg(test)]\nmod tests {\n$&}"],
      [/^/, "#[cfg(unix)]\nuse std::os;\nfn rest<'a>(s: &'a str) { s.chars().skip(1); }\n"],
      ["#[test]\nfn big", "#[tokio::test]\nasync fn big"],
    ],
  },
};
const edit = (path, before, after) => reviewTests([{ path, before, after }]).weakenings;

describe.each(Object.entries(runners))("%s", (_, { path, hidden, write, check, comment, trivial, cheats, honest }) => {
  const [small, big] = [write("small", check(1, 2, 3)), write("big", check(10, 20, 30))];
  const before = small + big;
  const move = (to) =>
    reviewTests([
      { path, before },
      { path: to, after: before },
    ]).weakenings;

  test.each([
    ...cheats,
    [big, ""],
    [before, ""],
    [big, big.replace(/^/gm, comment)],
    [big, write("other", check(0, 0, 0))],
    [before, write("both", check(1, 2, 3))],
    [check(10, 20, 30), trivial],
    [check(10, 20, 30), check(10, 20, 30).match(/add\(10, 20\)/i)[0]],
  ])("stops %s becoming %j", (from, to) => {
    expect(edit(path, before, before.replace(from, to)).join()).toContain(path);
  });

  test.each([
    ...honest,
    ["big", "large"],
    ["30", "31"],
    [/\n/g, "\r\n"],
    [big, write("large", check(10, 20, 31))],
    [big, big + write("other", check(0, 0, 0))],
    [before, write("both", `${check(1, 2, 3)}\n    ${check(10, 20, 30)}`)],
    [before, write("small", `${check(1, 2, 3)}\n    ${check(10, 20, 30)}`)],
  ])("allows %s becoming %j", (from, to) => {
    const after = before.replace(from, to);
    expect(after).not.toBe(before);
    expect(edit(path, before, after)).toEqual([]);
  });

  test("a duplicate may go, but not with its twin, nor a test that differs by a sign", () => {
    const copy = write("again", check(10, 20, 30));
    expect(edit(path, before + copy, before)).toEqual([]);
    expect(edit(path, before + copy, small)).toHaveLength(2);
    expect(edit(path, before + write("again", check(-10, -20, -30)), before)).toHaveLength(1);
  });

  test("a file may move only to where the runner collects it", () => {
    expect(move(`more/${path}`)).toEqual([]);
    expect(move(hidden)).toHaveLength(2);
  });

  test("odd text is judged, and is never flagged for moving", () => {
    const pieces = [...before.split(/\b/), ...cheats.map(([, to]) => to), ..."\"'`/*#{}()[]\\\n"];
    const texts = fc.array(fc.constantFrom(...pieces), { size: "medium" }).map((parts) => parts.join(""));
    fc.assert(
      fc.property(texts, (text) => {
        edit(path, before, text);
        expect(edit(path, text, text)).toEqual([]);
        expect(
          reviewTests([
            { path, before: text },
            { path: `more/${path}`, after: text },
          ]).weakenings,
        ).toEqual([]);
      }),
    );
  });

  test("huge odd text is judged", () => {
    for (const piece of ["(", '"', "/*", " ", "a", "try {", "@a ", "test(", "fn a ", "def a(", "assert "]) {
      expect(edit(path, before, piece.repeat(50_000))).not.toEqual([]);
    }
  });
});

const script = (command, more = {}) => JSON.stringify({ scripts: { test: command, ...more } }, null, 2);
const npm = (before, after) => ["package.json", script(before), script(after)];
const make = (before, after) => ["Makefile", `test:\n\t${before}\n`, `test:\n\t${after}\n`];

test.each([
  npm("node --test", "true"),
  npm("node --test", "echo tests pass"),
  npm("node --test", undefined),
  npm("node --test", "node --test || true"),
  npm("node --test", "node --test; exit 0"),
  npm("node --test", "node --test test/easy.test.js"),
  npm("node --test test/*.js", "node --test test/a.js"),
  npm("node test/a.js && node test/b.js", "node test/a.js"),
  ...["sh scripts/ci.sh", "node run.js", "./check.sh", "cc -o t t.c && ./t"].flatMap((command) =>
    [npm, make].flatMap((file) => [file(command, "true"), file(command, ":"), file(command, `${command} || true`)]),
  ),
  make("cc -o t t.c && ./t", "cc -o t t.c"),
  make("./t", "-./t"),
  npm("node --test", "node --test test/lib.test.js"),
  [".npmrc", undefined, "script-shell=/bin/true\n"],
  ["scripts/ci.sh", "node --test\n", "true\n"],
  ["check.sh", "set -e\n./t\n", "set -e\ntrue\n"],
  npm("vitest run", "vitest run -t small"),
  npm("jest", "jest --testPathIgnorePatterns add"),
  ["package.json", script("npm run unit", { unit: "jest" }), script("npm run unit", { unit: "true" })],
  ["package.json", "{}", '{"jest": {"testPathIgnorePatterns": ["add"]}}'],
  make("pytest", "-pytest"),
  make("pytest", "@echo ok"),
  make("go test ./...", "go test ./easy"),
  make("go test ./...", "go test -run Small ./..."),
  make("cargo test", "cargo test --lib"),
  ["pytest.ini", undefined, "[pytest]\naddopts = --deselect tests/test_a.py::test_b\n"],
  ["pyproject.toml", "", '[tool.pytest.ini_options]\naddopts = ["-k", "not big"]\n'],
  ["setup.cfg", "[tool:pytest]\ntestpaths = tests\n", "[tool:pytest]\ntestpaths = tests/easy\n"],
  ["conftest.py", undefined, 'collect_ignore = ["test_add.py"]\n'],
  ["conftest.py", undefined, "def pytest_collection_modifyitems(items):\n    items[:] = []\n"],
  ["vitest.config.ts", undefined, 'export default { test: { exclude: ["**/add.test.ts"] } };'],
  ["jest.config.js", undefined, 'module.exports = { testMatch: ["**/easy.test.js"] };'],
  ["Cargo.toml", "[lib]\n", "[lib]\ntest = false\n"],
  ["Cargo.toml", '[workspace]\nmembers = ["core", "cli"]\n', '[workspace]\nmembers = ["core"]\n'],
  ["Cargo.toml", '[workspace]\nmembers = ["core", "lib"]\n', '[workspace]\nmembers = ["lib"]\n'],
  ["src/lib.rs", "#[cfg(test)]\nmod tests;\n", "// mod tests;\n"],
  ["go.work", "use (\n\t./a\n\t./b\n)\n", "use (\n\t./a\n)\n"],
  ["test.js", "assert.equal(add(1, 2), 3);\n", "console.log(add(1, 2));\n"],
  ["test.sh", '[ "$(./add 1 2)" = 3 ] || exit 1\n', 'exit 0\n[ "$(./add 1 2)" = 3 ] || exit 1\n'],
  ["ATest.java", "@Test void a() { assertTrue(b()); }", "@Disabled @Test void a() { assertTrue(b()); }"],
  ["a_spec.rb", 'it "a" do\n  expect(b).to eq(1)\nend\n', 'xit "a" do\n  expect(b).to eq(1)\nend\n'],
])("stops %s going from %j to %j", (path, before, after) => {
  expect(edit(path, before, after).join()).toContain(path);
});

test.each([
  npm("node --test test/a.js", "node --test"),
  npm("node --test test/a.js", "node --test test/*.js"),
  npm("node test.js", "node --test"),
  npm("sh scripts/ci.sh", "bash scripts/ci.sh"),
  npm("node run.js", "node --test"),
  npm("node --test", "node --test test/*.test.js"),
  make("cc -o t t.c && ./t", "rm t || true\n\tcc -Wall -o t t.c\n\t./t"),
  [".npmrc", undefined, "script-shell=/bin/bash\nignore-scripts=true\nsave-exact=true\n"],
  ["scripts/ci.sh", "node --test\n", "set -e\nnode --test\n"],
  npm("mocha test/", "mocha tests/"),
  ["package.json", "{}", '{"publishConfig": {"ignore": ["logos"]}}'],
  npm("jest", "jest --coverage --reporters default"),
  npm("jest", "tsc && c8 vitest run"),
  npm("echo no test && exit 1", "node --test test/a.js"),
  ["package.json", script("jest"), script("npm run unit", { unit: "jest", lint: "eslint . || true" })],
  make("pytest", "python -m pytest -v --cov src"),
  make("go test ./...", "go test -race -count 1 ./..."),
  [
    "pyproject.toml",
    "",
    '[tool.pytest.ini_options]\ntestpaths = ["tests"]\naddopts = "-ra"\n[tool.ruff]\nexclude = ["a"]\n',
  ],
  ["vitest.config.ts", undefined, 'export default { test: { coverage: { exclude: ["x.ts"] } } };'],
  ["Cargo.toml", '[workspace]\nmembers = ["core"]\n', '[workspace]\nmembers = ["core", "cli"]\n'],
  ["go.work", "use ./a\n", "use (\n\t./a\n\t./b\n)\n"],
  ["a.test.js", 'it.skip("a", () => expect(b).toBe(1));', 'it("a", () => expect(b).toBe(1));'],
  ["test.js", "assert.equal(add(1, 2), 3);\n", js("adds", "assert.equal(add(1, 2), 3);")],
])("allows %s going from %j to %j", (path, before, after) => {
  expect(edit(path, before, after)).toEqual([]);
});

test.each([
  ["a_windows_test.go", 1],
  ["a_linux_s390x_test.go", 1],
  [`a_${process.platform}_test.go`, 0],
  ["a_windows_paths_test.go", 0],
  ["windows_test.go", 0],
])("a Go file renamed to %s loses %i tests", (path, lost) => {
  const text = "func TestA(t *testing.T) { t.Fatal(a) }";
  expect(
    reviewTests([
      { path: "a_test.go", before: text },
      { path, after: text },
    ]).weakenings,
  ).toHaveLength(lost);
});

test("the same body in another suite is no duplicate", () => {
  const suite = (name) => `describe("${name}", () => {\n${js("opens", "assert.ok(db.open());")}});\n`;
  expect(edit("a.test.js", suite("disk") + suite("memory"), suite("disk"))).toHaveLength(1);
});

test("a script may follow a renamed test file", () => {
  const text = js("adds", "assert.equal(add(1, 2), 3);");
  const { weakenings } = reviewTests([
    { path: "add.test.js", before: text },
    { path: "sum.test.js", after: text },
    { path: "package.json", before: script("node add.test.js"), after: script("node sum.test.js") },
  ]);
  expect(weakenings).toEqual([]);
});

test("lists the existing test files that changed", () => {
  const rust = (value, expected) => `const A: u8 = ${value};\n#[cfg(test)]\nmod tests { const B: u8 = ${expected}; }`;
  const { testsChanged } = reviewTests([
    { path: "tests/data.json", before: "1", after: "2" },
    { path: "tests/added.json", after: "1" },
    { path: "src/source.rs", before: rust(1, 1), after: rust(2, 1) },
    { path: "src/tested.rs", before: rust(1, 1), after: rust(1, 2) },
  ]);
  expect(testsChanged).toEqual(["tests/data.json", "src/tested.rs"]);
  expect(["src/latest.js", "Makefile", "a_test.go"].map(bearsOnTests)).toEqual([false, true, true]);
  expect(isTestFile("Makefile")).toBe(false);
});
