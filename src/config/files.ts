import { readFileSync, statSync } from "node:fs";
import { decode } from "../core/decode.js";
import { codeOf, messageOf, startError } from "../core/endings.js";

const MAX_BYTES = 1024 ** 2;

/** Folders and FIFOs count as absent: `.env` is often a Python virtual environment. */
export function isFile(path: string): boolean {
  try {
    return statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;
  } catch {
    return false;
  }
}

/** A settings file's text, without a BOM and with LF line ends. */
export function readText(path: string): string {
  let bytes: Buffer;
  try {
    if (statSync(path).size > MAX_BYTES) throw new Error("it is over 1 MB");
    bytes = readFileSync(path);
  } catch (error) {
    const reason = `${path} cannot be read (${codeOf(error) || messageOf(error)}).`;
    throw startError("config", reason, "Check the path and its permissions.");
  }
  const text = decode(bytes);
  if (text.includes("\0")) throw startError("config", `${path} is binary, or UTF-16 with no BOM.`, "Save it as UTF-8.");
  return text.replace(/\r\n?/g, "\n");
}
