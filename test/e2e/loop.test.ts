import { describe, expect, test } from "vitest";
import { agent, TASK, world } from "../support/cli.js";
import { call, calls, hang, refuse, say, sh, stream } from "../support/replies.js";

const busy = ({ body, index }) => (body.tool_choice === "none" ? say("so far") : sh(`echo ${index}`, { text: "wip" }));
const files = { a: "A1\nA2\nA3", b: "B" };

describe.concurrent("answers", () => {
  test.for([
    [["<thi", "nk>secret</th", "ink>\n\nanswer"], "answer\n"],
    [["Use <think>x</think> tags"], "Use <think>x</think> tags\n"],
    [["<th"], "<th\n"],
  ])("%j", async ([parts, stdout]) => {
    const run = await agent([stream([{ reasoning: "secret" }, ...parts.map((content) => ({ content }))])]);
    expect(run.stdout).toBe(stdout);
    expect(run.stderr).not.toContain("secret");
  });

  test.for([
    ["partial", "partial\n"],
    ["", ""],
  ])("the cut answer %j is exit 3 with no retry", async ([text, stdout]) => {
    const run = await agent([say(text, { finish: "length" })]);
    expect(run).toMatchObject({ code: 3, stdout, kind: "max_tokens" });
    expect(run.host.requests).toHaveLength(1);
  });

  test("a filtered answer is refused", async () => {
    expect(await agent([say("par", { finish: "content_filter" })])).toMatchObject({
      code: 1,
      stdout: "",
      kind: "refused",
    });
  });
});

describe.concurrent("calls", () => {
  test("a command waits for the calls before it and holds back those after it", async () => {
    const read = ["read", { file_path: "b" }];
    const run = await agent([calls([read, ["Bash", { command: "sleep 0.2; echo C >b" }], read]), say("ok")], [], {
      files,
    });
    expect(run.results()).toEqual(["1\tB", "(no output)", "1\tC"]);
  });

  test("a cut call never runs, even if it parses, and the model is told", async () => {
    const cut = calls(
      [
        ["Bash", { command: "touch whole" }],
        ["Bash", { command: "touch cut" }],
      ],
      { finish: "length" },
    );
    const run = await agent([cut, say("ok")]);
    expect([run.code, run.has("whole"), run.has("cut")]).toEqual([0, true, false]);
    expect(run.results()[1]).toContain("token limit");
  });

  test("calls that are cut round after round end as a limit", async () => {
    const run = await agent([call("Bash", '{"comm', { finish: "length", text: "wip" })]);
    expect(run).toMatchObject({ code: 3, stdout: "", kind: "max_tokens" });
  });

  const json = '<tool_call>{"name":"read","arguments":{"file_path":"b"}}</tool_call>';
  const xml =
    "<tool_call>\n<function=read>\n<parameter=file_path>\na\n</parameter>\n<parameter=offset>\n3\n</parameter>\n</function>\n</tool_call>";

  test.for([
    ["another case", call("READ", { file_path: "b" }), ["1\tB"]],
    ["path", call("read", { path: "b" }), ["1\tB"]],
    [
      "a string for a number, null for an option",
      call("read", { file_path: "a", offset: "3", limit: null }),
      ["3\tA3"],
    ],
    [
      "objects back to back",
      call("Bash", '{"command":"echo }"} {"command":"echo }"}{"command":"echo 2"}'),
      ["}\n", "2\n"],
    ],
    ["leaked blocks", say(`Let me look.\n${json}\n${xml}\n`), ["1\tB", "3\tA3"]],
    [
      "repeated ids",
      calls([
        ["read", { path: "b" }, "x"],
        ["read", { path: "b" }, "x"],
        ["read", { path: "b" }, ""],
      ]),
      ["1\tB", "1\tB", "1\tB"],
    ],
    [
      "a leaked block that quotes markup",
      say(
        `${json.replace("read", "Bash").replace('"file_path":"b"', '"command":"echo \'<tool_call>\'"')}${xml.slice(11)}`,
      ),
      ["<tool_call>\n", "3\tA3"],
    ],
    ["half an emoji", call("Bash", '{"command":": \\ud83d"}', { text: "\ud83d" }), ["(no output)"]],
  ])("a sloppy call costs no round: %s", async ([, reply, results]) => {
    const run = await agent([reply, say("ok")], [], { files });
    expect(run.stdout).toBe("ok\n");
    expect(run.results()).toEqual(results);
  });

  test.for([`\`\`\`\n${json}`, `${json} is the form`])("%j is text", async (text) => {
    expect(await agent([say(text)])).toMatchObject({ code: 0, stdout: `${text}\n` });
  });

  test.for([
    [call("no such!", {}), /no tool named "no such!".*read, Bash/],
    [call("Bash", '{"command": "ls'), /not a valid JSON[^]*command: string, timeout_ms\?: integer/],
    [call("Bash", '{"command":"ls"} junk'), /not a valid JSON/],
    [call("Bash", `{"command":"${'echo \\"a\\"; '.repeat(200_000)}`), /not a valid JSON/],
    [call("read", { offset: "x" }), /file_path is required; offset must be of type integer/],
    [say(json.replace("read", "other")), /no tool named "other"/],
  ])("bad call %# names its fault, and the third in a row is exit 1", async ([reply, fault]) => {
    const run = await agent([reply]);
    expect(run).toMatchObject({ code: 1, stdout: "", kind: "bad_tool_call" });
    expect(run.host.requests).toHaveLength(3);
    expect(run.results()[0]).toMatch(fault);
  });

  test("one good call, even one that fails, clears the count", async () => {
    const bad = call("nope", {});
    expect((await agent([bad, bad, sh("false"), bad, bad, say("ok")])).code).toBe(0);
  });

  test.for(["echo same", "seq 9999"])("repeating `%s` earns a nudge, then exit 3", async (command) => {
    const run = await agent(() => sh(command));
    expect(run).toMatchObject({ code: 3, stdout: "", kind: "stuck" });
    expect(run.host.requests.map((_, i) => run.prompts(i).length)).toEqual([1, 1, 1, 2, 2, 2]);
  });

  test("the same call with a new result is not stuck", async () => {
    expect((await agent(({ index }) => (index < 7 ? sh("echo >>n; wc -l n") : say("ok")))).code).toBe(0);
  });
});

