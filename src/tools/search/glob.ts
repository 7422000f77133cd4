import { statSync } from "node:fs";
import { defineTool } from "../define.js";
import { MAX_HITS, search } from "./search.js";

export const glob = defineTool({
  name: "glob",
  description: "Find files by name, newest first. Takes **, *, ? and {a,b}; a pattern with no / matches at any depth.",
  parameters: {
    type: "object",
    properties: { pattern: { type: "string" }, path: { type: "string" } },
    required: ["pattern"],
  },
  mutates: false,
  async run({ pattern, path = "." }, context, signal) {
    const list = (...args: string[]): ReturnType<typeof search> =>
      search({ path, glob: pattern, args: ["--files", ...args], separator: "\0" }, context, signal);
    // ripgrep sorts on one thread, so it is asked to only when there are too many files to take them all.
    const unsorted = await list();
    const { hits, notes } = unsorted.hits.length < MAX_HITS ? unsorted : await list("--sortr=modified");
    const dated = hits.map(({ path, shown }) => ({
      shown,
      time: statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0,
    }));
    dated.sort((a, b) => b.time - a.time || (a.shown < b.shown ? -1 : 1));
    return [...dated.map(({ shown }) => shown), ...notes].join("\n");
  },
});
