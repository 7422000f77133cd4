/** How one language spells its tests. Patterns see code whose comments and string contents are blank. */
export interface Language {
  files: RegExp;
  /** The paths from which the runner takes tests. */
  collected: RegExp;
  /** Comments (the first group) and strings. */
  prose: RegExp;
  /** Opens a block. The group that matched says which kind: `test`, `suite`, or the name of a function. */
  opener: RegExp;
  /** Whether a block ends by indentation, with its call, or with its braces. */
  ends: "indent" | "call" | "brace";
  /** What makes a function a test, sought in its attributes and signature. */
  test?: RegExp;
  skip: RegExp;
  focus?: RegExp;
}

const quoted = String.raw`"(?:\\[^]|[^"\\\n])*"?|'(?:\\[^]|[^'\\\n])*'?`;
const slashes = (strings: string): RegExp => new RegExp(String.raw`(//.*|/\*[^]*?(?:\*/|$))|${strings}`, "g");
export const hashProse = new RegExp(String.raw`((?<![$\{])#.*)|"""[^]*?(?:"""|$)|'''[^]*?(?:'''|$)|${quoted}`, "g");
export const scriptProse = slashes(
  String.raw`${quoted}|\x60(?:\\[^]|[^\x60\\])*\x60?|/(?<=[(,=:!&|?[]\s{0,40}/)(?:\\.|\[[^\]\n]{0,80}\]|[^/\\[\n]){1,300}/`,
);

export const languages: Language[] = [
  {
    files: /\.[cm]?[jt]sx?$/,
    collected: /[._-](test|spec)\.\w+$|(^|\/)(test(-[^/]*)?\.\w+$|(tests?|__tests__|spec)\/)/,
    prose: scriptProse,
    opener:
      /(?<![\w.$])(?:(?<test>[xf]?it|x?test|t\.test|specify)|(?<suite>[xf]?describe|suite|x?context|test\.describe))(?:\s*\.\w+|\[" *"\]){0,4}\s*[(`]|\b(?:function|const) (?<name>\w+)(?= ?\(| = (?:async )?(?:\(|function|\w+ =>))/g,
    ends: "call",
    skip: /(?<![\w.$])(?:(?:it|test|describe|suite|context|specify|t|ctx|this)(?:\.\w+)?\s*(?:\.(?:skip|todo|skipIf|runIf|fails|failing|fixme)\b|\[" *"\]\()|x(?:it|test|describe|context)\b|(?:skip|pending)\(\)|process\.exit\(0?\)|if \((?:false|0)\))|(?<=", {0,9}\s{0,40}\{[^{}]{0,80})\b(?:skip|todo|fails)\b(?!: *false)(?=[^{}]{0,200}\},\s*(?:async|function|\(|\w+ =>))/g,
    focus:
      /(?<![\w.$])(?:(?:it|test|describe|suite|context)(?:\.\w+)?\s*\.only\b|f(?:it|describe)\(\s*")|", *\{ *only: *true/g,
  },
  {
    files: /\.py$/,
    collected: /(^|\/)(test[^/]*|[^/]*_test)\.py$/,
    prose: hashProse,
    opener: /\b(?:(?:async )?def|(?<suite>class)) (?<name>\w+)/g,
    ends: "indent",
    test: /\bdef test/,
    skip: /\bmark\.(?:skip|skipif|xfail)\b|(?<![\w.])(?:pytest\.|unittest\.)?(?:skip|skipIf|skipUnless|xfail|importorskip)\(|@(?:unittest\.)?(?:skip|expectedFailure)\b(?!\()|\.skipTest\(|\braise [\w.]{0,20}SkipTest|\b__test__ = False|\b(?:sys|os|pytest)\._?exit\(0?\)/g,
  },
  {
    files: /\.go$/,
    collected: /^(?!(.*\/)?(testdata\/|_|\.\w)).*_test\.go$/,
    prose: slashes(`${quoted}|\`[^\`]*\`?`),
    opener: /^func (?:\([^()\n]*\) )?(?<name>\w+)/gm,
    ends: "brace",
    test: /^func (\(.*\) )?(Test(?![a-z]|Main\()|Fuzz|Example)/,
    skip: /\b(?:t|tb|tt|f|T\(\))\.Skip(?:f|Now)?\(|\bos\.Exit\(0\)/g,
  },
  {
    files: /\.rs$/,
    collected: /^/,
    prose: slashes(String.raw`\br(#{0,9})"[^]*?(?:"\2|$)|"(?:\\[^]|[^"\\])*"?|'(?:\\.|[^'\\])'`),
    opener: /\b(?:pub(?:\(\w+\))? )?(?:async )?(?:fn|(?<suite>mod)|macro_rules!) (?<name>\w+)/g,
    ends: "brace",
    test: /#\[(\w+::)*(test|rstest|test_case|quickcheck|wasm_bindgen_test)\b/,
    skip: /#!?\[(?:ignore|should_panic|cfg\((?!test\))|cfg_attr\([^\]]{0,200}\bignore)/g,
  },
  {
    files: /\.(java|kt)$/,
    collected: /(^|\/)(Test\w*|\w*(Tests?|IT))\.\w+$/,
    prose: slashes(quoted),
    opener: /\b(?:public |private |static ){0,3}(?:void|fun|(?<suite>class)) (?<name>\w+)/g,
    ends: "brace",
    test: /@\w*Test\b/,
    skip: /@(?:Disabled|Ignore|Enabled)|\bassume(?:True|False)\(/g,
  },
  {
    files: /\.rb$/,
    collected: /_(spec|test)\.rb$|(^|\/)test_[^/]*$/,
    prose: hashProse,
    opener:
      /(?<![\w.])(?:(?<test>[xf]?it|test)|(?<suite>(?:RSpec\.)?[xf]?describe|[xf]?context))[ (]+["{A-Z]|\bdef (?<name>\w+)/g,
    ends: "indent",
    test: /\bdef test_/,
    skip: /(?<![\w.])(?:skip|pending|xit|xdescribe|xcontext)\b/g,
    focus: /(?<![\w.])f(?:it|describe|context) "|, (?::focus|focus: true)/g,
  },
  {
    files: /\.(sh|bash|bats)$/,
    collected: /(^|[/_.-])tests?[/_.-]|\.bats$/,
    prose: hashProse,
    opener: /^(?<test>@test) |^(?<name>\w+)(?=\(\))/gm,
    ends: "brace",
    test: /^test/,
    skip: /^[ \t]*skip\b|^exit(?: 0)?$(?=\n\s*\S)|^set \+e/gm,
  },
];

export const assertion =
  /(?<![\w$])(?:(?:debug_|prop_)?assert\w*(?=[ .(!])|_?(?:expect|verify|check|must)(?:[A-Z_]\w{0,60})?(?:\.\w+)?!?[(<]|(?:strictEqual|deepStrictEqual|deepEqual|equal|ok|throws|rejects|raises|warns|fail\w{0,20})\(|(?:t|tb|f)\.(?:Error|Fatal|Fail|is|not|true|false|same|match)\w{0,9}\(|require\.[A-Z]|should\b|panic!?\(|throw\b|raise\b|unwrap(?:_err)?\(|refute|exit 1)|^[ \t]*(?:\[\[?|test|diff|cmp|grep) /gm;
