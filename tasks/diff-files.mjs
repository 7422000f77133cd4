import { normalize } from "node:path";
import { stripVTControlCharacters } from "node:util";

const ESCAPES = { a: "\x07", b: "\b", t: "\t", n: "\n", v: "\v", f: "\f", r: "\r" };

/** Git quotes an unusual path as C would, with each byte past ASCII in octal. */
function unquote(text) {
  if (!text.startsWith('"')) return text;
  const bytes = Buffer.from(text.slice(1, -1))
    .toString("latin1")
    .replace(/\\([0-7]{3}|.)/g, (_, code) =>
      code.length === 3 ? String.fromCharCode(parseInt(code, 8)) : (ESCAPES[code] ?? code),
    );
  return Buffer.from(bytes, "latin1").toString();
}

const withoutPrefix = (path) => path.slice(path.indexOf("/") + 1);

/** A path may hold spaces, so the two on a `diff --git` line can be told apart only when they name one file. */
function gitFile(pair) {
  const [before, after] = [pair.slice(0, pair.length / 2), pair.slice(pair.length / 2 + 1)].map(unquote);
  const path = before === after ? after : withoutPrefix(after);
  return {
    isGit: true,
    named: before === after || withoutPrefix(before) === path ? [path] : [],
    marked: [],
    ranges: [],
  };
}

function pathsOf({ isGit, named, marked }) {
  if (named.length > 0) return named;
  const paths = marked.filter((path) => path !== "/dev/null");
  // Outside git, nothing says whether the first folder is a prefix.
  return [...paths.map(withoutPrefix), ...(isGit ? [] : paths)].map(normalize);
}

/** Each file of a unified diff: its paths before and after, and the [first, last] lines that its hunks show of either. */
export function filesInDiff(text) {
  const files = [];
  // Counted, since a removed line that starts with "-- " looks like a file's header.
  let [oldLeft, newLeft] = [0, 0];
  for (const line of text.split(/\r?\n/).map(stripVTControlCharacters)) {
    if ((oldLeft > 0 || newLeft > 0) && /^([-+ \\]|$)/.test(line)) {
      if (!/^[+\\]/.test(line)) oldLeft--;
      if (!/^[-\\]/.test(line)) newLeft--;
      continue;
    }
    const file = files.at(-1);
    if (line.startsWith("diff --git ")) {
      files.push(gitFile(line.slice("diff --git ".length)));
      [oldLeft, newLeft] = [0, 0];
    } else if (/^(rename|copy) (from|to) /.test(line)) {
      file?.named.push(unquote(line.replace(/^\w+ \w+ /, "")));
    } else if (/^(---|\+\+\+) /.test(line)) {
      if (!file || file.ranges.length > 0) files.push({ named: [], marked: [], ranges: [] });
      files.at(-1).marked.push(unquote(line.slice("--- ".length).split("\t")[0]));
    } else if (file && /^@@+ -\d/.test(line)) {
      const sides = [...line.split(" @@")[0].matchAll(/[-+](\d+)(?:,(\d+))?/g)];
      const spans = sides.map(([, first, count = 1]) => [Number(first), Number(count)]);
      file.ranges.push(...spans.filter(([, count]) => count > 0).map(([first, count]) => [first, first + count - 1]));
      [oldLeft, newLeft] = spans.length === 2 ? spans.map(([, count]) => count) : [0, 0];
    }
  }
  // A file with no hunk (binary, empty, only renamed or given another mode) is pointed at by its first line.
  return files.map((file) => ({ paths: pathsOf(file), ranges: file.ranges.length > 0 ? file.ranges : [[1, 1]] }));
}
