import { readdirSync, writeFileSync } from "node:fs";
import { setFlagsFromString } from "node:v8";
import { buildSync, transform } from "esbuild";
import { defineConfig } from "tsup";
import * as bundlePlugins from "./scripts/bundle-plugins.js";
import { noteLibraries, writeNotices } from "./scripts/notices.js";
import { bytecodePath, compileChunk } from "./src/cli/chunk.js";

// CommonJS starts faster, but only ES modules can be split, which leaves unread what a run does not use.
// tsup's own two conversions break minified code or leave import() in place.
const toCommonJs = {
  name: "to-commonjs",
  async renderChunk(source) {
    const { code, map } = await transform(source, {
      format: "cjs",
      platform: "node",
      // Names are kept, for the stack traces of --debug.
      minifyWhitespace: true,
      minifySyntax: true,
      sourcemap: true,
      supported: { "dynamic-import": false },
      define: { "import.meta.dirname": "__dirname" },
    });
    // esbuild leaves regular expressions as they are, and one wide character makes V8 hold a whole file at twice the size.
    const escape = (wide: string) => `\\u${wide.charCodeAt(0).toString(16).padStart(4, "0")}`;
    return { code: code.replace(/[\u0080-\uffff]/g, escape), map };
  },
};

/** The bin is built apart, so that it shares no chunk that Node would have to compile. */
function buildBin() {
  buildSync({
    entryPoints: ["src/cli.ts"],
    outfile: "dist/cli.cjs",
    bundle: true,
    platform: "node",
    define: { "import.meta.dirname": "__dirname" },
    logOverride: { "commonjs-variable-in-esm": "silent" },
  });
}

/**
 * For src/cli.ts. Every function is compiled now, so that no run has to. The MCP client and its `webapi` part are
 * left out: most of them never runs, and their bytecode would take 1.7 MB.
 */
function saveBytecode() {
  for (const name of readdirSync("dist").filter((name) => /^(?!cli\.|mcp-servers-|webapi-).*\.cjs$/.test(name))) {
    setFlagsFromString("--no-lazy");
    const script = compileChunk(`dist/${name}`);
    setFlagsFromString("--lazy");
    writeFileSync(bytecodePath(`dist/${name}`), script.createCachedData());
  }
}

export default defineConfig({
  entry: { start: "src/cli/start.ts", index: "src/index.ts" },
  dts: { entry: "src/index.ts" },
  format: "esm",
  outExtension: () => ({ js: ".cjs" }),
  target: "node20",
  sourcemap: true,
  // A build without types, as agent.sh makes, keeps the last ones.
  clean: ["!**/*.d.ts"],
  removeNodeProtocol: false,
  // No library may print: stdout holds the answer alone.
  esbuildOptions: (options) => void (options.drop = ["console"]),
  esbuildPlugins: [...Object.values(bundlePlugins), noteLibraries],
  plugins: [toCommonJs],
  async onSuccess() {
    // The library shares the CLI's chunks, behind an ES module.
    writeFileSync("dist/index.js", 'export { runAgent, runBatch } from "./index.cjs";\n');
    buildBin();
    saveBytecode();
    writeNotices();
  },
});
