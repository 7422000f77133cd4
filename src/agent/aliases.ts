/** What models call a parameter when they were trained on other agents' tools, each spelt by `plain`. */
const ALIASES: Record<string, string> = {
  file_path: "path file filename targetfile absolutepath",
  path: "filepath dir directory folder dirpath",
  content: "contents text filetext",
  old_string: "oldstr oldtext old",
  new_string: "newstr newtext new",
  offset: "startline",
  limit: "maxlines",
  command: "cmd",
  cwd: "workdir workingdir workingdirectory directory dir dirpath",
  background: "runinbackground isbackground",
  timeout_ms: "timeout timeoutmillis timeouts timeoutsec timeoutsecs timeoutseconds",
  pattern: "regex query globpattern",
  glob: "include includepattern filepattern",
  ignore_case: "-i caseinsensitive",
  context: "-C contextlines",
  before_context: "-B before linesbefore",
  after_context: "-A after linesafter",
  query: "q searchquery searchterm",
};

/** One spelling for camelCase, snake_case and kebab-case. A flag such as -C keeps its case, which has a meaning. */
export const plain = (name: string): string => (/^-\w$/.test(name) ? name : name.toLowerCase().replace(/[_-]/g, ""));

export const standsFor = (key: string, name: string): boolean =>
  [plain(name), ...(Object.hasOwn(ALIASES, name) ? String(ALIASES[name]).split(" ") : [])].includes(plain(key));

/** Whether an argument only tells a reader why the call is made. */
export const isRemark = (key: string): boolean =>
  /^(description|reason(ing)?|explanation|justification|rationale|purpose|comment|note|thought)s?$/.test(plain(key));

/** The value given under `key`, in the unit of the parameter `name`. Undefined if the unit could be either. */
export function inUnitOf(name: string, key: string, value: unknown): unknown {
  const amount = Number(value);
  if (name !== "timeout_ms" || plain(key).startsWith("timeoutm") || Number.isNaN(amount)) return value;
  // Nobody gives a command 30 ms or 60,000 s, but 1800 is as likely in one unit as in the other.
  if (plain(key) !== "timeout" || amount <= 600) return Math.round(amount * 1000);
  return amount > 3600 || amount % 500 === 0 ? amount : undefined;
}
