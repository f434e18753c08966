// Decides what to do with dropped files: show one report, compare two, or build a report from plans.
import {
  buildReport,
  readReport,
  TerragucciError,
  type Built,
  type Input,
  type PathInput,
  type Progress,
} from "@intentius/terragucci";
import type { Dropped, Listed, Named, Shown } from "./messages.js";

const CONFIG = /^terragucci\.(ya?ml|json)$/;
const SYSTEM_FILES = [".DS_Store", "Thumbs.db", "desktop.ini"];
const BESIDE_REPORT = ["report.html", "note.md", "summary.txt", "gitlab-terraform.json", "issue.md", "roots"];
const MAX_FILE_BYTES = 2 ** 30;

type OnProgress = (progress: Progress) => void;

function read({ file }: Listed): ArrayBuffer {
  if (typeof file === "string") throw new Error(file);
  if (file.size > MAX_FILE_BYTES) throw new Error("this holds more than 1 GiB, the limit for one input");
  return new FileReaderSync().readAsArrayBuffer(file);
}

/** The file that may be a report: the dropped file itself, or the `report.json` of a report's output folder. */
function reportFile(dropped: Dropped): Listed | undefined {
  if (!("files" in dropped)) return dropped;
  const isRunDirectory = dropped.files.every(({ path }) => !path.includes("/") || path.startsWith("roots/"));
  return isRunDirectory ? dropped.files.find(({ path }) => path === "report.json") : undefined;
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
function compared(first: Named, second: Named, warnings: string[] = []): Shown {
  const finished = ({ json }: Named): number => Date.parse(readReport(json).data.run.finished);
  const [old, report] = finished(first) > finished(second) ? [second, first] : [first, second];
  return { report, old, warnings };
}

function configIn(dropped: Dropped[]): Listed | undefined {
  const atTop = dropped.flatMap((one) => ("files" in one ? one.files : [one]));
  const [config, another] = atTop.filter(({ path }) => CONFIG.test(path));
  if (another) throw new TerragucciError("config", "there are several config files", "drop only one terragucci.yml");
  return config;
}

function reportOn(given: Dropped[], config: Listed | undefined, onProgress: OnProgress, nameByFolder = false): Built {
  const lazy = (listed: Listed): PathInput => ({ path: listed.path, content: () => read(listed) });
  const input = (one: Dropped): Input =>
    "files" in one
      ? { path: one.path, root: nameByFolder ? one.path : undefined, files: one.files.map(lazy) }
      : lazy(one);
  try {
    return buildReport(given.map(input), { config: config && read(config), storePlans: false, onProgress });
  } catch (error) {
    if (!(error instanceof TerragucciError)) throw error;
    if (error.code === "duplicate-root" && !nameByFolder && given.length > 1) {
      const { report, warnings } = reportOn(given, config, onProgress, true);
      const named =
        "the folders hold roots of the same names, so each root starts with its folder's. To compare two runs, save a report of each, and drop both";
      return { report, warnings: [named, ...warnings] };
    }
    const hasReports = given.some(
      (one) => "files" in one && one.files.some(({ path }) => path.endsWith("/report.json")),
    );
    if (error.code === "no-input" && hasReports)
      throw new TerragucciError(error.code, error.message, "to open the reports in there, drop one or two of them");
    throw error;
  }
}

export function built(dropped: Dropped[], onProgress: OnProgress): Shown {
  const config = configIn(dropped);
  const given = dropped.filter((one) => one !== config);
  const [first, ...others] = given.map(({ path }) => path);
  if (first === undefined)
    throw new TerragucciError("no-input", "this is only a config", "drop it together with the plans");
  const name = others.length > 0 ? `${first} and ${others.length} more` : first;
  const { report, warnings } = reportOn(given, config, onProgress);
  return { report: { name: config ? `${name}, with ${config.path}` : name, json: report.json }, warnings };
}

/** Leaves out what "select all" picks up by accident: system files, and the other outputs beside a `report.json`. */
function withoutLeftovers(dropped: Dropped[]): Dropped[] {
  const isRunDirectory = ["report.json", "note.md"].every((name) => dropped.some(({ path }) => path === name));
  const kept = dropped.filter(
    ({ path }) => !SYSTEM_FILES.includes(path) && !(isRunDirectory && BESIDE_REPORT.includes(path)),
  );
  return kept.length > 0 ? kept : dropped;
}

export function open(all: Dropped[], shown: Shown | undefined, onProgress: OnProgress): Shown {
  const dropped = withoutLeftovers(all);
  if (dropped.length > 2 && dropped.map(reportFile).every((listed) => listed && looksLikeReport(listed))) {
    throw new TerragucciError(
      "argument",
      `these are ${dropped.length} reports`,
      "drop one to open it, or two to compare them",
    );
  }
  const [first, second] = dropped.length > 2 ? [] : dropped.map(asReport);
  if (first && second) return compared(first, second);
  if (first && dropped.length === 1)
    return shown ? compared(first, shown.report, shown.warnings) : { report: first, warnings: [] };
  if (first ?? second) {
    throw new TerragucciError(
      "argument",
      "only one of these two is a report",
      "to compare plans with a report, drop the plans first, and then the report",
    );
  }
  return built(dropped, onProgress);
}
