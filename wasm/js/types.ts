import type { Entry } from "./generated/diff.js";
import type { Report as ReportData, Run } from "./generated/report.js";

/** A file as it was saved, never parsed JSON, whose large numbers would be rounded. Bytes may be gzipped or UTF-16. */
export type Content = string | ArrayBuffer | ArrayBufferView;

/** A function is called when the content is needed, perhaps twice, so that the files need not be in memory at once. */
export type Source = Content | (() => Content);

/** A file, whose path names its root: `envs/prod/plan.json` and `envs/prod.json` are both `envs/prod`. */
export interface PathInput {
  path: string;
  content: Source;
}

/** A file for the root `root`. */
export interface RootInput {
  root: string;
  content: Source;
  /** Names the file in messages. */
  path?: string | undefined;
}

/** A folder's files, by their paths in it. Files that are clearly not plans are skipped. */
export interface FolderInput {
  files: Iterable<PathInput>;
  /** Names the folder in messages. */
  path?: string | undefined;
  /** Goes before the name of each root. */
  root?: string | undefined;
}

/** Plans, UI streams, Terragrunt's output, or OpenVox and Puppet runs. What a file is follows from its content. */
export type Input = PathInput | RootInput | FolderInput;

/** Sets the size limit of a note. */
export type Forge = "github" | "gitlab" | "forgejo" | "gitea";

type Optional<T> = { [Key in keyof T]?: T[Key] | undefined };
type Fact =
  "project" | "commit" | "base" | "pull_request" | "job_url" | "commit_url" | "pull_request_url" | "report_url";

/** What goes into the report's `run`. */
export interface RunFacts extends Optional<Pick<Run, Fact>> {
  /** An apply's stream makes it `tf-apply`. */
  stage?: "tf-plan" | "tf-drift" | undefined;
  /** Now, by default. */
  started?: Date | string | undefined;
  /** The end of the build, by default. */
  finished?: Date | string | undefined;
}

export interface KeyOptions {
  /** Makes every digest an HMAC. The default is the environment's `TERRAGUCCI_DIGEST_KEY`. */
  digestKey?: string | undefined;
}

export interface Progress {
  phase: "reading" | "reporting";
  done: number;
  total: number;
}

export interface BuildOptions extends KeyOptions {
  run?: RunFacts | undefined;
  /** A `terragucci.yml` or `terragucci.json`. */
  config?: Content | undefined;
  /** The default is the config's, else `github`. */
  forge?: Forge | undefined;
  /** More values to hide. */
  secrets?: readonly string[] | undefined;
  /** Where `redact.env` and the digest key are looked up. The default is `process.env`. */
  env?: Readonly<Record<string, string | undefined>> | undefined;
  /** The roots or hosts that must be there. A missing one has failed. */
  expected?: readonly string[] | undefined;
  /** New names for roots, by the names that the inputs give them. `null` leaves a root out. */
  rename?: Readonly<Record<string, string | null | undefined>> | undefined;
  /** Take in all of each host's Puppet runs from this time on. */
  since?: Date | string | undefined;
  /** With `false`, the redacted plans are not written, and the report does not link to them. */
  storePlans?: boolean | undefined;
  /** Gets each file that the command line would write, by a relative path; `report.json` comes last. It is not awaited. */
  onFile?: ((path: string, text: string) => void) | undefined;
  onProgress?: ((progress: Progress) => void) | undefined;
}

export interface Document<Data> {
  /** The exact text. Keep and pass on this one. */
  readonly json: string;
  /** Parsed on first use. Numbers above 2^53 are rounded here. */
  readonly data: Data;
}

export type Report = Document<ReportData>;

/** A report, or the content of a `report.json` or `report.html`. */
export type ReportSource = Report | Content;

export interface Built {
  report: Report;
  /** Messages to show to whoever ran the build. They are not in the report. */
  warnings: string[];
}

export interface Check {
  /** Such as `waves[0].set_digest`. */
  field: string;
  verdict: "matches" | "differs" | "needs-key" | "unchecked";
  /** Why it is unchecked. */
  why?: string;
}

export interface Verification {
  ok: boolean;
  /** Where the report breaks the schema. */
  problems: string[];
  /** Whether each derived field follows from the roots. */
  checks: Check[];
}

/** A root that a query selects, with the changes and the leaves that it selects of it. */
export interface Match {
  root: string;
  changes: Entry[];
}
