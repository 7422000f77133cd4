import { existsSync, readFileSync } from "node:fs";
import { Script } from "node:vm";

/** Bytecode is safe only for the Node that made it. Any other finds none, and compiles as usual. */
export const bytecodePath = (chunk: string): string =>
  `${chunk}.${process.version}-${process.platform}-${process.arch}`;

/** A chunk of the bundle as a function. The build and the bin must compile the same text, which is all ASCII. */
export function compileChunk(path: string): Script {
  const cachedData = existsSync(bytecodePath(path)) ? readFileSync(bytecodePath(path)) : undefined;
  return new Script(`(function (module, exports, require, __dirname) {${readFileSync(path, "latin1")}\n})`, {
    filename: path,
    cachedData,
  });
}
