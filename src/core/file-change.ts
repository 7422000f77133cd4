/** A file, link or folder at one moment. */
export interface FileState {
  /** Its type and permissions, as `stat` gives them. */
  mode: number;
  /** The git object that holds a file's bytes or a link's target. Absent if they could not be saved. */
  blob?: string;
  /** Only of a file with several hard links, which has to be written in place. */
  inode?: number;
  /** The ignored path that it was moved from. Nothing of that is saved, so it has to be moved back. */
  movedFrom?: string;
  /** User and group, if the user is not the one that agent-loop runs as. */
  owner?: [uid: number, gid: number];
}

/** How a path differs from when a turn began. A missing state means that nothing is there. */
export interface FileChange {
  /** Absolute, with one character for each byte, since a file's name need not be UTF-8. */
  path: string;
  before?: FileState;
  after?: FileState;
  /** Only the check has changed it, not the model. */
  byCheck?: boolean;
}

const TYPE_BITS = 0o170000;

export const typeOf = (state: FileState | undefined): "folder" | "link" | "file" | undefined => {
  if (!state) return undefined;
  if ((state.mode & TYPE_BITS) === 0o040000) return "folder";
  return (state.mode & TYPE_BITS) === 0o120000 ? "link" : "file";
};

/** Whether the state holds all that is needed to bring it back. */
export const isSaved = (state: FileState | undefined): boolean =>
  !state || state.blob !== undefined || typeOf(state) === "folder";

export const isSameState = (a: FileState | undefined, b: FileState | undefined): boolean =>
  a?.mode === b?.mode && a?.blob === b?.blob && isSaved(a);

/** False if only a folder came, went or changed its mode. */
export const touchesFile = ({ before, after }: FileChange): boolean =>
  [before, after].some((state) => state && typeOf(state) !== "folder");

/** Brings a turn's changes, by path, up to date with newer ones. A path that is back as it began drops out. */
export function applyChanges(all: Map<string, FileChange>, newer: FileChange[]): void {
  for (const change of newer) {
    if (isSameState(change.before, change.after)) all.delete(change.path);
    else all.set(change.path, change);
  }
}
