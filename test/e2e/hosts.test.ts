import { describe, expect, test } from "vitest";
import { chooseHost } from "../../src/config/host.js";
import { agent, KEY, sessionsOf, TASK, world } from "../support/cli.js";
import { json, refuse, say, sh, stream } from "../support/replies.js";

const bodies = ({ host }) => host.requests.map(({ body }) => body);
/** Runs against the scripted host as an address of its own. */
async function elsewhere(script, args = [], { input, ...options } = {}) {
  const w = await world(script, options);
  return { ...w, ...(await w.run([...TASK, "--base-url", w.host.url, ...args], { input })) };
}

describe.concurrent("providers and keys", () => {
  const env = { GROQ_API_KEY: "groq-key", AGENT_LOOP_API_KEY: "other-key" };

  test("a provider and a URL from one layer get its key, which commands never see", async () => {
    const run = await elsewhere([sh("echo ${GROQ_API_KEY-unset}"), say("ok")], ["--provider", "groq"], { env });
    expect([run.host.requests[0].headers.authorization, run.results()]).toEqual(["Bearer groq-key", ["unset\n"]]);
  });

  test("a URL from a later layer does not", async () => {
    const run = await elsewhere(undefined, [], { env: { ...env, AGENT_LOOP_PROVIDER: "groq" } });
    expect(run.host.requests[0].headers.authorization).toBe("Bearer other-key");
  });

  test("a later provider drops an earlier URL", async () => {
    const w = await world();
    await w.run([...TASK, "--provider", "openrouter"], { env: { AGENT_LOOP_BASE_URL: `${w.host.url}/other` } });
    expect(w.host.requests[0].headers.authorization).toBe(`Bearer ${KEY}`);
  });

  test.for([
    [["--provider", "mistral"], "MISTRAL_API_KEY"],
    [["--provider", "nope"], "anthropic"],
    [["--temperature", "3"], "--temperature"],
    [["--extra-body", "[]"], "--extra-body"],
    [["--extra-body", '{"stream":false}'], "--extra-body"],
    [["--header", "no colon"], "--header"],
    [["--header", "X: ${UNSET}"], "UNSET"],
    [["--header", "X: a\r\nY: b"], "line break"],
  ])("%j is exit 2 before any request", async ([args, text]) => {
    const run = await elsewhere(undefined, args);
    expect([run.code, run.host.connections, run.stderr]).toEqual([2, 0, expect.stringContaining(text)]);
  });

  test.for([
    [{ baseUrl: "https://openrouter.ai/api/v1" }, "https://openrouter.ai/api/v1", "or"],
    [{ baseUrl: "https://openrouter.ai.example.com/v1" }, "https://openrouter.ai.example.com/v1", undefined],
    [{ provider: "openai", openRouterBaseUrl: "http://gateway.test" }, "https://api.openai.com/v1", "oa"],
    [{ provider: "ollama" }, "http://localhost:11434/v1", undefined],
  ])("%j leads to %s with the key %s", async ([choice, url, key]) => {
    const sources = {
      env: { OPENROUTER_API_KEY: "or", OPENAI_API_KEY: "oa" },
      dotenv: {},
      workspace: "/none",
      folders: { config: "/none" },
    };
    const host = await chooseHost(choice, sources, true);
    expect([host.baseUrl.href, host.key]).toEqual([url, key]);
  });

  test("--temperature, --extra-body and --header reach every request, and a header's variable is masked", async () => {
    const args = [
      "--temperature",
      "0",
      "--extra-body",
      '{"provider":{"zdr":true},"plugins":[{"id":"web"}]}',
      "--extra-body",
      '{"provider":{"sort":"price"}}',
    ];
    const run = await agent([sh("echo $TEAM"), say("ok")], [...args, "--header", "X-Team: t ${TEAM}"], {
      env: { TEAM: "plainword" },
    });
    const body = {
      temperature: 0,
      provider: { zdr: true, sort: "price" },
      plugins: [{ id: "context-compression" }, { id: "web" }],
    };
    expect(run.host.requests).toMatchObject(Array(2).fill({ body, headers: { "x-team": "t plainword" } }));
    expect([run.results(), JSON.stringify(sessionsOf(run)).includes("plainword")]).toEqual([
      ["[secret:TEAM]\n"],
      false,
    ]);
    await run.run([...TASK, "-c"]);
    expect(bodies(run).at(-1).provider.zdr).toBe(true);
  });
});

describe.concurrent("cost and windows", () => {
  test.for([
    [true, 3],
    [false, 0],
  ])("with is_byok %s, the provider's own bill makes --max-cost exit %i", async ([is_byok, code]) => {
    const usage = { cost: 0, is_byok, cost_details: { upstream_inference_cost: 2 } };
    expect((await agent([sh("true", { usage }), say("ok", { usage })], ["--max-cost", "1"])).code).toBe(code);
  });

  test("an answer with no cost is printed, with a warning", async () => {
    expect(await agent(undefined, ["--max-cost", "1", "-q"])).toMatchObject({
      code: 0,
      stdout: "ok\n",
      stderr: expect.stringContaining("no cost"),
    });
  });

  const input = "some words ".repeat(73_000);
  test.for([
    [[], "m", 0],
    [[{ id: "m", max_context_length: 1e6 }], "m", 0],
    [[{ id: "m", max_context_length: 99_000 }], "m", 2],
    [[{ id: "m:free", context_length: 99_000 }], "m:free:online:nitro", 2],
  ])("800 KB with the list %j and %s is exit %i", async ([list, model, code]) => {
    expect(
      (await elsewhere(undefined, ["--tools", "none", "-m", model], { input, routes: { "/models": json(list) } })).code,
    ).toBe(code);
  });

  test("the rest of the free models are ranked by what the catalogue tells", async () => {
    const model = (id, score) => ({
      id: `${id}:free`,
      supported_parameters: ["tools"],
      benchmarks: { artificial_analysis: { coding_index: score } },
    });
    const run = await agent([refuse(404, "No endpoints found")], ["-m", "free"], {
      models: [model("a/x-1.7b"), model("b/x"), model("c/x-70b", 20), model("d/x", 40)],
    });
    expect(bodies(run).map(({ model }) => model[0])).toEqual([..."dcba"]);
  });
});

