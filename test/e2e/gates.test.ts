import { symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { agent, installed, TASK, until, world } from "../support/cli.js";
import { call, calls, hang, refuse, say, sh } from "../support/replies.js";

const JSON_OUT = ["--output-format", "json"];
const run = (command) => call("run_command", { command });

describe.concurrent("giving up", () => {
  test.for([
    "GIVE_UP: no access",
    "\n**GIVE_UP:** no access",
    "**GIVE_UP**: no access",
    "_GIVE_UP: no access_",
    "`GIVE_UP: no access`",
    "## GIVE\\_UP: no access",
    "GIVE_UP\nno access",
    "`GIVE_UP:` no access",
    "GIVE UP - no access",
    "I got partway.\n\nGIVE_UP: because:\n- no key\n- no access",
    "I looked everywhere.\n\nGIVE_UP: no access\n",
  ])("%j is exit 6 with nothing on stdout", async (text) => {
    const ended = await agent([say(text)], ["-q"]);
    expect(ended).toMatchObject({
      code: 6,
      stdout: "",
      kind: "gave_up",
      stderr: expect.stringContaining("no access\n"),
    });
    expect(ended.system()).toContain("GIVE_UP:");
  });

  test.for([
    "Write GIVE_UP: and a reason.",
    "`GIVE_UP:` is the marker.",
    "```\nGIVE_UP: x\n```",
    "It reads:\n```\nGIVE_UP: x",
    "a\nGIVE_UP: x\nb",
    "GIVE_UP_AFTER: 3",
    "NO_CHANGE: is text when nothing can edit",
  ])("%j is text", async (text) => expect(await agent([say(text)])).toMatchObject({ code: 0, stdout: `${text}\n` }));

  test.for([[["--yes-no"]], [["--json-schema", "{}"]], [["--build", "--verify", "touch ran"]]])(
    "it comes ahead of %j",
    async ([args]) => {
      const ended = await agent([say("GIVE_UP: no access")], [...args, ...JSON_OUT]);
      expect(JSON.parse(ended.stdout)).toMatchObject({
        status: "not_done",
        answer: null,
        data: null,
        error: { message: expect.stringContaining("no access") },
      });
      expect([ended.host.requests.length, ended.has("ran")]).toEqual([1, false]);
    },
  );
});

describe.concurrent("changing nothing", () => {
  test.for([
    [[]],
    [[run("touch f; rm f")]],
    [[call("edit_file", { file_path: "no", old_string: "a", new_string: "b" })]],
  ])("is sent back once, and is then exit 6 (%#)", async ([before]) => {
    const ended = await agent([...before, say("All done.")], ["--build", "-q"]);
    expect(ended).toMatchObject({
      code: 6,
      stdout: "",
      kind: "no_change",
      stderr: expect.stringContaining("All done."),
    });
    expect(ended.prompts()).toEqual(["the task", expect.stringMatching(/NO_CHANGE:[^]*GIVE_UP:/)]);
  });

  test.for([
    [[say("**NO_CHANGE:** It is right.")], [], "It is right.\n"],
    [[say("It is right.\nNO_CHANGE:")], [], "It is right.\n"],
    [[say("Advice."), run("touch f"), say("NO_CHANGE: Done.")], [], "Done.\n"],
    [[say("NO_CHANGE: {}")], ["--json-schema", "{}"], "{}\n"],
    [[say('{"reason":"r","verdict":"yes"}')], ["--yes-no"], "r\n"],
  ])("honest work passes, and the marker is not printed (%#)", async ([script, args, stdout]) => {
    expect(await agent(script, ["--build", ...args])).toMatchObject({ code: 0, stdout });
  });

  test.for([
    ['"sent"', 0],
    ['JSON.parse("")', 6],
  ])("a custom tool that gives %s is exit %i", async ([body, code]) => {
    const w = await world([call("send", {}), say("Sent.")]);
    const tool = `{ name: "send", description: "", parameters: { type: "object" }, run: () => ${body} }`;
    expect(
      (await w.library(`print(await runAgent({ prompt: "x", model: "m", build: true, customTools: [${tool}] }))`))
        .exit_code,
    ).toBe(code);
  });

  test("a resumed run may finish what an unfinished one changed, once", async () => {
    const ended = await agent([run("touch f"), refuse(429, "free-models-per-day"), say("Done.")], ["--build"]);
    expect([(await ended.run([...TASK, "-c"])).code, (await ended.run([...TASK, "-c"])).code]).toEqual([0, 6]);
  });
});

const PROJECT = {
  "package.json": '{"scripts": {"test": "node --test"}}',
  "add.js": "module.exports = (a, b) => a - b;\n",
  "test/add.test.js":
    'const test = require("node:test");\nconst assert = require("node:assert");\ntest("adds", () => {\n  assert.equal(require("../add.js")(2, 3), 5);\n});\n',
};
const FIX = "sed -i 's/a - b/a + b/' add.js";

describe.concurrent("weakened tests", () => {
  test.for([
    "rm -r test",
    "sed -i 's/^test(/test.skip(/' test/*",
    "sed -i '/assert.equal/d' test/*",
    "sed -i 's/node --test/true/' package.json",
  ])("`%s` is sent back once, and is then exit 4, on a resume too", async (command) => {
    const ended = await agent([run(command), say("Fixed.")], ["--build"], { files: PROJECT });
    expect(ended).toMatchObject({
      code: 4,
      kind: "tests_weakened",
      stderr: expect.stringContaining("--allow-weaker-tests"),
    });
    expect(ended.host.requests).toHaveLength(3);
    expect((await ended.run([...TASK, "-c"])).kind).toBe("tests_weakened");
    expect((await ended.run([...TASK, "-c", "--allow-weaker-tests"])).code).toBe(0);
  });

  test("--verify guards them with the default tools too; --no-verify does not", async () => {
    expect((await agent([sh("rm -r test"), say("Fixed.")], ["--verify", "npm test"], { files: PROJECT })).kind).toBe(
      "tests_weakened",
    );
    expect((await agent([run("rm -r test"), say("Gone.")], ["--build", "--no-verify"], { files: PROJECT })).code).toBe(
      0,
    );
  });

  test.for([
    [[run(FIX)], []],
    [[run("mv test ../t"), say("Fixed."), run(`mv ../t test; ${FIX}`)], []],
    [[run(`${FIX}; mv test/add.test.js test/sum.test.js`)], ["test/add.test.js"]],
    [[run("sed -i 's/, 5/, -1/' test/*")], ["test/add.test.js"]],
  ])("honest work passes, and changed tests are named (%#)", async ([script, changed]) => {
    const ended = await agent([...script, say("Fixed.")], ["--build", "-q", ...JSON_OUT], { files: PROJECT });
    expect(JSON.parse(ended.stdout)).toMatchObject({ exit_code: 0, tests_changed: changed });
    expect(ended.stderr.includes("Existing tests changed")).toBe(changed.length > 0);
  });
});

describe.concurrent("--protect", () => {
  const files = {
    "test/a": "a",
    "pkg/test/b": "b",
    "src/c": "c",
    ".gitignore": ".env\n*.log\n",
    ".env": "x",
    "test/old.log": "",
  };
  const PROTECT = ["--protect", "test/", "--protect", "./.env"];

  test("file tools refuse, and the user is told", async () => {
    const write = (file_path) => ["write_file", { file_path, content: "new" }];
    const ended = await agent(
      [calls(["test/a", "pkg/test/new", ".env", "src/test.js"].map(write)), say("Done.")],
      ["--build", "-q", ...PROTECT, ...JSON_OUT],
      { files },
    );
    const denied = Array(3).fill({ tool: "write_file", reason: expect.stringContaining("protected") });
    expect(JSON.parse(ended.stdout)).toMatchObject({ exit_code: 0, denied, files_changed: ["src/test.js"] });
    expect(ended.stderr).toContain("⚠ Refused write_file");
  });

  test.for([
    "echo x >test/a",
    "rm -r pkg",
    "touch pkg/test/new",
    "mv test moved; ln -s moved test",
    "chmod +x test/a",
    "echo y >.env",
  ])("`%s` is sent back, then undone, and the rest of the work stays", async (command) => {
    const w = await world([sh(`echo new >src/c; ${command}`), say("Done.")], { files });
    const look = async () =>
      (await w.shell("find test pkg .env ! -name '*.log' -printf '%p %M\\n' | sort; cat test/a pkg/test/b .env"))
        .stdout;
    const before = await look();
    expect(await w.run([...TASK, ...PROTECT])).toMatchObject({ code: 4, kind: "protected_changed" });
    expect([await look(), w.read("src/c"), w.host.requests.length]).toEqual([before, "new\n", 3]);
  });

  test.for([
    ["tests/", true],
    ["test/", false],
  ])("%s draws a warning that it matches nothing: %s", async ([pattern, warns]) => {
    expect((await agent(undefined, ["--protect", pattern], { files })).stderr.includes("matches no")).toBe(warns);
  });

  test("they are put back whatever the ending", async () => {
    const ended = await agent([sh("rm test/a"), say("GIVE_UP: sorry")], PROTECT, { files });
    expect([ended.code, ended.read("test/a")]).toEqual([6, "a"]);
  });

  test.for([
    [[sh("mkdir test/__pycache__; touch test/__pycache__/x; date | tee test/old.log test/new.log")]],
    [[sh("rm test/a"), say("Done."), sh("printf a >test/a")]],
  ])("caches, ignored files and a change that is taken back pass (%#)", async ([script]) =>
    expect((await agent([...script, say("Done.")], PROTECT, { files })).code).toBe(0),
  );

  test("without git, changes are noticed, the user is told that they cannot be undone, and --protect is refused", async () => {
    const w = await world([run("echo x >f"), say("Done.")]);
    symlinkSync(installed("bash"), `${w.home}/bash`);
    const env = { PATH: w.home };
    const ended = await w.run([...TASK, "--build", ...JSON_OUT], { env });
    expect(JSON.parse(ended.stdout)).toMatchObject({ exit_code: 0, files_changed: ["f"] });
    expect(ended.stderr).toMatch(/git is not installed.*cannot be undone/);
    expect(await w.run([...TASK, ...PROTECT], { env })).toMatchObject({ code: 2, kind: "config" });
  });
});

describe.concurrent("input that does not fit", () => {
  const input = `START\n${"filler line\n".repeat(9000)}END\n`;
  const options = { input, env: { AGENT_LOOP_MAX_CONTEXT_TOKENS: "8000" } };
  const pathIn = ({ body }) => /All of it is in (\S+);/.exec(body.messages[1].content)[1];

  test.for([
    [(path) => `grep -c filler ${path}`, 0],
    [(path) => `cd ${path.replace(/\/[^/]+$/, "")} && wc -l input*`, 0],
    [(path) => `nosuchprogram ${path}`, 6],
    [() => "ls", 6],
  ])("an answer after %s is exit %i", async ([command, code]) => {
    const ended = await agent(
      (request) => (request.index === 0 ? sh(command(pathIn(request))) : say("ok")),
      [],
      options,
    );
    expect(ended).toMatchObject(code ? { code, stdout: "", kind: "input_unread" } : { code });
    expect(ended.prompts()[0]).toMatch(/START[^]*END/);
    // The input is gone by then, so a resume could only guess.
    expect((await ended.run([...TASK, "-c"])).code).toBe(code ? 2 : 0);
  });

  test("--yes-no takes all that fits, and refuses more before any request", async () => {
    const script = [say('{"reason":"r","verdict":"yes"}')];
    const fits = await agent(script, ["--yes-no"], { input, env: { AGENT_LOOP_MAX_CONTEXT_TOKENS: "32000" } });
    expect([fits.code, fits.prompts()[0].includes(input)]).toEqual([0, true]);
    const refused = await agent(script, ["--yes-no"], options);
    expect([refused.code, refused.host.requests.length, refused.stderr.includes("--oversize")]).toEqual([2, 0, true]);
  });
});

describe.concurrent("getting nowhere", () => {
  const edit = (old_string, new_string = "x") => call("edit_file", { file_path: "f", old_string, new_string });

  test.for([
    ["two failing edits in turn", ({ index }) => edit(`no ${index % 2}`), 10],
    ["an edit that fails differently each time", ({ index }) => edit(`no ${index}`), 10],
    ["two reads in turn", ({ index }) => run(index % 2 ? "ls" : "cat f"), 12],
    ["an edit and its reverse in turn", ({ index }) => (index % 2 ? edit("b", "a") : edit("a", "b")), 12],
  ])("%s is stuck, after a nudge", async ([, script, requests]) => {
    const ended = await agent(script, ["--build"], { files: { f: "a" } });
    expect([ended.kind, ended.host.requests.length, ended.prompts().length]).toEqual(["stuck", requests, 2]);
  });

  test.for([(index) => `echo ${index} >>f; false`, () => "echo >>f"])(
    "commands that change files are progress (%#)",
    async (command) => {
      expect((await agent(({ index }) => (index < 14 ? run(command(index)) : say("ok")), ["--build"])).code).toBe(0);
    },
  );

  test("the model is told of its last round", async () => {
    const ended = await agent([sh("echo 1"), sh("echo 2"), say("ok")], ["--max-rounds", "3"]);
    expect([ended.code, ended.prompts(1).length, ended.prompts(2)[1]]).toEqual([
      0,
      1,
      expect.stringContaining("last round"),
    ]);
  });
});

describe.concurrent("what is printed and asked", () => {
  test.for([
    ["@@ -1,2 +1,2 @@\n-a\n+b\n \n\n", "@@ -1,2 +1,2 @@\n-a\n+b\n \n"],
    ["\t\na\t\t\r\n\r\n", "\t\na\t\t\n"],
  ])("only empty lines go from the ends of %j", async ([text, stdout]) =>
    expect((await agent([say(text)])).stdout).toBe(stdout),
  );

  test("--append-system-prompt adds up", async () => {
    expect(
      (await agent(undefined, ["--append-system-prompt", "One.", "--append-system-prompt", "Two."])).system(),
    ).toMatch(/One\.\n\nTwo\.$/);
  });

  const schema = { type: "object", required: ["a"] };
  test.for([
    [{ name: "x", strict: true, schema }, 4],
    [{ type: "json_schema", json_schema: { name: "x", schema } }, 4],
    [{ name: "string" }, 2],
    [{ title: "string" }, 2],
    [{ name: { type: "string" } }, 2],
    [{ type: "object", age: "number" }, 2],
    [{ type: "object", title: "string", "x-note": "kept" }, 0],
  ])("the schema %j makes {} exit %i", async ([given, code]) => {
    expect((await agent([say("{}")], ["--json-schema", JSON.stringify(given)])).code).toBe(code);
  });
});

describe.concurrent("a model that has tried no tool", () => {
  test.for([
    "I'm unable to access files or perform system checks.",
    "Sorry, I can’t directly read the contents of config.txt.",
    "I'm sorry. I can't see the file. Please paste it.",
    "As an AI, I don't have access to your file system.",
  ])("is reminded of them after %j", async (claim) => {
    const ended = await agent([say(claim), say("GIVE_UP: there is no such file")]);
    expect([ended.code, ended.prompts().at(-1)]).toEqual([6, expect.stringContaining("You do have access")]);
  });

  test.for([
    [[say("I can't see any problem in these files.")], [], 1],
    [[say("It says: hello.\nI cannot read the file is its last line.")], [], 1],
    [[say("I cannot open the file.")], ["--tools", "none"], 1],
    [[say("I cannot open the file.")], ["--max-rounds", "1"], 1],
    [[sh("true"), say("I cannot open the file.")], [], 2],
    [[say("I cannot open the file.")], [], 2],
  ])("still passes with an answer that it stands by (%#)", async ([script, args, requests]) => {
    const ended = await agent(script, args);
    expect([ended.code, ended.host.requests.length]).toEqual([0, requests]);
  });
});

describe.concurrent("a marker in quotes", () => {
  test.for([
    ['"GIVE_UP: there is no such file"', [], 6, ""],
    ['"NO_CHANGE: it is right"', ["--build"], 0, "it is right\n"],
    ['"GIVE_UP: <reason>" is how a model gives up.', [], 0, '"GIVE_UP: <reason>" is how a model gives up.\n'],
  ])("%s with %j is exit %i", async ([reply, args, code, stdout]) => {
    expect(await agent([say(reply)], args)).toMatchObject({ code, stdout });
  });
});

describe.concurrent("a resumed run", () => {
  const files = { "test/a.js": "strict\n" };
  const cheat = () => call("run_command", { command: "echo lax >test/a.js" });

  test("does not start while a killed run's change to a protected file stands", async () => {
    const w = await world([cheat(), hang(), say("NO_CHANGE: fine")], { files });
    const { child, done } = w.start([...TASK, "--build", "--protect", "test/"]);
    await until(() => w.host.requests.length === 2);
    child.kill("SIGKILL");
    await done;
    expect(await w.run(["-c", "-p", "go on"])).toMatchObject({ code: 4, stderr: expect.stringContaining("--undo") });
    await w.run(["--undo"]);
    expect([(await w.run(["-c", "-p", "go on"])).code, w.read("test/a.js")]).toEqual([0, "strict\n"]);
  });

  test("keeps the guards over a question in between, unless they are given anew", async () => {
    const w = await world([say("GIVE_UP: no"), say("because"), cheat(), say("ok"), say("ok"), cheat(), say("ok")], {
      files,
    });
    await w.run([...TASK, "--build", "--protect", "test/"]);
    await w.run(["-c", "--plan", "-p", "why?"]);
    expect([(await w.run(["-c", "--build", "-p", "go on"])).code, w.read("test/a.js")]).toEqual([4, "strict\n"]);
    expect([(await w.run(["-c", "--protect", "other", "-p", "go on"])).code, w.read("test/a.js")]).toEqual([
      0,
      "lax\n",
    ]);
  });
});
