import { expect, test } from "vitest";
import { refusePlaceholders } from "../../src/tools/files/placeholders.js";

test.for([
  "// ... rest unchanged ...",
  "  # ... existing code ...",
  "/* ...other methods... */",
  "{/* ... rest of the component ... */}",
  "<!-- rest of the file remains the same -->",
  "// Rest of the code",
  "# (previous implementation unchanged)",
  "-- remaining columns omitted for brevity",
  "// ... (same as before)",
  "// ... keep existing code (imports and state)",
  "[... rest of the document ...]",
  "[truncated: showing the first 3 and last 3 lines of 60.0 KB. Ask for less to see the rest]",
  "abc[truncated at 2000 characters; search the file or use a shell to see the rest]",
  "[Showing lines 1-2000 of 2500 (lines limit). Use offset=2001 to continue.]",
  "1\tconst a = 1;\n2\t\n3\tconst b = 2;\n",
])("%j is refused, unless the file had it", (text) => {
  expect(() => refusePlaceholders(text, "old", "/a.js")).toThrow();
  expect(() => refusePlaceholders(text, `old\n${text}`, "/a.js")).not.toThrow();
});

test.for([
  ["/a.js", "const { a,\n  ...rest\n} = b;\nf(\n  ...existing,\n);"],
  ["/a.js", "[...rest]\n(...other) => 1\n[...existing, ...other]"],
  ["/a.js", '// Wait for the remaining workers...\n// Other keys stay the same\n// ...\nlog("... [truncated]");'],
  ["/a.js", "// ...and the rest are ignored\n// Returns the input unchanged\n// Existing code relies on this"],
  ["/a.py", "def f():\n    ...\n# Loading..."],
  ["/a.md", "And so on...\n```js\n// ... existing code ...\n```\n# Other methods"],
  ["/a.tsv", "1\tAda\n2\tBob\n"],
  ["/ids.txt", "1\tAda\n2\tBob\n"],
])("%s may hold %j", ([path, text]) => expect(() => refusePlaceholders(text, "", path)).not.toThrow());
