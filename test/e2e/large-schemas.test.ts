import { expect, test } from "vitest";
import { TASK, world } from "../support/cli.js";
import { say } from "../support/replies.js";

const fields = Array.from({ length: 3000 }, (_, i) => [`field${i}`, { type: "string", pattern: `^${i}$` }]);

test.each(["additionalProperties", "unevaluatedProperties"])(
  "a schema of 3,000 patterns with %s names each fault, and passes a valid answer",
  async (keyword) => {
    const schema = { type: "object", properties: Object.fromEntries(fields), [keyword]: false };
    const valid = '{"field0":"0","field2999":"2999"}';
    const files = { "schema.json": JSON.stringify(schema) };
    const w = await world([say('{"field2998":"0","stray":1}'), say(valid)], { files });
    expect(await w.run([...TASK, "--json-schema", "schema.json"])).toMatchObject({ code: 0, stdout: `${valid}\n` });
    const faults = w.host.requests[1].body.messages.at(-1).content;
    expect(faults).toContain('/field2998 must match pattern "^2998$"');
    expect(faults).toContain('properties: "stray"');
  },
);
