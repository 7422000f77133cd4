import { describe, expect, test } from "vitest";
import { isRunning, sessionsOf, TASK, until, world } from "../support/cli.js";
import { call, delta, event, hang, json, refuse, say } from "../support/replies.js";
import { terminal } from "../support/terminal.js";

const [CTRL_B, CTRL_C, CTRL_D, ESC, UP, DOWN] = ["\x02", "\x03", "\x04", "\x1b", "\x1b[A", "\x1b[B"];
const echo = ({ body }) => say(`re ${body.messages.at(-1).content}`);

/** Starts `agent-loop -i`. Whenever it ends, the terminal has to be as it was. */
async function chat(w, args = "", options?) {
  const t = terminal(
    w,
    `stty -g >../before; (echo $BASHPID >../pid; exec node "$CLI" -i ${args}); code=$?; stty -g >../after; (exit $code)`,
    options,
  );
  const ready = () => t.see(/❯$/);
  const ended = async () => {
    const code = await t.exit();
    expect([w.read("../after"), t.emulator.modes.bracketedPasteMode, t.emulator.modes.wraparoundMode]).toEqual([
      w.read("../before"),
      false,
      true,
    ]);
    expect(t.raw().lastIndexOf("\x1b[?25h")).toBeGreaterThan(t.raw().lastIndexOf("\x1b[?25l"));
    return code;
  };
  const enter = async (line, expected) => {
    t.type(`${line}\r`);
    await t.see(expected);
    await ready();
  };
  const quit = async () => {
    t.type(CTRL_D);
    expect(await ended()).toBe(0);
  };
  await ready();
  return { ...t, ready, ended, enter, quit };
}

