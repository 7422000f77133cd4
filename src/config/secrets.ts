import type { Env } from "./env.js";

const KEY_SHAPES = [
  { name: "OPENROUTER_API_KEY", prefix: "sk-or-", shape: /sk-or-v\d+-[A-Za-z0-9]{16,}/g },
  { name: "TAVILY_API_KEY", prefix: "tvly-", shape: /tvly-(?:[a-z]+-)?[A-Za-z0-9][\w-]{15,}/g },
];

const maskFor = (name: string): string => `[secret:${name}]`;

/** Keeps secrets out of text, and remembers which masks it has made. */
export class Secrets {
  /** Longest first, so that a secret which contains another is masked whole. */
  private readonly known: { name: string; value: string }[] = [];
  /** The names in the masks made so far. */
  readonly made = new Set<string>();

  constructor(...sources: Env[]) {
    for (const source of sources) this.learn(source);
  }

  learn(variables: Env): void {
    for (const [name, value] of Object.entries(variables)) {
      // Line by line, because paging and line numbers take a PEM key apart.
      for (const line of secretLines(name, value)) this.add(name, line);
    }
  }

  /** Takes `value` for a secret whatever it looks like, unless it is so short that any text could hold it. */
  add(name: string, value: string): void {
    if (value.length < 6 || this.known.some((secret) => secret.value === value)) return;
    this.known.push({ name, value });
    this.known.sort((a, b) => b.value.length - a.value.length);
  }

  mask(text: string): string {
    for (const { name, value } of this.known) {
      if (text.includes(value)) text = text.replaceAll(value, () => this.make(name));
    }
    for (const { name, prefix, shape } of KEY_SHAPES) {
      if (text.includes(prefix)) text = text.replace(shape, () => this.make(name));
    }
    return text;
  }

  /** The first mask in `text` that stands for a secret, as opposed to one that a file merely spells out. */
  findMask(text: string): string | undefined {
    return [...this.made].map(maskFor).find((mask) => text.includes(mask));
  }

  private make(name: string): string {
    this.made.add(name);
    return maskFor(name);
  }
}

export const isSecret = (name: string, value?: string): boolean => secretLines(name, value).length > 0;

function secretLines(name: string, value = ""): string[] {
  if (!/(KEY|TOKEN|SECRET|PASSWORD)$/i.test(name)) return [];
  return value
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => line.length >= 16 && (/\d/.test(line) || hasBothCases(line)) && !isPath(line));
}

const hasBothCases = (text: string): boolean => /[a-z]/.test(text) && /[A-Z]/.test(text);

function isPath(value: string): boolean {
  // One base64 secret in 64 starts with a slash; it has many more capitals than a path does.
  const base64 = /^[A-Za-z0-9+/=]{32,}$/.test(value) && value.replace(/[^A-Z]/g, "").length > value.length / 5;
  return !base64 && (/^(~|\.{1,2})?\//.test(value) || /^[\w.-]+(\/[\w.-]+)+\.[a-z0-9]{2,4}$/.test(value));
}
