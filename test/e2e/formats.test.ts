import { describe, expect, test } from "vitest";
import { agent, sessionsOf, TASK, until, world } from "../support/cli.js";
import { call, delta, event, hang, json, raw, refuse, say, sh } from "../support/replies.js";

const JSON_OUT = ["--output-format", "json"];
const lines = (stdout) =>
  stdout
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));

describe.concurrent("output formats", () => {
  test.for([
    [0, "done", say("ok"), []],
    [1, "error", refuse(401, "no"), []],
    [2, "error", say("ok"), ["--max-rounds", "many"]],
    [2, "error", say("ok"), ["--nope"]],
    [3, "limit", sh("true"), ["--max-rounds", "1"]],
    [4, "check_failed", say("ok"), ["--verify", "false"]],
    [5, "done", say('{"reason":"r","verdict":"no"}'), ["--yes-no"]],
    [75, "error", refuse(429, "free-models-per-day"), []],
    [124, "limit", hang(), ["--timeout", "0.5"]],
    [143, "interrupted", sh("kill $PPID; sleep 99"), []],
  ])("exit %i (%s) is the same in each, and stdout parses", async ([code, status, reply, args]) => {
    const w = await world([reply]);
    expect((await w.run([...TASK, ...args])).code).toBe(code);
    for (const format of ["json", "stream-json"]) {
      const run = await w.run([...TASK, ...args, "--output-format", format]);
      expect(run.code).toBe(code);
      expect(lines(run.stdout).at(format === "json" ? 0 : -1)).toMatchObject({
        type: "result",
        status,
        exit_code: code,
      });
    }
  });

  test("the result has every field", async () => {
    const usage = { prompt_tokens: 7, cost: 0.25, prompt_tokens_details: { cached_tokens: 2 } };
    const script = [call("write_file", { file_path: "src/a", content: "" }, { usage }), say("a\u2028\x9b", { usage })];
    const run = await agent(script, [...JSON_OUT, "--build", "--verify", "touch artefact"]);
    expect(run.stdout).toMatch(/^[ -~]+\n$/);
    expect(JSON.parse(run.stdout)).toEqual({
      type: "result",
      status: "done",
      exit_code: 0,
      answer: "a\u2028\x9b",
      data: null,
      error: null,
      model: "test/model",
      rounds: 2,
      usage: { requests: 2, input_tokens: 14, cached_tokens: 4, output_tokens: 10, cost_usd: 0.5 },
      files_changed: ["src/a"],
      tests_changed: [],
      denied: [],
      patch: null,
      verification: { command: "touch artefact", passed: true },
      session_id: sessionsOf(run)[0].id,
      duration_ms: expect.any(Number),
    });
  });

  test("a failure has its kind, hint and retry time, and still lists what changed", async () => {
    const daily = refuse(429, "free-models-per-day", { headers: { "x-ratelimit-reset": "4102444800000" } });
    const run = await agent([call("run_command", { command: "touch f" }), daily], [...JSON_OUT, "--build"]);
    expect(JSON.parse(run.stdout)).toMatchObject({
      answer: null,
      error: {
        kind: "rate_limit_daily",
        message: expect.any(String),
        hint: expect.any(String),
        retry_at: "2100-01-01T00:00:00.000Z",
      },
      files_changed: ["f"],
      verification: null,
    });
    expect(JSON.parse((await agent(undefined, JSON_OUT)).stdout).files_changed).toBeNull();
  });

  test("stream-json prints events as they happen", async () => {
    const w = await world([
      raw(event(delta({ content: "void" }))),
      sh("until [ -e go ]; do sleep 0.05; done"),
      say("ok"),
    ]);
    const { output, done } = w.start([...TASK, "--output-format", "stream-json", "--verify", "true"]);
    await until(() => output.stdout.includes("tool_call"));
    await w.shell("touch go");
    expect(lines((await done).stdout)).toMatchObject([
      { type: "start", model: "test/model", tools: ["read", "Bash"], workspace: w.cwd },
      { type: "text", round: 1, text: "void" },
      { type: "retry", round: 1, kind: "provider_busy" },
      { type: "tool_call", round: 1, name: "Bash" },
      { type: "tool_result", content: "(no output)", is_error: false },
      { type: "text", round: 2, text: "ok" },
      { type: "verification", passed: true },
      { type: "result" },
    ]);
  });

  test("a reader that has stalled does not outlast --timeout", async () => {
    const w = await world([hang(event(delta({ content: "x".repeat(999_999) })))]);
    const run = await w.shell(
      "{ agent -q -m m -p x --output-format stream-json --timeout 2; echo $? >code; } | until [ -s code ]; do sleep 0.1; done; cat code",
    );
    expect(run.stdout).toBe("124\n");
  });

  test("parallel runs can append to one file", async () => {
    const w = await world([say("x".repeat(500_000))]);
    await w.shell("for i in 1 2 3 4 5 6; do agent -q -m m -p x --output-format json >>all & done; wait");
    expect(lines(w.read("all")).map(({ answer }) => answer.length)).toEqual(Array(6).fill(500_000));
  });

  test("an unknown format is a usage error", async () => {
    expect(await agent(undefined, ["--output-format", "xml"])).toMatchObject({ code: 2, stdout: "" });
  });

  test("lists and --quota give details", async () => {
    const key = {
      usage: 1.5,
      usage_daily: 0,
      limit: 10,
      limit_remaining: 8.5,
      free_model_daily_requests: { limit: 50, remaining: 42 },
    };
    const run = await agent(undefined, [], {
      models: [{ id: "a:free", context_length: 9 }],
      routes: { "/key": json({ data: key }) },
    });
    const data = async (flag) => JSON.parse((await run.run([flag, ...JSON_OUT])).stdout).data;
    expect(await data("--list-free-models")).toEqual([{ id: "a:free", free: true, tools: false, context_length: 9 }]);
    expect(await data("--list-models")).toEqual([]);
    expect((await data("--list-skills"))[0]).toMatchObject({ name: "build-app" });
    expect(await data("--list-sessions")).toMatchObject([{ title: "the task", model: "test/model", name: null }]);
    expect(await data("--quota")).toMatchObject({ spent_usd: 1.5, cap_usd: 10, free_requests_left: 42 });
    expect((await run.run(["--quota"])).stdout).toBe(
      "spent: $1.50 (today: $0.00)\ncap: $10.00 (left: $8.50)\nfree requests left today: 42 of 50\n",
    );
  });
});
