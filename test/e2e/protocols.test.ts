import { describe, expect, test } from "vitest";
import { agent, TASK, world } from "../support/cli.js";
import { call, calls, delta, event, hang, json, raw, refuse, say, sh, stream } from "../support/replies.js";
import { functionCall, message, output, thought, typed } from "../support/responses.js";

const JSON_RESULT = ["--output-format", "json"];
const RESPONSES = ["--protocol", "responses"];
const write = (name) => ["write_file", { file_path: name, content: "text" }];
const files = { "a.txt": "the contents" };
const read = { file_path: "a.txt" };

describe.concurrent.each(["chat", "responses"])("on %s", (protocol) => {
  const flags = (host) => ["--base-url", host.url, "--protocol", protocol];
  async function run(script, args = [], options = {}) {
    const w = await world(script, options);
    const ended = await w.run([...TASK, ...flags(w.host), ...args]);
    expect(new Set(w.host.requests.map((request) => request.protocol))).toEqual(new Set([protocol]));
    return { ...w, ...ended };
  }

  test("a tool round ends in an answer, and its usage adds up", async () => {
    const usage = { prompt_tokens: 900, prompt_tokens_details: { cached_tokens: 300 } };
    const w = await run([call("read_file", read, { usage }), say("ok", { usage })], JSON_RESULT, { files });
    expect(w.results()).toEqual([expect.stringContaining("the contents")]);
    expect(JSON.parse(w.stdout).usage).toMatchObject({ input_tokens: 1800, cached_tokens: 600, output_tokens: 10 });
  });

  test("a reply that is not streamed is read", async () => {
    const w = await run([json({ choices: [{ message: { content: "whole" }, finish_reason: "stop" }] })]);
    expect(w.stdout).toBe("whole\n");
  });

  test("a stream that ends early is asked for again, and its call does not run", async () => {
    const [name, args] = write("early");
    const piece = { index: 0, id: "c", function: { name, arguments: JSON.stringify(args) } };
    const w = await run(
      [raw(event(delta({ content: "half", tool_calls: [piece] }))), say("NO_CHANGE: ok")],
      ["--build"],
    );
    expect([w.stdout, w.has("early"), w.host.requests.length]).toEqual(["ok\n", false, 2]);
  });

  test("a stalled stream is asked for again", async () => {
    const w = await run([hang(event(delta({ content: "half" }))), say("ok")], [], {
      env: { AGENT_LOOP_STALL_SECONDS: "2" },
    });
    expect([w.stdout, w.stderr]).toEqual(["ok\n", expect.stringContaining("stalled")]);
  });

  test("the call that the token limit cut does not run, though it parses", async () => {
    const w = await run([calls([write("whole"), write("cut")], { finish: "length" }), say("ok")], ["--build"]);
    expect([w.code, w.has("whole"), w.has("cut")]).toEqual([0, true, false]);
    expect(w.results()[1]).toContain("Not run");
  });

  test.each([
    ["a refusal", stream([{ refusal: "I will " }, { refusal: "not." }]), "I will not."],
    ["a content filter", say("half", { finish: "content_filter" }), "filter"],
  ])("%s ends the run after one request", async (_, reply, words) => {
    const w = await run([reply]);
    expect([w.kind, w.stdout, w.host.requests.length]).toEqual(["refused", "", 1]);
    expect(w.stderr).toContain(words);
  });

  test.each([
    ["a 503", refuse(503, "Busy")],
    ["a 429", refuse(429, "Slow down", { headers: { "retry-after": "0" } })],
    ["a failure mid-reply", say("half", { finish: "error" })],
    ["an empty reply", say("")],
  ])("%s is retried", async (_, reply) => {
    const w = await run([reply, say("ok")]);
    expect([w.stdout, w.host.requests.length]).toEqual(["ok\n", 2]);
  });

  test("an overflow is compacted", async () => {
    const script = ({ index }) => (index < 7 ? sh(`seq ${index + 1}000 ${index + 1}999`) : say("ok"));
    const w = await run(script, [], { window: 9000 });
    expect([w.stdout, w.host.overflows > 0]).toEqual(["ok\n", true]);
    expect(w.results()[0]).toContain("dropped");
  });

  test("a failed check sends the answer back", async () => {
    const script = [calls([write("first")]), say("early"), calls([write("second")]), say("ok")];
    const w = await run(script, ["--build", "--verify", "test -f second"]);
    expect([w.code, w.stdout, w.prompts().at(-1)]).toEqual([0, "ok\n", expect.stringContaining("test -f second")]);
  });

  test("the closing request keeps the tools and forbids them", async () => {
    const w = await run([sh("true"), say("so far")], ["--max-rounds", "1"]);
    expect([w.host.requests[1].sent.tool_choice, w.toolNames()]).toEqual(["none", w.toolNames(0)]);
  });

  test.each(["chat", "responses"])("a session with reasoning resumes on %s", async (next) => {
    const piece = { index: 0, id: "c".repeat(80), function: { name: "read_file", arguments: JSON.stringify(read) } };
    const first = stream([{ reasoning: "hmm" }, { tool_calls: [piece] }], { finish: "tool_calls" });
    const w = await run([first, say("one"), say("two")], [], { files });
    const resumed = await w.run(["-c", "-p", "more", "--base-url", w.host.url, "--protocol", next]);
    const last = w.host.requests.at(-1);
    expect([resumed.stdout, last.protocol]).toEqual(["two\n", next]);
    expect([w.results(), w.prompts().at(-1)]).toEqual([
      [expect.stringContaining("the contents")],
      expect.stringMatching(/more$/),
    ]);
    expect(/hmm|secret of/.test(JSON.stringify(last.sent))).toBe(next === protocol);
  });
});

