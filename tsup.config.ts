import { writeFileSync } from "node:fs";
import { transform } from "esbuild";
import { defineConfig } from "tsup";
import { noteLibraries, writeNotices } from "./scripts/notices.js";

// undici's client loads HTTP/2 and half of fetch (for form bodies), and a run uses neither.
const leanUndici = {
  name: "lean-undici",
  setup(build) {
    const unused = /undici.lib.(dispatcher.client-h2|web.fetch.body)\.js$/;
    build.onLoad({ filter: unused }, () => ({ contents: "module.exports = {};" }));
  },
};

// CommonJS starts faster, but only ES modules can be split, which leaves unread what a run does not use.
// tsup's own two conversions break minified code or leave import() in place.
const toCommonJs = {
  name: "to-commonjs",
  renderChunk: (code) =>
    transform(code, {
      format: "cjs",
      platform: "node",
      minify: true,
      sourcemap: true,
      supported: { "dynamic-import": false },
      define: { "import.meta.dirname": "__dirname" },
    }),
};

export default defineConfig({
  entry: ["src/cli.ts", "src/index.ts"],
  dts: { entry: "src/index.ts" },
  format: "esm",
  outExtension: () => ({ js: ".cjs" }),
  target: "node20",
  sourcemap: true,
  clean: true,
  removeNodeProtocol: false,
  // No library may print: stdout holds the answer alone.
  esbuildOptions: (options) => void (options.drop = ["console"]),
  esbuildPlugins: [leanUndici, noteLibraries],
  plugins: [toCommonJs],
  async onSuccess() {
    // The library shares the CLI's chunks, behind an ES module.
    writeFileSync("dist/index.js", 'export { runAgent } from "./index.cjs";\n');
    writeNotices();
  },
});
