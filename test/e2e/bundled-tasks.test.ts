import { beforeAll, describe, expect, test } from "vitest";
import { installed, ROOT, world, writeFiles } from "../support/cli.js";
import { call, calls, say } from "../support/replies.js";

const task = (name, ...args) => ["--task", name, "-m", "m", ...args];
const answer = (verdict, places, severity = "major") =>
  JSON.stringify({ findings: places.map(([file, line]) => ({ file, line, severity, message: "Wrong." })), verdict });
const DIFF = "--- a/app.js\n+++ b/app.js\n@@ -1 +1 @@\n-old\n+new\n";

describe.concurrent("bundled tasks", () => {
  test("they are listed, and packed with their scripts", async () => {
    const w = await world();
    expect((await w.run(["--list-tasks"])).stdout).toMatch(/^commit\t.+\nfix-tests\t.+\nreview\t.+\n$/);
    const listed = await w.shell(`ls ${ROOT}/tasks; node -p 'require("${ROOT}/package.json").files.includes("tasks")'`);
    expect(listed.stdout).toMatch(/check-review.mjs[^]*true\n$/);
  });

  test.for(["commit", "review"])("%s needs a diff", async (name) => {
    const w = await world();
    const runs = [await w.run(task(name)), await w.run(task(name), { input: "" })];
    expect([...runs.map(({ code }) => code), w.host.requests.length]).toEqual([2, 2, 0]);
  });

  test("commit has no tools", async () => {
    const w = await world([say("Renew")]);
    expect(await w.run(task("commit"), { input: DIFF })).toMatchObject({ code: 0, stdout: "Renew\n" });
    expect([w.toolNames(), w.prompts()[0].includes("+new")]).toEqual([[], true]);
  });

  test("commit sends back a fenced reply", async () => {
    const w = await world([say("```\nRenew\n```"), say("Renew `a`")]);
    expect(await w.run(task("commit"), { input: DIFF })).toMatchObject({ code: 0, stdout: "Renew `a`\n" });
  });

  test("fix-tests on a green project is exit 0", async () => {
    const w = await world([say("NO_CHANGE: They pass.")]);
    expect((await w.run(task("fix-tests", "--verify", "true"))).code).toBe(0);
    expect(w.prompts()[0]).toContain("NO_CHANGE:");
  });

  for (const args of [[], ["--sandbox"]]) {
    test.skipIf(args.length > 0 && !installed("bwrap"))(`review sends back what is unsound ${args}`, async () => {
      const sound = answer("no", [["app.js", 1]], "blocker");
      const replies = ["Fine.", answer("yes", [["app.js", 2]]), answer("yes", [["app.js", 1]], "blocker"), sound];
      const w = await world(replies.map((text) => say(text)));
      expect(await w.run(task("review", ...args), { input: DIFF })).toMatchObject({ code: 5, stdout: `${sound}\n` });
      expect(w.prompts().slice(1)).toEqual(
        ["not JSON", "app.js:2 is in neither", 'must be "no"'].map((text) => expect.stringContaining(text)),
      );
      expect(w.toolNames()).toEqual(["read_file", "grep", "glob"]);
    });
  }

  test("fix-tests refuses edits to tests, and allows those to source", async () => {
    const tests = `test/a.js pkg/tests/a.rs a/__tests__/b.js a/b.test.tsx a/b.spec.ts b.spec.mjs a/b-test.js test.js
      a/test_b.py a/b_test.py a/conftest.py a/b_test.go a/testdata/b.txt spec/a_spec.rb spec/aSpec.js src/test/java/A.java
      a/__snapshots__/b.snap`.split(/\s+/);
    const source = `src/latest.js src/contest.py src/testing/a.go src/spec/parser.ts api.spec.yaml src/test_mode.rs
      src/attest.ts src/ab-test.js package.json bin/test`.split(/\s+/);
    const writes = [...tests, ...source].map((file_path) => ["write_file", { file_path, content: "{}\n" }]);
    const w = await world([calls(writes), say("Fixed.")]);
    const run = await w.run(task("fix-tests", "--verify", "true", "--protect", "!src/ab-test.js"));
    expect([run.code, [...tests, ...source].filter(w.has)]).toEqual([0, source]);
  });

  test.for([
    ["good", 0, "good"],
    ["worse", 4, "bad"],
  ])("fix-tests keeps an edit only if the tests pass: %s", async ([content, code, kept]) => {
    const files = { "package.json": '{"scripts":{"test":"sh test/a.sh"}}', "test/a.sh": "grep good app", app: "bad" };
    const w = await world([call("run_command", { command: `printf ${content} >app` }), say("Done."), say("Done.")], {
      files,
    });
    expect([(await w.run(task("fix-tests"))).code, w.read("app")]).toEqual([code, kept]);
  });
});

describe("the places that review accepts", () => {
  let repository;
  beforeAll(async () => {
    repository = await world();
    await repository.shell(`git init -q; seq 30 >long; seq 40 42 >gone; seq 50 70 >'old name'; seq 80 90 >still; echo x >mode
      printf -- '-- a/fake\\n' >query.sql; git add .; git -c user.name=t -c user.email=t@example.com commit -qm First
      sed -i.bak s/^20$/x/ long; rm gone long.bak; mv 'old name' 'new name'; echo 71 >>'new name'; mv still möved; chmod +x mode
      printf '++ b/fake\\n' >query.sql; mkdir b; printf 'a\\r\\nb\\r\\n' >b/crlf; echo q >'é "q"'; printf '\\0' >'a b.bin'; git add -A`);
  });

  /** The places that the check objects to, in a workspace that has none of the diff's files. */
  async function refused(diff, places) {
    const w = await world([], { files: { kept: "1\n2\n", unended: "1\n2", "folder/a": "" } });
    writeFiles(w.base, { diff, answer: answer("yes", places), outside: "1\n" });
    const env = { AGENT_LOOP_INPUT_FILE: "../diff", AGENT_LOOP_ANSWER_FILE: "../answer" };
    const run = await w.shell(`ln -s ../outside link; node ${ROOT}/tasks/check-review.mjs`, { env });
    return [...run.stdout.matchAll(/^(.*):(\d+) is in neither/gm)].map(([, file, line]) => [file, Number(line)]);
  }
  const places = (text) => text.split(/,\s+/).map((place) => [place.split(":")[0], Number(place.split(":")[1])]);

  test.for([
    "git diff --cached",
    "git diff --cached --no-prefix",
    "git diff --cached --color",
    "git -c diff.mnemonicPrefix=true -c core.quotePath=false diff --cached",
    "git diff --cached | awk '{ print $0 \"\\r\" }'",
  ])("%s", async (command) => {
    const real = places(`long:17, ./long:23, gone:3, new name:22, old name:21, möved:1, mode:1, query.sql:1, b/crlf:2,
      é "q":1, a b.bin:1, kept:2, unended:2`);
    const unreal = places(`long:16, long:24, b/long:20, gone:4, new name:23, fake:1, crlf:1, b/crlf:3, mode:2, kept:3,
      unended:3, folder:1, ../outside:1, link:1, /dev/null:1, :1`);
    expect(await refused((await repository.shell(command)).stdout, [...real, ...unreal])).toEqual(unreal);
  });

  test("diff -u", async () => {
    const diff = ["a", "b"]
      .map((name) => `--- old/${name}\t2020\n+++ new/${name}\t2020\n@@ -1 +1 @@\n-1\n+2\n`)
      .join("");
    expect(await refused(diff, places("a:1, new/b:1, b:2"))).toEqual([["b", 2]]);
  });
});
