import { cpSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, world, writeFiles } from "../support/cli.js";
import { say, sh } from "../support/replies.js";

test("agent.sh builds, loads its own .env and keeps the caller's folder, stdin and stdout", async () => {
  const w = await world([sh("pwd"), say("ok")]);
  const clone = join(w.base, "a clone");
  const sources = [
    "agent.sh",
    "package.json",
    "package-lock.json",
    "tsconfig.json",
    "tsup.config.ts",
    "scripts",
    "src",
  ];
  for (const name of sources) cpSync(join(ROOT, name), join(clone, name), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(clone, "node_modules"));
  writeFiles(clone, { ".env": '\uFEFFAGENT_LOOP_MODEL="own/model"\r\nOPENROUTER_API_KEY=loses\r\n' });

  // An old lock file, so that nothing is installed.
  const run = await w.shell(
    `touch -t 200001010000 "${clone}/package-lock.json"; echo in | "${clone}/agent.sh" -p "a b"`,
  );
  expect(run).toMatchObject({ code: 0, stdout: "ok\n" });
  expect(w.host.requests[0].body.model).toBe("own/model");
  expect(w.host.requests[0].headers.authorization).not.toContain("loses");
  expect(w.prompts()[0]).toMatch(/^a b\n\n<stdin>\nin\n/);
  expect(w.results()).toEqual([`${w.cwd}\n`]);
});

test("the demo says that its model is scripted, and answers from real tools", async () => {
  const run = await (await world()).shell(`node "${ROOT}/scripts/demo.js"`);
  expect(run).toMatchObject({ code: 0, stdout: "orders.csv holds 3 orders worth 61.5 in all.\n" });
  expect(run.stderr).toContain("The model is scripted");
});
