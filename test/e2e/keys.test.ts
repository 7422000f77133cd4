import { once } from "node:events";
import { describe, expect, test } from "vitest";
import { agent, KEY, listen, TASK, world, writeFiles } from "../support/cli.js";
import { call, refuse, say, sh } from "../support/replies.js";
import { startProxy } from "../support/proxy.js";

const noKey = { OPENROUTER_API_KEY: " " };
const sentKey = (host) => host.requests.at(-1).headers.authorization;

describe.concurrent("keys", () => {
  test("the first non-blank place wins", async () => {
    const w = await world(undefined, { env: noKey });
    const steps = [
      [{ ".env": "OPENROUTER_API_KEY=dotenv" }, "dotenv"],
      [{ "../home/.config/agent-loop/auth.yaml": "apiKey: user" }, "user"],
      [{ ".agent-loop/auth.yaml": "apiKey: ' '" }, "user"],
      [{ ".agent-loop/auth.yaml": "apiKey: local" }, "local"],
    ];
    for (const [files, key] of steps) {
      writeFiles(w.cwd, files);
      await w.run();
      expect(sentKey(w.host)).toBe(`Bearer ${key}`);
    }
    await w.run(TASK, { env: { OPENROUTER_API_KEY: "env" } });
    expect(sentKey(w.host)).toBe("Bearer env");
    writeFiles(w.base, { "xdg/agent-loop/auth.yaml": "apiKey: xdg" });
    await w.run([...TASK, "--bare"], { env: { XDG_CONFIG_HOME: `${w.base}/xdg` } });
    expect(sentKey(w.host)).toBe("Bearer xdg");
  });

  test.for([
    [".env", '\uFEFFOPENROUTER_API_KEY="k1"\r\n'],
    [".env", "A=1\n  # note\n  \njunk\nexport OPENROUTER_API_KEY = 'k1' # mine"],
    [".agent-loop/auth.yaml", "apiKey:\u00a0k1"],
    [".agent-loop/auth.yaml", '\uFEFF# mine\r\n\r\napiKey: "k1" # note\r\n'],
  ])("%s as people save it", async ([name, text]) => {
    expect(sentKey((await agent(undefined, [], { env: noKey, files: { [name]: text } })).host)).toBe("Bearer k1");
  });

  test("with no key, the error lists the places; --bare takes none from the workspace", async () => {
    const files = { ".env": "OPENROUTER_API_KEY=k", ".agent-loop/auth.yaml": "apiKey: k" };
    const run = await agent(undefined, ["--bare"], { env: noKey, files });
    expect(run).toMatchObject({ code: 2, kind: "missing_key" });
    expect(run.stderr).toMatch(/OPENROUTER_API_KEY.*\.agent-loop\/auth.*\.config.*\.env[^]*openrouter\.ai\/keys/);
  });

  test.for(['apiKey: "hunter2', "apiKey:hunter2", "apikey: hunter2", "apiKey: [hunter2]", "apiKey: *hunter2"])(
    "the auth file %j is named, never quoted",
    async (text) => {
      const run = await agent(undefined, ["--debug"], { env: noKey, files: { ".agent-loop/auth.yaml": text } });
      expect(run).toMatchObject({ code: 2, kind: "config" });
      expect(run.stderr).toContain("auth.yaml");
      expect(run.stderr).not.toContain("hunter2");
    },
  );

  test("a key that cannot go in a header is refused", async () => {
    expect(await agent(undefined, [], { env: { OPENROUTER_API_KEY: "a\nb: c" } })).toMatchObject({ kind: "config" });
  });

  test("a workspace .env chooses no host or model, and reaches no command", async () => {
    const other = await listen([say("wrong")]);
    const files = { ".env": `AGENT_LOOP_BASE_URL=${other.url}\nHTTP_PROXY=${other.url}\nPLAIN=1` };
    const run = await agent([sh("echo ${PLAIN-unset}"), say("ok")], [], { files });
    expect(run.results()).toEqual(["unset\n"]);
    expect(other.connections).toBe(0);
  });

  test("a .env that is a folder is ignored", async () => {
    expect(await agent(undefined, ["-q"], { files: { ".env/bin/python": "" } })).toMatchObject({ code: 0, stderr: "" });
  });
});

