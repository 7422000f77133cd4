import { forEachChild, type Script, type SyntaxNode, type Word } from "unbash";
import { fixedText } from "./fixed-text.js";

/** Syntax that runs nothing but what its children run. */
const INERT = new Set<SyntaxNode["type"]>([
  ...(["Statement", "CompoundList", "AndOr", "Pipeline", "Negation", "Time", "Subshell", "BraceGroup"] as const),
  ...(["If", "Elif", "While", "Redirected", "FileDescriptor", "HereString", "HereDocBody"] as const),
  ...(["Literal", "SingleQuoted", "DoubleQuoted", "AnsiCQuoted", "Glob", "BraceExpansion"] as const),
  ...(["SimpleExpansion", "Remove", "Replace", "CaseModification"] as const),
]);

/** Whether the node, apart from its children, sets no variable, opens no file and evaluates no text as code. */
export function isJudgeable(node: SyntaxNode): boolean {
  switch (node.type) {
    case "Script":
      return !node.errors?.length;
    case "Command":
      return !namesVariable(fixedText(node.name), node.args.map(fixedText));
    case "Word":
      // Braces expand first, so `{$,a}[x]` and `{Z..a}` build syntax. Before a redirection, `{a[x]}` is a variable.
      return !hasBareBrace(node) || !/[$`(]|[A-Z]\.\.[a-z]|[a-z]\.\.[A-Z]|^\{\w+\[/.test(node.text);
    case "For":
      // Variables that steer programs, such as PATH and http_proxy, have capitals or underscores.
      return /^[a-z]+$/.test(node.name.text);
    case "Redirect":
      return (node.operator.endsWith("&") ? /^[\d-]$/ : /^\/dev\/null$/).test(fixedText(node.target) ?? "");
    case "HereDoc":
      return node.closing !== undefined;
    case "HereDocDelimiter":
      return /^\\?[\w.-]+$|^(['"])[\w .-]+\1$/.test(node.text);
    case "CommandExpansion":
    case "ProcessSubstitution":
      if (!node.script || (holdsHereDoc(node) && !keepsHereDoc(node.script))) return false;
      // Between backticks, what a backslash means depends on the text around them.
      return /^[$<>]\(|^`[^\\]*$/.test(node.text);
    case "ParameterExpansion":
      // Bash may strip the quotes in an operand, and then expand what they had kept apart.
      return node.prefix !== "!" && !node.index && !/['"\\`]|[<>]\(/.test(node.text);
    case "Default":
      return !node.operator.endsWith("=");
    default:
      return INERT.has(node.type);
  }
}

const hasBareBrace = (word: Word): boolean =>
  (word.parts ?? [word]).some(
    ({ type, text }) => /^(Word|Literal|Glob|BraceExpansion)$/.test(type) && text.includes("{"),
  );

function holdsHereDoc(node: SyntaxNode): boolean {
  let found = node.type === "HereDoc";
  forEachChild(node, (child) => (found ||= holdsHereDoc(child)));
  return found;
}

/** In a substitution, bash 5.2 can join the commands after a here-document, and the bash of macOS ends it at any `)`. */
const keepsHereDoc = ({ commands }: Script): boolean =>
  process.platform !== "darwin" && commands.length === 1 && commands[0]?.command.type === "Command";

/** These builtins look harmless, but `-v` and `%n` take a variable's name: to set it, or to run its subscript as code. */
function namesVariable(name: string | undefined, args: (string | undefined)[]): boolean {
  if (name === "printf") return args[0] === undefined || /^-|%[^a-zA-Z%]*[hjlLtz]*n/.test(args[0]);
  return (name === "test" || name === "[") && args.some((word) => word === undefined || word === "-v");
}
