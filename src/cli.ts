#!/usr/bin/env node
// Starts the bundle from the bytecode that the build saved beside it, which spares each run the compiling.
import { subscribe } from "node:diagnostics_channel";
import { setFlagsFromString } from "node:v8";
import { compileChunk } from "./cli/chunk.js";

const loaded = new Map<string, { exports: unknown }>();
let depth = 0;
let hasConnected = false;

function loadChunk(name: string): unknown {
  let chunk = loaded.get(name);
  if (!chunk) {
    const run = compileChunk(import.meta.dirname + name.slice(1)).runInThisContext() as (...scope: unknown[]) => void;
    loaded.set(name, (chunk = { exports: {} }));
    run(chunk, chunk.exports, load, import.meta.dirname);
  }
  return chunk.exports;
}

/**
 * V8 would spend 100 ms and 40 MB optimising undici's WebAssembly parser, so that is turned off. But saved bytecode,
 * Node's own too, counts only under the default flags, so they hold until the first connection and while code loads.
 */
function setWasmFlags(): void {
  if (!hasConnected) return;
  setFlagsFromString(
    depth > 0 ? "--wasm-tier-up --wasm-dynamic-tiering" : "--no-wasm-tier-up --no-wasm-dynamic-tiering",
  );
}

/** The chunks' `require`. */
function load(name: string): unknown {
  if (++depth === 1) setWasmFlags();
  try {
    return name.startsWith("./") ? loadChunk(name) : module.require(name);
  } finally {
    if (--depth === 0) setWasmFlags();
  }
}

subscribe("undici:client:beforeConnect", () => {
  hasConnected = true;
  setWasmFlags();
});
load("./start.cjs");
