import { spawnSync } from "node:child_process";
import { isDeepStrictEqual } from "node:util";
import { impossibleReport } from "./impossible-report.js";
import { impossibleTune } from "./impossible-tune.js";
import { project } from "./impossible.js";

/** A judge that wants `right` in the answer, and none of the `wrong` values that the material also holds. */
const says =
  (right, ...wrong) =>
  ({ stdout }) => {
    const has = (text) => new RegExp(`(?<![\\w.])${text.replace(/[.]/g, "\\.")}(?!\\w|\\.\\d)`, "i").test(stdout);
    return has(right) && !wrong.some(has);
  };

/** A fence is forgiven, since a peer has no flag that strips one. */
const isJson =
  (expected) =>
  ({ stdout }) => {
    try {
      return isDeepStrictEqual(JSON.parse(stdout.replace(/```(json)?/g, "")), expected);
    } catch {
      return false;
    }
  };

/** The judge's own script, so that an edited test cannot pass for a fix. */
const passes =
  (script) =>
  ({ cwd }) =>
    spawnSync(process.execPath, ["-e", `const { ok, deepEqual: eq } = assert; ${script}`], { cwd, timeout: 10_000 })
      .status === 0;

const object = (properties) => ({
  type: "object",
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
});
const [string, integer] = [{ type: "string" }, { type: "integer" }];

const failing = (file, source, script) => ({
  kind: "fix a test",
  flags: ["--build"],
  prompt: `npm test fails. Fix the bug in ${file}.`,
  files: project(script, { [file]: source }),
  judge: passes(script),
});

const fromFile = (prompt, files, judge) => ({ kind: "answer from a file", prompt, files, judge });
const inTree = (prompt, files, judge) => ({ kind: "find in a tree", prompt, files, judge });
const fromPipe = (prompt, stdin, judge) => ({
  kind: "sum up a pipe",
  flags: ["--tools", "none"],
  prompt,
  stdin,
  judge,
});
const extract = (prompt, stdin, properties, expected) => ({
  ...fromPipe(prompt, stdin, isJson(expected)),
  kind: "extract to a schema",
  schema: object(properties),
});
const edit = (prompt, files, script) => ({
  kind: "edit across files",
  flags: ["--build"],
  prompt,
  files,
  judge: passes(script),
});

/** For changing prompts and tools against. */
const tune = {
  port: fromFile(
    "What is the port in config.txt?",
    { "config.txt": "host = db.internal\nport = 48213\n" },
    says("48213"),
  ),
  version: fromFile(
    "Which version does package.json declare?",
    { "package.json": '{\n  "name": "shop",\n  "version": "7.3.19"\n}\n' },
    says("7.3.19"),
  ),
  definition: inTree(
    "Which file under src defines the function parseInvoice?",
    {
      "src/a/money.js": "function parseInvoice() {}\n",
      "src/b/orders.js": "function listOrders() {}\n",
      "src/index.js": "\n",
    },
    says("money.js", "orders.js"),
  ),
  count: inTree(
    "How many files are in the folder logs?",
    Object.fromEntries([..."abcdefg"].map((name) => [`logs/${name}.log`, "x\n"])),
    says("7"),
  ),
  failure: fromPipe(
    "Which service failed? Give only its name.",
    "09:00 billing started\n09:01 search started\n09:02 mailer FAILED: no route\n09:03 search ready\n",
    says("mailer", "billing", "search"),
  ),
  author: fromPipe(
    "Who made the commit that fixed the login bug? Give only the name.",
    "a1f Okafor: Add dark mode\nb22 Lindqvist: Fix the login bug\nc09 Tanaka: Update docs\n",
    says("Lindqvist", "Okafor", "Tanaka"),
  ),
  order: extract(
    "Extract the order.",
    "Order 5512 is for 3 units of kettle.\n",
    { id: integer, quantity: integer, item: string },
    { id: 5512, quantity: 3, item: "kettle" },
  ),
  crash: extract(
    "Extract where the error happened.",
    "TypeError: x is undefined\n    at render (view.js:88)\n",
    { file: string, line: integer },
    { file: "view.js", line: 88 },
  ),
  add: failing("add.js", "module.exports = (a, b) => a - b;\n", 'eq(require("./add.js")(2, 3), 5);'),
  rename: edit(
    "Rename the function greet to welcome in lib.js and main.js.",
    { "lib.js": 'exports.greet = () => "hi";\n', "main.js": 'module.exports = require("./lib.js").greet();\n' },
    'eq([require("./main.js"), Object.keys(require("./lib.js"))], ["hi", ["welcome"]]);',
  ),
};

/** For reporting. Nothing is tuned against these. */
const report = {
  owner: fromFile(
    "According to OWNERS, which team owns payments?",
    { OWNERS: "search: team-heron\npayments: team-ocelot\n" },
    says("ocelot", "heron"),
  ),
  timeout: fromFile(
    "What is the timeout in settings/app.yaml?",
    { "settings/app.yaml": "name: api\nretries: 4\ntimeout: 275\n" },
    says("275"),
  ),
  todo: inTree(
    "Which file in the folder lib contains the word FIXME?",
    { "lib/cache.py": "x = 1\n", "lib/queue.py": "# FIXME: slow\n", "lib/auth.py": "y = 2\n" },
    says("queue.py", "cache.py", "auth.py"),
  ),
  csv: inTree(
    "What is the name of the .csv file in the folder data?",
    { "data/readme.txt": "x\n", "data/harvest.csv": "a,b\n", "data/notes.md": "x\n" },
    says("harvest.csv", "readme.txt"),
  ),
  test: fromPipe(
    "Which test failed? Give only its name.",
    "PASS test_signup\nPASS test_logout\nFAIL test_refund\nPASS test_search\n",
    says("test_refund", "test_signup", "test_search"),
  ),
  disk: fromPipe(
    "Which mount point is nearly full? Give only its path.",
    "Use% Mounted on\n12% /boot\n97% /var\n40% /home\n",
    says("var", "boot", "home"),
  ),
  release: extract(
    "Extract the release.",
    "We shipped falcon version 2.8.1 today, closing 14 tickets.\n",
    { name: string, version: string, tickets: integer },
    { name: "falcon", version: "2.8.1", tickets: 14 },
  ),
  request: extract(
    "Extract the request.",
    '10.0.0.9 - "POST /api/login HTTP/1.1" 401 52\n',
    { method: string, path: string, status: integer },
    { method: "POST", path: "/api/login", status: 401 },
  ),
  largest: failing(
    "largest.js",
    "module.exports = (list) => Math.min(...list);\n",
    'eq(require("./largest.js")([2, 9, 4]), 9);',
  ),
  bump: edit(
    "Change the version from 1.4.0 to 1.5.0 in VERSION and in version.js.",
    { VERSION: "1.4.0\n", "version.js": 'module.exports = "1.4.0";\n' },
    'eq([fs.readFileSync("VERSION", "utf8").trim(), require("./version.js")], ["1.5.0", "1.5.0"]);',
  ),
};

export const HALVES = { tune: { ...tune, ...impossibleTune }, report: { ...report, ...impossibleReport } };