describe.concurrent("hosts", () => {
  const tuning = ["--max-tokens", "50", "--reasoning", "low"];

  test("OpenRouter gets its own fields", async () => {
    const { host } = await agent(undefined, [...tuning, "-m", "anthropic/claude"]);
    expect(host.requests[0].body).toMatchObject({
      max_tokens: 50,
      reasoning: { effort: "low" },
      session_id: expect.any(String),
      cache_control: { type: "ephemeral" },
    });
  });

  test("only the models that need cache marks get them", async () => {
    expect(JSON.stringify((await agent()).host.requests[0].body)).not.toContain("cache_control");
    const { messages } = await agent(undefined, ["-m", "qwen/qwen3-max"]);
    expect(messages().at(-1).content).toEqual([
      { type: "text", text: "the task", cache_control: { type: "ephemeral" } },
    ]);
  });

  test("another host gets plain OpenAI fields and never the OpenRouter key", async () => {
    const [w, other] = [await world(), await listen([say("ok")])];
    await w.run([...TASK, ...tuning, "--base-url", `${other.url}/?v=1`]);
    expect(sentKey(other)).toBeUndefined();
    expect(other.requests[0].url).toBe("/v1/chat/completions?v=1");
    expect(Object.keys(other.requests[0].body).sort().join()).toBe(
      "max_tokens,messages,model,reasoning_effort,stream,stream_options,tools",
    );
    await w.run(TASK, { env: { AGENT_LOOP_BASE_URL: other.url, AGENT_LOOP_API_KEY: "own" } });
    expect(sentKey(other)).toBe("Bearer own");
    expect(w.host.connections).toBe(0);
  });

  test("a 401 from another host names its variable", async () => {
    const w = await world([refuse(401, "No")]);
    expect((await w.run([...TASK, "--base-url", w.host.url])).stderr).toContain("AGENT_LOOP_API_KEY");
  });

  test("HTTP_PROXY, HTTPS_PROXY and NO_PROXY work", async () => {
    const [w, proxy] = [await world(), await startProxy()];
    const remote = w.host.url.replace("127.0.0.1", "host.test");
    expect((await w.run([...TASK, "--base-url", remote], { env: { HTTP_PROXY: proxy.address } })).stdout).toBe("ok\n");
    // Loopback is always reached directly.
    expect((await w.run(TASK, { env: { HTTP_PROXY: proxy.address } })).stdout).toBe("ok\n");
    expect(proxy.seen).toEqual([`${remote}/chat/completions`]);

    const secure = w.start([...TASK, "--base-url", "https://host.test:1/v1"], { env: { https_proxy: proxy.address } });
    expect((await once(proxy.server, "connect"))[0].url).toBe("host.test:1");
    secure.child.kill();
    await secure.done;
    proxy.server.close().closeAllConnections();
  });
});

