import { rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { agent, TASK, useTools, world } from "../support/cli.js";
import { call, say, sh } from "../support/replies.js";

const skill = (name, description, body = `BODY of ${description}`) =>
  `---\nname: ${name}\ndescription: ${description}\n---\n${body}\n`;

describe.concurrent("AGENTS.md", () => {
  const files = {
    "../AGENTS.md": "ABOVE",
    ".git/HEAD": "",
    "AGENTS.md": "\uFEFFROOT\r\n",
    "a/b/AGENTS.md": "NEAR",
    "a/b/c/AGENTS.md": "BELOW",
  };

  test("is taken from the repository's root down to the workspace, and named", async () => {
    const run = await agent(undefined, ["-C", "a/b"], { files });
    expect(run.system().match(/^(ABOVE|ROOT|NEAR|BELOW)$/gm)).toEqual(["ROOT", "NEAR"]);
    expect(run.stderr).toContain("instructions: ../../AGENTS.md");
  });

  test("--bare takes neither it nor the workspace's skills", async () => {
    const run = await agent(undefined, ["--bare", "--plan"], {
      files: { ...files, ".agents/skills/s/SKILL.md": skill("s", "MINE") },
    });
    expect(run.system()).not.toMatch(/ROOT|MINE/);
  });

  test.for(["../out/SKILL.md", ".git/config", ".env.local"])(
    "a link to %s is skipped with a warning, as a skill's is",
    async (target) => {
      const w = await world(undefined, { files: { [target]: skill("s", "PRIVATE") } });
      await w.shell(
        `ln -s ${target} AGENTS.md; mkdir -p .agents/skills/s; ln -s ../../../${target} .agents/skills/s/SKILL.md`,
      );
      expect((await w.run([...TASK, "--plan", "-q"])).stderr.match(/links outside/g)).toHaveLength(2);
      expect(w.system()).not.toContain("PRIVATE");
    },
  );
});

describe.concurrent("a folder's instructions", () => {
  const files = {
    "CLAUDE.md": "TOP",
    "a/AGENTS.md": "OUTER",
    "a/CLAUDE.md": "UNUSED",
    "a/b c/CLAUDE.md": "INNER",
    "a/b c/x": "x",
    "z/AGENTS.md": "AWAY",
  };
  const marks = (text) => text.match(/TOP|OUTER|UNUSED|INNER|AWAY/g) ?? [];

  test.for([
    ["read_file", { path: "a/b c/x" }],
    ["run_command", { command: "cat 'a/b c/x'" }],
    ["run_command", { command: 'cd a && ls "b c"' }],
  ])("come once, with %s %j", async (touch) => {
    const run = await useTools([["run_command", { command: "echo hi" }], touch, touch], { files });
    expect([run.system(), ...run.results()].map(marks)).toEqual([["TOP"], [], ["OUTER", "INNER"], []]);
  });

  test("are not repeated on resuming, nor shown with --bare", async () => {
    const w = await world((request) => (request.index % 2 ? say("ok") : sh("ls a")), { files });
    await w.run();
    await w.run([...TASK, "-c"]);
    expect(w.results().map(marks)).toEqual([["OUTER"], []]);
    await w.run([...TASK, "--bare"]);
    expect(w.results().map(marks)).toEqual([[]]);
  });

  test("are masked, and skipped if they link outside or cannot be read", async () => {
    const run = await useTools([["run_command", { command: "ls a b c" }]], {
      files: { "a/AGENTS.md": "Zx9-long-enough-value", "../out": "PRIVATE", "c/AGENTS.md": "x".repeat(2 ** 21) },
      env: { A_TOKEN: "Zx9-long-enough-value" },
      setup: "mkdir b; ln -s ../../out b/AGENTS.md",
    });
    expect(run.results()[0]).toMatch(/a\/AGENTS.md:\n\[secret:A_TOKEN\]$/);
    expect([run.code, run.stderr.match(/Skipped/g).length]).toEqual([0, 2]);
  });

  test("outlast stubs and summaries, as a loaded skill does", async () => {
    const steps = [call("load_skill", { name: "s" }), call("run_command", { command: "ls a; seq 500" })];
    for (let n = 0; n < 12; n++) steps.push(call("run_command", { command: `seq ${n} 900 # ${"pad ".repeat(600)}` }));
    const body = "Follow the skill. ".repeat(40).trim();
    const run = await agent(
      ({ body }) => (body.tools ? (steps.shift() ?? say("NO_CHANGE: ok")) : say("SUMMARY")),
      ["--build"],
      {
        files: { ...files, ".agents/skills/s/SKILL.md": skill("s", "d", body) },
        env: { AGENT_LOOP_MAX_CONTEXT_TOKENS: "8000" },
      },
    );
    expect([run.code, run.prompts().join()]).toEqual([0, expect.stringContaining("SUMMARY")]);
    for (const request of run.host.requests.slice(2).filter(({ body }) => body.tools)) {
      expect([body, "OUTER"].map((text) => JSON.stringify(request.body).split(text).length - 1)).toEqual([1, 1]);
    }
  });
});

describe.concurrent("skills", () => {
  test("those above the workspace are found up to the repository's root, and the nearest wins", async () => {
    const places = { "..": "out", ".": "root", p: "near" };
    const files = { ".git/HEAD": "", "p/api/x": "" };
    for (const [place, name] of Object.entries(places)) {
      files[`${place}/.agents/skills/a/SKILL.md`] = skill(name, "FOUND");
      files[`${place}/.agents/skills/b/SKILL.md`] = skill("shared", `FOUND ${name}`);
    }
    const run = await agent(undefined, ["-C", "p/api", "--plan"], { files });
    expect(run.system().match(/\w+: FOUND.*/g)).toEqual(["near: FOUND", "root: FOUND", "shared: FOUND near"]);
  });

  test("disable-model-invocation leaves one to --skill", async () => {
    const files = { ".agents/skills/s/SKILL.md": skill("deploy", "d\ndisable-model-invocation: true", "SHIP") };
    const run = await useTools([["load_skill", { name: "deploy" }]], { files });
    expect(run.system()).not.toContain("deploy");
    expect(run.results()[0]).toContain("There is no skill");
    expect((await agent(undefined, ["--skill", "deploy"], { files })).system()).toContain("SHIP");
  });

  test("five are bundled", async () => {
    const run = await (await world(undefined, { env: { OPENROUTER_API_KEY: "" } })).run(["--list-skills"]);
    expect(run.stdout.match(/^[\w-]+(?=\t.)/gm)).toEqual([
      "build-app",
      "code-review",
      "debug",
      "frontend-design",
      "write-tests",
    ]);
  });

  test("only names and descriptions enter the prompt, and load_skill gives the rest", async () => {
    const files = { ".agents/skills/s/SKILL.md": skill("mine", "Does things") };
    const run = await useTools(
      [
        ["load_skill", { name: "mine" }],
        ["load_skill", { name: "nope" }],
      ],
      { files },
    );
    expect(run.system()).toContain("- mine: Does things\n");
    expect(run.system()).not.toContain("BODY");
    expect(run.results()).toEqual([
      `Skill mine, from ${run.cwd}/.agents/skills/s:\n\nBODY of Does things`,
      expect.stringContaining("debug, frontend-design, mine"),
    ]);
    expect((await agent(undefined, [], { files })).system()).not.toContain("mine");
    expect((await agent(undefined, ["--skill", "mine"], { files })).system()).toContain("BODY of Does things");
  });

  test("the first found wins", async () => {
    const places = [".agent-loop", ".agents", "../home/.config/agent-loop", "../home/.agents"];
    const w = await world(undefined, {
      files: Object.fromEntries(places.map((place) => [`${place}/skills/d/SKILL.md`, skill("debug", place)])),
    });
    for (const place of places) {
      expect((await w.run(["--list-skills"])).stdout).toContain(`debug\t${place}\n`);
      rmSync(`${w.cwd}/${place}`, { recursive: true });
    }
  });

  test.for([
    [`\uFEFF${skill("s", "Use when: it fits").replaceAll("\n", "\r\n")}`, "Use when: it fits"],
    [skill("s", "Use when:\n  it fits"), "Use when: it fits"],
    [skill('"s"', '"Quoted: yes" # note'), "Quoted: yes"],
    [skill("s", ">\n  Folded\n  text"), "Folded text"],
  ])("%j is ordinary", async ([text, description]) => {
    const run = await (await world(undefined, { files: { ".agents/skills/x/SKILL.md": text } })).run(["--list-skills"]);
    expect(run).toMatchObject({ stdout: expect.stringContaining(`\ns\t${description}\n`), stderr: "" });
  });

  test.for(["no front matter", skill("s", ""), skill("[", "d"), skill("s", "d", "")])(
    "%j is named and skipped",
    async (text) => {
      const run = await agent(undefined, ["--plan", "-q"], { files: { ".agents/skills/x/SKILL.md": text } });
      expect(run).toMatchObject({
        code: 0,
        stderr: expect.stringMatching(/^⚠ Skipped the skill .*x\/SKILL\.md: .*\n$/),
      });
    },
  );
});
