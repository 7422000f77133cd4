#!/usr/bin/env node
// Starts the bundle from the bytecode that the build saved beside it, which spares each run the compiling.
import { createRequire } from "node:module";
import { setFlagsFromString } from "node:v8";
import { compileChunk } from "./cli/chunk.js";

const nodeRequire = createRequire(`${import.meta.dirname}/`);
const loaded = new Map<string, { exports: unknown }>();
let depth = 0;

function loadChunk(name: string): unknown {
  let module = loaded.get(name);
  if (!module) {
    const run = compileChunk(import.meta.dirname + name.slice(1)).runInThisContext() as (...scope: unknown[]) => void;
    loaded.set(name, (module = { exports: {} }));
    run(module, module.exports, load, import.meta.dirname);
  }
  return module.exports;
}

/**
 * The chunks' `require`. V8 would spend 100 ms and 40 MB optimising undici's WebAssembly parser, so that is turned
 * off, but never while code is loading: saved bytecode, Node's own too, counts only under the default flags.
 */
function load(name: string): unknown {
  if (depth++ === 0) setFlagsFromString("--wasm-tier-up --wasm-dynamic-tiering");
  try {
    return name.startsWith("./") ? loadChunk(name) : nodeRequire(name);
  } finally {
    if (--depth === 0) setFlagsFromString("--no-wasm-tier-up --no-wasm-dynamic-tiering");
  }
}

load("./start.cjs");
