import { describe, expect, test } from "vitest";
import { agent, sessionsOf, TASK, world } from "../support/cli.js";
import { book, hardWindow, reader, ROUNDS } from "../support/marathon.js";
import { call, refuse, say, sh } from "../support/replies.js";

const models = [{ id: "test/model", context_length: 20_000 }];
const text = (tokens) => "abc\n".repeat(tokens);
const summaries = ({ host }) => host.requests.filter(({ body }) => !body.tools);
const print = (index) => sh(`seq ${index}000 ${index}999`);

describe.concurrent("compaction", () => {
  test("500 rounds fit a hard 32k window, and a resume does not pay for the summary again", async () => {
    const run = await agent(reader(), ["--max-rounds", `${ROUNDS}`], {
      files: { book: book() },
      ...hardWindow("test/model"),
    });
    expect([run.stdout, run.host.overflows, run.host.others.length]).toEqual(["done\n", 0, 1]);
    expect(run.prompts()[0]).toBe("the task");
    expect(run.stderr).not.toContain("Read up to page");
    const results = sessionsOf(run)[0].entries.filter(({ message }) => message?.role === "tool");
    expect(results.filter(({ message }) => message.content.length > 3500)).toHaveLength(ROUNDS - 1);

    const [paid, last] = [summaries(run).length, run.messages()];
    expect(paid).toBeGreaterThan(0);
    await run.run(["-c", "-p", "next"]);
    expect(run.messages().slice(1, 3)).toEqual(last.slice(1, 3));
    expect([summaries(run).length, run.host.others.length]).toEqual([paid, 1]);
  });

  test("at three quarters of the window, stubs bring it under half, with no request", async () => {
    const env = { AGENT_LOOP_MAX_CONTEXT_TOKENS: "9000" };
    const run = await agent(({ index }) => (index < 7 ? print(index + 1) : say("ok")), [], { env });
    const sizes = run.host.requests.map(({ tokens }) => tokens);
    const drop = sizes.findIndex((size, i) => size < sizes[i - 1]);
    expect([sizes[drop - 1] > 5000, sizes[drop] < 4500]).toEqual([true, true]);
    expect([run.results(drop)[0], run.results(drop).at(-1)]).toEqual([
      expect.stringContaining("dropped"),
      expect.stringContaining("999\n"),
    ]);
    expect([summaries(run), run.host.others]).toEqual([[], []]);
  });

  test("the host's own count decides, not the estimate", async () => {
    const script = [print(1), print(2), sh("true", { usage: { prompt_tokens: 16_000 } }), say("ok")];
    expect((await agent(script, [], { models })).stderr).toMatch(/compacted the context from 160\d\d/);
  });

  test("an overflow refusal teaches the window once", async () => {
    const script = ({ index, body }) => (body.tools && index < 30 ? print(index + 1) : say("ok"));
    const run = await agent(script, ["--max-rounds", "40"], { window: 6000 });
    expect([run.code, run.host.overflows]).toEqual([0, 1]);
  });

  test("so does one with no numbers in it", async () => {
    const run = await agent([print(1), print(2), refuse(400, "prompt is too long"), say("ok")]);
    expect([run.code, run.results()[0]]).toEqual([0, expect.stringContaining("dropped")]);
  });

  test("a result larger than the window is cut to fit", async () => {
    const run = await agent([call("read", { file_path: "f" }), say("ok")], [], { files: { f: book() }, window: 4000 });
    expect([run.code, run.results()[0], summaries(run)]).toEqual([0, expect.stringContaining("cut to fit"), []]);
  });

  const chatty =
    (last, summary) =>
    ({ index, body }) =>
      !body.tools ? summary : index < last ? sh(`: ${index}`, { text: text(900) }) : say("ok");

  test("an unfinished task stays word for word after a resume, and a missing summary loses less than all", async () => {
    const run = await agent(chatty(25, say("", { finish: "length" })), ["-p", text(3000), "--max-rounds", "2"], {
      models,
    });
    const resumed = await run.run(["-c", "-p", "Continue", "--max-rounds", "30"]);
    expect([resumed.code, resumed.stderr]).toEqual([0, expect.stringContaining("wrote no summary")]);
    expect(run.prompts()).toEqual([text(3000), "Continue", expect.stringContaining("Agent: abc")]);
  });

  test("so does one that fills most of the window", async () => {
    const run = await agent([refuse(429, "free-models-per-day"), say("ok")], ["--tools", "none"], {
      models,
      input: "x".repeat(64_000),
    });
    expect([(await run.run(["-c", "-p", "Continue"])).code, run.prompts()[0]]).toEqual([0, run.prompts(0)[0]]);
  });

  test("a large task does not cause a compaction in every round", async () => {
    const run = await agent(
      ({ index }) => (index < 30 ? sh(`seq ${index}00 ${index}50`) : say("ok")),
      ["-p", text(12_000), "--max-rounds", "40"],
      { models },
    );
    expect(run.code).toBe(0);
    expect(run.stderr.match(/compacted.*/g).join("\n")).toMatch(/^(.+\n){0,3}.+$/);
  });

  test("room is kept for --max-tokens", async () => {
    const run = await agent(chatty(20, say("notes")), ["--max-tokens", "9000", "--max-rounds", "30"], { models });
    expect(Math.max(...run.host.requests.map(({ tokens }) => tokens))).toBeLessThan(11_000);
  });

  test("a prompt that cannot fit leaves the saved context as it was", async () => {
    const run = await agent(chatty(5, say("notes")), [], { models });
    expect((await run.run(["-c", "-p", text(22_000)])).kind).toBe("context_overflow");
    expect(sessionsOf(run)[0].entries.filter(({ type }) => type === "context")).toEqual([]);
  });

  test("a task that cannot fit is context_overflow", async () => {
    const run = await agent(undefined, ["-p", text(9000)], { window: 4000 });
    expect([run.code, run.kind, run.host.overflows]).toEqual([1, "context_overflow", 1]);
  });
});

