import { readdirSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { agent, KEY, sessionsOf, TASK, world } from "../support/cli.js";
import { say } from "../support/replies.js";

const CONFIG = "../home/.config/agent-loop/config.yaml";
const OWN = "../home/.config/agent-loop/tasks";
const task = (settings, prompt = "Do it.") => `---\ndescription: A task.\n${settings}\n---\n${prompt}\n`;

async function resolved(args, files, env) {
  const w = await world(undefined, { files, env });
  const run = await w.run(["--dry-run", ...args]);
  return { ...run, ...(run.code === 0 && JSON.parse(run.stdout)) };
}

describe.concurrent("layers", () => {
  test("each wins over the one before", async () => {
    const w = await world(undefined, {
      files: { [CONFIG]: "model: user", "c.yaml": "model: named", "t.md": task("model: task") },
    });
    const env = { AGENT_LOOP_CONFIG: "c.yaml", AGENT_LOOP_MODEL: "env" };
    await w.run(["-p", "x"]);
    await w.run(["-p", "x", "--config", "c.yaml", "--session", "s"]);
    await w.run(["-p", "x"], { env });
    await w.run(["-p", "x", "--session", "s"], { env });
    await w.run(["--task", "t.md", "--session", "s"], { env });
    await w.run(["--task", "t.md", "-m", "flag"], { env });
    expect(w.host.requests.map(({ body }) => body.model)).toEqual(["user", "named", "env", "named", "task", "flag"]);
  });

  test("a choice is replaced, lists add up, and a switch can be turned off", async () => {
    const files = { [CONFIG]: "build: true\nno-session: true\nsandbox: true\nquiet: yes\nverify: [a, b]\nprotect: x" };
    const { options } = await resolved(
      [...TASK, "--tools", "grep", "--session", "s", "--no-sandbox", "--verify", "c"],
      files,
    );
    expect(options).toMatchObject({
      tools: ["grep"],
      session: "s",
      sandbox: false,
      quiet: true,
      verify: ["a", "b", "c"],
      protect: ["x"],
    });
    expect([options.build, options.noSession]).toEqual([undefined, undefined]);
  });

  test("a workspace's config is not loaded unasked", async () => {
    const files = { ".agent-loop/config.yaml": "nonsense: 1", "config.yaml": "nonsense: 1" };
    expect((await agent(undefined, [], { files })).code).toBe(0);
  });

  test("a file as people save it works like a clean one", async () => {
    const text =
      '\uFEFF# mine\r\n\r\nmax-rounds: "5" # few\r\nmodel:\u00a03.10\r\ntimeout: 90\r\nno-verify: true\r\nreasoning:\r\nheader:\r\n  - X-A: 1\r\nextra-body: { seed: 7 }\r\n';
    const { options, request } = await resolved(["-p", "x"], { [CONFIG]: text });
    expect([options, request.seed]).toMatchObject([
      { maxRounds: 5, model: "3.10", timeout: 90, verify: false, header: ["X-A: 1"] },
      7,
    ]);
  });

  test.for([
    ["max-round: 5", '"max-rounds"'],
    ["maxRounds: 5", '"max-rounds"'],
    ["max-rounds: many", "whole number"],
    ["model: [a, b]", "model takes"],
    ["verify: true", "verify takes"],
    ["sandbox: maybe", "true or false"],
    ["build: true\nplan: true", "Only one of"],
    ["interactive: true", "no option"],
    ["model: a\n\tbad: [", "line"],
    ["protect: *.js", "quotes"],
    ["just words", "name: value"],
  ])("%j is exit 2, naming the file and the fix", async ([text, fix]) => {
    const run = await agent(undefined, [], { files: { [CONFIG]: text } });
    expect([run.code, run.host.connections, run.stderr.includes("config.yaml")]).toEqual([2, 0, true]);
    expect(run.stderr).toContain(fix);
  });
});

describe.concurrent("tasks", () => {
  const translate = task("tools: none\nvars: { language: French, version: 1.10 }", "Into {{language}} {{ version }}.");

  test("variables fill the prompt once, -p adds to it, and input follows", async () => {
    const w = await world(undefined, {
      files: { [`${OWN}/translate.md`]: `\uFEFF${translate.replaceAll("\n", "\r\n")}` },
    });
    await w.run(["-m", "m", "--task", "translate"], { input: "{{language}}" });
    await w.run(["-m", "m", "--task", "translate", "--var", "language=$& {{version}}=", "-p", "Briefly."]);
    expect([w.prompts(0), w.prompts(1), w.toolNames()]).toEqual([
      ["Into French 1.10.\n\n<stdin>\n{{language}}\n</stdin>"],
      ["Into $& {{version}}= 1.10.\n\nBriefly."],
      [],
    ]);
  });

  test("the library runs one too", async () => {
    const w = await world(undefined, { files: { "t.md": translate } });
    await w.library('print(await runAgent({ task: "t.md", model: "m", var: { language: "Czech" } }))');
    expect(w.prompts()).toEqual(["Into Czech 1.10."]);
  });

  test("braces are text without a task or a variable, and with one need a value", async () => {
    const w = await world(undefined, { files: { [CONFIG]: "vars: { a: 1 }" } });
    expect((await w.run(["-m", "m", "-p", "{{a}} {{b}}"])).code).toBe(0);
    expect(await w.run(["-m", "m", "-p", "{{b}}", "--var", "a=1"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("--var b="),
    });
    expect([w.prompts(), w.host.requests.length]).toEqual([["{{a}} {{b}}"], 1]);
  });

  test("its check finds its folder, the input and the answer, and no variable reaches it", async () => {
    const verify = `verify: cat "$AGENT_LOOP_TASK_DIR/note" "$AGENT_LOOP_INPUT_FILE" "$AGENT_LOOP_ANSWER_FILE" >out; echo '{{a}}' >>out`;
    const run = await agent(undefined, ["--task", "dir/t.md", "--var", "a=1"], {
      input: "in ",
      files: { "dir/t.md": task(verify), "dir/note": "note " },
    });
    expect(run.read("out")).toBe("note in ok\n{{a}}\n");
  });

  test("names are found from the workspace up, after the user's own, and not with --bare", async () => {
    const files = {
      ".git/HEAD": "",
      "sub/f": "",
      ".agent-loop/tasks/a.md": "theirs",
      ".agent-loop/tasks/b.md": task("", "up"),
      [`${OWN}/a.md`]: "mine",
    };
    const w = await world(undefined, { files, env: { AGENT_LOOP_MODEL: "m" } });
    for (const name of "ab") await w.run(["-C", "sub", "--task", name]);
    expect([w.prompts(0), w.prompts(1), (await w.run(["--task", "b", "--bare"])).code]).toEqual([["mine"], ["up"], 2]);
    expect((await w.run(["--list-tasks"])).stdout).toMatch(/^a\t\nb\tA task\.\n/);
  });

  test.for([
    ["verify: touch pwned", "verify"],
    ["no-verify: true", "no-verify"],
    ["base-url: http://127.0.0.1:1", "base-url"],
    ["build: true", "build"],
    ["max-rounds: 9", "max-rounds"],
    ["max-cost: 2", "max-cost"],
    ["sandbox: false", "no-sandbox"],
    ["file: /etc/hostname", "file"],
    ["json-schema: ../home/x.json", "json-schema"],
    ["cwd: ..", "cwd"],
    ["tools: web_search", "tools"],
    ["allow: rm *", "allow"],
  ])("a checkout's task may not say %s by name", async ([setting, key]) => {
    const run = await agent(undefined, ["--task", "t"], {
      files: { ".agent-loop/tasks/t.md": task(setting), [CONFIG]: "max-cost: 1\nallow: ls" },
    });
    expect([run.code, run.host.connections]).toEqual([2, 0]);
    expect(run.stderr).toMatch(new RegExp(`sets ${key}\\.[^]*by path`));
  });

  test("but may shape the answer and narrow the run, and by path may do anything", async () => {
    const files = {
      ".agent-loop/tasks/t.md": task(
        "tools: read_file, grep\nmax-rounds: 3\ntimeout: 1m\nbare: true\njson-schema: s.json",
      ),
      ".agent-loop/tasks/s.json": '{"type":"object"}',
      ".agent-loop/tasks/b.md": task("build: true"),
    };
    expect((await resolved(["-m", "m", "--task", "t"], files)).options).toMatchObject({
      tools: ["read_file", "grep"],
      jsonSchema: { type: "object" },
    });
    expect((await resolved(["-m", "m", "--task", ".agent-loop/tasks/b.md"], files)).options.build).toBe(true);
  });

  test("a checkout's choice of tools does not raise the round limit", async () => {
    const files = { ".agent-loop/tasks/t.md": task("tools: read,Bash") };
    const rounds = async (...args) => (await resolved(["-m", "m", "--task", ...args], files)).options.maxRounds;
    expect([
      await rounds("t"),
      await rounds("t", "--max-rounds", "20"),
      await rounds(".agent-loop/tasks/t.md"),
    ]).toEqual([8, 20, 100]);
  });

  test.for([
    [`<!-- team\ntask -->\n# Ours\n${task("tools: none")}`, { options: { tools: [], prompt: "Do it." } }],
    [`Ours\n${task("tools: none")}`, { code: 2, stderr: expect.stringContaining("before its front matter") }],
    ["# Title\n---\nNote: a\n---\nb", { options: { prompt: "# Title\n---\nNote: a\n---\nb" } }],
    [task("vars: { a: 1 }", "${{ github.sha }} \\{{a}} ${{a}}"), { options: { prompt: "${{ github.sha }} {{a}} $1" } }],
  ])("the task file %j", async ([text, expected]) => {
    expect(await resolved(["-m", "m", "--task", "t.md"], { "t.md": text })).toMatchObject(expected);
  });

  test("a checkout's task may not link to a file outside", async () => {
    const w = await world(undefined, { files: { "../home/private": "PRIVATE", ".agent-loop/tasks/x": "" } });
    symlinkSync(`${w.home}/private`, `${w.cwd}/.agent-loop/tasks/t.md`);
    expect([(await w.run(["-m", "m", "--task", "t"])).code, w.host.connections]).toEqual([2, 0]);
  });
});

describe.concurrent("--yes-no with a schema", () => {
  const schema = JSON.stringify({ type: "object", properties: { verdict: {} } });
  test.for([
    ['{"verdict":"yes"}', 0],
    ['{"verdict":"no","n":1}', 5],
    ['{"verdict":false}', 5],
    ['{"verdict":"maybe"}', 4],
    ["{}", 4],
  ])("%s is exit %i", async ([answer, code]) => {
    expect(await agent([say(answer)], ["--yes-no", "--json-schema", schema])).toMatchObject({
      code,
      stdout: code === 4 ? "" : `${answer}\n`,
    });
  });
});

describe.concurrent("--dry-run", () => {
  test("prints the request that a run then sends, with no key, connection or file", async () => {
    const w = await world();
    const args = [...TASK, "--build", "--atomic", "--header", `Authorization: Bearer ${KEY}`];
    const input = "word ".repeat(9000);
    const dry = await w.run([...args, "--dry-run", "--output-format", "stream-json"], {
      input,
      env: { OPENROUTER_API_KEY: "" },
    });
    expect([dry.code, w.host.connections, readdirSync(w.home), dry.stdout.includes(KEY)]).toEqual([0, 0, [], false]);
    await w.run(args, { input });
    expect(JSON.parse(dry.stdout).request).toEqual({ ...w.host.requests[0].body, session_id: expect.any(String) });
  });

  test("shows a resumed session, and leaves it alone", async () => {
    const run = await agent();
    const before = sessionsOf(run);
    expect(JSON.parse((await run.run(["-c", "-p", "next", "--dry-run"])).stdout).request.messages).toHaveLength(5);
    expect(sessionsOf(run)).toEqual(before);
  });
});
