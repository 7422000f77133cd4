#!/usr/bin/env node
import { setFlagsFromString } from "node:v8";
import { main } from "./cli/main.js";
import { exit } from "./terminal/signals.js";

// V8 would spend 100 ms optimising undici's WebAssembly parser, and the process would wait for it at exit.
setFlagsFromString("--liftoff-only");

void main(process.argv.slice(2)).then(exit);
