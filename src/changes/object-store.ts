import { constants, mkdirSync, readFileSync, readlinkSync, rmSync, type Stats, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Env } from "../config/env.js";
import { type FileChange, type FileState, typeOf } from "../core/file-change.js";
import { onDisk } from "./byte-path.js";
import { git, type GitCall, withoutGitVariables } from "./git.js";

const MAX_FILE_BYTES = 100 * 1024 ** 2;
const MAX_TOTAL_BYTES = 1024 ** 3;
const CHUNK_BYTES = 1024 ** 2;

/**
 * Saves the contents of files in a git repository of our own, with no filter or line-end conversion. New objects go to
 * a scratch folder that `close` removes. Only those that are passed to `keep` outlast it.
 */
export class ObjectStore {
  private readonly scratch: string;
  private readonly env: Env;
  /** Object folders to read from as well: our own, and those of the user's repositories. */
  private readonly alternates: string[] = [];

  constructor(
    private readonly folder: string,
    env: Env,
  ) {
    this.scratch = join(folder, "scratch");
    this.env = {
      ...withoutGitVariables(env),
      GIT_DIR: folder,
      GIT_OBJECT_DIRECTORY: this.scratch,
      GIT_INDEX_FILE: join(this.scratch, "index"),
      GIT_CONFIG_GLOBAL: "/dev/null",
      GIT_CONFIG_NOSYSTEM: "1",
    };
    // A killed run leaves its scratch folder behind.
    rmSync(this.scratch, { recursive: true, force: true });
    for (const name of ["objects/pack", "refs", "scratch/info"]) {
      mkdirSync(join(folder, name), { recursive: true, mode: 0o700 });
    }
    writeFileSync(join(folder, "HEAD"), "ref: refs/heads/main\n", { mode: 0o600 });
    this.readFrom(join(folder, "objects"));
  }

  readFrom(objectFolder: string): void {
    this.alternates.push(objectFolder);
    writeFileSync(join(this.scratch, "info/alternates"), this.alternates.join("\n"), { mode: 0o600 });
  }

  /** Gives each file's blob by its path. Past the limits the largest are left out, and so is one that cannot be read. */
  async save(files: [path: string, stats: Stats][], signal?: AbortSignal): Promise<Map<string, string>> {
    const saved: string[] = [];
    function* commands(): Generator<Buffer> {
      let [total, pendingBytes] = [0, 0];
      const pending: Buffer[] = [];
      for (const [path, stats] of files.toSorted(([, a], [, b]) => a.size - b.size)) {
        total += stats.size;
        if (stats.size > MAX_FILE_BYTES || total > MAX_TOTAL_BYTES) break;
        const content = contentOf(path, stats);
        if (!content) continue;
        saved.push(path);
        pending.push(Buffer.from(`blob\nmark :1\ndata ${content.length}\n`), content, Buffer.from("get-mark :1\n"));
        pendingBytes += content.length + 40;
        if (pendingBytes < CHUNK_BYTES) continue;
        yield Buffer.concat(pending.splice(0));
        pendingBytes = 0;
      }
      yield Buffer.concat(pending);
    }
    const settings = ["-c", "fastimport.unpackLimit=0", "-c", "core.compression=0", "-c", "core.fsync=none"];
    const blobs = (
      await this.git([...settings, "fast-import", "--quiet", "--depth=0"], { input: commands(), signal })
    ).split("\n");
    return new Map(saved.map((path, index) => [path, blobs[index] ?? ""]));
  }

  async keep(blobs: string[]): Promise<void> {
    if (blobs.length === 0) return;
    const pack = join(this.folder, "objects/pack/pack");
    await this.git(["-c", "core.sharedRepository=0600", "pack-objects", "-q", "--window=0", pack], {
      input: lines(blobs),
    });
  }

  /** The size of each of `blobs`, in their order. NaN for one that is not there. */
  async sizes(blobs: string[], signal?: AbortSignal): Promise<number[]> {
    const listed = await this.git(["cat-file", "--buffer", "--batch-check=%(objectsize)"], {
      input: blobs.join("\n"),
      signal,
    });
    return listed.split("\n", blobs.length).map(Number);
  }

  /** Those of `blobs` that are there, with their sizes. */
  async stored(blobs: string[]): Promise<Map<string, number>> {
    const sizes = await this.sizes(blobs);
    const pairs = blobs.map((blob, index): [string, number] => [blob, sizes[index] ?? NaN]);
    return new Map(pairs.filter(([, size]) => size >= 0));
  }

  /** The bytes of each of `blobs` that is there, read in batches so that memory stays bounded. */
  async *read(blobs: string[]): AsyncGenerator<[blob: string, content: Buffer]> {
    const left = blobs.length > 0 ? [...(await this.stored(blobs))] : [];
    while (left.length > 0) {
      let bytes = 0;
      const end = left.findIndex(([, size]) => (bytes += size) > MAX_FILE_BYTES);
      const batch = left.splice(0, end < 0 ? left.length : Math.max(end, 1));
      const output = await this.git(["cat-file", "--buffer", "--batch="], {
        input: lines(batch.map(([blob]) => blob)),
      });
      let offset = 0;
      for (const [blob, size] of batch) {
        // A line end stands before and after each.
        yield [blob, Buffer.from(output.slice(offset + 1, offset + 1 + size), "latin1")];
        offset += size + 2;
      }
    }
  }

  /** Changes below the byte path `base`, as `git apply` takes them. `prefix` goes before each path. */
  async diff(changes: FileChange[], base: string, prefix = ""): Promise<Buffer> {
    if (changes.length === 0) return Buffer.alloc(0);
    const tree = async (side: "before" | "after"): Promise<string> => {
      const entries = changes.flatMap(({ path, [side]: state }) =>
        state?.blob ? [`${gitMode(state)} ${state.blob}\t${path.slice(base.length).replace(/^\//, "")}\0`] : [],
      );
      rmSync(join(this.scratch, "index"), { force: true });
      await this.git(["-c", "core.protectNTFS=false", "update-index", "-z", "--index-info"], {
        input: entries.join(""),
      });
      return (await this.git(["write-tree"])).trim();
    };
    return Buffer.from(
      await this.git([
        "diff-tree",
        "-p",
        "--binary",
        `--src-prefix=a/${prefix}`,
        `--dst-prefix=b/${prefix}`,
        await tree("before"),
        await tree("after"),
      ]),
      "latin1",
    );
  }

  close(): void {
    rmSync(this.scratch, { recursive: true, force: true });
  }

  private git(args: string[], call: Partial<GitCall> = {}): Promise<string> {
    return git(args, { ...call, env: this.env });
  }
}

const lines = (blobs: string[]): string => [...new Set(blobs)].map((blob) => `${blob}\n`).join("");

function gitMode(state: FileState): string {
  if (typeOf(state) === "link") return "120000";
  return state.mode & 0o100 ? "100755" : "100644";
}

function contentOf(path: string, stats: Stats): Buffer | undefined {
  try {
    if (stats.isSymbolicLink()) return readlinkSync(onDisk(path), "buffer");
    // A background job may have put a link or a FIFO in its place since it was looked at.
    const flag = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
    return readFileSync(onDisk(path), { flag: flag as unknown as string });
  } catch {
    return undefined;
  }
}
