// The page's main script. It connects the Yew screens to dropped files, the browser's history and the engine's worker.
import start, { Screens } from "./terragucci-www.js";
import { chosen, dropped } from "./files.js";
import type { Answer, Dropped, Request, Shown } from "./messages.js";

const LANDING = "landing";
const mount = document.getElementById("app") ?? document.body;
let shown: Shown | undefined;
/** The last report that was on the screen, as text, so that the browser's Forward button can bring it back. */
let previous: Shown | undefined;
/** Whether the comparison on the screen has its sides swapped; `undefined` when a report is on the screen. */
let swapped: boolean | undefined;
let worker = startWorker();
let isBusy = false;
/** Counts the jobs, so that a listing that ends after its job was cancelled is dropped. */
let job = 0;

await start({ module_or_path: new URL("terragucci-www_bg.wasm", import.meta.url) });
mount.replaceChildren();
// A reload loses the report, so the URL's fragment, which holds that report's search and folds, is dropped too.
history.replaceState(LANDING, "", location.pathname + location.search);
const screens = new Screens(mount, {
  example: (isComparison: boolean) => ask("Loading the example", { kind: "example", isComparison }),
  comparing: (isSwapped: boolean | undefined) => (swapped = isSwapped),
  save: (name: string) => shown && ask(`Writing ${name}`, { kind: "save", name, shown: onScreen(shown) }),
  cancel,
  reset() {
    abandon();
    history.pushState(LANDING, "", location.pathname + location.search);
    show(undefined);
  },
});

function onScreen({ report, old, warnings }: Shown): Shown {
  if (swapped === undefined || old === undefined) return { report, warnings };
  return swapped ? { report: old, old: report, warnings } : { report, old, warnings };
}

function cancel(): void {
  abandon();
  screens.idle();
}

function startWorker(): Worker {
  const started = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
  started.addEventListener("message", (event: MessageEvent<Answer>) => started === worker && onAnswer(event.data));
  started.addEventListener("error", () => {
    // A worker that failed to load never answers. Marking it busy makes the next job replace it.
    if (isBusy) screens.fail("the engine did not start", "check the connection to this site, and try again");
    isBusy = true;
  });
  return started;
}

/** Gives up the current job. The engine cannot be interrupted, so a busy worker is replaced. */
function abandon(): void {
  job += 1;
  if (!isBusy) return;
  worker.terminate();
  worker = startWorker();
  isBusy = false;
}

function ask(step: string, request: Request): void {
  abandon();
  isBusy = true;
  screens.work(step, 0, 0);
  worker.postMessage(request, []);
}

function show(next: Shown | undefined): void {
  previous = shown ?? previous;
  shown = next;
  // The button that has the keyboard focus is about to be removed.
  mount.focus();
  scrollTo(0, 0);
  if (next === undefined) return screens.clear();
  try {
    screens.show(next.report.name, next.report.json, next.old?.name ?? "", next.old?.json, next.warnings);
  } catch (error) {
    screens.fail(`the report cannot be shown (${String(error)})`, "if it is very large, use the terragucci command");
  }
}

function onAnswer(answer: Answer): void {
  if (answer.kind === "progress") return screens.work(answer.step, answer.done, answer.total);
  isBusy = false;
  if (answer.kind === "failed") return screens.fail(answer.cause, answer.hint);
  if (answer.kind === "file") return download(answer.name, answer.content);
  // Drops the URL's fragment, which holds the previous report's search and folds.
  history[shown ? "replaceState" : "pushState"](null, "", location.pathname + location.search);
  show(answer.shown);
}

function download(name: string, content: Blob): void {
  const link = Object.assign(document.createElement("a"), { download: name, href: URL.createObjectURL(content) });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  screens.idle();
}

function open(files: Dropped[]): void {
  if (files.length === 0) return screens.idle();
  scrollTo(0, 0);
  ask("Reading files", { kind: "open", dropped: files, shown });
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