describe.concurrent("the catalogue", () => {
  test("is fetched only for a long conversation, and kept for a day", async () => {
    const w = await world(undefined, { models });
    const fetches = async (tokens) => {
      await w.run(TASK, { input: text(tokens) });
      return w.host.others.length;
    };
    expect([await fetches(5000), await fetches(9000), await fetches(9000)]).toEqual([0, 1, 1]);
    await w.shell("touch -t 202001010000 ~/.cache/agent-loop/*");
    expect(await fetches(9000)).toBe(2);
  });

  test("a run goes on without it, and an unlisted model counts as 128,000", async () => {
    const w = await world(undefined, { routes: { "/models": refuse(500, "down") } });
    expect(await w.run([...TASK, "-q"], { input: text(63_000) })).toMatchObject({ code: 0, stderr: "" });
    expect((await w.run([...TASK, "-q"], { input: text(65_000) })).stderr).toContain("window of 128000");
  });
});

describe.concurrent("long input", () => {
  const count = ({ body, index }) =>
    index > 0 ? say("ok") : sh(`wc -c <${/is in (\S+);/.exec(body.messages[1].content)[1]}`);

  test("up to half the window is sent whole", async () => {
    expect((await agent(undefined, [], { models, input: text(9900) })).prompts()[0]).toContain(text(9900));
  });

  test.for([
    ["listed", { models }, 10_100],
    ["learnt from a refusal", { window: 4000 }, 5000],
  ])("more goes whole to a file, with a warning, when the window is %s", async ([, options, tokens]) => {
    const run = await agent(count, ["-q"], { ...options, input: text(tokens) });
    expect(run).toMatchObject({ code: 0, stderr: expect.stringContaining("too long") });
    expect(run.prompts()[0]).toMatch(/^the task\n\n<stdin>\n\[Too long to show: \d+\.\d KB.*\nabc\n/);
    expect(Number(run.results()[0])).toBe(tokens * 4);
    expect((await run.run(["-c", "-p", "next"])).stderr).toContain("Give it again");
  });

  test("with no tools, all that fits is sent, and more is exit 2", async () => {
    const w = await world(undefined, { models });
    const ask = (tokens) => w.run([...TASK, "--tools", "none"], { input: text(tokens) });
    expect([(await ask(18_000)).code, (await ask(20_000)).code, w.host.requests.length]).toEqual([0, 2, 1]);
    expect(w.prompts()[0]).toContain(text(18_000));
  });
});
