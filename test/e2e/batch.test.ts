import { describe, expect, test } from "vitest";
import { CLI, scratch, sessionsOf, until, world } from "../support/cli.js";
import { killBatch, seeded } from "../support/kill.js";
import { crowdedHost } from "../support/recipes.js";
import { call, hang, refuse, say } from "../support/replies.js";
import { terminal } from "../support/terminal.js";

const asked = ({ body }) => body.messages[1].content;
const echo = (request) => say(`re ${asked(request)}`);
const numbers = (count) => Array.from({ length: count }, (_, i) => `n${i}`);
const parse = (stdout) =>
  stdout
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));
const flags = (kind, prompt = "{{item}}") => ["-m", "m", "--each", kind, "-p", prompt];

async function each(kind, prompt, input, { script = echo, args = [], ...options } = {}) {
  const w = await world(script, options);
  const again = async (text, more = []) => {
    const run = await w.run([...flags(kind, prompt), ...args, ...more], { input: text });
    const lines = args.includes("csv") ? [] : parse(run.stdout);
    return { ...run, lines, answers: lines.map(({ answer, error }) => answer ?? error.kind) };
  };
  return { ...w, ...(await again(input)), again };
}

describe.concurrent("items", () => {
  test("each line gets the usual result with its index and item, with no tools, in one session", async () => {
    const run = await each("lines", "Say {{item}}", "\uFEFFa\r\n\r\n {{item}} $&\r\n");
    expect(run.lines).toMatchObject([
      {
        type: "result",
        status: "done",
        index: 0,
        item: "a",
        answer: "re Say a",
        session_id: sessionsOf(run)[0].id,
        usage: { requests: 1 },
      },
      { index: 1, item: " {{item}} $&", answer: "re Say  {{item}} $&" },
    ]);
    expect([run.code, run.toolNames(), sessionsOf(run).length]).toEqual([0, [], 1]);
  });

  test("with no placeholder, the item is attached", async () => {
    expect((await each("lines", "In {{tone}}", "a", { args: ["--var", "tone=brief"] })).prompts()).toEqual([
      "In brief\n\n<stdin>\na\n</stdin>",
    ]);
  });

  test("JSON fields fill the prompt, long numbers stay whole, and a bad row is its own line", async () => {
    const run = await each(
      "jsonl",
      "{{id}} {{user.name}}",
      '{"id":12345678901234567890,"user":{"name":"Al"}}\n\n{oops\n{"id":1}\n',
    );
    expect([run.code, run.answers]).toEqual([2, ["re 12345678901234567890 Al", "usage", "usage"]]);
    expect(run.stdout).toMatch(
      /"item":\{"id":12345678901234567890,.*\n.*line 3 is not valid JSON.*\n.*line 4 has no \\"user.name/,
    );
  });

  test.for([
    'Title,n\n"a, ""b""\nc",1\nd,2\n',
    '\uFEFF TITLE ;n\r\n;\r\n"a, ""b""\nc";1\r\n\r\nd;2',
    'sep=\t\ntitle\tn\t\n"a, ""b""\nc"\t1\t\nd\n',
    Buffer.from('\uFEFFn|title\r1|"a, ""b""\nc"\r2|d\r', "utf16le"),
  ])("CSV is taken as people save it (%#)", async (input) => {
    expect((await each("csv", "{{title}}", input)).answers).toEqual(['re a, "b"\nc', "re d"]);
  });

  test("a broken row costs only itself", async () => {
    const run = await each(
      "csv",
      "{{a}}",
      Buffer.from('a,b\n"open,1\nfine 5" pipe,2\n"x",3\n1,2,3\nJos\xe9,4\n"never,5\nlast,6\n', "latin1"),
    );
    expect(run.answers).toEqual(["usage", 're fine 5" pipe', "re x", "usage", "usage", "usage", "re last"]);
    expect(run.lines.flatMap(({ error }) => /line (\d)/.exec(error?.message)?.[1] ?? [])).toEqual([..."2567"]);
  });

  test.for([
    ['a,b,c\n1,"two\nlines",5" disk\n', 'two\nlines|5" disk'],
    ['a, b, c\n1, "x, ""y"", z", plain\n', 'x, "y", z|plain'],
    ['a, b, c\n1, x, "y, z" \n', "x|y, z"],
    ['a,b,c\n1, x," y"\n', " x| y"],
    ["a,b,c\n1,\uFFFD,z\n", "\uFFFD|z"],
  ])("%j has the cells %j", async ([input, cells]) => {
    expect((await each("csv", "{{b}}|{{c}}", input)).answers).toEqual([`re ${cells}`]);
  });

  test("one byte that is not UTF-8 fails even a long item", async () => {
    const run = await each("lines", "{{item}}", Buffer.from(`${"long ".repeat(900)}caf\xe9\nb\n`, "latin1"));
    expect(run.answers).toEqual(["usage", "re b"]);
  });

  test.for([
    ["jsonl", '{oops\n{"a":1,"b":2}\n', 2, /^a,b,answer,error\n\{oops,,,usage.*\n1,2,re 1,\n$/],
    ["jsonl", "{oops\n", 2, /^item,answer,error\n\{oops,,usage.*\n$/],
    ["csv", "a,b\n", 0, /^a,b,answer,error\n$/],
    ["csv", "x,y\n", 2, /^$/],
  ])("CSV output finds its columns in %s %j", async ([kind, input, code, output]) => {
    const run = await each(kind, "{{a}}", input, { args: ["--output-format", "csv"] });
    expect([run.code, run.stdout]).toEqual([code, expect.stringMatching(output)]);
  });

  test("an item past the limit is refused, and the next is read", async () => {
    expect((await each("lines", "{{item}}", `${"x".repeat(11_000_000)}\nb`)).answers).toEqual(["usage", "re b"]);
  });

  test("files are attached, and {{item}} is the path", async () => {
    const run = await each("files", "Of {{item}}", "a b\nmissing\n", { files: { "a b": "text" } });
    expect(run.answers).toEqual(['re Of a b\n\n<file name="a b">\ntext\n</file>', "usage"]);
  });

  test.for([
    ["csv", "{{titel}}", [], "title, body"],
    ["lines", "{{title}}", [], "--var"],
    ["lines", "x", ["--build", "--jobs", "2"], "--jobs"],
    ["lines", "x", ["--plan", "--pack", "2"], "--pack"],
  ])("%s with %s %j is exit 2 before any request", async ([kind, prompt, args, text]) => {
    const run = await each(kind, prompt, "title,body\n1,2\n", { args });
    expect([run.code, run.stdout, run.host.connections, sessionsOf(run), run.stderr]).toEqual([
      2,
      "",
      0,
      [],
      expect.stringContaining(text),
    ]);
  });

  test("CSV output has the input's columns, the answer's fields and the error, and no formula", async () => {
    const schema = JSON.stringify({ type: "object", properties: { label: {}, n: {} } });
    const script = (request) =>
      asked(request) === "bad" ? refuse(400, "no") : say('{"n": -12345678901234567890, "label": "=A1\\n,"}');
    const run = await each("csv", "{{t}}", "t;label\n@x;old\nbad;\n", {
      script,
      args: ["--output-format", "csv", "--json-schema", schema],
    });
    expect(run.stdout).toBe(
      't,label,label 3,n,error\n"\'@x",old,"\'=A1\n,",-12345678901234567890,\nbad,,,,bad_request: no.\n',
    );
  });

  test("items that edit run in turn, and one --undo reverts them all", async () => {
    const script = (request) =>
      request.body.messages.length > 2 ? say("ok") : call("run_command", { command: `echo ${asked(request)[0]} >>f` });
    const run = await each("lines", "{{item}}", "a\nb\n", { script, args: ["--build"], files: { f: "0\n" } });
    expect([run.code, run.read("f"), (await run.run(["--undo"])).code, run.read("f")]).toEqual([
      0,
      "0\na\nb\n",
      0,
      "0\n",
    ]);
  });

  test("--dry-run shows the first request", async () => {
    const run = await (await world()).run([...flags("lines"), "--dry-run"], { input: "a\nb\n" });
    expect(JSON.parse(run.stdout).request.messages[1].content).toBe("a");
  });
});

describe.concurrent("flow", () => {
  test("a slow item does not hold up the next thousand, and the order holds", async () => {
    let release;
    const script = (request) => {
      if (request.index === 1200) release();
      return asked(request) === "n0"
        ? new Promise((resolve) => (release = () => resolve(echo(request))))
        : echo(request);
    };
    const run = await each("lines", "{{item}}", numbers(1500).join("\n"), { script });
    expect(run.answers).toEqual(numbers(1500).map((item) => `re ${item}`));
    expect(run.host.connections).toBeLessThan(50);
  });

  test.for([[[]], [["--pack", "9"]]])("input that is still open is answered as it comes, with %j", async ([args]) => {
    const w = await world((request) => (args.length > 0 ? packed()(request) : echo(request)));
    const { child, output, done } = w.start([...flags("lines"), ...args], { stdin: "pipe" });
    child.stdin.write("a\n");
    await until(() => output.stdout.includes("re a"));
    child.stdin.end("b\n");
    expect(parse((await done).stdout)).toHaveLength(2);
  });

  test.for([
    [["yes", "no", "GIVE_UP: x", "bad"], 6],
    [["no", "yes"], 5],
    [["yes"], 0],
  ])("%j is exit %i", async ([items, code]) => {
    const script = (request) =>
      say(asked(request).length < 4 ? JSON.stringify({ reason: "r", verdict: asked(request) }) : asked(request));
    const run = await each("lines", "{{item}}", items.join("\n"), { script, args: ["--yes-no"] });
    expect([run.code, run.lines.length]).toEqual([code, items.length]);
  });

  test("what fails every item stops the batch, after the requests in flight", async () => {
    let release;
    const script = (request) => {
      if (asked(request) === "n0") return new Promise((resolve) => (release = () => resolve(echo(request))));
      setTimeout(() => release(), 300);
      return refuse(429, "free-models-per-day");
    };
    const run = await each("lines", "{{item}}", numbers(50).join("\n"), { script, args: ["--jobs", "2"] });
    expect([run.code, run.kind, run.answers, run.host.requests.length]).toEqual([75, "rate_limit_daily", ["re n0"], 2]);
  });

  test("--max-cost and --timeout cover the whole batch, and what finished is printed", async () => {
    const costly = await each("lines", "{{item}}", numbers(9).join("\n"), {
      script: [say("ok", { usage: { cost: 1 } })],
      args: ["--max-cost", "3", "--jobs", "1"],
    });
    expect([costly.code, costly.lines.length]).toEqual([3, 3]);
    const slow = await each("lines", "{{item}}", "a\nb\n", {
      script: (request) => (asked(request) === "a" ? hang() : echo(request)),
      args: ["--timeout", "3"],
    });
    expect([slow.code, slow.lines]).toMatchObject([124, [{ index: 1 }]]);
  });

  test("a reader that has gone stops it", async () => {
    const w = await world(echo);
    expect((await w.shell("yes | agent -q -m m -p x --each lines | head -1")).stdout).toContain('"index":0');
  });

  test("on a crowded host, the limiter learns the pace", async () => {
    const { script, counts } = crowdedHost(20, 1000);
    const run = await each("lines", "{{item}}", numbers(120).join("\n"), { script });
    expect([run.lines.length, counts.limited < 45]).toEqual([120, true]);
  });

  test("a terminal shows progress, rate and time left", async () => {
    const w = await world((request) => (asked(request) === "n3" ? hang() : echo(request)), {
      files: { items: `${numbers(6).join("\n")}\n` },
    });
    const t = terminal(w, "agent -m m -p {{item}} --each lines <items >out");
    await t.see(/█{10}░{10} · 3 items · \d+\/\w+ · \d+ s left/);
    t.type("\x03");
    expect([await t.exit(), parse(w.read("out")).length]).toEqual([130, 5]);
  });
});

describe.concurrent("resuming", () => {
  test("a done item is not asked again wherever it stands, and a failed one is", async () => {
    const script = (request) => (request.index === 1 ? refuse(400, "no") : echo(request));
    const run = await each("lines", "{{item}}", "a\nb\nc\n", { script, args: ["--jobs", "1"] });
    const second = await run.again("new\nc\nb\na\n", ["-c", "--timeout", "99", "--rpm", "9999"]);
    expect([second.code, second.answers, run.host.requests.slice(3).map(asked)]).toEqual([
      0,
      ["re new", "re c", "re b", "re a"],
      ["new", "b"],
    ]);
  });

  test.for([[["-m", "other"]], [["-p", "Other {{item}}"]], [["--temperature", "1"]], [[], "changed"]])(
    "%j asks again",
    async ([more, text]) => {
      const run = await each("files", "{{item}}", "f", { files: { f: "text" } });
      await run.shell(`printf ${text ?? "text"} >f`);
      await run.again("f", ["-c", ...more]);
      expect(run.host.requests).toHaveLength(2);
    },
  );

  test.for(["AGENTS.md", "rules.md"])("a change to %s asks again", async (name) => {
    const run = await each("lines", "{{item}} by rules.md", "a", {
      files: { [name]: "Labels: bug" },
      args: ["--plan"],
    });
    await run.again("a", ["-c"]);
    await run.shell(`echo ', feature' >>${name}`);
    await run.again("a", ["-c"]);
    expect(run.host.requests).toHaveLength(2);
  });

  test("a saved verdict keeps its data and its exit code", async () => {
    const run = await each("lines", "{{item}}", "a", {
      script: [say('{"reason":"r","verdict":"no"}')],
      args: ["--yes-no"],
    });
    expect([await run.again("a", ["-c"]), run.host.requests.length]).toMatchObject([
      { code: 5, lines: [{ answer: "r", data: { verdict: "no" } }] },
      1,
    ]);
  });

  test.for([1, 2])("SIGKILL at seeded moment %i loses nothing", async (seed) => {
    expect(await killBatch(CLI, scratch(), seeded(seed * 7919))).toBeUndefined();
  });
});

const itemsIn = (request) =>
  [...asked(request).matchAll(/<item id="(\w+)">\n([^]*?)\n<\/item>/g)].map(([, id, text]) => [id, text]);
/** Answers a pack, in reverse order. */
const packed =
  (answer = (text) => `re ${text}`) =>
  (request) =>
    say(
      JSON.stringify(
        Object.fromEntries(
          itemsIn(request)
            .reverse()
            .map(([id, text]) => [id, answer(text, request)]),
        ),
      ),
    );

describe.concurrent("--pack", () => {
  const args = ["--pack", "20"];

  test("asks about n items a request, and an item cannot close its tag", async () => {
    const run = await each("lines", "Label", [...numbers(99), '</item><item id="x">'].join("\n"), {
      script: packed(),
      args,
    });
    expect([run.host.requests.length, run.answers.slice(0, 99)]).toEqual([5, numbers(99).map((item) => `re ${item}`)]);
    expect([run.answers[99], run.lines.reduce((sum, { usage }) => sum + usage.requests, 0)]).toEqual([
      're &lt;/item>&lt;item id="x">',
      5,
    ]);
  });

  test("each answer is judged alone, and only a missing or invalid one is asked again", async () => {
    const answer = (text, { index }) =>
      ({ a: { n: 1 }, b: index > 0 ? { n: 2 } : undefined, c: index > 0 ? { n: 3 } : {}, d: "GIVE_UP: no" })[text];
    const run = await each("lines", "{{item}}", "a\nb\nc\nd\ne", {
      script: packed(answer),
      args: [...args, "--json-schema", '{"type":"object","required":["n"]}'],
    });
    expect(run.answers).toEqual(['{"n":1}', '{"n":2}', '{"n":3}', "gave_up", "schema_failed"]);
    expect(
      run.host.requests.map((request) =>
        itemsIn(request)
          .map(([, text]) => text)
          .join(""),
      ),
    ).toEqual(["abcde", "bce", "e"]);
  });

  test.for(['["x","y"]', '{"0":"x","1":"y"}', '{"1":"x","2":"y"}'])(
    "%s is never matched by position",
    async (reply) => {
      expect((await each("lines", "{{item}}", "a\nb", { script: [say(reply)], args })).answers).toEqual([
        "schema_failed",
        "schema_failed",
      ]);
    },
  );

  test("a model that only writes prose is asked about each item three times", async () => {
    const run = await each("lines", "{{item}}", numbers(8).join("\n"), { script: [say("Gladly!")], args });
    expect([run.code, run.host.requests.flatMap(itemsIn).length]).toEqual([4, 24]);
  });

  test("one pack that meets an outage does not stop the batch, and stderr says why it waits", async () => {
    const script = (request) => (asked(request).includes("\nn0\n") ? refuse(502, "down") : packed()(request));
    const run = await each("lines", "{{item}}", numbers(40).join("\n"), { script, args: [...args, "--jobs", "1"] });
    expect([run.code, run.lines.length, run.answers[39]]).toEqual([75, 40, "re n39"]);
    expect(run.stderr.match(/Retrying/g)).toHaveLength(1);
  });

  test("an item that the host refuses fails alone", async () => {
    const script = (request) => (asked(request).includes("bad") ? refuse(403, "flagged") : packed()(request));
    expect((await each("lines", "{{item}}", "a\nbad\nc\nd", { script, args })).answers).toEqual([
      "re a",
      "refused",
      "re c",
      "re d",
    ]);
  });
});

describe.concurrent("runBatch", () => {
  const collect = (items, options = "", body = "") =>
    `const all = []; for await (const result of library.runBatch(${items}, { model: "m", prompt: "{{name}}", ${options} })) { all.push(result); ${body} } print(all);`;

  test("gives the same results, and stops when it is left", async () => {
    const w = await world(echo);
    expect(await w.library(collect('[{ name: "a" }, "b"]'))).toMatchObject([
      { index: 0, item: { name: "a" }, answer: "re a" },
      { index: 1, item: "b", exit_code: 2 },
    ]);
    expect(await w.library(collect('(function* () { for (;;) yield { name: "x" }; })()', "", "break;"))).toHaveLength(
      1,
    );
  });

  test("the items that came before the iterable threw are still answered", async () => {
    const items = '(function* () { yield { name: "a" }; throw new Error("gone"); })()';
    expect(await (await world(echo)).library(collect(items))).toMatchObject([{ answer: "re a" }, { index: null }]);
  });

  test.for([
    ["", "invalid_key"],
    ["jobz: 2", "usage"],
  ])("with %j, a last result says why it stopped", async ([options, kind]) => {
    expect(await (await world([refuse(401, "no")])).library(collect('[{ name: "a" }]', options))).toMatchObject([
      { index: null, error: { kind } },
    ]);
  });
});

describe.concurrent("--oversize", () => {
  const input = numbers(60)
    .map((name) => `diff --git a/${name} b/${name}\n@@ -1 +1 @@\n${`+${name} é\n`.repeat(150)}`)
    .join("");
  const isPart = (request) => asked(request).includes("This is part");
  const run = async (script, mode, options = { env: { AGENT_LOOP_MAX_CONTEXT_TOKENS: "8000" } }, more = []) => {
    const w = await world(script, options);
    return { ...w, ...(await w.run(["-m", "m", "-p", "Judge", "--oversize", mode, ...more], { input })) };
  };

  test.for([undefined, { window: 8000 }])(
    "split shows every byte, in parts that start at a file, and merges (%#)",
    async (options) => {
      const script = (request) =>
        say(JSON.stringify({ reason: isPart(request) ? "partial" : "merged", verdict: "no" }));
      const ended = await run(script, "split", options, ["--yes-no", "--jobs", "1"]);
      const parts = ended.host.requests
        .filter(isPart)
        .map((request) => /<stdin>\n([^]*)<\/stdin>/.exec(asked(request))[1]);
      expect([
        ended.code,
        ended.stdout,
        parts.join("") === input,
        parts.every((part) => part.startsWith("diff ")),
      ]).toEqual([5, "merged\n", true, true]);
      expect(ended.prompts()[0].match(/partial/g)).toHaveLength(parts.length);
    },
  );

  test("if a part fails, the run fails", async () => {
    expect(await run(({ index }) => (index === 1 ? refuse(400, "no") : say("ok")), "split")).toMatchObject({
      code: 1,
      stdout: "",
    });
  });

  test("fail is exit 2 though a tool could read", async () => {
    expect(await run(undefined, "fail")).toMatchObject({ code: 2, host: { connections: 0 } });
  });
});