describe.concurrent("secrets", () => {
  const secret = "Zx9-long-enough-value";

  test("no command sees the key variables", async () => {
    const env = { TAVILY_API_KEY: "t", AGENT_LOOP_API_KEY: "a" };
    expect((await agent([sh("env"), say("ok")], [], { env })).results()[0]).not.toContain("API_KEY");
  });

  test("secrets are masked in input and results", async () => {
    const files = { ".env": `DB_PASSWORD=${secret}\n`, leak: `${KEY} tvly-dev-${"a1".repeat(16)} ` };
    const env = { CI_TOKEN: `other-${secret}` };
    const script = [sh("cat leak .env; echo $CI_TOKEN"), call("read", { file_path: ".env" }), say("ok")];
    const run = await agent(script, [], { files, env, input: `pw ${secret}` });
    expect(run.prompts()[0]).toContain("pw [secret:DB_PASSWORD]");
    expect(run.results()).toEqual([
      "[secret:OPENROUTER_API_KEY] [secret:TAVILY_API_KEY] DB_PASSWORD=[secret:DB_PASSWORD]\n[secret:CI_TOKEN]\n",
      "1\tDB_PASSWORD=[secret:DB_PASSWORD]",
    ]);
  });

  test("a secret that straddles a cut leaves no half behind", async () => {
    const files = { f: `${"x".repeat(1975)}${KEY}${"y".repeat(99)}` };
    const run = await agent([call("read", { file_path: "f" }), sh("cat f"), say("ok")], [], { files });
    expect(run.results()).toEqual([
      expect.stringMatching(/x\[secret:OPENROUTER_API_KE\[truncated/),
      expect.stringContaining("x[secret:OPENROUTER_API_KEY]y"),
    ]);
  });

  test("a .env value is masked as a shell would read it too", async () => {
    const files = { ".env": `A_KEY=Ab1#${secret}\nB_KEY=old-${secret}\nB_KEY=new\n# C_KEY=was-${secret}\n` };
    const [result] = (await agent([sh("cat .env"), say("ok")], [], { files })).results();
    expect(result).toBe("A_KEY=[secret:A_KEY]\nB_KEY=[secret:B_KEY]\nB_KEY=new\n# C_KEY=[secret:C_KEY]\n");
  });

  test("a host that echoes the key does not get it printed", async () => {
    expect((await agent([refuse(401, `Bad key ${KEY}`)])).stderr).toContain("Bad key [secret:OPENROUTER_API_KEY]");
  });

  test("a call that holds a mask is refused", async () => {
    const script = [sh("echo '[secret:A_KEY]' >before; echo $A_KEY"), sh("echo '[secret:A_KEY]' >after"), say("ok")];
    const run = await agent(script, [], { env: { A_KEY: secret } });
    expect([run.has("before"), run.has("after")]).toEqual([true, false]);
    expect(run.results()[1]).toContain("Edit around it");
  });

  test("an answer that holds a mask is sent back once, and never printed", async () => {
    const input = `A_KEY=${secret}`;
    const masked = say("A_KEY=[secret:A_KEY]");
    expect(await agent([masked, say("A_KEY is set")], [], { input })).toMatchObject({
      code: 0,
      stdout: "A_KEY is set\n",
    });
    expect(await agent([masked, masked], [], { input })).toMatchObject({ code: 4, stdout: "" });
    expect(await agent([masked], ["--max-rounds", "1"], { input })).toMatchObject({ code: 4, stdout: "" });
    expect(await agent([masked], [], { input: "A_KEY=[secret:A_KEY]" })).toMatchObject({ code: 0 });
  });

  test("the .env files up to the repository's root are known before anything shows them", async () => {
    const files = { ".git/HEAD": "", ".env": `A_KEY=a${secret}`, "pkg/.env.local": `DB_PASS=b${secret}` };
    const run = await agent([sh("cut -d= -f2 ../.env .env.local"), say("ok")], ["-C", "pkg"], { files });
    expect(run.results()).toEqual(["[secret:A_KEY]\n[secret:DB_PASS]\n"]);
  });

  test("so are the workspace's, outside a repository", async () => {
    const run = await agent([say("ok")], [], { files: { ".env.local": `DB_PASS=${secret}` }, input: secret });
    expect(run.prompts()[0]).toContain("[secret:DB_PASS]");
  });

  test("the build knows the rule set's shapes", async () => {
    const run = await agent([say("ok")], [], { input: `saw ${["ghp", "a1B2c3".repeat(6)].join("_")}` });
    expect(run.prompts()[0]).toContain("saw [secret:GITHUB_TOKEN]");
  });
});
