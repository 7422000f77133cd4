import { rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { agent, TASK, useTools, world } from "../support/cli.js";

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

describe.concurrent("skills", () => {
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
