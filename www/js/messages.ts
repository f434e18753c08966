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

/** What is on the screen: a report or, with `old`, the comparison of two. */
export interface Shown {
  report: Named;
  old?: Named | undefined;
  warnings: string[];
}

export type Request =
  | { kind: "open"; dropped: Dropped[]; shown: Shown | undefined }
  | { kind: "example"; isComparison: boolean }
  | { kind: "save"; name: string; shown: Shown };

export type Answer =
  | { kind: "progress"; step: string; done: number; total: number }
  | { kind: "show"; shown: Shown }
  | { kind: "file"; name: string; content: Blob }
  | { kind: "failed"; cause: string; hint: string | undefined };
