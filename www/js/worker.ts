// Runs the engine off the main thread, so that the page stays responsive during a long build.
import { renderComparison, renderNote, renderPage, TerragucciError, type Progress } from "@intentius/terragucci";
import type { Answer, Request, Shown } from "./messages.js";
import { built, open } from "./open.js";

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

async function example(isComparison: boolean): Promise<Shown> {
  const response = await fetch(new URL("example.json", import.meta.url));
  if (!response.ok) throw new Error(`the example could not be loaded (HTTP ${response.status})`);
  const folders = (await response.json()) as Record<"before" | "after", Record<string, string>>;
  const report = (files: Record<string, string>): Shown =>
    built(
      [{ path: "example", files: Object.entries(files).map(([path, text]) => ({ path, file: new Blob([text]) })) }],
      onProgress,
    );
  const before = report(folders.before);
  if (!isComparison) return before;
  return {
    report: { ...report(folders.after).report, name: "example, planned again" },
    old: before.report,
    warnings: [],
  };
}

function saved(name: string, { report, old }: Shown): string {
  if (name === "report.json") return report.json;
  if (old) return renderComparison(old.json, report.json, { format: name === "note.md" ? "markdown" : "html" });
  return name === "note.md" ? renderNote(report.json) : renderPage(report.json);
}

async function work(request: Request): Promise<Answer> {
  if (request.kind === "save")
    return { kind: "file", name: request.name, content: new Blob([saved(request.name, request.shown)]) };
  const shown =
    request.kind === "example" ? await example(request.isComparison) : open(request.dropped, request.shown, onProgress);
  return { kind: "show", shown };
}

function failure(error: unknown): Answer {
  if (!(error instanceof TerragucciError))
    return { kind: "failed", cause: error instanceof Error ? error.message : String(error), hint: undefined };
  const hint =
    error.code === "duplicate-root" ? "leave one out, or drop the one folder that holds them both" : error.hint;
  return { kind: "failed", cause: error.message, hint };
}

addEventListener("message", (event: MessageEvent<Request>) => void work(event.data).catch(failure).then(answer));