describe.concurrent("-i", () => {
  test("needs a terminal, and is never entered unasked", async () => {
    const w = await world();
    expect(await w.run(["-i"])).toMatchObject({ code: 2, kind: "usage" });
    expect(await terminal(w, "agent -m m").exit()).toBe(2);
    expect(await terminal(w, "OPENROUTER_API_KEY= agent -i").exit()).toBe(2);
  });

  test("holds a conversation in build mode, in Markdown, with history, and saves it", async () => {
    const w = await world(echo);
    const c = await chat(w, "", { columns: 120 });
    expect(c.screen().split("\n")[0]).toBe(`cohere/north-mini-code:free · build · ${w.cwd} · /help`);
    await c.enter("**one**", "\nre one\n");
    await c.enter(`${UP} more`, "re one more");
    await c.enter("/etc/hosts is a path", "re /etc/hosts");
    await c.quit();
    expect([w.prompts(), w.toolNames().length]).toEqual([["**one**", "**one** more", "/etc/hosts is a path"], 10]);
    expect(c.screen()).toContain(`-r ${sessionsOf(w)[0].id}`);
  });

  test("Ctrl+C stops a stream, then a command, and the conversation stays valid and saved", async () => {
    const w = await world([
      hang(event(delta({ content: "so far" }))),
      call("run_command", { command: "echo $$ >pid; sleep 999" }),
      say("fine"),
    ]);
    const c = await chat(w);
    c.type("a\r");
    await c.see(/so far\n. \d+s /);
    c.type(CTRL_C);
    await c.see(/Interrupted\.[^]*❯$/);
    c.type("b\r");
    await c.see(/\d+s run_command/);
    await until(() => w.has("pid"));
    c.type(CTRL_C);
    await c.see(/Interrupted\.[^]*Interrupted\.[^]*❯$/);
    expect(isRunning(w.read("pid"))).toBe(false);
    c.type(`dropped${CTRL_C}`);
    await c.see(/Ctrl\+D quits\.\s+build ❯$/);
    await c.enter("c", "fine");
    await c.quit();
    expect((await w.run(["-c", "--plan", "-p", "d"])).code).toBe(0);
    expect([w.prompts().slice(0, 3), w.results()]).toEqual([["a", "b", "c"], [expect.stringContaining("interrupted")]]);
  });

  test("Ctrl+B changes the prompt and the next request's tools, and keeps the line", async () => {
    const w = await world(echo);
    const c = await chat(w);
    c.type(`ab${CTRL_B}c`);
    await c.see(/plan ❯ abc$/);
    await c.enter("", "re abc");
    await c.enter(`${CTRL_B}d`, "re d");
    expect([w.toolNames(0).length, w.toolNames(1).length]).toEqual([6, 10]);
    await c.quit();
  });

  test("a paste is one message, with or without brackets", async () => {
    const w = await world();
    const c = await chat(w);
    c.type("see \x1b[200~one\r\ttwo\r\x1b[20");
    c.type("1~ ok");
    await c.see("see [paste 1: 2 lines] ok");
    await c.enter("", "tokens:");
    await c.enter("three\rfour", "out 10");
    await c.enter("a  z\x1b[D\x1b[D\x1b[200~middle\x1b[201~", "out 15");
    expect(w.prompts()).toEqual(["see one\n\ttwo\n ok", "three\nfour", "a middle z"]);
    await c.quit();
  });

  test("an edit shows a diff, its check runs, and an error does not end the conversation", async () => {
    const edit = call("edit_file", { file_path: "f", old_string: "same\nold", new_string: "same\nnew" });
    const w = await world([refuse(402, "Broke"), call("read_file", { file_path: "no" }), edit, say("edited")], {
      files: { f: "same\nold", Makefile: "test:\n\tgrep new f" },
    });
    const c = await chat(w, "-p first");
    expect(c.screen()).toMatch(/✗ Could not.*\n {2}Broke\.\n {2}→ .*\n {2}\(no_credit\)/);
    await c.enter(
      "again",
      /\n {2}ERROR: no does not exist.*\n.*\)\n {2}- old\n {2}\+ new\n\nedited\n› check · make test · passed/,
    );
    await c.quit();
  });

  test("the y/n question", async () => {
    const reads = ["../a", "../b", "../c"].map((file_path) => call("read_file", { file_path }));
    const w = await world([...reads, say("over")], { files: { "../a": "A" } });
    const c = await chat(w);
    c.type("go\r");
    for (const [name, keys] of [
      ["a", "y\r"],
      ["b", "n\r"],
      ["c", CTRL_C],
    ]) {
      await c.see(new RegExp(`/${name}, outside the workspace\\?\n\\[y/n\\]$`));
      c.type(keys);
    }
    await c.see(/Interrupted[^]*❯$/);
    expect(w.results()).toEqual(["1\tA", expect.stringContaining("--add-dir")]);
    await c.quit();
  });

  test.for([
    ["SIGTERM", 143, "", /❯$/],
    ["SIGHUP", 129, "go\r", /\ds run_command/],
    ["SIGTERM", 143, "/models\r", /a:free/],
  ])("%s gives %i and leaves the terminal as it was, after %j", async ([signal, code, keys, sight]) => {
    const w = await world([call("run_command", { command: "sleep 999" })], {
      models: [{ id: "a:free", supported_parameters: ["tools"] }],
    });
    const c = await chat(w);
    c.type(keys);
    await c.see(sight);
    process.kill(Number(w.read("../pid")), signal);
    expect(await c.ended()).toBe(code);
  });
});

