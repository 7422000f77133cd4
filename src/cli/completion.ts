import { shellWord } from "../core/text.js";
import { flagOf, OPTION_NAMES, OPTIONS } from "../options/table.js";
import { negated } from "./flags.js";

type Flag = { long: string; short?: string; help: string; argument?: string; choices?: readonly string[] };
/** A shell's code for completing each kind of argument. */
type Completers = Record<"task" | "file" | "dir" | "none", string> & { words: (list: string) => string };

const FLAGS = OPTION_NAMES.flatMap((name): Flag[] => {
  const { short, help, offHelp, argument, type, only } = OPTIONS[name];
  const on = help ? [{ long: flagOf(name), short, help, argument, choices: type.choices }] : [];
  const isSwitch = help && !argument && only !== "flags" && name !== "noSession";
  return offHelp || isSwitch ? [...on, { long: negated(name), help: offHelp ?? `turn ${flagOf(name)} off` }] : on;
});
const LIST_TASKS = "agent-loop --list-tasks --output-format text 2>/dev/null";
const spellings = ({ long, short }: Flag): string[] => (short ? [long, `-${short}`] : [long]);

function completer({ long, argument = "", choices }: Flag, { words, task, file, dir, none }: Completers): string {
  if (choices) return words(choices.join(" "));
  if (/file|path/.test(argument)) return long === "--task" ? task : file;
  return argument === "dir" ? dir : none;
}

function bash(): string {
  const words = (list: string): string => `compgen -W '${list}' -- "$word"`;
  const paths = { file: 'compgen -f -- "$word"', dir: 'compgen -d -- "$word"', none: ":" };
  // A task's name may come from a checkout, and bash would put it on the line unquoted, so only plain ones are offered.
  const task = `${LIST_TASKS} | cut -f1 | grep -x '[[:alnum:]_.-]*'; [[ $word ]] && ${paths.file}`;
  const arm = (flag: Flag): string => `${spellings(flag).join("|")}) ${completer(flag, { ...paths, words, task })} ;;`;
  const arms = FLAGS.filter(({ argument }) => argument && !argument.startsWith("[")).map(arm);
  return `_agent_loop_matches() {\n  case $flag in\n${arms.join("\n")}
    *) ${words([...FLAGS.map(({ long }) => long), "--help", "--version"].join(" "))} ;;\n  esac\n}
_agent_loop() {
  local word=$2 flag=$3 match; COMPREPLY=()
  [[ $flag == = ]] && flag=\${COMP_WORDS[COMP_CWORD-2]}
  while IFS= read -r match; do [[ $match == "$word"* || $word == [~$]* ]] && COMPREPLY+=("$match"); done < <(_agent_loop_matches)
}\ncomplete -o filenames -F _agent_loop agent-loop`;
}

function zsh(): string {
  const actions = { task: "_agent_loop_tasks", file: "_files", dir: "_files -/", none: " " };
  const specs = FLAGS.flatMap((flag) => {
    const action = completer(flag, { ...actions, words: (list) => `(${list})` });
    const value = flag.argument ? `${flag.argument.startsWith("[") ? "::" : ":"}value:${action}` : "";
    const rest = `[${flag.help.replace(/[[\]:\\]/g, "\\$&")}]${value}`;
    return spellings(flag).map((name) => shellWord(`*${name}${value && name === flag.long ? "=" : ""}${rest}`));
  });
  return `#compdef agent-loop\n_agent_loop_tasks() { compadd -- \${(f)"$(${LIST_TASKS} | cut -f1)"}; _files -g '*.md'; }
_agent_loop() {\n  _arguments --help --version \\\n    ${specs.join(" \\\n    ")}\n}\ncompdef _agent_loop agent-loop`;
}

function fish(): string {
  const [task, dir] = [`-rFa '(${LIST_TASKS})'`, "-xa '(__fish_complete_directories)'"];
  const rules = FLAGS.map((flag) => {
    const value = completer(flag, { task, dir, file: "-rF", none: "-x", words: (list) => `-xa '${list}'` });
    return `-l ${flag.long.slice(2)}${flag.short ? ` -s ${flag.short}` : ""} -d ${shellWord(flag.help)} ${flag.argument ? value : ""}`;
  });
  return ["-f", "-l help", "-l version", ...rules].map((rule) => `complete -c agent-loop ${rule}`).join("\n");
}

export const completionScript = (shell: "bash" | "zsh" | "fish"): string => ({ bash, zsh, fish })[shell]();
