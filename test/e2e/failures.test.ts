import { describe, expect, test } from "vitest";
import { agent, TASK, until, world } from "../support/cli.js";
import { delta, DONE, event, hang, json, raw, refuse, say, sh, stream } from "../support/replies.js";

const partial = event(delta({ content: "partial" }));
const inside = (error) => raw(partial + event({ error }) + DONE);
const reset = (response) => response.write(partial, () => response.destroy());

describe.concurrent("passing failures", () => {
  test.for([
    ["408", refuse(408, "slow")],
    ["an HTML 502", raw("<html>Bad gateway</html>", { status: 502 })],
    ["a reset", reset],
    ["a cut stream", raw(partial)],
    ["a stream that is done before its finish", raw(partial + DONE)],
    ["a garbled chunk", raw(`${partial}data: {"cho\n\n${event(delta({}, "stop"))}${DONE}`)],
    ["an error inside a 200", inside({ code: "server_error", message: "gone" })],
    ["an error inside an unstreamed 200", json({ choices: [{ message: { content: "p" }, error: { code: 502 } }] })],
    ["finish_reason error", say("partial", { finish: "error" })],
    ["finish_reason abort", say("partial", { finish: "abort" })],
    ["a call that never came", say("Let me look", { finish: "tool_calls" })],
    ["a 500 that quotes the model", refuse(500, "Failed to parse: grep context_length")],
    [
      "a 503 after another provider's refusal",
      refuse(503, "busy", { metadata: { previous_errors: ["prompt is too long"] } }),
    ],
    ["a 429 that names both limits", refuse(429, "20 per minute, 50 per day")],
    ["an empty reply", say(" \n")],
    ["nothing but thought", say("<think>hm")],
    ["a 429 with Retry-After", refuse(429, "slow down", { headers: { "retry-after": "1" } })],
    ["a 429 inside a 200", inside({ code: 429, message: "free-models-per-min" })],
    ["a 402 with Retry-After", refuse(402, "in flight", { headers: { "retry-after": "0" } })],
  ])("%s is retried as the same round, and no tool runs twice", async ([, failure]) => {
    const run = await agent([sh("echo x >>log"), failure, say("whole")], ["--max-rounds", "2"]);
    expect(run).toMatchObject({ code: 0, stdout: "whole\n" });
    expect(run.host.requests[2].body).toEqual(run.host.requests[1].body);
    expect(run.read("log")).toBe("x\n");
  });

  test("a call in a cut stream never runs", async () => {
    const tool_calls = [{ index: 0, id: "c", function: { name: "Bash", arguments: '{"command":"touch ran"}' } }];
    expect((await agent([raw(event(delta({ tool_calls }))), say("ok")])).has("ran")).toBe(false);
  });

  test.for([
    [refuse(503, "down"), 75, "provider_busy"],
    [reset, 75, "network"],
    [say(""), 1, "empty_reply"],
  ])("failure %# ends the run after four retries", async ([failure, code, kind]) => {
    const run = await agent([failure]);
    expect(run).toMatchObject({ code, kind, stdout: "" });
    expect(run.host.requests).toHaveLength(5);
  });

  test("a host that is not there is exit 75", async () => {
    const w = await world();
    w.host.close();
    expect(await w.run()).toMatchObject({ code: 75, kind: "network" });
  });

  test("a stall is a warning and is retried once, keep-alives or not", async () => {
    const keepAlive = (response) => {
      hang()(response);
      const timer = setInterval(() => response.write(`: PROCESSING\n\n${event(delta({ content: "" }))}`), 50);
      response.on("close", () => clearInterval(timer));
    };
    const run = await agent([() => {}, keepAlive], ["-q"], { env: { AGENT_LOOP_STALL_SECONDS: "2" } });
    expect(run).toMatchObject({ code: 75, stderr: expect.stringMatching(/^⚠ .*stalled/) });
    expect(run.host.requests).toHaveLength(2);
  });

  test.for([DONE, event({ usage: {} }), ""])(
    "a host that never closes after its finish and %j does not hold the run",
    async (last) => {
      expect((await agent([hang(event(delta({ content: "ok" }, "stop")) + last)])).stdout).toBe("ok\n");
    },
  );
});

