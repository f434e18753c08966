// What the page and its worker say to each other.

/** A file. Where the browser could not open it, `file` is the reason. */
export interface Listed {
  path: string;
  file: Blob | string;
}

/** One thing that was dropped or chosen. The paths of a folder's files start inside it. */
export type Dropped = Listed | { path: string; files: Listed[] };

export interface Named {
  name: string;
  json: string;
}

/** An input of a report. How its roots are named is settled when it is added, so that no later input changes that. */
export interface Kept {
  dropped: Dropped;
  /** What the names of its roots start with, if their own were taken. */
  prefix: string | undefined;
  wasAlone: boolean;
}

/** New names for roots, by their own. `null` leaves one out. */
export type Renames = Record<string, string | null>;

/** What a report is built from. It holds the bytes that were read, since a file may be written over later. */
export interface Source {
  inputs: Kept[];
  config: Listed | undefined;
  /** The renames after each edit. The last counts, and Undo drops it. */
  edits: Renames[];
}

/** What is on the screen: a report or, with `old`, the comparison of two. */
export interface Shown {
  report: Named;
  old?: Named | undefined;
  warnings: string[];
  /** Set if `report` was just built from plans. */
  source?: Source;
  isExample?: boolean;
}

export type Request =
  | { kind: "open"; dropped: Dropped[]; shown: Shown | undefined }
  | { kind: "build"; source: Source | undefined; added: Dropped[] }
  /** `source` is that of `against`, if it was built here. */
  | { kind: "compare"; against: Named; source: Source | undefined; added: Dropped[] }
  | { kind: "example"; url: string; isComparison: boolean }
  | { kind: "save"; name: string; shown: Shown };

export type Answer =
  | { kind: "progress"; step: string; done: number; total: number }
  | { kind: "show"; shown: Shown }
  /** Plans were dropped on a report, and the reader must say what for. */
  | { kind: "plans"; dropped: Dropped[] }
  | { kind: "file"; name: string; content: Blob }
  | { kind: "failed"; cause: string; hint: string | undefined };
