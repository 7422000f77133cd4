import { describe, expect, test } from "vitest";
import { agent } from "../support/cli.js";
import { refuse, say, sh } from "../support/replies.js";

const schema = { type: "object", properties: { n: { type: "number" } }, required: ["n"] };
const SCHEMA = ["--json-schema", JSON.stringify(schema)];

describe.concurrent("--json-schema", () => {
  test.for(["%s", "```json\n%s\n```", "Here:\r\n```\r\n%s\r\n```\r\nDone.", "```json %s```"])(
    "%j prints as one line, with its numbers as written",
    async (wrapper) => {
      const answer = wrapper.replace("%s", '{\n  "n": 12345678901234567890.10,\n  "s": "a \\" ``` b"\n}');
      const run = await agent([sh("true", { text: "prose is fine here" }), say(answer)], SCHEMA);
      expect(run).toMatchObject({ code: 0, stdout: '{"n":12345678901234567890.10,"s":"a \\" ``` b"}\n' });
      expect(run.host.requests[0].body.response_format).toBeUndefined();
    },
  );

  test("so does data in a result; the schema may be a file", async () => {
    const files = { "s.json": `\uFEFF${JSON.stringify(schema)}\r\n` };
    const run = await agent(
      [say('{"n": 1.50e400, "n": 1.50}')],
      ["--json-schema", "s.json", "--output-format", "json"],
      { files },
    );
    expect(run.stdout).toContain(',"data":{"n":1.50e400,"n":1.50},');
  });

  test("a failure goes back with its errors, twice at most", async () => {
    const run = await agent([say("words"), say('{"n":"1"}')], SCHEMA);
    expect(run).toMatchObject({ code: 4, stdout: "", kind: "schema_failed" });
    expect(run.prompts()).toEqual([
      "the task",
      expect.stringContaining("not JSON"),
      expect.stringContaining("/n must be number"),
    ]);
  });

  test.for([
    [[say('{"n": 1', { finish: "length" })], [], 3, ""],
    [[sh("true"), say("unfinished")], ["--max-rounds", "1"], 3, ""],
    [[sh("true"), say('{ "n": 1 }')], ["--max-rounds", "1"], 3, '{"n":1}\n'],
    [[say('{ "n": 1 }')], ["--verify", "false"], 4, '{"n":1}\n'],
  ])("ending %# prints valid JSON or nothing", async ([script, args, code, stdout]) => {
    expect(await agent(script, [...SCHEMA, ...args])).toMatchObject({ code, stdout });
  });

  test.for([
    [{ $schema: "http://json-schema.org/draft-07/schema#", items: [{ type: "string" }] }, "[1]", '["a"]'],
    [{ $schema: "https://json-schema.org/draft/2019-09/schema", unevaluatedProperties: false }, '{"a":1}', "{}"],
    [{ $schema: "https://json-schema.org/draft/2020-12/schema", prefixItems: [{ type: "string" }] }, "[1]", '["a"]'],
    [{ prefixItems: [{ type: "string" }] }, "[1]", '["a"]'],
    [{ items: [{ type: "string" }] }, "[1]", '["a"]'],
    [{ format: "date", $async: true }, '"today"', '"2027-01-02"'],
    [{ type: "null" }, "0", "null"],
    [{ multipleOf: 0.01 }, "19.999", "19.99"],
    [{ pattern: "^\\d\\-\\d$" }, '"12"', '"1-2"'],
    [{ pattern: "^(\\w+\\s?)*$" }, `"${"backtrack ".repeat(20)}."`, '"fine"'],
  ])("%j refuses %s and takes %s", async ([given, wrong, right]) => {
    expect((await agent([say(wrong), say(right)], ["--json-schema", JSON.stringify(given)])).stdout).toBe(`${right}\n`);
  });

  test.for(["{", "", '{"type":"nope"}', '{"$ref":"other.json"}', "[]", "missing.json"])(
    "%j is exit 2 before any request",
    async (text) => {
      const run = await agent(undefined, ["--json-schema", text]);
      expect([run.code, run.host.connections]).toEqual([2, 0]);
    },
  );

  test("with no tools the host is asked to enforce it, unless it refuses", async () => {
    const run = await agent(
      ({ body }) => (body.response_format ? refuse(400, "unsupported") : say('{"n":1}')),
      [...SCHEMA, "--tools", "none"],
    );
    expect([run.code, run.host.requests[0].body.response_format.json_schema.schema]).toEqual([0, schema]);
  });
});

describe.concurrent("--yes-no", () => {
  test.for([
    ['{"reason":"It is.","verdict":"yes"}', 0, "It is.\n"],
    ['{"reason":"It is not.","verdict":"no"}', 5, "It is not.\n"],
    ['{"reason":"Hm.","verdict":"maybe"}', 4, ""],
    ["yes", 4, ""],
  ])("%s is exit %i", async ([answer, code, stdout]) => {
    expect(await agent([say(answer)], ["--yes-no"])).toMatchObject({ code, stdout });
  });

  test("cannot be combined with a schema", async () => {
    expect((await agent(undefined, ["--yes-no", ...SCHEMA])).code).toBe(2);
  });
});

test("an answer that is sent back shows in the activity", async () => {
  const run = await agent([say("prose"), say("{}")], ["--json-schema", '{"type":"object"}']);
  expect(run).toMatchObject({ code: 0, stderr: expect.stringContaining("› sent back · schema_failed") });
});
