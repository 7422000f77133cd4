import { readFileSync } from "node:fs";
import { marked } from "marked";
import { describe, expect, test } from "vitest";
import { action, lintWorkflow, runAction } from "../support/action.js";
import { installed, ROOT, world } from "../support/cli.js";
import { call, refuse, say } from "../support/replies.js";

const COMMANDS = "a\n::error::b\r  ::add-mask::c ##[error]d\nEOF\nexit-code=9\n```\n![e](f.png) 100%0A";
const review = (verdict, ...findings) => say(JSON.stringify({ findings, verdict }));
const finding = (severity, file = "app.js", message = "Wrong.") => ({ file, line: 1, severity, message });
const REVIEW = { task: "review", model: "m", diff: "HEAD" };

async function changed(script) {
  const w = await world(script, { files: { "app.js": "old\n", "pkg/app.js": "old\n", "a,b::c.js": "old\n" } });
  await w.shell(`git init -q; git add .; git -c user.name=t -c user.email=t@example.com commit -qm First
    echo new | tee app.js pkg/app.js`);
  return w;
}

describe.concurrent("the GitHub Action", () => {
  test.skipIf(!installed("actionlint"))("actionlint accepts the documented step, and knows its inputs", async () => {
    const [, step] = /```yaml\n([^]*?)```/.exec(readFileSync(`${ROOT}/docs/github-action.md`, "utf8"));
    const steps = `${step}- run: echo "$A"\n  env:\n    A: \${{ steps.label.outputs.answer }} \${{ steps.label.outputs.exit-code }}`;
    const workflow = `on: issues\njobs:\n  label:\n    runs-on: ubuntu-latest\n    steps:\n${steps.replace(/^/gm, "      ")}\n`;
    expect(await lintWorkflow(await world(), workflow)).toMatchObject({ code: 0, stdout: "" });
    expect((await lintWorkflow(await world(), workflow.replace("model:", "modle:"))).stdout).toContain("modle");
  });

  test.for([
    [{ input: "" }, 2, "input is empty"],
    [{ input: " \n" }, 2, "input is empty"],
    [{ input: "a", args: "--each=lines" }, 2, "cannot take --each"],
    [{}, 0, "passed"],
  ])("the inputs %j", async ([inputs, code, words]) => {
    const run = await runAction(await world(), { model: "m", prompt: "Hi", ...inputs });
    expect(run).toMatchObject({ code, summary: expect.stringContaining(words) });
  });

  test("inputs stay text", async () => {
    const text = `"'; $(touch made) \`touch made\``;
    const w = await world();
    const run = await runAction(w, {
      model: "m",
      prompt: `--help {{a}} {{b}} ${text}`,
      vars: `a=${text}\r\n\nb=x=y\n`,
      args: `--tools=none\n--append-system-prompt\n${text}\n`,
      input: text,
    });
    expect(run).toMatchObject({ code: 0, outputs: { answer: "ok", "exit-code": "0" }, commands: [] });
    expect(w.prompts()[0]).toContain(`--help ${text} x=y ${text}`);
    expect(w.prompts()[0]).toContain(`<stdin>\n${text}`);
    expect([w.system().includes(text), w.toolNames(), w.has("made")]).toEqual([true, [], false]);
    expect(action.runs.steps.filter(({ run }) => run.includes("${{"))).toEqual([]);
  });

  test("the model's text issues no command, forges no output and is not rendered", async () => {
    const w = await world([call("Bash", { command: 'echo "[$GITHUB_OUTPUT]" # ##[error]' }), say(COMMANDS)]);
    const run = await runAction(w, { model: "m", prompt: "Go." });
    expect([run.commands, run.outputs]).toEqual([[], { answer: COMMANDS, "exit-code": "0" }]);
    expect([run.stdout.includes("## [error]"), w.results()[0].includes("[]")]).toEqual([true, true]);
    expect(marked.parse(run.summary)).not.toContain("<img");
  });

  test("the words of a model that gives up stay in one annotation", async () => {
    const run = await runAction(await world([say(`GIVE_UP: ${COMMANDS}`)]), { model: "m", prompt: "Go." });
    expect(run).toMatchObject({ code: 6, outputs: { answer: "", "exit-code": "6" } });
    expect(run.stdout).toMatch(/^\| .*::error::b/m);
    expect(run.commands).toEqual([expect.stringMatching(/^::error title=agent-loop::/)]);
  });

  test("findings become annotations, and a blocker fails the step", async () => {
    const w = await changed([review("no", finding("minor"), finding("blocker", "a,b::c.js", "1%\r\n::x::##[y]"))]);
    const run = await runAction(w, REVIEW);
    expect(run).toMatchObject({ code: 5, outputs: { "exit-code": "5" } });
    expect(run.commands).toEqual([
      "::error file=a%2Cb%3A%3Ac.js,line=1,title=blocker::1%25%0D%0A::x::## [y]",
      "::notice file=app.js,line=1,title=minor::Wrong.",
    ]);
    expect(run.summary).toContain("[minor] app.js:1\nWrong.");
  });

  test("lesser findings pass, with paths from the repository's root", async () => {
    const w = await changed([review("yes", finding("major"))]);
    expect(await runAction(w, { ...REVIEW, "working-directory": "pkg" })).toMatchObject({
      code: 0,
      commands: ["::warning file=pkg/app.js,line=1,title=major::Wrong."],
    });
  });

  test("a blocker fails the step even when the run succeeds", async () => {
    const w = await changed([review("yes", finding("blocker"))]);
    expect(await runAction(w, { ...REVIEW, args: "--no-verify" })).toMatchObject({
      code: 1,
      outputs: { "exit-code": "0" },
    });
  });

  test("a refused run fails the step, and the summary says why", async () => {
    const run = await runAction(await changed([refuse(400, "Unwelcome")]), REVIEW);
    expect([run.code, run.summary]).toEqual([1, expect.stringContaining("Unwelcome")]);
  });

  test.for([
    { diff: "HEAD...HEAD" },
    { diff: "missing...HEAD" },
    { diff: "--output=made" },
    { diff: "" },
    { diff: "", input: " \n" },
    { diff: "", "input-file": "/dev/null" },
    { diff: "", "input-file": "missing" },
    { input: "both" },
  ])("nothing passes as reviewed with %j", async (inputs) => {
    const w = await changed([review("yes")]);
    expect(await runAction(w, { ...REVIEW, ...inputs })).toMatchObject({ code: 2, outputs: { "exit-code": "2" } });
    expect([w.host.requests.length, w.has("made")]).toEqual([0, false]);
  });
});
