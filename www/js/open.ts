// Decides what to do with dropped files: show one report, compare two, or build a report from plans.
import { readReport, TerragucciError } from "@intentius/terragucci";
import { built, read, type OnProgress } from "./build.js";
import type { Answer, Dropped, Listed, Named, Shown } from "./messages.js";

const SYSTEM_FILES = [".DS_Store", "Thumbs.db", "desktop.ini"];
const BESIDE_REPORT = [
  "report.html",
  "note.md",
  "summary.txt",
  "gitlab-terraform.json",
  "issue.md",
  "plans.enc",
  "roots",
];

/** The file that may be a report: the dropped file itself, or the `report.json` of a report's output folder. */
function reportFile(dropped: Dropped): Listed | undefined {
  if (!("files" in dropped)) return dropped;
  const report = dropped.files.find(({ path }) => path === "report.json");
  const others = dropped.files.filter(({ path }) => ![...BESIDE_REPORT, ...SYSTEM_FILES, "report.json"].includes(path));
  if (report === undefined || others.length === 0) return report;
  // Any file that the report did not write may be a newer plan.
  if (!others.every(({ path }) => path.startsWith("roots/"))) return undefined;
  const written = filesOf(report);
  return others.every(({ path }) => written.has(path) || SYSTEM_FILES.some((name) => path.endsWith(name)))
    ? report
    : undefined;
}

function filesOf(report: Listed): Set<string | undefined> {
  try {
    const { roots, cost } = readReport(read(report)).data;
    const estimates = cost?.roots.map(({ output }) => output) ?? [];
    return new Set([...roots.flatMap(({ plan }) => [plan.json, plan.text]), ...estimates]);
  } catch {
    return new Set();
  }
}

function looksLikeReport({ path, file }: Listed): boolean {
  return (
    typeof file !== "string" &&
    (/\.html?$/i.test(path) || new FileReaderSync().readAsText(file.slice(0, 4096)).includes('"terragucci.report/'))
  );
}

function asReport(dropped: Dropped): Named | undefined {
  const listed = reportFile(dropped);
  try {
    return listed && { name: dropped.path, json: readReport(read(listed)).json };
  } catch (error) {
    if (!(error instanceof TerragucciError && listed && looksLikeReport(listed))) return undefined;
    throw new TerragucciError(error.code, `${dropped.path}: ${error.message}`, error.hint);
  }
}

/** The report that finished earlier is the old side. On a tie, `first` is. */
export function compared(first: Named, second: Named, warnings: string[] = []): Shown {
  const finished = ({ json }: Named): number => Date.parse(readReport(json).data.run.finished);
  const [old, report] = finished(first) > finished(second) ? [second, first] : [first, second];
  return { report, old, warnings };
}

/** Leaves out what "select all" picks up by accident: system files, and the other outputs beside a `report.json`. */
function withoutLeftovers(dropped: Dropped[]): Dropped[] {
  const isRunDirectory = ["report.json", "note.md"].every((name) => dropped.some(({ path }) => path === name));
  const kept = dropped.filter(
    ({ path }) => !SYSTEM_FILES.includes(path) && !(isRunDirectory && BESIDE_REPORT.includes(path)),
  );
  return kept.length > 0 ? kept : dropped;
}

export function open(all: Dropped[], shown: Shown | undefined, onProgress: OnProgress): Answer {
  const dropped = withoutLeftovers(all);
  if (dropped.length > 2 && dropped.map(reportFile).every((listed) => listed && looksLikeReport(listed))) {
    throw new TerragucciError(
      "argument",
      `these are ${dropped.length} reports`,
      "drop one to open it, or two to compare them",
    );
  }
  const [first, second] = dropped.length > 2 ? [] : dropped.map(asReport);
  if (first && second) return { kind: "show", shown: compared(first, second) };
  if (first && dropped.length === 1)
    return {
      kind: "show",
      shown: shown ? compared(first, shown.report, shown.warnings) : { report: first, warnings: [] },
    };
  if (first ?? second) {
    throw new TerragucciError(
      "argument",
      "only one of these two is a report",
      "to compare plans with a report, drop the plans first, and then the report",
    );
  }
  return shown ? { kind: "plans", dropped } : { kind: "show", shown: built(undefined, dropped, onProgress) };
}
