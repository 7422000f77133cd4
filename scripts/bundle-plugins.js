// The esbuild plugins that keep work out of a run's start.
import { readFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import standaloneCode from "ajv/dist/standalone/index.js";
import { RULE_SHAPES } from "../src/config/secret-rules.js";
import { metaValidator } from "../src/system/meta-schemas.js";
import { DRAFTS } from "../src/system/schema-drafts.js";

// Parts of libraries that load at once and that no run uses: undici's HTTP/2 and form bodies.
export const leaveOutUnused = {
  name: "leave-out-unused",
  setup(build) {
    const unused = /undici.lib.(dispatcher.client-h2|web.fetch.body)\.js$/;
    build.onLoad({ filter: unused }, () => ({ contents: "export {}" }));
  },
};

/** These functions of a built-in, which is loaded when one is first called. */
const onFirstCall = (builtIn, ...names) =>
  names.map((name) => `export const ${name} = (...args) => require("${builtIn}").${name}(...args);`).join("");

/** Built-ins that are slow to load, the files that seldom or never call them, and what those files get instead. */
const STAND_INS = {
  "node:http": {
    importers: /undici.lib.(core.util|dispatcher.client)\.js$/,
    contents: "module.exports = { IncomingMessage: class {}, maxHeaderSize: 16384 };",
  },
  "node:assert": {
    importers: /undici.lib./,
    contents: 'module.exports = (holds, message) => holds || require("assert")(holds, message);',
  },
  "node:querystring": { importers: /undici.lib./, contents: onFirstCall("querystring", "stringify") },
  "node:module": { importers: /system.ripgrep\.ts$/, contents: onFirstCall("module", "createRequire") },
  "node:process": { importers: /commander.lib./, contents: "module.exports = process;" },
  // Only for subcommands that are programs of their own.
  "node:child_process": { importers: /commander.lib./, contents: "" },
};

export const standInForBuiltIns = {
  name: "stand-in-for-built-ins",
  setup(build) {
    build.onResolve({ filter: /^node:/ }, ({ path, importer }) =>
      STAND_INS[path]?.importers.test(importer) ? { path, namespace: "stand-in" } : undefined,
    );
    build.onLoad({ filter: /./, namespace: "stand-in" }, ({ path }) => ({ contents: STAND_INS[path].contents }));
  },
};

// A run needs secretlint's patterns, but not the 200 KB of code that they come from.
export const inlineSecretRules = {
  name: "inline-secret-rules",
  setup(build) {
    const contents = `export const RULE_SHAPES = ${JSON.stringify(RULE_SHAPES)};`;
    build.onLoad({ filter: /config.secret-rules\.ts$/ }, () => ({ contents }));
  },
};

export const inlineMetaValidators = {
  name: "inline-meta-validators",
  setup(build) {
    const cases = Object.entries(DRAFTS).map(([draft, Ajv]) => {
      const code = standaloneCode(new Ajv({ code: { source: true } }), metaValidator(draft));
      return `${draft}(module) { ${code}; return module.exports; }`;
    });
    const contents = `const drafts = { ${cases} }; export const metaValidator = (draft) => drafts[draft]({});`;
    build.onLoad({ filter: /system.meta-schemas\.ts$/ }, () => ({ contents }));
  },
};

/**
 * With thousands of patterns or names, Ajv takes seconds, since it copies every piece of an expression each time it adds
 * one, or overflows the stack, since it nests each `&&`. Only its optimiser, which is off, needs the separate pieces.
 */
const AJV_PATCHES = {
  "code.js": ["code.push(...arg._items);", "code.push(...(arg._items.length > 100 ? [arg.str] : arg._items));"],
  "index.js": [
    "args.reduce(andCode);",
    'args.length > 100 ? new code_1._Code(`(${args.join(") && (")})`) : args.reduce(andCode);',
  ],
};

export const flattenLongAjvCode = {
  name: "flatten-long-ajv-code",
  setup(build) {
    build.onLoad({ filter: /ajv.dist.compile.codegen.(code|index)\.js$/ }, ({ path }) => {
      const [before, after] = AJV_PATCHES[basename(path)];
      const source = readFileSync(path, "utf8");
      if (!source.includes(before)) throw new Error(`${path} has changed. See whether it still needs its patch.`);
      return { contents: source.replace(before, after) };
    });
  },
};

// esbuild makes a chunk for each set of entry points that share code, which cuts what every run needs into dozens of
// files. When each late import of ours asks for all of that code, it stays in one.
export const keepCoreTogether = {
  name: "keep-core-together",
  setup(build) {
    build.onResolve({ filter: /^\./ }, ({ kind, path, resolveDir }) => {
      if (kind !== "dynamic-import" || resolveDir.includes("node_modules")) return undefined;
      return { path: resolve(resolveDir, path), namespace: "late" };
    });
    build.onLoad({ filter: /./, namespace: "late" }, ({ path }) => ({
      contents: `import ${JSON.stringify(resolve("src/run/run.ts"))}; export * from "./${basename(path)}";`,
      resolveDir: resolve(path, ".."),
    }));
  },
};
