import type { Dispatcher } from "undici";
import { MAX_TIMER_MS } from "../core/abort.js";

export const MAX_BODY_BYTES = 64 * 1024 ** 2;

export class EndlessBody extends Error {
  constructor() {
    super("The host's response went on past 64 MB, and was cut off.");
  }
}

export interface WaitLimits {
  signal: AbortSignal;
  /** How long to wait, from the start or the last `keepWaiting`, and what to fail with then. */
  wait: { ms: number; error: () => Error };
}

/** A response as undici delivers it. No stream stands between, which would cost more than all the rest of a small request. */
export class HttpResponse implements Dispatcher.DispatchHandler {
  statusCode = 0;
  headers: Record<string, string | string[] | undefined> = {};
  private controller?: Dispatcher.DispatchController;
  private readonly timer: NodeJS.Timeout;
  private readonly signal: AbortSignal;
  private readonly early: Buffer[] = [];
  private onChunk = (chunk: Buffer): void => void this.early.push(chunk);
  private ending?: { error?: Error };

  /** `waiter` hears when the headers have come. */
  constructor(
    { signal, wait }: WaitLimits,
    private waiter: { resolve: () => void; reject: (error: Error) => void },
  ) {
    this.signal = signal;
    this.timer = setTimeout(() => this.abort(wait.error()), Math.min(wait.ms, MAX_TIMER_MS));
    signal.addEventListener("abort", this.onAbort);
  }

  /** Hands over the body as it comes, and resolves at its end. What `onChunk` throws ends the response. */
  read(onChunk: (chunk: Buffer) => void): Promise<void> {
    return new Promise((resolve, reject) => {
      this.onChunk = onChunk;
      for (const chunk of this.early.splice(0)) onChunk(chunk);
      this.waiter = { resolve, reject };
      if (this.ending?.error) reject(this.ending.error);
      else if (this.ending) resolve();
    });
  }

  async text(): Promise<string> {
    const chunks: Buffer[] = [];
    let bytes = 0;
    await this.read((chunk) => {
      chunks.push(chunk);
      bytes += chunk.length;
      if (bytes > MAX_BODY_BYTES) throw new EndlessBody();
    });
    return Buffer.concat(chunks)
      .toString()
      .replace(/^\uFEFF/, "");
  }

  get hasEnded(): boolean {
    return this.ending !== undefined;
  }

  keepWaiting(): void {
    this.timer.refresh();
  }

  /** Does nothing once the response has ended. */
  abort(error?: Error): void {
    if (this.ending) return;
    const reason = error ?? new Error("The response is no longer wanted.");
    this.end(reason);
    this.controller?.abort(reason);
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.controller = controller;
    // It was aborted while the connection was being made.
    if (this.ending?.error) controller.abort(this.ending.error);
  }

  onResponseStart(_: unknown, statusCode: number, headers: HttpResponse["headers"]): void {
    if (statusCode < 200) return;
    this.statusCode = statusCode;
    this.headers = headers;
    this.waiter.resolve();
  }

  onResponseData(_: unknown, chunk: Buffer): void {
    try {
      this.onChunk(chunk);
    } catch (error) {
      this.abort(error as Error);
    }
  }

  onResponseEnd(): void {
    this.end();
  }

  onResponseError(_: unknown, error: Error): void {
    this.end(error);
  }

  private readonly onAbort = (): void => this.abort(this.signal.reason as Error);

  private end(error?: Error): void {
    if (this.ending) return;
    this.ending = { error };
    clearTimeout(this.timer);
    this.signal.removeEventListener("abort", this.onAbort);
    if (error) this.waiter.reject(error);
    else this.waiter.resolve();
  }
}
