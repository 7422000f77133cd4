import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { agent, TASK, world } from "../support/cli.js";
import { raw, say } from "../support/replies.js";

/** A folder of bodies recorded from real hosts. */
const folder = process.env.AGENT_LOOP_TEST_RECORDINGS;
const text = (name) => readFileSync(join(folder, name), "utf8");

function replay(name) {
  const status = Number(/-(4\d\d)-/.exec(name)?.[1] ?? 200);
  return raw(text(name), { status, headers: name.endsWith(".json") ? { "content-type": "application/json" } : {} });
}

const storedCalls = (run) =>
  run.messages()[2].tool_calls.map((call) => [call.function.name, JSON.parse(call.function.arguments)]);

const called =
  (expected, more = (run) => run) =>
  (run) => {
    expect(run.stdout).toBe("next\n");
    expect(storedCalls(run)).toEqual(expected);
    more(run);
  };
const cutCall = (name) => called([[name, {}]], (run) => expect(run.results()[0]).toContain("token limit"));
const ended = (kind, reason) => (run) => {
  expect(run).toMatchObject({ code: 1, stdout: "", kind, stderr: expect.stringContaining(reason) });
  expect(run.stderr).not.toContain("user_REDACTED");
};
const rejected = (run) => expect(run.prompts()[1]).toContain("missing properties: 'name'");
const details = (run) => run.messages()[2].reasoning_details;
const FOLLOW_UP = "openrouter-claude-signed-reasoning-tool.followup-request.json";

const checks = {
  "groq-400-tool-use-failed.json": rejected,
  "groq-tool-use-failed.sse": rejected,
  "groq-parallel-tools-null-args.sse": called(
    [
      ["lookup_harbor_label", {}],
      ["lookup_orchard_label", {}],
    ],
    (run) => expect(run.stderr).toContain("out 40"),
  ),
  "llamacpp-400-context-length.json": ended("context_overflow", "512 tokens"),
  "llamacpp-truncated-tool-args.sse": cutCall("record"),
  "ollama-reasoning-tool.sse": called([["weather", { latitude: "52.5200", longitude: "13.4050" }]]),
  "openrouter-400-context-length.json": ended("context_overflow", "200000 tokens"),
  "openrouter-400-invalid-model.json": ended("unknown_model", "not a valid model ID"),
  "openrouter-429-upstream.json": (run) =>
    expect(run).toMatchObject({ stdout: "next\n", stderr: expect.stringContaining("rate-limited upstream") }),
  "openrouter-claude-noarg-tool.sse": called([["best_language_to_learn", {}]]),
  "openrouter-claude-parallel-tools.sse": called(
    [
      ["alpha", { value: "red" }],
      ["beta", { value: "blue" }],
    ],
    (run) => expect(details(run)).toMatchObject([{ signature: "signature_REDACTED_1" }]),
  ),
  "openrouter-claude-signed-reasoning-tool.sse": (run) =>
    expect(run.messages()[2]).toEqual(JSON.parse(text(FOLLOW_UP)).messages[1]),
  "openrouter-midstream-error.sse": ended("bad_request", "Token limit reached"),
  "openrouter-openai-encrypted-reasoning-tool.sse": called([["get_weather", { city: "Tokyo, Japan" }]], (run) =>
    expect(details(run)).toMatchObject([{ data: "encrypted_reasoning_REDACTED_1", id: "rs_REDACTED_1" }]),
  ),
  "openrouter-openai-summary-reasoning.sse": (run) => {
    expect(run.stdout).toMatch(/^\d*7\n$/);
    expect(run.stderr).toBe(`${run.stdout}tokens: in 57 · out 1030 · cost $0.01452\n`);
  },
  "openrouter-text.sse": (run) => expect(run.stdout).toBe("1\n2\n3\n"),
  "openrouter-tool-call-without-arguments.json": called([["find_education_content", {}]]),
  "openrouter-truncated-tool-args.sse": cutCall("file_report"),
};

describe.skipIf(!folder).concurrent("recorded traffic", () => {
  test("every body has a check", () => {
    const covered = [...Object.keys(checks), FOLLOW_UP, "openrouter-models.json"];
    expect(readdirSync(folder).filter((name) => /\.(sse|json)$/.test(name) && !covered.includes(name))).toEqual([]);
  });

  test.for(Object.keys(checks))("%s", async (name) => {
    checks[name](await agent([replay(name), say("next")]));
  });

  test("openrouter-models.json", async () => {
    const w = await world(undefined, { routes: { "/models": replay("openrouter-models.json") } });
    const list = async (flag) => (await w.run([...TASK.slice(2), flag])).stdout.trim().split("\n");
    const [free, paid] = [await list("--list-free-models"), await list("--list-models")];
    expect(free.length + paid.length).toBe(413);
    expect(free).toEqual(expect.arrayContaining(["cohere/north-mini-code:free", "openrouter/free"]));
    expect(free.filter((slug) => /lyria|auto/.test(slug))).toEqual([]);
  });
});
