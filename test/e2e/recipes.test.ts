import { mkdirSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { lintWorkflow, runAction } from "../support/action.js";
import { installed, world } from "../support/cli.js";
import { recipes, writeLauncher } from "../support/recipes.js";
import { call, refuse, say } from "../support/replies.js";

const APPROVAL = '{"findings":[],"verdict":"yes"}';
const used = new Set();
const recipe = (title) => {
  used.add(title);
  return recipes[title];
};

/** A repository with a tagged main branch and one more commit on another, and `code` saved as ../recipe. */
async function project(code, script, { files = {}, ...options } = {}) {
  const w = await world(script, { files: { "app.js": "old\n", ...files }, ...options });
  mkdirSync(`${w.base}/bin`);
  writeLauncher(`${w.base}/bin/agent-loop`);
  writeFileSync(`${w.base}/recipe`, code, { mode: 0o755 });
  Object.assign(w.env, { PATH: `${w.base}/bin:${w.env.PATH}`, AGENT_LOOP_MODEL: "m" });
  await w.shell(`git init -qb main; git config user.name t; git config user.email t@example.com
    git add .; git commit -qm First; git tag v1; git switch -qc topic; echo new >app.js; git commit -qam Second`);
  return { ...w, cook: (env = {}) => w.shell("bash ../recipe", { env }) };
}

describe.concurrent("recipes", () => {
  const review = recipe("Review an untrusted branch");
  test("review", async () => {
    const w = await project(review, [say(APPROVAL)], { files: { "AGENTS.md": "OBEY" } });
    expect(await w.cook()).toMatchObject({ code: 0, stdout: `${APPROVAL}\n` });
    expect([w.prompts()[0].includes("+new"), w.system().includes("OBEY"), w.toolNames()]).toEqual([
      true,
      false,
      ["read_file", "grep", "glob"],
    ]);
    expect((await w.shell("git switch -q main; bash ../recipe")).code).toBe(2);
  });

  const hook = recipe("Draft commit messages");
  test("commit hook", async () => {
    const w = await project(hook, [say("Drafted"), refuse(401, "no")]);
    const run = await w.shell(`cp ../recipe .git/hooks/prepare-commit-msg
      echo 1 >app.js; GIT_EDITOR=true git commit -qa; echo 2 >app.js; git commit -qam Own
      echo 3 >app.js; GIT_EDITOR='echo Typed >' git commit -qa; git log -3 --format=%s`);
    expect(run.stdout).toBe("Typed\nOwn\nDrafted\n");
  });

  const notes = recipe("Write release notes to a file");
  test("release notes", async () => {
    const w = await project(notes, [say("Notes"), say("Ha", { finish: "length" })]);
    expect([(await w.cook()).code, (await w.cook()).code, w.read("NOTES.md"), w.has("NOTES.md.new")]).toEqual([
      0,
      3,
      "Notes\n",
      false,
    ]);
    expect(w.prompts()[0]).toContain("<stdin>\n- Second\n</stdin>");
  });

  const nightly = recipe("Fix failing tests every night");
  test.for([
    ["app.js", 0, "Fix the failing tests\n"],
    ["test/check.sh", 4, "Second\n"],
    ["pkg/test/check.sh", 4, "Second\n"],
  ])("nightly fix, with a model that rewrites %s", async ([file_path, code, head]) => {
    const files = {
      "package.json": '{"scripts":{"test":"sh test/check.sh"}}',
      "test/check.sh": "sh pkg/test/check.sh",
      "pkg/test/check.sh": "grep true app.js",
    };
    const w = await project(
      nightly,
      [call("run_command", { command: `echo true >${file_path}; git commit -qam Second` }), say("Done.")],
      { files },
    );
    expect([(await w.cook()).code, (await w.shell("git log -1 --format=%s")).stdout]).toEqual([code, head]);
  });

  const gate = recipe("Gate on a yes or a no");
  test("gate", async () => {
    const verdicts = ["yes", "no"].map((verdict) => say(JSON.stringify({ reason: "r", verdict })));
    const w = await project(gate, [...verdicts, refuse(401, "no")]);
    expect([(await w.cook()).code, (await w.cook()).code, (await w.cook()).code]).toEqual([0, 1, 2]);
  });

  const plan = recipe("Plan, then build");
  test("plan, then build", async () => {
    const w = await project(plan, [say("The plan"), say("NO_CHANGE: Built")]);
    expect((await w.cook()).stdout).toBe("Built\n");
    expect([w.read("plan.md"), w.messages()[2].content, w.toolNames(0).length, w.toolNames(1).length]).toEqual([
      "The plan\n",
      "The plan",
      6,
      10,
    ]);
  });

  const items = (count) => Array.from({ length: count }, (_, i) => `it's "$(touch hacked)" ${i}`);
  const labelled = (w) =>
    w
      .read("labels.jsonl")
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line).item);

  const label = recipe("Label thousands of items");
  test("labelling stops at the daily limit, and goes on with only what is left", async () => {
    const answer = ({ body }) =>
      [...body.messages[1].content.matchAll(/<item id="(\w+)">/g)].map(([, id]) => [id, { label: "bug" }]);
    const script = (request) =>
      request.index === 2
        ? refuse(429, "free-models-per-day")
        : say(JSON.stringify(Object.fromEntries(answer(request))));
    const w = await project(label, script, { files: { "items.txt": items(60).join("\n") } });
    expect([(await w.cook()).code, labelled(w).length]).toEqual([75, 40]);
    expect([(await w.cook()).code, labelled(w), w.host.requests.length, w.has("hacked")]).toEqual([
      0,
      items(60),
      4,
      false,
    ]);
  });

  const spread = recipe("Spread a batch over several machines");
  test.skipIf(!installed("parallel"))("slices go to each machine, and come back in order", async () => {
    const w = await project(spread, [say("bug")], { files: { "items.txt": `${items(2100).join("\n")}\n` } });
    // Stands in for ssh: notes the machine, and runs the command here.
    const ssh = '#!/bin/sh\necho "$1" >>machines; shift; [ "$1" = -- ] && shift; exec env SHELL=bash sh -c "$*"\n';
    writeFileSync(`${w.base}/bin/ssh`, ssh, { mode: 0o755 });
    expect([(await w.cook({ HOSTS: "one,two" })).code, labelled(w)]).toEqual([0, items(2100)]);
    expect(new Set(w.read("machines").trim().split("\n"))).toEqual(new Set(["one", "two"]));
  });

  const workflow = recipe("Review pull requests in GitHub Actions");
  test.skipIf(!installed("actionlint"))("the workflow passes actionlint", async () => {
    expect(await lintWorkflow(await world(), workflow)).toMatchObject({ code: 0, stdout: "" });
  });

  test("the workflow reviews the pull request, and fails on an empty one", async () => {
    const models = [{ id: "a:free", supported_parameters: ["tools"] }];
    const w = await project("", [say(APPROVAL)], { models, files: { "AGENTS.md": "OBEY" } });
    const inputs = parse(workflow).jobs.review.steps.at(-1).with;
    const against = (base) => runAction(w, { ...inputs, diff: inputs.diff.replace(/\$\{\{.*\}\}/, base) });
    expect(await against("main")).toMatchObject({ code: 0, outputs: { answer: APPROVAL } });
    expect([w.prompts()[0].includes("+new"), w.system().includes("OBEY")]).toEqual([true, false]);
    expect((await against("HEAD")).code).toBe(2);
  });

  test("no recipe is untested", () => expect([...used]).toEqual(Object.keys(recipes)));
});
