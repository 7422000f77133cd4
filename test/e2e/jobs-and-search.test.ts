import { describe, expect, test } from "vitest";
import { isServer } from "../../src/tools/shell/long-running.js";
import { agent, isRunning, useTools } from "../support/cli.js";
import { call, json, say } from "../support/replies.js";

describe.concurrent("run_command", () => {
  test("a background job returns at once with its PID and log, and ends with the run", async () => {
    const script = ({ index, body }) => {
      if (index === 0) return call("run_command", { command: "echo $$ >pid; echo up; sleep 999", background: true });
      const log = /Log: (\S+)/.exec(body.messages[3].content)[1];
      return index === 1 ? call("run_command", { command: `until grep up ${log}; do sleep 0.05; done` }) : say("ok");
    };
    const run = await agent(script, ["--build"]);
    expect(run.results()).toEqual([expect.stringContaining(`PID ${run.read("pid").trim()} `), "up\n"]);
    expect(isRunning(run.read("pid"))).toBe(false);
  });

  test("a server is left running, with its output so far", async () => {
    const commands = ["tail -f f", "pgrep -f '^tail -f f$'"].map((command) => ["run_command", { command }]);
    const [early, running] = (await useTools(commands, { files: { f: "listening" } })).results();
    expect(early).toMatch(new RegExp(`background: true.*PID ${running.trim()} [^]*listening$`));
  });

  test("only a whole command counts as a server", () => {
    const servers = [
      "npm run dev",
      "cd web && PORT=1 pnpm dev --open",
      "python3 -m http.server 80",
      "npx vite",
      "tsc -p . --watch",
    ];
    const others = [
      "npm run dev & sleep 9; curl x",
      "npm run devtools",
      "vite build",
      "echo npm run dev",
      "vitest",
      "timeout 9 npm start",
    ];
    expect([...servers, ...others].filter(isServer)).toEqual(servers);
  });
});

describe.concurrent("web_search", () => {
  const query = [["web_search", { query: "node lts" }]];
  const found = json({ results: [{ title: "Node", url: "https://nodejs.org", content: "LTS is 24" }] });

  test("gives titles, URLs and excerpts, and retries a passing failure", async () => {
    const replies = [json({ detail: { error: "slow" } }, 429), found];
    const files = { ".agent-loop/auth.yaml": "tavilyApiKey: tavily-key" };
    const run = await useTools(query, { files, routes: { "/search": (response) => replies.shift()(response) } });
    expect(run.results()).toEqual(["Node\nhttps://nodejs.org\nLTS is 24"]);
    expect(run.host.others[1]).toMatchObject({
      body: { query: "node lts" },
      headers: { authorization: "Bearer tavily-key" },
    });
  });

  test.for([
    [{}, "TAVILY_API_KEY", 0],
    [{ TAVILY_API_KEY: "k" }, "plan limit", 1],
  ])("with %j, model and user are told, and the run goes on", async ([env, reason, requests]) => {
    const routes = { "/search": json({ detail: { error: "plan limit" } }, 432) };
    const run = await useTools(query, { env, routes, args: ["--plan", "-q"] });
    expect(run).toMatchObject({ code: 0, stderr: expect.stringContaining(reason) });
    expect([run.results()[0], run.host.others.length]).toEqual([expect.stringContaining(reason), requests]);
  });
});
