// The page's main script. It connects the Yew screens to dropped files, the browser's history and the engine's workers.
import { Engine, loadScript } from "./engine.js";
import { chosen, dropped } from "./files.js";
import type { Answer, Dropped, Renames, Request, Shown, Source } from "./messages.js";

const LANDING = "landing";
const mount = document.getElementById("app") ?? document.body;
let shown: Shown | undefined;
/** The last report that was on the screen, as text, so that the browser's Forward button can bring it back. */
let previous: Shown | undefined;
/** The reports that were built here and not saved, which can be built again. */
let unsaved: { name: string; source: Source }[] = [];
/** The workers that are writing a file. */
const writers = new Set<Engine>();
/** Plans that were dropped on a report, until the reader says what they are for. */
let offered: Dropped[] = [];
/** Whether the comparison on the screen has its sides swapped; `undefined` when a report is on the screen. */
let swapped: boolean | undefined;
/** Counts the jobs, so that a listing that ends after its job was cancelled is dropped. */
let job = 0;

async function loadScreens(): Promise<typeof import("./terragucci-www.js")> {
  const bindings = await import("./terragucci-www.js");
  await bindings.default({ module_or_path: new URL("terragucci-www_bg.wasm", import.meta.url) });
  return bindings;
}

const [{ Screens }, script] = await Promise.all([loadScreens(), loadScript()]).catch((error: unknown) => {
  const textContent = `This page could not start: ${String(error)}. Check the connection, and load it again.`;
  const alert = Object.assign(document.createElement("p"), { className: "verdict danger", role: "alert", textContent });
  mount.querySelector("p")?.replaceWith(alert);
  throw error;
});
const engine = new Engine(script);
mount.replaceChildren();
// A reload loses the report, so the URL's fragment, which holds that report's search and folds, is dropped too.
history.replaceState(LANDING, "", location.pathname + location.search);
const screens = new Screens(mount, {
  example(isComparison: boolean) {
    ask("Loading the example", { kind: "example", url: new URL("example.json", import.meta.url).href, isComparison });
  },
  comparing: (isSwapped: boolean | undefined) => (swapped = isSwapped),
  save,
  cancel,
  reset() {
    abandon();
    history.pushState(LANDING, "", location.pathname + location.search);
    show(undefined);
  },
  add: () => shown?.source && build(shown.source, offered, shown.source),
  compare() {
    if (shown) ask("Reading files", { kind: "compare", against: shown.report, source: shown.source, added: offered });
  },
  replace: () => build(undefined, offered),
  rename(root: string, name: string | undefined) {
    edit((edits) => {
      const renames = edits.at(-1) ?? {};
      const own = Object.keys(renames).find((key) => renames[key] === root) ?? root;
      return [...edits, { ...renames, [own]: name === undefined ? null : asPath(name) }];
    });
  },
  undo: () => edit((edits) => edits.slice(0, -1)),
  reopen(position: number) {
    const work = others()[position];
    if (work) build(work.source, [], work.source);
  },
});

function onScreen({ report, old, warnings }: Shown): Shown {
  if (swapped === undefined || old === undefined) return { report, warnings };
  return swapped ? { report: old, old: report, warnings } : { report, old, warnings };
}

function cancel(): void {
  abandon();
  for (const writer of writers) writer.stop();
  writers.clear();
  screens.idle();
}

function abandon(): void {
  job += 1;
  engine.abandon();
}

/** The report that results takes the place of `succeeds` among the unsaved ones. */
function ask(step: string, request: Request, succeeds?: Source): void {
  abandon();
  screens.work(step, 0, 0);
  engine.ask(request, (answer) => onAnswer(answer, succeeds));
}

function build(source: Source | undefined, added: Dropped[], succeeds?: Source): void {
  ask("Reading files", { kind: "build", source, added }, succeeds);
}

function edit(change: (edits: Renames[]) => Renames[]): void {
  if (shown?.source) build({ ...shown.source, edits: change(shown.source.edits) }, [], shown.source);
}

/** A name as the report will spell it, by which a later edit finds its root. */
function asPath(name: string): string {
  const parts = name.trim().split(/[/\\]/);
  return parts.filter((part) => part !== "" && part !== ".").join("/") || ".";
}

