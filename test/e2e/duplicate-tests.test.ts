import { expect, test } from "vitest";
import { agent } from "../support/cli.js";
import { say, sh } from "../support/replies.js";

const text = 'test("adds", () => assert.equal(add(1, 2), 3));\n';

test.concurrent.for([
  ["b.test.js", text, "rm test/a.test.js", 0],
  ["b.test.js", text, "rm test/*", 4],
  ["b.test.js", text.replace("1, 2", "2, 1"), "rm test/a.test.js", 4],
  ["a.test.js.bak", text, "rm test/a.test.js", 4],
])("beside %s holding %j, `%s` is exit %i", async ([name, content, command, code]) => {
  const files = { "test/a.test.js": text, [`test/${name}`]: content };
  expect((await agent([sh(command), say("Done.")], ["--verify", "true"], { files })).code).toBe(code);
});
