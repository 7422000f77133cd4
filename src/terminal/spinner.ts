import { head, tail } from "../core/text.js";
import { stderr } from "./output.js";
import { dim, isLive, plain } from "./style.js";

const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";

/** One line at the foot of a terminal that shows what is being waited for. Elsewhere it shows nothing. */
export class Spinner {
  private timer?: NodeJS.Timeout;
  private drawn = false;

  /** `latest` gives text whose end, when there is any, replaces the label. */
  start(label: string, latest = (): string => ""): void {
    this.stop();
    if (!isLive()) return;
    const started = Date.now();
    let frame = 0;
    this.timer = setInterval(() => {
      const prefix = `${FRAMES[frame++ % FRAMES.length]} ${Math.floor((Date.now() - started) / 1000)}s `;
      const room = stderr.columns - prefix.length - 1;
      const text = plain(tail(latest(), room) || head(label, room)).replace(/\s/g, " ");
      // Wrapping is off meanwhile, since wide characters could spill into a line that cannot be erased.
      stderr.write(`\r\x1b[K\x1b[?7l${dim(prefix + text)}\x1b[?7h`);
      this.drawn = true;
    }, 100).unref();
  }

  /** Makes way for a line of output; the next tick draws below it. */
  erase(): void {
    if (this.drawn) stderr.write("\r\x1b[K");
    this.drawn = false;
  }

  stop(): void {
    clearInterval(this.timer);
    this.erase();
  }
}
