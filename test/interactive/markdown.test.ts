import fc from "fast-check";
import { Lexer } from "marked";
import xterm from "@xterm/headless";
import { expect, test, vi } from "vitest";
import { renderBlocks } from "../../src/interactive/markdown.js";
import { ReplyPrinter } from "../../src/interactive/reply-printer.js";
import { stdout } from "../../src/terminal/output.js";

const render = (text, width) => renderBlocks(Lexer.lex(text), width);
const TABLE = "| Name | Size |\n|---|---|\n| 字字 | `large one` |";

test.for([
  [
    "# Title\nSome **bold** a<b && c \\* [site](http://x.y)",
    ["Title", "", "Some bold a<b && c *", "site (http://x.y)"],
  ],
  ["3. one two three four five\n   - [x] done", ["3. one two three", "   four five", "   • [x] done"]],
  ["```js\n\tconst aVeryLongName = 1;\n```", ["      const aVeryLongName = 1;"]],
  ["__init__.py 2*3*4", ["__init__.py 2*3*4"]],
  ["> quoted", ["│ quoted"]],
  [TABLE, ["Name  Size", "────  ───────────", "字字  `large one`"]],
  [TABLE.replace("large", "very very large"), ["Name: 字字", "Size: `very very", "large one`"]],
])("%j at 20 columns", ([text, lines]) => expect(render(text, 20)).toEqual(lines));

test("the screen ends the same wherever a streamed reply is split", async () => {
  const blocks = [
    "# Head",
    "Words **and** more words",
    "- a\n- b\n  - c",
    "```\ncode\n\nmore\n```",
    "> q\n> r",
    "1. one\n\n2. two\n\n10. ten",
    TABLE,
    "line\n".repeat(40),
  ];
  const replies = fc.shuffledSubarray(blocks, { minLength: 1 }).map((some) => some.join("\n\n"));
  vi.useFakeTimers();
  const cases = fc.sample(fc.tuple(replies, fc.integer({ min: 1, max: 30 })), 60).map(([text, step]) => {
    let written = "";
    const spy = vi.spyOn(stdout, "write").mockImplementation((part) => void (written += part));
    const printer = new ReplyPrinter();
    for (let i = 0; i < text.length; i += step) {
      printer.write(text.slice(i, i + step));
      vi.runAllTimers();
    }
    printer.end();
    spy.mockRestore();
    return { text, written };
  });
  vi.useRealTimers();
  for (const { text, written } of cases) {
    const emulator = new xterm.Terminal({
      cols: stdout.columns,
      rows: stdout.rows,
      convertEol: true,
      allowProposedApi: true,
    });
    await new Promise((resolve) => emulator.write(written, resolve));
    const { active } = emulator.buffer;
    const screen = Array.from({ length: active.length }, (_, row) =>
      active.getLine(row).translateToString(true).trimEnd(),
    );
    expect(screen.join("\n").trimEnd()).toBe(
      render(text, stdout.columns)
        .map((line) => line.trimEnd())
        .join("\n"),
    );
  }
});
