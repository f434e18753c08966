// Runs the engine off the main thread, so that the page stays responsive during a long build.
import { renderComparison, renderNote, renderPage, TerragucciError, type Progress } from "@intentius/terragucci";
import { built, builtLike } from "./build.js";
import type { Answer, Named, Request, Shown } from "./messages.js";
import { compared, open } from "./open.js";

const PROGRESS_EVERY_MS = 50;
let lastProgress = 0;

function answer(message: Answer): void {
  postMessage(message, []);
}

function onProgress({ phase, done, total }: Progress): void {
  if (phase === "reporting" && done === total) return answer({ kind: "progress", step: "Grouping", done: 0, total: 0 });
  if (performance.now() - lastProgress < PROGRESS_EVERY_MS) return;
  lastProgress = performance.now();
  answer({ kind: "progress", step: phase === "reading" ? "Reading files" : "Reporting roots", done, total });
}

async function example(url: string, isComparison: boolean): Promise<Shown> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`the example could not be loaded (HTTP ${response.status})`);
  const folders = (await response.json()) as Record<"before" | "after", Record<string, string>>;
  const report = (texts: Record<string, string>): Named => {
    const files = Object.entries(texts).map(([path, text]) => ({ path, file: new Blob([text]) }));
    return built(undefined, [{ path: "example", files }], onProgress).report;
  };
  const before = report(folders.before);
  if (!isComparison) return { report: before, warnings: [], isExample: true };
  const after = { ...report(folders.after), name: "example, planned again" };
  return { report: after, old: before, warnings: [], isExample: true };
}

function saved(name: string, { report, old }: Shown): string {
  if (name === "report.json") return report.json;
  if (old) return renderComparison(old.json, report.json, { format: name === "note.md" ? "markdown" : "html" });
  return name === "note.md" ? renderNote(report.json) : renderPage(report.json);
}

async function work(request: Request): Promise<Answer> {
  switch (request.kind) {
    case "save":
      return { kind: "file", name: request.name, content: new Blob([saved(request.name, request.shown)]) };
    case "example":
      return { kind: "show", shown: await example(request.url, request.isComparison) };
    case "open":
      return open(request.dropped, request.shown, onProgress);
    case "build":
      return { kind: "show", shown: built(request.source, request.added, onProgress) };
    case "compare": {
      const shown = builtLike(request.source, request.added, onProgress);
      return { kind: "show", shown: { ...shown, ...compared(request.against, shown.report, shown.warnings) } };
    }
  }
}

function failure(error: unknown): Answer {
  if (!(error instanceof TerragucciError))
    return { kind: "failed", cause: error instanceof Error ? error.message : String(error), hint: undefined };
  const hint =
    error.code === "duplicate-root" ? "leave one out, or drop the one folder that holds them both" : error.hint;
  return { kind: "failed", cause: error.message, hint };
}

addEventListener("message", (event: MessageEvent<Request>) => void work(event.data).catch(failure).then(answer));
