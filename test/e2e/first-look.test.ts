import { describe, expect, test } from "vitest";
import { KEY, world } from "../support/cli.js";
import { call, say } from "../support/replies.js";

const files = {
  "a.txt": `port 1 ${KEY}`,
  "src/deep/b.js": "bee",
  "my notes.md": "spaced",
  "big.txt": "PRIVATE".repeat(2000),
  ".gitignore": "*.log\nout/\n",
  "x.log": "PRIVATE",
  "out/y.txt": "PRIVATE",
  "mine.txt": "PRIVATE",
  ".env": "A=PRIVATE",
  ".pgpass": "PRIVATE",
  "src/credentials.json": "PRIVATE",
  "pkg/AGENTS.md": "rules",
  "pkg/c.js": "sea",
  ".aws/credentials": "PRIVATE",
  "../home/z.txt": "PRIVATE",
  "../home/.config/git/ignore": "mine.txt\n",
};

async function firstMessage(args, options = {}) {
  const w = await world(undefined, { files });
  await w.shell("git init -q; ln -s ../home/z.txt away.txt; ln -s x.log log.txt");
  await w.run(["-m", "m", ...args], options);
  expect(w.system()).not.toMatch(/a\.txt|\/work/);
  return w.messages()[1].content;
}

describe.concurrent("the first request", () => {
  test("has the small files that -p names, masked, and a listing", async () => {
    const message = await firstMessage(["-p", 'Is a.txt:3 like b.js? See "my notes.md".']);
    expect(message).toMatch(
      /spaced[^]*<file name="a.txt">\nport 1 \[secret:\w+\]\n<\/file>[^]*<file name="src\/deep\/b.js">\nbee/,
    );
    expect(message).toMatch(/\nFiles here: a\.txt, .*src\/deep\/b\.js, \.aws\/, \.env, \.gitignore, \.pgpass$/);
    expect(message).not.toMatch(/x\.log|out\//);
  });

  test("has none that is large, ignored, private, outside or under its own instructions", async () => {
    expect(
      await firstMessage([
        "-p",
        "big.txt x.log out/y.txt mine.txt .env .pgpass .aws/credentials src/credentials.json pkg/c.js ../home/z.txt away.txt log.txt .git/config",
      ]),
    ).not.toContain("<file");
  });

  test.for([[["-p", "Do it."]], [[]], [["-p", "See {{item}}", "--each", "lines", "--plan"]]])(
    "has none that only piped input names, with %j",
    async ([args]) => {
      expect(await firstMessage(args, { input: "a.txt" })).not.toContain("<file");
    },
  );

  test.for([[["--tools", "none"]], [["--tools", "Bash", "--allow", "date"]]])("has nothing with %j", async ([args]) => {
    expect(await firstMessage(["-p", "See a.txt", ...args])).toBe("See a.txt");
  });

  test("keeps its listing short in a large workspace", async () => {
    const w = await world(undefined, {
      files: Object.fromEntries(Array.from({ length: 900 }, (_, i) => [`folder-${i % 300}/file-${i}`, ""])),
    });
    await w.run();
    expect(w.messages()[1].content).toMatch(/^the task\n\nFiles here: .{300,410}…$/);
    expect(w.host.requests[0].bytes).toBeLessThan(1800);
  });

  test("counts as having read the file", async () => {
    const w = await world([call("write_file", { file_path: "f.txt", content: "new" }), say("ok")], {
      files: { "f.txt": "old\n" },
    });
    expect([(await w.run(["-m", "m", "--build", "-p", "Rewrite f.txt"])).code, w.read("f.txt")]).toEqual([0, "new"]);
  });
});