describe.concurrent("what hosts refuse and send", () => {
  const strictOrder = ({ body: { messages } }) => {
    if (messages.some(({ role }, i) => role === "user" && messages[i - 1].role === "tool"))
      return refuse(400, "Unexpected role 'user' after role 'tool'");
    return messages.length === 2 ? sh("true") : say("ok");
  };

  test.for([
    [["--provider", "mistral"], 2],
    [[], 3],
  ])("with %j, a note after a result takes %i requests", async ([args, requests]) => {
    const run = await elsewhere(strictOrder, [...args, "--max-rounds", "2"], { env: { MISTRAL_API_KEY: "k" } });
    expect([run.code, run.host.requests.length]).toEqual([0, requests]);
  });

  test.for([
    json({ message: { detail: [{ type: "extra_forbidden", loc: ["body", "stream_options"] }] } }, 422),
    refuse(400, "Unrecognized request argument supplied: stream_options"),
    refuse(422, "Extra inputs are not permitted"),
  ])("a refused field is left out from then on (%#)", async (refusal) => {
    const run = await elsewhere(({ body, index }) =>
      body.stream_options ? refusal : index === 1 ? sh("true") : say("ok"),
    );
    expect([run.code, run.host.requests.length, run.stderr]).toEqual([
      0,
      3,
      expect.stringMatching(/stream_options|Extra/),
    ]);
  });

  test("a refusal in its own field takes one request", async () => {
    const run = await elsewhere([stream([{ refusal: "I will " }, { refusal: "not." }])]);
    expect([run.kind, run.host.requests.length, run.stderr]).toEqual([
      "refused",
      1,
      expect.stringContaining("I will not."),
    ]);
  });

  const piece = (index, id, name, args) => ({ tool_calls: [{ index, id, function: { name, arguments: args } }] });
  const echo = piece(0, "a", "Bash", '{"command":"echo hi"}');

  test("reasoning goes back as it came, and summaries are joined", async () => {
    const local = await elsewhere([stream([{ reasoning: "a" }, { reasoning: "b" }, echo]), say("ok")]);
    expect(local.messages()[2].reasoning).toBe("ab");
    const summary = (text) => ({ reasoning_details: [{ type: "reasoning.summary", index: 0, summary: text }] });
    const routed = await agent([stream([summary("a"), summary("b"), echo]), say("ok")]);
    expect(routed.messages()[2].reasoning_details).toEqual(summary("ab").reasoning_details);
  });

  test.for([
    ["a changing id", [piece(0, "a", "Bash", '{"command":'), piece(0, "b", "", '"echo hi"}')]],
    ["a changing id and a repeated name", [piece(0, "a", "Bash", '{"command":'), piece(0, "b", "Bash", '"echo hi"}')]],
    ["a changing index", [piece(0, "a", "Bash", ""), piece(1, "", "", '{"command":'), piece(2, "", "", '"echo hi"}')]],
    ["cumulative arguments", [piece(0, "a", "Bash", "{"), piece(0, "", "", '{"command":"ec'), echo]],
  ])("a call with %s runs once", async ([, pieces]) => {
    expect((await elsewhere([stream(pieces), say("ok")])).results()).toEqual(["hi\n"]);
  });

  test("after an empty reply to a result, the retry asks for the answer", async () => {
    const run = await agent(({ index, body }) =>
      index === 0 ? sh("true") : say(body.messages.at(-1).role === "user" ? "ok" : ""),
    );
    expect([run.code, run.host.requests.length]).toEqual([0, 3]);
  });

  test.for([
    [200, "text/event-stream"],
    [200, "application/json"],
    [500, "text/plain"],
  ])("a %i %s that never ends is cut off", async ([status, type]) => {
    const endless = (response) => {
      const pour = () => response.write("x".repeat(2 ** 20), (error) => error || pour());
      response.writeHead(status, { "content-type": type });
      pour();
    };
    expect(await agent([endless])).toMatchObject({ code: 75, stderr: expect.stringContaining("64 MB") });
  });

  test.for([
    ["anthropic/claude", "none", false],
    ["anthropic/claude", "read", true],
    ["openrouter/auto", "read", true],
    ["@preset/mine", "read", true],
  ])("%s with the tools %s marks the cache: %s", async ([model, tools, marks]) => {
    expect("cache_control" in bodies(await agent(undefined, ["-m", model, "--tools", tools]))[0]).toBe(marks);
  });

  test.for([
    [["text", "file"], 1],
    [["text"], 2],
  ])("a model that takes %j gets a PDF with %i plugins", async ([input_modalities, plugins]) => {
    const models = [{ id: "test/model", architecture: { input_modalities } }];
    expect(
      bodies(await agent(undefined, ["-f", "a.pdf"], { files: { "a.pdf": "%PDF-1.4" }, models }))[0].plugins,
    ).toHaveLength(plugins);
  });
});