describe.concurrent("rate limits", () => {
  const soon = () => ({ "X-RateLimit-Reset": String(Date.now() + 300) });

  test("waits are not counted against the four retries", async () => {
    const limited = () => refuse(429, "free-models-per-min", { metadata: { headers: soon() } });
    expect((await agent(({ index }) => (index < 6 ? limited() : say("ok")))).code).toBe(0);
  });

  test("nor is a local server that is still loading its model", async () => {
    expect((await agent(({ index }) => (index < 5 ? refuse(503, "Loading model") : say("ok")))).code).toBe(0);
  });

  test("the daily limit is exit 75 at once, with the reset time", async () => {
    const metadata = { provider_name: null, headers: { "X-RateLimit-Reset": "4102444800000" } };
    const run = await agent([refuse(429, "Rate limit exceeded: free-models-per-day", { metadata })]);
    expect(run).toMatchObject({ code: 75, kind: "rate_limit_daily" });
    expect(run.stderr).toContain("2100-01-01 00:00:00 UTC");
    expect(run.host.requests).toHaveLength(1);
  });

  test.for([
    ["121", []],
    ["60", ["--timeout", "50"]],
  ])("a wait of %s s with %j is exit 75 at once", async ([seconds, args]) => {
    const run = await agent([refuse(429, "slow down", { headers: { "retry-after": seconds } })], args);
    expect(run).toMatchObject({ code: 75, kind: "rate_limit_minute", stderr: expect.stringContaining("resets at") });
  });

  test("--timeout allows a longer wait, which is a warning and can be interrupted", async () => {
    const w = await world([refuse(429, "slow down", { headers: { "retry-after": "300" } })]);
    const { child, output, done } = w.start([...TASK, "-q", "--timeout", "1h"]);
    await until(() => /Retrying in 3\d\d/.test(output.stderr));
    child.kill("SIGINT");
    expect((await done).code).toBe(130);
  });
});

describe.concurrent("requests that can be mended", () => {
  test("a 402 is retried once within what is affordable", async () => {
    const run = await agent([refuse(402, "You requested up to 64000 tokens, but can only afford 1000")]);
    expect(run).toMatchObject({ code: 1, kind: "no_credit" });
    expect(run.host.requests.map(({ body }) => body.max_tokens)).toEqual([undefined, 900]);
  });

  test("a rejected signature is retried once without the reasoning", async () => {
    const reasoning_details = [{ type: "reasoning.encrypted", data: "x" }];
    const thought = stream([
      { reasoning_details, tool_calls: [{ function: { name: "Bash", arguments: '{"command":":"}' } }] },
    ]);
    const run = await agent([thought, refuse(400, "Invalid `signature` in `thinking` block")]);
    expect(run.host.requests.map(({ body }) => body.messages[2]?.reasoning_details)).toEqual([
      undefined,
      reasoning_details,
      undefined,
    ]);
    expect(run).toMatchObject({ code: 1, kind: "bad_request" });
  });

  test("a host that wants max_completion_tokens gets it", async () => {
    const refusal = refuse(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.");
    const run = await agent(({ body }) => (body.max_tokens ? refusal : say("ok")), ["--max-tokens", "9"]);
    expect(run.host.requests[1].body.max_completion_tokens).toBe(9);
  });

  test("a call that the host rejects is a bad call", async () => {
    const run = await agent([refuse(400, "missing properties: 'command'", { code: "tool_use_failed" })]);
    expect(run).toMatchObject({ code: 1, kind: "bad_tool_call" });
    expect(run.prompts()).toEqual(["the task", ...Array(2).fill(expect.stringContaining("missing properties"))]);
  });
});

describe.concurrent("refusals", () => {
  const upstream = { metadata: { raw: JSON.stringify({ error: { message: "the real cause" } }) } };

  test.for([
    ["invalid_key", refuse(401, "Missing Authentication header")],
    ["no_credit", refuse(402, "can only afford 0")],
    ["no_credit", refuse(402, "Prompt tokens limit exceeded")],
    ["no_credit", refuse(429, "Check your plan", { code: "insufficient_quota" })],
    ["refused", refuse(403, "Flagged", { metadata: { flagged_input: "requires --jinja" } })],
    ["unknown_model", refuse(404, "No endpoints found for x")],
    ["no_tool_support", refuse(404, "No endpoints found that support tool use")],
    ["no_tool_support", refuse(500, "tools param requires --jinja flag")],
    ["data_policy", refuse(404, "No endpoints found matching your data policy")],
    ["context_overflow", refuse(400, "prompt is too long")],
    ["context_overflow", refuse(413, "Request too large", { code: "rate_limit_exceeded" })],
    ["bad_request", inside({ code: 422, message: "no" })],
  ])("%s (%#) is exit 1 with no retry", async ([kind, failure]) => {
    const run = await agent([failure]);
    expect(run).toMatchObject({ code: 1, stdout: "", kind });
    expect(run.host.requests).toHaveLength(1);
  });

  test("the provider's own reason is shown", async () => {
    expect((await agent([refuse(400, "Provider returned error", upstream)])).stderr).toContain("  the real cause.\n");
  });

  test("a redirect is not followed", async () => {
    const run = await agent([raw("", { status: 308, headers: { location: "/moved" } })]);
    expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining("/moved") });
  });
});
