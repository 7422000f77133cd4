import type { Env } from "./env.js";
import { PrivateKeys } from "./private-keys.js";
import { secretsIn, secretsOfVariable } from "./secret-finder.js";

/** Any text could hold a shorter secret. This many characters also fill the rolling hash. */
const MIN_LENGTH = 6;
const roll = (hash: number, code: number): number => ((hash << 5) | (code & 31)) & 0x3fffffff;
const slot = (hash: number): number => Math.imul(hash, 0x9e3779b1) >>> 14;
// eslint-disable-next-line no-control-regex
const COLOUR = /\x1b\[[\d;]*[mK]/g;

/** Keeps secrets out of text, and remembers which masks it has made. */
export class Secrets {
  /** The name of each spelling of each secret. */
  private readonly names = new Map<string, string>();
  /** Their lengths, longest first, by the hash of their start, so that more secrets make a search no slower. */
  private readonly lengths = new Map<number, number[]>();
  /** Rules out most places in a text faster than `lengths` can. */
  private readonly starts = new Uint8Array(2 ** 18);
  private readonly privateKeys = new PrivateKeys();
  /** A `name:` line that ended the last text. A file is read a line at a time, so its `value:` comes in the next. */
  private nameLine = "";
  /** The names in the masks made so far. */
  readonly made = new Set<string>();

  constructor(...sources: Env[]) {
    for (const source of sources) this.learn(source);
  }

  learn(variables: Env): void {
    for (const [name, value = ""] of Object.entries(variables)) {
      for (const secret of secretsOfVariable(name, value)) this.add(name, secret);
    }
  }

  learnFrom(text: string): void {
    for (const line of this.privateKeys.linesIn(text)) this.add("PRIVATE_KEY", line);
    for (const [name, value] of secretsIn(this.nameLine + text)) this.add(name, value);
    this.nameLine = /name"?: \S+\s*$/.exec(text.slice(-120))?.[0].concat("\n") ?? "";
  }

  /** Takes `value` for a secret whatever it looks like, unless it is so short that any text could hold it. */
  add(name: string, value: string): void {
    if (value.length < MIN_LENGTH || this.names.has(value)) return;
    const json = JSON.stringify(value).slice(1, -1);
    const url = encodeURIComponent(value.toWellFormed());
    const strictUrl = url.replace(/[!'()*]/g, (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`);
    const spellings = [value, json, json.replaceAll("/", "\\/"), url, strictUrl, strictUrl.replaceAll("%20", "+")];
    for (const spelling of new Set(spellings)) {
      let hash = 0;
      for (let at = 0; at < MIN_LENGTH; at++) hash = roll(hash, spelling.charCodeAt(at));
      this.starts[slot(hash)] = 1;
      const lengths = [...new Set(this.lengths.get(hash)).add(spelling.length)].sort((a, b) => b - a);
      this.lengths.set(hash, lengths);
      this.names.set(spelling, name);
    }
  }

  /** Colours can split a secret, so a text that holds one loses them. */
  mask(text: string): string {
    const plain = text.replace(COLOUR, "");
    this.learnFrom(plain);
    let masked = "";
    let done = 0;
    for (let at = 0, hash = 0; at < plain.length; at++) {
      hash = roll(hash, plain.charCodeAt(at));
      if (this.starts[slot(hash)] === 0) continue;
      const start = at + 1 - MIN_LENGTH;
      const longest = this.secretAt(plain, start, hash);
      const name = this.names.get(longest);
      if (name === undefined || start + longest.length <= done) continue;
      this.made.add(name);
      masked += `${plain.slice(done, start)}[secret:${name}]`;
      done = start + longest.length;
    }
    return done === 0 ? text : masked + plain.slice(done);
  }

  /** The longest secret that starts there, or nothing. Kept out of `mask`, whose loop a closure would slow down. */
  private secretAt(text: string, start: number, hash: number): string {
    const candidates = this.lengths.get(hash)?.map((length) => text.slice(start, start + length));
    return candidates?.find((candidate) => this.names.has(candidate)) ?? "";
  }

  /** The first mask in `text` that stands for a secret, as opposed to one that a file merely spells out. */
  findMask(text: string): string | undefined {
    if (!text.includes("[secret:")) return undefined;
    return [...text.matchAll(/\[secret:([^[\]]+)\]/g)].find(([, name = ""]) => this.made.has(name))?.[0];
  }
}

export const isSecret = (name: string, value = ""): boolean => secretsOfVariable(name, value).length > 0;
