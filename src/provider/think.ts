const OPEN = "<think>";
const CLOSE = "</think>";

/** Drops a `<think>` block that opens a reply, wherever the stream splits its tags. */
export class ThinkFilter {
  private state: "opening" | "thinking" | "closing" | "text" = "opening";
  private held = "";

  /** The part of the reply that is now known to be text. */
  push(fragment: string): string {
    if (this.state === "text") return fragment;
    this.held += fragment;
    if (this.state === "opening") {
      // White space waits unscanned: trimming all that is held for each blank fragment would take quadratic time.
      if (fragment.trim() === "") return "";
      const start = this.held.trimStart();
      if (start.startsWith(OPEN)) this.state = "thinking";
      else if (OPEN.startsWith(start)) return "";
    }
    if (this.state === "thinking") {
      const end = this.held.indexOf(CLOSE);
      this.held = end < 0 ? this.held.slice(-CLOSE.length) : this.held.slice(end + CLOSE.length);
      if (end < 0) return "";
      this.state = "closing";
    }
    if (this.state === "closing") {
      this.held = this.held.trimStart();
      if (this.held === "") return "";
    }
    this.state = "text";
    return this.held;
  }

  /** What was held back in case it became a tag. */
  end(): string {
    return this.state === "opening" ? this.held : "";
  }
}