describe.concurrent("slash commands", () => {
  test("/help, Tab, /cost, /clear, /new and an unknown one", async () => {
    const w = await world(echo);
    const c = await chat(w);
    c.type("/he");
    await c.see("❯ /he");
    c.type("\t");
    await c.see("❯ /help");
    await c.enter("", /\/web-search <query>[^]*Ctrl\+B/);
    await c.enter("/nope", "no command /nope");
    await c.enter("one", "re one");
    await c.enter("/cost", /1 request · tokens: in \d+ · out 5/);
    c.type("/clear\r");
    await until(() => !c.screen().includes("/cost\n1 request"));
    await c.enter("two", "re two");
    expect(w.prompts()).toEqual(["one", "two"]);
    await c.enter("/new", /\/new\n.* · build/);
    await c.enter("three", "re three");
    expect([w.prompts(), sessionsOf(w).length]).toEqual([["three"], 2]);
    await c.quit();
  });

  test("/skills marks the loaded ones", async () => {
    const c = await chat(await world([call("load_skill", { name: "debug" }), say("ok")]), "--skill code-review -p go");
    await c.enter("/skills", /build-app\n.*\ncode-review \(loaded\)\n.*\ndebug \(loaded\)/);
    await c.quit();
  });

  test("/session picks, takes a number, and gives way to Esc", async () => {
    const w = await world(echo);
    await w.run([...TASK, "-p", "older", "--plan"]);
    await w.run([...TASK, "-p", "newer"]);
    const c = await chat(w);
    c.type("/sessions\r");
    await c.see(/1\. .*newer\n.*2\. .*older/);
    c.type(ESC);
    await c.see(/build ❯$/);
    c.type("/session\r");
    await c.see(/\/session\n[^]*2\. .*older/);
    c.type(CTRL_D);
    await c.see(/Cancelled[^]*Cancelled\.\s+build ❯$/);
    await c.enter("/session 9", "no session 9");
    c.type("/resume\r");
    await c.see(/\/resume\n[^]*2\. .*older/);
    c.type(DOWN);
    await c.enter("", /test\/model · plan.*\nre older/);
    await c.enter("more", "re more");
    expect(w.prompts()[0]).toBe("older");
    await c.enter("/session 2", "re newer");
    await c.quit();
  });

  test("/models picks in order, shows the quota, takes a slug, and gives way to Esc", async () => {
    const models = ["a:free", "google/gemma-4-31b-it:free", "paid"].map((id) => ({
      id,
      supported_parameters: ["tools"],
    }));
    const routes = { "/key": json({ data: { usage: 2, free_model_daily_requests: { remaining: 7 } } }) };
    const w = await world(echo, { models, routes, files: { "../home/.config/agent-loop/models.json": '["mine"]' } });
    const c = await chat(w, "-m first");
    c.type("/models\r");
    await c.see(/spent: \$2[^]*today: 7[^]*mine\n.*gemma.*\n.*a:free/);
    c.type(ESC);
    await c.ready();
    await c.enter("one", "re one");
    c.type("/models\r");
    await c.see(/re one[^]*a:free/);
    c.type(DOWN + DOWN);
    await c.enter("", "a:free · build");
    await c.enter("two", "re two");
    await c.enter("/models x/y", "x/y · build");
    await c.enter("three", "re three");
    expect(w.host.requests.map(({ body }) => body.model)).toEqual(["first", "a:free", "x/y"]);
    await c.quit();
  });

  test("/web-search shows results and passes them on", async () => {
    const routes = { "/search": json({ results: [{ title: "Found", url: "u", content: "c" }] }) };
    const w = await world(undefined, { routes, env: { TAVILY_API_KEY: "k" } });
    const c = await chat(w);
    await c.enter("/web-search some words", "Found\nu\nc");
    await c.enter("so?", "tokens:");
    expect([w.host.others[0].body.query, w.prompts()[0].includes("Found")]).toEqual(["some words", true]);
    await c.quit();
  });

  test.runIf(process.platform === "linux")("/copy uses the clipboard program, or else the terminal", async () => {
    const w = await world([say("**it**")], { files: { "bin/wl-copy": "#!/bin/sh\ncat >copied" } });
    await w.shell("chmod +x bin/wl-copy");
    const c = await chat(w, "-p go", { env: { WAYLAND_DISPLAY: "none", PATH: `${w.cwd}/bin:${w.env.PATH}` } });
    await c.enter("/copy", "Copied.");
    expect(w.read("copied")).toBe("**it**");
    await w.shell("printf '#!/bin/sh\\ncat >/dev/null; exit 1' >bin/wl-copy");
    await c.enter("/copy", "terminal was asked");
    expect(c.raw()).toContain(`\x1b]52;c;${btoa("**it**")}\x07`);
    await c.quit();
  });
});