/** It has a worker of its own, so a read that is running goes on. */
function save(name: string): void {
  if (shown === undefined) return;
  const [writer, written] = [new Engine(script), onScreen(shown)];
  const held = { "report.html": [written.report, written.old], "report.json": [written.report] }[name] ?? [];
  writers.add(writer);
  if (!engine.isBusy) screens.work(`Writing ${name}`, 0, 0);
  writer.ask({ kind: "save", name, shown: written }, (answer) => {
    writer.stop();
    writers.delete(writer);
    if (answer.kind === "file") {
      unsaved = unsaved.filter((work) => !held.some((report) => report?.name === work.name));
      screens.list_unsaved(others().map((work) => work.name));
    }
    onAnswer(answer);
  });
}

function others(): typeof unsaved {
  return unsaved.filter(({ source }) => source !== shown?.source);
}

function show(next: Shown | undefined): void {
  previous = shown ?? previous;
  shown = next;
  // The button that has the keyboard focus is about to be removed.
  mount.focus();
  scrollTo(0, 0);
  screens.list_unsaved(others().map(({ name }) => name));
  if (next === undefined) return screens.clear();
  const { report, old, warnings, source } = next;
  const edits = source && old === undefined ? Object.keys(source.edits.at(-1) ?? {}).length : undefined;
  try {
    screens.show(report.name, report.json, old?.name ?? "", old?.json, warnings, edits);
  } catch (error) {
    screens.fail(`the report cannot be shown (${String(error)})`, "if it is very large, use the terragucci command");
  }
}

function onAnswer(answer: Answer, succeeds?: Source): void {
  if (answer.kind === "progress") return screens.work(answer.step, answer.done, answer.total);
  if (answer.kind === "failed") return screens.fail(answer.cause, answer.hint);
  if (answer.kind === "file") return download(answer.name, answer.content);
  if (answer.kind === "plans") {
    offered = answer.dropped;
    return screens.offer();
  }
  const { report, source } = answer.shown;
  // Two drops of files with the same names must be told apart.
  const taken = unsaved.filter((work) => work.source !== succeeds).map(({ name }) => name);
  const [own, old] = [report.name, answer.shown.old?.name];
  for (let copy = 2; source && [...taken, old].includes(report.name); copy++) report.name = `${own} (${copy})`;
  if (source) unsaved = [...unsaved.filter((work) => work.source !== succeeds), { name: report.name, source }];
  // Drops the URL's fragment, which holds the previous report's search and folds.
  history[shown ? "replaceState" : "pushState"](null, "", location.pathname + location.search);
  show(answer.shown);
}

function download(name: string, content: Blob): void {
  const link = Object.assign(document.createElement("a"), { download: name, href: URL.createObjectURL(content) });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  if (!engine.isBusy) screens.idle();
}

function open(files: Dropped[]): void {
  if (files.length === 0) return screens.idle();
  scrollTo(0, 0);
  ask("Reading files", { kind: "open", dropped: files, shown: shown?.isExample ? undefined : shown });
}

async function onDrop(transfer: DataTransfer): Promise<void> {
  abandon();
  const own = job;
  let listed = 0;
  screens.work("Listing files", 0, 0);
  const files = await dropped(transfer, () => {
    if (++listed % 100 === 0 && own === job) screens.work("Listing files", listed, 0);
  });
  if (own === job) open(files);
}

function markDrag(isDragging: boolean): void {
  document.body.classList.toggle("dragging", isDragging);
}

addEventListener("popstate", (event) => {
  if (event.state === LANDING) show(undefined);
  else if (shown === undefined) show(previous);
});
addEventListener("beforeunload", (event) => unsaved.length > 0 && event.preventDefault());
addEventListener("keydown", (event) => event.key === "Escape" && document.querySelector(".work") && cancel());
addEventListener("dragover", (event) => {
  event.preventDefault();
  markDrag(Boolean(event.dataTransfer?.types.includes("Files")));
});
addEventListener("dragleave", (event) => markDrag(event.relatedTarget !== null));
// Drops and chosen files are captured before the viewer sees them. Otherwise the viewer would compare them by itself,
// and the Save buttons would not write what is on the screen.
addEventListener(
  "drop",
  (event) => {
    markDrag(false);
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    void onDrop(event.dataTransfer);
  },
  true,
);
addEventListener(
  "change",
  (event) => {
    const input = event.target;
    if (!(input instanceof HTMLInputElement) || input.files === null) return;
    event.stopImmediatePropagation();
    open(chosen([...input.files]));
    input.value = "";
  },
  true,
);
