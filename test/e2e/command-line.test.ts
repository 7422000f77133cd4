import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { version } from "../../package.json";
import { agent, TASK, until, world } from "../support/cli.js";
import { call, delta, event, hang, refuse, say, sh, stream } from "../support/replies.js";
import { terminal } from "../support/terminal.js";

describe.concurrent("flags", () => {
  test("a prompt may start with a dash", async () => {
    const w = await world();
    expect((await w.run(["-m", "m", "-p", "--help"])).stdout).toBe("ok\n");
    expect(w.prompts()).toEqual(["--help"]);
  });

  test("-m wins over AGENT_LOOP_MODEL", async () => {
    const w = await world(undefined, { env: { AGENT_LOOP_MODEL: "from/env" } });
    await w.run(["-p", "x"]);
    await w.run(TASK);
    expect(w.host.requests.map(({ body }) => body.model)).toEqual(["from/env", "test/model"]);
  });

  test.for([
    [["-p", "x"], "--list-free-models"],
    [["-m", "m"], "prompt is blank"],
    [["-m", "m", "-p", " \n"], "prompt is blank"],
    [[...TASK, "--nope"], "--nope"],
    [[...TASK, "stray"], "-p"],
    [["-m", "m", "-p"], "argument missing"],
    [[...TASK, "--max-rounds", "0"], "--max-rounds"],
    [[...TASK, "--max-rounds", "1.5"], "--max-rounds"],
    [[...TASK, "--max-tokens", "0x10"], "--max-tokens"],
    [[...TASK, "--max-cost", ""], "--max-cost"],
    [[...TASK, "--timeout", "5 minutes"], "--timeout"],
    [[...TASK, "--timeout", "0"], "--timeout"],
    [[...TASK, "--reasoning", "lots"], "--reasoning"],
    [[...TASK, "--base-url", "localhost:11434"], "--base-url"],
    [[...TASK, "--base-url", ""], "--base-url"],
    [[...TASK, "-C", "missing"], "missing"],
    [["--list-models", "-p", "x"], "--prompt"],
    [["--list-models", "--list-free-models"], "combined"],
  ])("%j is a usage error", async ([args, text]) => {
    const w = await world();
    const run = await w.run(args);
    expect(run).toMatchObject({ code: 2, stdout: "", kind: "usage" });
    expect(run.stderr).toContain(text);
    expect(w.host.connections).toBe(0);
  });

  test("-C sets the workspace", async () => {
    const run = await agent([sh("pwd; cat a"), say("ok")], ["-C", "sub"], { files: { "sub/a": "inside" } });
    expect(run.results()).toEqual([`${run.cwd}/sub\ninside`]);
  });

  test("--append-system-prompt adds instructions", async () => {
    expect((await agent(undefined, ["--append-system-prompt", "Be terse."])).system()).toMatch(/\n\nBe terse\.$/);
  });

  test("help is grouped and ends with examples and exit codes; the version is the package's", async () => {
    const w = await world();
    const help = await w.run(["--help"]);
    expect(help).toMatchObject({ code: 0, stderr: "" });
    expect(help.stdout).toMatch(/Task:[^]*Limits:[^]*Examples:[^]*Exit codes:[^]*128\+n.*\n$/);
    expect(await w.run(["-V"])).toMatchObject({ code: 0, stdout: `${version}\n` });
  });

  test("the lists are sorted, split by what is really free, and need no key", async () => {
    const priced = (id, price) => ({ id, pricing: { prompt: price, completion: price } });
    const models = [priced("z:free", "0"), priced("songs", "0"), priced("a:free", "0"), priced("auto", "-1")];
    const w = await world(undefined, { models, env: { OPENROUTER_API_KEY: "" } });
    expect(await w.run(["--list-free-models"])).toMatchObject({ code: 0, stdout: "a:free\nz:free\n", stderr: "" });
    expect((await w.run(["--list-models"])).stdout).toBe("auto\nsongs\n");
  });
});

