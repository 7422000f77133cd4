import { spawn } from "node:child_process";
import { once } from "node:events";
import { describe, expect, test } from "vitest";
import { agent, isRunning, KEY, ROOT, useTools } from "../support/cli.js";
import { startProxy } from "../support/proxy.js";

const EVERYTHING = `${ROOT}/node_modules/@modelcontextprotocol/server-everything/dist/index.js`;
const config = (mcpServers) => ({ "mcp.json": `\uFEFF${JSON.stringify({ mcpServers })}` });
const FLAG = ["--mcp-config", "mcp.json"];
const stdio = { command: "sh", args: ["-c", `sleep 999 & echo $$ $! >pids; exec node "${EVERYTHING}"`] };

describe.concurrent("--mcp-config", () => {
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
    const url = `http://127.0.0.1:${/^\d+$/m.exec(printed)}/mcp`;
    const files = config({ web: { type: "http", url, headers: { Authorization: "Bearer ${OPENROUTER_API_KEY}" } } });
    for (const env of [{}, { HTTP_PROXY: proxy.address }]) {
      expect((await useTools([["mcp__web__echo", { message: "hi" }]], { files, env, args: FLAG })).results()).toEqual([
        "Echo: hi",
      ]);
    }
    expect(proxy.seen).toContain(url);
  });

  test.for([
    [config({ s: { command: "no-such-program" } }), "did not connect"],
    [config({ s: { command: "sh", args: ["-c", `echo bad key ${KEY} >&2`] } }), "bad key [secret:"],
    [config({ s: { command: "${NOPE}" } }), "NOPE"],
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
