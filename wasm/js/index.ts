import { bytes, checkKeys, checkType, digestKey, list, refuse, reportBytes } from "./arguments.js";
import { documentOf } from "./document.js";
import { withEngine } from "./engine.js";
import type { Comparison as ComparisonData } from "./generated/diff.js";
import type { Verdict as VerdictData } from "./generated/verdict.js";
import type { Content, Document, Forge, KeyOptions, Match, Report, ReportSource, Verification } from "./types.js";

export { buildReport } from "./build.js";
export { TerragucciError, type ErrorCode } from "./error.js";
export type * from "./types.js";
export type * as ReportSchema from "./generated/report.js";
export type * as DiffSchema from "./generated/diff.js";
export type * as VerdictSchema from "./generated/verdict.js";

export type Comparison = Document<ComparisonData>;
export type Verdict = Document<VerdictData>;

function keyIn(options: KeyOptions): string | undefined {
  checkKeys(options, "`options`", ["digestKey"]);
  return digestKey(options);
}

/** Reads a `report.json` or a `report.html`, of any minor version and from any writer. */
export function readReport(source: ReportSource): Report {
  const report = reportBytes(source);
  return documentOf(withEngine((engine) => engine.read_report(report)));
}

/** Checks a report against the schema, and recomputes its set digests, named destroys and totals from its roots. */
export function verifyReport(source: ReportSource, options: KeyOptions = {}): Verification {
  const report = reportBytes(source);
  const key = keyIn(options);
  return withEngine((engine) => engine.verify(report, key) as Verification);
}

/** What a search such as `action:delete root:envs/prod/**` selects. */
export function queryReport(source: ReportSource, query: string): Match[] {
  const report = reportBytes(source);
  if (typeof query !== "string") refuse("the query is not a string");
  return JSON.parse(withEngine((engine) => engine.query(report, query))) as Match[];
}

/** What `show --json` prints: the items to check, the counts, and what was not judged. */
export function judgeReport(source: ReportSource, options: { query?: string | undefined } = {}): Verdict {
  checkKeys(options, "`options`", ["query"]);
  const report = reportBytes(source);
  const query = checkType(options.query, "string", "`query`") ?? "";
  return documentOf(withEngine((engine) => engine.verdict(report, query)));
}

function compared(older: ReportSource, newer: ReportSource, format: string, forge: Forge = "github"): string {
  const before = reportBytes(older, "the old report");
  const after = reportBytes(newer, "the new report");
  return withEngine((engine) => engine.comparison(before, after, String(format), String(forge)));
}

/** What moved between two reports. */
export function compareReports(older: ReportSource, newer: ReportSource): Comparison {
  return documentOf(compared(older, newer, "json"));
}

/** The `plan_digest` of the output of `show -json`. */
export function planDigest(plan: Content, options: KeyOptions = {}): string {
  const content = bytes(plan, "the plan");
  const key = keyIn(options);
  return withEngine((engine) => engine.plan_digest(content, key));
}

/** The set digest over roots in any order, such as a report's `roots`. */
export function setDigest(
  roots: Iterable<{ path: string; plan_digest: string | null }>,
  options: KeyOptions = {},
): string {
  const members = list(roots, "`roots`").map((root) => [root?.path, root?.plan_digest]);
  const key = keyIn(options);
  if (members.some(([, digest]) => digest === undefined))
    refuse("a root has no `plan_digest`", "give null for a failed one");
  return withEngine((engine) => engine.set_digest(members, key));
}

/** The pull request comment, within the forge's size limit. */
export function renderNote(source: ReportSource, options: { forge?: Forge | undefined } = {}): string {
  checkKeys(options, "`options`", ["forge"]);
  const report = reportBytes(source);
  return withEngine((engine) => engine.note(report, String(options.forge ?? "github")));
}

/** The report as text for a terminal or a job log; or, with a query, what that selects of it. */
export function renderSummary(
  source: ReportSource,
  options: { query?: string | undefined; color?: boolean | undefined } = {},
): string {
  checkKeys(options, "`options`", ["query", "color"]);
  const report = reportBytes(source);
  const query = checkType(options.query, "string", "`query`") ?? "";
  return withEngine((engine) => engine.summary(report, query, Boolean(options.color)));
}

/** `report.html`: one offline file with the viewer. */
export function renderPage(source: ReportSource): string {
  const report = reportBytes(source);
  return withEngine((engine) => engine.page(report));
}

/** A comparison as text (the default), as a pull request comment, or as an offline page that holds both reports. */
export function renderComparison(
  older: ReportSource,
  newer: ReportSource,
  options: { format?: "text" | "markdown" | "html" | undefined; forge?: Forge | undefined } = {},
): string {
  checkKeys(options, "`options`", ["format", "forge"]);
  return compared(older, newer, options.format ?? "text", options.forge);
}