describe.concurrent("stdout and stderr", () => {
  test("stdout is the answer alone, and stderr tells the story", async () => {
    const usage = { prompt_tokens: 10 };
    const script = [call("read", { file_path: "a" }, { text: "Looking.", usage }), say("\n  done\n\n", { usage })];
    const run = await agent(script, [], { files: { a: "x" }, input: "12345" });
    expect(run).toMatchObject({ code: 0, stdout: "  done\n" });
    expect(run.stderr).toBe(
      "› stdin: 5 B\nLooking.\n› round 1 · read(file_path=a)\n\n  done\n\ntokens: in 20 · out 10\n",
    );
  });

  test("cached tokens and cost join the totals", async () => {
    const usage = { prompt_tokens: 9, cost: 0.0012, prompt_tokens_details: { cached_tokens: 4 } };
    expect((await agent([say("ok", { usage })])).stderr).toMatch(/tokens: in 9 · out 5 · cached 4 · cost \$0\.0012\n$/);
  });

  test("-q leaves stderr empty, retries included", async () => {
    expect(await agent([refuse(500, "oops"), sh("true"), say("ok")], ["-q"])).toMatchObject({ code: 0, stderr: "" });
  });

  test("text streams before the reply ends", async () => {
    const { child, output, done } = (await world([hang(event(delta({ content: "so far" })))])).start();
    await until(() => output.stderr.includes("so far"));
    child.kill();
    expect(await done).toMatchObject({ code: 143, stdout: "" });
  });

  test("long arguments become one line, and control sequences never reach stderr", async () => {
    const nasty = "\x1b]0;title\x07\x1b[2J\x9b\r";
    const script = [sh(`: ${nasty}\n${"x".repeat(999)}`), stream([{ content: "a\x1b" }, { content: "[31mb" }])];
    const run = await agent(script);
    expect([...run.stderr].filter((c) => /\p{Cc}/u.test(c) && c !== "\n")).toEqual([]);
    expect(run.stderr.split("\n")[0]).toMatch(/^› round 1 · Bash\(command=.{1,160}…\)$/);
    expect(run.stdout).toBe("a\x1b[31mb\n");
  });

  test("an error has four parts, and a stack only with --debug", async () => {
    const w = await world([refuse(400, "x is not a valid model ID")]);
    expect((await w.run([...TASK, "-q"])).stderr).toMatch(
      /^✗ Could not get a reply from test\/model\.\n {2}x is not a valid model ID\.\n {2}→ .+\n {2}\(unknown_model\)\n/,
    );
    expect((await w.run()).stderr).not.toContain("    at ");
    expect((await w.run([...TASK, "--debug"])).stderr).toMatch(/request to 127\.0\.0\.1[^]* {4}at /);
  });

  test("a large answer arrives whole through a slow pipe", async () => {
    const w = await world([say("é".repeat(2_000_000))]);
    expect((await w.shell("agent -q -m m -p x | (sleep 1; wc -c)")).stdout.trim()).toBe("4000001");
  });

  test("closed pipes raise no error", async () => {
    const w = await world([say("line\n".repeat(200_000))]);
    expect(await w.shell("set -o pipefail; agent -q -m m -p x | head -1")).toMatchObject({ code: 0, stderr: "" });
    expect((await w.shell("set -o pipefail; agent -m m -p x 2>&1 >out | true")).code).toBe(0);
    expect(w.read("out")).toHaveLength(1_000_000);
  });

  test.skipIf(!existsSync("/dev/full"))("an answer that cannot be written is not a success", async () => {
    expect(await (await world()).shell("agent -m m -p x >/dev/full")).toMatchObject({ code: 2, kind: "config" });
  });
});

describe.concurrent("in a terminal", () => {
  test("activity is dim, a wait spins, and the answer is seen once, without control sequences", async () => {
    const w = await world([sh("until [ -e go ]; do sleep 0.05; done", { text: "Looking." }), say("the \x1b[2Janswer")]);
    const t = terminal(w, "agent -m m -p x");
    await t.see(/\d+s Bash/);
    await w.shell("touch go");
    expect(await t.exit()).toBe(0);
    expect(t.screen()).toMatch(/^Looking\.\n› round 1 · Bash.*\nthe answer\ntokens: .*\n\[exit/);
    expect(t.raw()).toContain("\x1b[2m› round 1");
  });

  test("Ctrl+C stops a shell loop", async () => {
    const w = await world([hang()]);
    const t = terminal(w, `bash -c 'for i in 1 2; do node "$CLI" -m m -p x; done'`);
    await until(() => w.host.requests.length > 0);
    t.type("\x03");
    expect([await t.exit(), w.host.requests.length]).toEqual([130, 1]);
  });

  test("a narrow one gets calls on one line, and errors broken between words", async () => {
    const w = await world([sh(`: ${"x".repeat(99)}`), refuse(400, "one two three four five six seven eight nine")]);
    const t = terminal(w, "agent -m m -p x", { columns: 40 });
    await t.exit();
    expect(t.screen()).toMatch(
      /^› round 1 · Bash\(command=: x{11}…\)\n✗.*\n {2}one two three four five six seven\n {2}eight nine\.\n/,
    );
  });

  test("NO_COLOR is respected", async () => {
    const t = terminal(await world([sh("true"), say("ok")]), "agent -m m -p x", { env: { NO_COLOR: "1" } });
    await t.exit();
    expect(t.raw()).not.toContain("\x1b[2m");
  });
});
