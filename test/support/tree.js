import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";

/** Every path below `folder` with its mode and bytes, `.git` included, as text that two trees can be compared by. */
export function describeTree(folder, name = "") {
  const path = Buffer.concat([Buffer.from(folder), Buffer.from(name, "latin1")]);
  const stats = lstatSync(path);
  const line = `${JSON.stringify(name)} ${stats.mode.toString(8)}`;
  if (stats.isSymbolicLink()) return [`${line} -> ${readlinkSync(path, "latin1")}`];
  if (stats.isFile()) return [`${line} ${readFileSync(path, "base64")}`];
  return [
    line,
    ...readdirSync(path, "latin1")
      .sort()
      .flatMap((child) => describeTree(folder, `${name}/${child}`)),
  ];
}

const FILES = String.raw`mkdir -p d/e empty; printf 'a\n' >a; printf 'one\r\ntwo\r\n' >crlf.txt; printf 'one\r\ntwo\n' >mixed.txt
  printf '\0\377\1' >d/bin; echo deep >d/e/f; echo x >'sp ace"'; echo n >$'new\nline'; echo l >$'latin\xe9'; echo u >ü
  echo s >run.sh; chmod 755 run.sh; echo p >private; chmod 600 private; ln -s a link; ln -s d dirlink
  echo '*.txt text=auto' >.gitattributes; printf '.env\nout/\n' >.gitignore; echo A=1 >.env; mkdir out; echo o >out/o`;
const COMMIT = "git init -q; git add -A 2>/dev/null; git -c user.name=t -c user.email=t@example.com commit -qm first";
const DIRTY = "echo staged >>a; git add a; echo unstaged >>a; echo untracked >todo";

/** Scripts that fill the current folder. */
export const WORKSPACES = {
  "a plain folder": FILES,
  "a dirty repository": `${FILES}; ${COMMIT}; ${DIRTY}`,
  "a worktree": `(mkdir ../main; cd ../main; ${FILES}; ${COMMIT}; git worktree add -q ../work); echo A=1 >.env; ${DIRTY}`,
};

const PATHS = [
  "a",
  "crlf.txt",
  "mixed.txt",
  "d",
  "d/bin",
  "d/e",
  "d/e/f",
  "empty",
  "'sp ace\"'",
  "$'new\\nline'",
  "$'latin\\xe9'",
  "ü",
  "run.sh",
  "private",
  "link",
  "dirlink",
  "todo",
  "n1",
  "n2",
  "d/n3",
];
const COMMANDS = [
  (a) => `echo more >>${a}`,
  (a) => String.raw`printf '\0\376\r\n' >${a}`,
  (a) => `rm -rf ${a}`,
  (a, b) => `mv ${a} ${b}`,
  (a, b) => `cp -a ${a} ${b}`,
  (a, b) => `rm -rf ${a}; ln -s ${b} ${a}`,
  (a) => `rm -rf ${a}; mkdir -p ${a}/sub; touch ${a}/sub/x`,
  (a) => `chmod 750 ${a}`,
  (a) => `sed -i s/o/0/ ${a}`,
  () => "rm .gitignore",
];
const WRITTEN = ["a", "crlf.txt", ".env", "out/new/file", "x/y/z", "link", "ü"];

/** A reply's calls that change the workspace at random. `random` gives numbers from 0 up to 1. */
export function randomCalls(random, count) {
  const pick = (list) => list[Math.floor(random() * list.length)];
  return Array.from({ length: count }, () => {
    if (random() < 0.7) return [["run_command", { command: pick(COMMANDS)(pick(PATHS), pick(PATHS)) }]];
    const file_path = pick(WRITTEN);
    return [
      ["read_file", { file_path }],
      ["write_file", { file_path, content: `${random()}\n` }],
    ];
  }).flat();
}
