import { spawn } from "node:child_process";
import { once } from "node:events";
import { describe, expect, test } from "vitest";
import { agent, isRunning, KEY, ROOT, useTools } from "../support/cli.js";
import { serveHttp } from "../support/mcp-scripted.js";
import { calls, say } from "../support/replies.js";
import { startProxy } from "../support/proxy.js";

const EVERYTHING = `${ROOT}/node_modules/@modelcontextprotocol/server-everything/dist/index.js`;
const config = (mcpServers) => ({ "mcp.json": `\uFEFF${JSON.stringify({ mcpServers })}` });
const FLAG = ["--mcp-config", "mcp.json"];
const stdio = { command: "sh", args: ["-c", `sleep 999 & echo $$ $! >pids; exec node "${EVERYTHING}"`] };

const scripted = (...args) => ({ command: "node", args: [`${ROOT}/test/support/mcp-scripted.js`, ...args] });
const call = (name, args = {}) => [`mcp__s__${name}`, args];

describe.concurrent("--mcp-config", () => {
  test.for([
    ["grep,mcp__s__get-s*,mcp__s__echo", ["grep", "mcp__s__echo", "mcp__s__get-structured-content", "mcp__s__get-sum"]],
    ["mcp__s__echo", ["mcp__s__echo"]],
    ["mcp__other__*", undefined],
  ])("--tools %s offers %j", async ([tools, names]) => {
    const run = await agent(undefined, [...FLAG, "--tools", tools], { files: config({ s: stdio }) });
    expect(names ? run.toolNames().sort() : run.code).toEqual(names ?? 2);
  });

  test("tools of a stdio server are offered, masked and bounded, and it ends with the run", async () => {
    const files = config({ "my.server": { ...stdio, env: { GIVEN: "${A_TOKEN}", OTHER: "${UNSET:-fallback}" } } });
    const list = [
      ["get-sum", { a: "2", b: 3 }],
      ["get-env", {}],
      ["echo", { message: "line\n".repeat(5000) }],
      ["get-tiny-image", {}],
      ["get-sum", { a: 1 }],
    ];
    const env = { A_TOKEN: "Zx9-long-enough-value" };
    const run = await useTools(
      list.map(([name, args]) => [`mcp__my_server__${name}`, args]),
      { files, env, args: [...FLAG, "-q"] },
    );
    const [sum, variables, long, image, invalid] = run.results();
    expect(run).toMatchObject({ code: 0, stderr: "" });
    expect([sum, image, invalid]).toEqual(
      ["is 5", "[image]", "b is required"].map((text) => expect.stringContaining(text)),
    );
    expect(run.messages().at(-1).content[1].image_url.url).toMatch(/^data:image\/png;base64,iVBOR/);
    expect(JSON.parse(variables)).toMatchObject({ GIVEN: "[secret:A_TOKEN]", OTHER: "fallback" });
    expect([variables.includes("OPENROUTER_API_KEY"), long.length <= 12_000, long.includes("[truncated")]).toEqual([
      false,
      true,
      true,
    ]);
    expect(run.read("pids").trim().split(" ").filter(isRunning)).toEqual([]);
  });

  test("--plan takes only the read-only ones, and no config loads unasked", async () => {
    const files = { ...config({ s: stdio }), ".mcp.json": config({ s: stdio })["mcp.json"] };
    const names = (await agent(undefined, [...FLAG, "--plan"], { files })).toolNames();
    expect([names.includes("mcp__s__echo"), names.includes("mcp__s__toggle-simulated-logging")]).toEqual([true, false]);
    expect((await agent(undefined, [], { files })).has("pids")).toBe(false);
  });

  test("a server over HTTP works, directly and through a proxy", async ({ onTestFinished }) => {
    const server = spawn(process.execPath, [`${ROOT}/test/support/mcp-http.js`], {
      stdio: ["ignore", "pipe", "ignore"],
    });
    const proxy = await startProxy();
    onTestFinished(() => {
      server.kill("SIGKILL");
      proxy.server.close().closeAllConnections();
    });
    let printed = "";
    while (!/^\d+$/m.test(printed)) printed += await once(server.stdout, "data");
    const url = `http://\${MCP_HOST}:${/^\d+$/m.exec(printed)}/mcp`;
    const files = config({ web: { type: "http", url, headers: { Authorization: "Bearer ${OPENROUTER_API_KEY}" } } });
    for (const env of [{ MCP_HOST: "127.0.0.1" }, { MCP_HOST: "host.test", HTTP_PROXY: proxy.address }]) {
      expect((await useTools([["mcp__web__echo", { message: "hi" }]], { files, env, args: FLAG })).results()).toEqual([
        "Echo: hi",
      ]);
    }
    expect(proxy.seen).toContain(url.replace("${MCP_HOST}", "host.test"));
  });

  test.for(["old", "newest"])("odd tools of a server of the %s protocol are repaired or skipped", async (era) => {
    const list = [
      call("reply", { text: "Found 1", data: { a: 1 } }),
      call("reply", { text: '{ "b": 2, "a": 1 }', data: { a: 1, b: 2 } }),
    ];
    const run = await useTools(list, { files: config({ s: scripted(era) }), args: FLAG });
    expect([run.code, run.results()]).toEqual([0, ['Found 1\n{"a":1}', '{ "b": 2, "a": 1 }']]);
    const schemas = Object.fromEntries(
      run.host.requests[0].body.tools.map(({ function: f }) => [f.name, f.parameters]),
    );
    const id = { type: "string" };
    expect(schemas.mcp__s__reply).toEqual({ type: "object", properties: {} });
    expect(schemas.mcp__s__choice).toEqual({
      type: "object",
      properties: { kind: { anyOf: [{ const: 1 }, { const: 2 }] }, id, list: { type: "array", items: {} } },
      required: ["kind"],
    });
    expect(schemas.mcp__s__parts).toMatchObject({ type: "object", properties: { id }, required: ["id"] });
    expect(run.stderr.match(/(?<=Skipped the tool )\w+/g)).toEqual(["mcp__s__text", "mcp__s__broken", "mcp__s__"]);
    expect(run.stderr).not.toContain("has stopped");
  });

  test("servers, cwd, enabled and ${env:X} are honoured", async () => {
    const servers = { s: { ...scripted("old"), cwd: "${env:PLACE}" }, off: { command: "${NOPE}", enabled: false } };
    const files = { "mcp.json": JSON.stringify({ servers }), "sub/file": "" };
    const run = await useTools([call("cwd")], { files, env: { PLACE: "sub" }, args: FLAG });
    expect(run.results()).toEqual([expect.stringMatching(/\/sub$/)]);
  });

  test("a crash draws a warning with the masked end of stderr", async () => {
    const files = config({ s: { ...scripted("old"), env: { WORDS: KEY } } });
    const run = await useTools([call("crash"), call("cwd")], { files, args: FLAG });
    expect([run.code, ...run.results().map((text) => text.slice(0, 5))]).toEqual([0, "ERROR", "ERROR"]);
    expect(run.stderr).toContain('"s" has stopped. fatal: [secret:');
  });

  test.for([
    ["old", [404], { sessions: 2, calls: 2 }, "ok"],
    ["old", [400], { sessions: 2, calls: 2 }, "ok"],
    ["old", [404, 404], { sessions: 2, calls: 2 }, "ERROR"],
    ["old", [500], { sessions: 1, calls: 1 }, "ERROR"],
    ["newest", [], { sessions: 0, calls: 1 }, "ok"],
  ])("%s protocol over HTTP, calls refused with %j", async ([era, refusals, counts, result], { onTestFinished }) => {
    const { server, url, seen } = await serveHttp(era, refusals);
    onTestFinished(() => server.close().closeAllConnections());
    const run = await useTools([call("reply", { text: "ok" })], { files: config({ s: { url } }), args: FLAG });
    expect([run.code, run.results()[0].split(":")[0], seen]).toEqual([0, result, counts]);
  });

  test.for([
    [true, false],
    [false, true],
  ])("screenshots that differ: %s, stuck: %s", async ([differ, stuck]) => {
    const script = [...Array.from({ length: 11 }, () => calls([call("shot", { differ })])), say("ok")];
    const run = await agent(script, [...FLAG, "--output-format", "json", "--max-rounds", "20"], {
      files: config({ s: scripted("old") }),
    });
    expect([run.code !== 0, run.stdout.includes('"stuck"')]).toEqual([stuck, stuck]);
  });

  test.for([
    [config({ s: { command: "no-such-program" } }), "did not connect"],
    [config({ s: { command: "sh", args: ["-c", `echo bad key ${KEY} >&2`] } }), "bad key [secret:"],
    [config({ s: { command: "${NOPE}" } }), "NOPE"],
    [config({ s: { command: "sh", cwd: "gone" } }), "does not exist"],
    [config({ s: {} }), "neither a command"],
    [{ "mcp.json": "{,}" }, "not valid JSON"],
    [{}, "does not exist"],
  ])("%j is exit 2 before any request", async ([files, reason]) => {
    const run = await agent(undefined, FLAG, { files });
    expect([run.code, run.host.connections, run.stderr]).toEqual([2, 0, expect.stringContaining(reason)]);
  });

  test("--timeout covers a server that never answers", async () => {
    const run = await agent(undefined, [...FLAG, "--timeout", "3"], {
      files: config({ s: { command: "sh", args: ["-c", "echo $$ >pid; exec sleep 999"] } }),
    });
    expect([run.code, isRunning(run.read("pid"))]).toEqual([124, false]);
  });
});
