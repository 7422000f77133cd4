import { rules } from "@secretlint/secretlint-rule-preset-recommend";

interface Rule {
  meta: { id: string };
  create(context: object, options: object): { file(source: object): void };
}

/**
 * secretlint's patterns for tokens, got by showing each rule a text that notes what it is searched for. Those that take
 * in the text around a secret are left out. The build puts the result in place of this file, so no run loads the rules.
 */
export const RULE_SHAPES = (rules as Rule[]).flatMap((rule) => {
  const sources: string[] = [];
  const matchAll = ({ source }: RegExp): never[] => {
    if (!/\\s|\.\*|@/.test(source)) sources.push(source.replace("(?<!\\p{L})", ""));
    return [];
  };
  rule.create({ createTranslator: () => String }, { enableIDScanRule: true }).file({ content: { matchAll } });
  const name = `${rule.meta.id.replace(/.*-rule-/, "").toUpperCase()}_TOKEN`;
  // Without groups of their own, the patterns can be joined and still told apart.
  return sources.map((source) => ({ name, source: source.replace(/\((\?<\w+>|(?!\?))/g, "(?:") }));
});
