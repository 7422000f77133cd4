import { defineTool } from "./define.js";
import { search } from "./search.js";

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
    const args = ["--files", "--sortr=modified"];
    const { hits, notes } = await search({ path, glob: pattern, args, separator: "\0" }, context, signal);
    return [...hits.map(({ shown }) => shown), ...notes].join("\n");
  },
});
