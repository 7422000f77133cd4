import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { Denial, ToolError } from "../core/tools.js";
import { isInside, realPath, under } from "../system/paths.js";
import type { Sandbox } from "../system/sandbox.js";
import { explainFileError } from "./files/open.js";

export type Access = "read" | "write";

/** Asks the user a yes-or-no question. */
export type Confirm = (question: string, signal: AbortSignal) => Promise<boolean>;

export interface BoundarySetup {
  workspace: string;
  home: string;
  /** Real paths of the workspace and each `--add-dir`. */
  roots: string[];
  /** Real paths of further folders that may be read. */
  readable: () => string[];
  /** Whether `--protect` covers a real path. */
  protects?: (path: string) => boolean;
  sandbox?: Sandbox;
  confirm?: Confirm;
}

/** Keeps file tools inside the folders that the user has granted. */
export class Boundary {
  private readonly answers = new Map<string, boolean>();
  private asking: Promise<unknown> = Promise.resolve();

  constructor(private readonly setup: BoundarySetup) {}

  /** The real path, wherever it is. Tools work on this, so what was judged is what is opened. */
  locate(path: string): string {
    try {
      return realPath(
        under(
          this.setup.workspace,
          path.replace(/^~(?=\/|$)/, () => this.setup.home),
        ),
      );
    } catch (error) {
      throw explainFileError(error, path);
    }
  }

  /** As `locate`, for a reader that may go anywhere. A made-up path outside the workspace gets the likely right one. */
  find(path: string): string {
    const real = this.locate(path);
    const { workspace } = this.setup;
    if (isInside(workspace, real) || existsSync(real)) return real;
    throw new ToolError(`${path} does not exist. Try a relative path, such as ${nearestInside(workspace, real)}.`);
  }

  /** The real path, if that kind of access to it is allowed. */
  async admit(path: string, access: Access, signal: AbortSignal): Promise<string> {
    const real = this.locate(path);
    const { roots, readable, workspace, sandbox } = this.setup;
    if (sandbox?.forbids(real, access === "write")) {
      throw new Denial(
        `The sandbox does not let you ${access} ${path}. Work inside ${workspace}, but not in .git or on key files; only the user can allow more, with --add-dir.`,
      );
    }
    if (access === "write" && [real, resolve(workspace, path)].some((each) => this.setup.protects?.(each))) {
      throw new Denial(`${path} is protected: it must not be changed, added or removed. Do the task without that.`);
    }
    const allowed = [...roots, ...(access === "read" ? readable() : []), ...(sandbox ? [sandbox.scratch] : [])];
    if (allowed.some((root) => isInside(root, real)) || (await this.ask(real, access, signal))) return real;
    throw new Denial(
      `${path} is outside the workspace. Call again with a relative path, such as ${nearestInside(workspace, real)}; only the user can allow more, with --add-dir.`,
    );
  }

  /** One question at a time, and each only once. */
  private ask(path: string, access: Access, signal: AbortSignal): Promise<boolean> {
    const question = `Allow the model to ${access} ${path}, outside the workspace?`;
    const answer = this.asking.then(async () => {
      const yes = this.answers.get(question) ?? (await this.setup.confirm?.(question, signal)) ?? false;
      this.answers.set(question, yes);
      return yes;
    });
    this.asking = answer;
    return answer;
  }
}

/** Weak models make up absolute paths, whose end is often right. Gives the longest end that exists, or whose folder does. */
function nearestInside(workspace: string, path: string): string {
  const names = path.split("/").slice(1);
  const ends = names.map((_, start) => names.slice(start).join("/"));
  const exists = (end: string): boolean => existsSync(under(workspace, end));
  const nested = ends.slice(0, -1);
  return nested.find(exists) ?? nested.find((end) => exists(dirname(end))) ?? `./${names.at(-1)}`;
}
