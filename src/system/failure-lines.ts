/** A runner's word that a test failed. The bytes are ✕, ✖, ✗, ✘, ● and ×, between spaces. */
const VERDICT =
  /not ok\b|FAIL|Assertion ?(?:Error|[Ff]ailed)|panic(?:ked|:)|Failure:| Failed | failing\n|\xe2(?:\x9c[\x95-\x98]|\x97\x8f) | \xc3\x97 /g;
/** Passing tests print these too, so they give way to verdicts. */
const ERROR = /rror(?::|\[| [A-Z]+\d)|ERROR|Exception[: ]|Traceback|fatal:|Segmentation fault/;
const EITHER = new RegExp(`${VERDICT.source}|${ERROR.source}`, "g");
const ERROR_RANK = 8;
const LAST_RANK = 20;
/** Past this much, only verdicts are looked for; past twice this much, nothing is. */
const KEPT_BYTES = 256 * 1024;

/** A failure line and the lines that follow it. The lower a line's rank, the more it is worth showing. */
export type Excerpt = { text: string; rank: number }[];

/** Picks failures out of output as it passes, in bounded memory. */
export class FailureLines {
  readonly excerpts: Excerpt[] = [];
  private rank = LAST_RANK;
  private kept = 0;

  /** Takes whole lines, so that no secret is cut in two: UTF-8, as one character for each byte. */
  scan(lines: string): void {
    for (let at = 0; at < lines.length && this.kept < KEPT_BYTES * 2;) {
      const pattern = this.kept < KEPT_BYTES ? EITHER : VERDICT;
      if (this.rank === LAST_RANK) {
        pattern.lastIndex = at;
        const found = pattern.exec(lines);
        if (!found) return;
        at = lines.lastIndexOf("\n", found.index) + 1;
      }
      const line = lines.slice(at, lines.indexOf("\n", at) + 1 || undefined);
      at += line.length;
      this.rank++;
      if (line.search(pattern) >= 0) {
        this.rank = line.search(VERDICT) >= 0 ? 0 : Math.min(this.rank, ERROR_RANK);
        this.excerpts.push([]);
      }
      this.excerpts.at(-1)?.push({ text: Buffer.from(line, "latin1").toString().replace(/\n$/, ""), rank: this.rank });
      this.kept += line.length;
    }
  }
}
