import { describe, expect, test } from "vitest";
import { agent, KEY, TASK, world } from "../support/cli.js";

const bytes = (text) => Buffer.from(text, "latin1");
const png = bytes("\x89PNG\r\n\x1a\n\0\0");

describe.concurrent("-f", () => {
  test("attaches text by name, masked, from a file or a pipe", async () => {
    const w = await world(undefined, { files: { "sub/a.txt": KEY } });
    await w.shell("echo last | agent -m m -p task -C sub -f a.txt -f <(sleep 0.2; echo piped)");
    expect(w.prompts()[0]).toMatch(
      /^task\n\n<file name="a.txt">\n\[secret:OPENROUTER_API_KEY\]\n<\/file>\n\n<file .*>\npiped\n<\/file>\n\n<stdin>\nlast/,
    );
  });

  test.for([
    ["image/png", png],
    ["image/jpeg", bytes("\xff\xd8\xff\xe0\0")],
    ["image/gif", bytes("GIF89a\0")],
    ["image/webp", bytes("RIFF\n\0\0\0WEBP")],
  ])("knows %s by its bytes, and keeps it for a resume", async ([type, content]) => {
    const run = await agent(undefined, ["-f", "f.txt"], { files: { "f.txt": content } });
    await run.run(["-c", "-p", "next"]);
    const image_url = { url: `data:${type};base64,${content.toString("base64")}` };
    expect(run.prompts()[0]).toEqual([
      { type: "text", text: "the task\n\nFiles here: f.txt" },
      { type: "image_url", image_url },
    ]);
  });

  test("a PDF never goes to the parser that bills", async () => {
    const run = await agent(undefined, ["-f", "a.pdf"], { files: { "a.pdf": "%PDF-1.7" } });
    expect(run.prompts()[0][1]).toEqual({
      type: "file",
      file: { filename: "a.pdf", file_data: "data:application/pdf;base64,JVBERi0xLjc=" },
    });
    expect(run.host.requests[0].body.plugins).toContainEqual({ id: "file-parser", pdf: { engine: "cloudflare-ai" } });
  });

  test.for([
    ["agent -m m -p x -f nope", 2, "does not exist"],
    ["agent -m m -p x -f .", 2, "is a folder"],
    ["agent -m m -p x -f /dev/zero", 2, "binary"],
    ["dd if=/dev/null of=big bs=1 seek=300000000; agent -m m -p x -f big", 2, "256 MB"],
    ["agent -m m -p x <png", 2, "-f takes images"],
    ["agent -m m -p x -f - <png", 0, "stdin: 10 B"],
    ["echo | agent -m m -p x -f -", 2, "there is none"],
    ["agent -m m -p x -f - --no-stdin", 2, "Only one"],
    ["seq 3 >list; { read l; agent -m m -p x -f -; } <list", 0, "stdin: 4 B"],
    ["mkfifo fifo; agent -m m -p x -f fifo --timeout 0.3", 124, "time limit"],
  ])("%s", async ([command, code, text]) => {
    expect(await (await world(undefined, { files: { png } })).shell(command)).toMatchObject({
      code,
      stderr: expect.stringContaining(text),
    });
  });

  test("-f - waits even for a silent socket", async () => {
    const w = await world();
    const { child, done } = w.start([...TASK, "-f", "-"], { stdin: "pipe" });
    child.stderr.once("data", () => child.stdin.end("late"));
    expect([(await done).code, w.prompts()[0].includes("late")]).toEqual([0, true]);
  });
});
