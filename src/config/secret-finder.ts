import { unescape } from "node:querystring";
import { RULE_SHAPES } from "./secret-rules.js";
import { isSecretValue, looksRandom, PLACEHOLDER } from "./secret-values.js";

const SHAPES = [
  { name: "OPENROUTER_API_KEY", source: /sk-or-v\d+-[A-Za-z0-9]{16,}/.source },
  { name: "TAVILY_API_KEY", source: /tvly-(?:[a-z]+-)?[A-Za-z0-9][\w-]{15,}/.source },
  { name: "JWT", source: /eyJ[\w-]{10,400}\.eyJ[\w-]{10,4000}\.[\w-]{20,}/.source },
  { name: "STRIPE_KEY", source: /[sr]k_live_[A-Za-z0-9]{24,}|whsec_[A-Za-z0-9+/]{24,}/.source },
  { name: "GOOGLE_API_KEY", source: /AIza[\w-]{35}(?![\w-])/.source },
  { name: "PYPI_TOKEN", source: /pypi-AgE[\w-]{50,}/.source },
  ...RULE_SHAPES,
];
const ANY_SHAPE = new RegExp(SHAPES.map(({ source }) => `(${source})`).join("|"), "g");
/** A password may hold a slash, unless what comes before the slash is a port. */
const URL_LOGIN =
  /:\/\/([^\s:/"'`\\]{0,256})(?::([^\s/"'`\\]{1,256}|(?!\d{2,5}\/|\W?\w*port\W?\/)[^\s@"'`\\]{1,256}))?@(?=[\w[])/gi;
const COMMAND_LOGIN =
  /\b(?:(?:mysql|mariadb)[\w-]{0,10}(?= ).{0,200}? -p|(?:sshpass|(?:docker|podman|registry|az|oc) login).{0,200}? -p[ =]?|curl\b.{0,200}? (?:-[a-zA-Z]{0,5}u ?|--user[ =])[^\s:]{0,80}:)["']?(?!\$|[\d.]+:\d)([^\s"'`]{8,256})/g;
/** A line of .pgpass: host:port:database:user:password. */
const PGPASS_LINE = /:(?:[56]43\d|\*):[\w*-]{1,64}:[\w*.@-]{1,64}:(\S{8,256})$/gm;

const SEPARATORS = [
  /(?:: ?[&\w][\w&'<>[\]|?. ]{0,30} = |: ?str(?:ing)?=| string = )(?=["'`])/, // key: str = "…"
  /(?<=\( ?["'][\w.-]{1,80})["'], ?(?=["'])/, // define("KEY", "…")
  /["']?,?\s[\s\d:+-]{0,40}"?value"?: /, // name: KEY, and then value: …
  /\\?["']?\]? {0,20}(?:=>|:=|[=:>])[ \t]{0,20}|(?<=password|--[\w-]{3,30}|\bENV \w{1,80}) /,
].map(({ source }) => source);
/** Starts from a telling word, which is quick to find, and looks back for the whole name. */
const NAME = /(?:key|token|secret|pass|pwd?|pat|auth|credential)[\w.-]{0,40}(?![\w.-])(?<=([\w.-]{1,80}))/;
const VALUE = /(?<!\[secret:)(\\?["'`])?(?:(?:bearer|basic|token) )?((?:(?![&;?,]\w+=|<\/|\\[n"])[^\s"'`]){8,2048})/;
const ASSIGNMENT = new RegExp(`${NAME.source}(${SEPARATORS.join("|")})${VALUE.source}`, "gi");
/** A call, a member, or punctuation that only code has. */
const EXPRESSION = /^[!(&*]*[a-z_$][\w$]*(\??\.[a-z_$][\w$]{0,30})*(\(|(?<=\.\w+)$)|[[\]{},]/i;

/** The secrets that give themselves away by their shape, their place in a URL, or the name that they are given. */
export function* secretsIn(text: string): Generator<[name: string, value: string]> {
  for (const [, name = "", sign = "", quote, written = ""] of matches(ASSIGNMENT, text)) {
    const value = quote ? written : written.replace(/(?<![,;)}\]])[,;)}\]]+$/, "");
    const isSetting = /^[A-Z\d_]+$/.test(name) && (/^=$|value/.test(sign) || (sign === ": " && value === written));
    const isUsedAsName = value !== written || (/^[a-z_]+\d+[A-Z_]/.test(value) && sign !== "=");
    const isIdentifier = isUsedAsName && /^[a-z_$][\w$]*$/i.test(value) && !looksRandom(value.replace(/\d/g, ""));
    const isCode = quote ? /^[+,)]\w*[.(+]/.test(value) : !isSetting && (isIdentifier || EXPRESSION.test(value));
    // Test runners print "PASS: name".
    if (isCode || (name === "PASS" && sign !== "=")) continue;
    if (isSecretValue(name, value, isSetting ? "setting" : "code")) yield [name.replace(/^-+/, ""), value];
  }
  for (const [, user = "", password = ""] of matches(URL_LOGIN, text)) {
    if (isSecretValue("TOKEN", user, "code") && !user.includes("@")) yield ["URL_TOKEN", user];
    if (!isSecretValue("PASSWORD", unescape(password), "setting")) continue;
    for (const spelling of [password, unescape(password)]) yield ["URL_PASSWORD", spelling];
  }
  for (const [, password = ""] of [...matches(COMMAND_LOGIN, text), ...matches(PGPASS_LINE, text)]) {
    if (isSecretValue("PW", password, "setting")) yield ["PASSWORD", password];
  }
  // Spares a short, plain text the compiling of the patterns.
  if (text.length < 1e5 && !/[\w-]{20}/.test(text)) return;
  for (const { 0: value, index, ...groups } of matches(ANY_SHAPE, text)) {
    const shape = SHAPES.find((_, at) => groups[at + 1]);
    const isMidWord = /(?<!\\)[a-z]$/i.test(text.slice(Math.max(index - 2, 0), index));
    const isVaried = value.length >= 20 && /[A-Z\d]/.test(value) && !/(.)\1{9}/.test(value);
    if (isMidWord || PLACEHOLDER.test(value) || EXPRESSION.test(value)) continue;
    if (shape && isVaried) yield [shape.name, value];
  }
}

/** `matchAll` copies its pattern, which takes longer than searching a line. */
const matches = (pattern: RegExp, text: string): Iterable<RegExpExecArray> =>
  text.search(pattern) < 0 ? [] : text.matchAll(pattern);

export function secretsOfVariable(name: string, value: string): string[] {
  // Line by line, because paging and line numbers take a PEM key apart.
  const lines = value.split("\n").map((line) => line.trim());
  const named = lines.filter((line) => !line.startsWith("-----") && isSecretValue(name, line, "variable"));
  return named.length > 0 ? named : Array.from(secretsIn(value), ([, secret]) => secret);
}