describe.concurrent("limits", () => {
  test("after 8 rounds, one closing request with tools off", async () => {
    const run = await agent(busy);
    expect(run).toMatchObject({ code: 3, stdout: "so far\n", kind: "max_rounds" });
    expect(run.host.requests.map(({ body }) => body.tool_choice)).toEqual([...Array(8).fill(undefined), "none"]);
  });

  test.for([
    ["fails", refuse(400, "no")],
    ["calls a tool", sh("touch late", { text: "wip" })],
    ["leaks a call", say('wip\n<tool_call>{"name":"Bash","arguments":{"command":"touch late"}}</tool_call>')],
  ])("exit 3 and no output when the closing request %s", async ([, closing]) => {
    const run = await agent([sh("true", { text: "wip" }), closing], ["--max-rounds", "1"]);
    expect(run).toMatchObject({ code: 3, stdout: "", kind: "max_rounds" });
    expect(run.has("late")).toBe(false);
  });

  test.for([
    ["a reply", hang()],
    ["a tool", sh("sleep 99")],
  ])("--timeout covers %s", async ([, reply]) => {
    expect(await agent([reply], ["--timeout", "1s"])).toMatchObject({ code: 124, stdout: "", kind: "timeout" });
  });

  test("a timeout too long for a timer does not fire at once", async () => {
    expect((await agent(undefined, ["--timeout", "9999h"])).code).toBe(0);
  });

  test("no request starts once --max-cost is reached", async () => {
    const run = await agent(
      ({ index }) => sh(`echo ${index}`, { usage: { cost: 0.1 } }),
      ["--max-cost", "0.8", "--max-rounds", "20"],
    );
    expect(run).toMatchObject({ code: 3, stdout: "", kind: "max_cost" });
    expect(run.host.requests).toHaveLength(8);
  });

  test("--max-cost holds every reply to a cost", async () => {
    expect((await agent([sh("true", { usage: { cost: 0 } }), sh("true"), say("ok")], ["--max-cost", "1"])).code).toBe(
      2,
    );
  });

  test("--max-cost on a host that reports none is exit 2 before any tool runs", async () => {
    const run = await agent([sh("touch ran")], ["--max-cost", "1"]);
    expect([run.code, run.has("ran")]).toEqual([2, false]);
  });
});

describe.concurrent("requests", () => {
  test("each extends the last, over one connection, and nothing else is asked", async () => {
    const w = await world([sh("echo 1"), sh("echo 2"), say("ok")]);
    await w.run();
    expect([w.host.connections, w.host.others.length]).toEqual([1, 0]);
    const [first, second, third] = w.host.requests.map(({ body }) => JSON.stringify(body).slice(0, -2));
    expect(second.startsWith(first) && third.startsWith(second)).toBe(true);
    expect(w.host.requests[0].bytes - w.cwd.length).toBeLessThan(1700);
    await w.run();
    expect(w.system()).toBe(w.system(0));
  });

  test("another host gets back the reasoning fields that it sent", async () => {
    const extra_content = { google: { thought_signature: "sig" } };
    const tool_calls = [{ function: { name: "Bash", arguments: { command: "true" } }, extra_content }];
    const w = await world([
      stream([{ reasoning_content: "a" }, { reasoning_content: "b", tool_calls }]),
      sh("true"),
      say("ok"),
    ]);
    await w.run([...TASK, "--base-url", w.host.url]);
    expect(w.messages()[2]).toMatchObject({ reasoning_content: "ab", tool_calls: [{ extra_content }] });
    expect(w.messages()[4].reasoning_content).toBe("");
  });
});