describe.concurrent("the Responses API", () => {
  test("reasoning goes back in its place among the text and the calls", async () => {
    const [a, b] = ["a", "b"].map((id) => functionCall(id, "read_file", read));
    const unsealed = { type: "reasoning", id: "rs_stored", summary: [] };
    const items = [
      thought("rs_1"),
      message("Looking.", { phase: "commentary" }),
      a,
      unsealed,
      thought("rs_2"),
      b,
      thought("rs_3"),
    ];
    const { host, code } = await agent([output(items), say("ok")], RESPONSES, { files });
    const { include, input } = host.requests[1].sent;
    expect([code, include]).toEqual([0, ["reasoning.encrypted_content"]]);
    expect(input.slice(1)).toMatchObject([
      thought("rs_1"),
      { content: "Looking.", phase: "commentary" },
      { call_id: "a" },
      thought("rs_2"),
      { call_id: "b" },
      { type: "function_call_output", call_id: "a" },
      { type: "function_call_output", call_id: "b" },
    ]);
  });

  test("reasoning that the host cannot decrypt is left out of the retry", async () => {
    const first = output([thought("rs_1"), functionCall("a", "read_file", read)]);
    const script = [first, refuse(400, "The encrypted content for item rs_1 could not be verified."), say("ok")];
    const { host, stdout } = await agent(script, RESPONSES, { files });
    expect([stdout, JSON.stringify(host.requests[2].sent.input)]).toEqual([
      "ok\n",
      expect.not.stringContaining("rs_1"),
    ]);
  });

  test("the schema, limit, effort and attachments take this protocol's form", async () => {
    const schema = { type: "object", properties: { a: { type: "number" } } };
    const attached = { "a.png": Buffer.from("89504e470d0a1a0a0000000d49484452", "hex"), "a.pdf": "%PDF-1.4\n" };
    const args = "--json-schema s.json --tools none --max-tokens 99 --reasoning high -f a.png -f a.pdf".split(" ");
    const w = await agent([say('{"a":1}')], [...RESPONSES, ...args], {
      files: { "s.json": JSON.stringify(schema), ...attached },
    });
    expect(w.code, w.stderr).toBe(0);
    expect(w.host.requests[0].sent).toMatchObject({
      max_output_tokens: 99,
      reasoning: { effort: "high" },
      text: { format: { type: "json_schema", schema, strict: false } },
      input: [
        { content: [{ type: "input_text" }, { type: "input_image" }, { type: "input_file", filename: "a.pdf" }] },
      ],
    });
  });

  test("the default effort is left out", async () => {
    const { host } = await agent([say("ok")], [...RESPONSES, "--reasoning", "default"]);
    expect(host.requests[0].sent).not.toHaveProperty("reasoning");
  });

  const error = { code: "insufficient_quota", message: "You exceeded your current quota." };
  test.each([
    ["an error event", typed("error", error)],
    ["an error event with no name", event({ type: "error", ...error })],
    ["a failed response", typed("response.failed", { response: { status: "failed", error } })],
  ])("%s is classified as any error is", async (_, text) => {
    expect(await agent([raw(text)], RESPONSES)).toMatchObject({ kind: "no_credit", stdout: "" });
  });

  test.each([
    [
      "Function tools are not supported for this model in /v1/chat/completions. Use /v1/responses.",
      "chat,responses,responses",
    ],
    ["Unsupported value: 'temperature'.", "chat"],
  ])("a plain --base-url that refuses chat with %j is asked on %s", async (words, asked) => {
    const w = await world([refuse(400, words), sh("true"), say("ok")]);
    const { code } = await w.run([...TASK, "--base-url", w.host.url]);
    expect([code === 0, w.host.requests.map(({ protocol }) => protocol).join()]).toEqual([asked !== "chat", asked]);
  });

  test("its code is loaded only by a run that speaks it", async () => {
    const spy = `
      const vm = require("node:vm");
      vm.Script = class extends vm.Script {
        constructor(code, options) {
          super(code, options);
          if (code.includes("function_call_output")) require("node:fs").writeFileSync("loaded", "");
        }
      };`;
    const w = await world([say("ok")], { files: { "spy.cjs": spy } });
    const env = { NODE_OPTIONS: "--require ./spy.cjs" };
    expect([(await w.run(TASK, { env })).code, w.has("loaded")]).toEqual([0, false]);
    expect([(await w.run([...TASK, ...RESPONSES], { env })).code, w.has("loaded")]).toEqual([0, true]);
  });
});
