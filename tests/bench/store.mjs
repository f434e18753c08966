// `estate` against the number of projects, and an upload against the number of stored runs.
import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { binary, fixture } from "../browser/support.mjs";
import { inTurns, peak, ratio, seconds } from "./measure.mjs";

const [RUNS, STEP] = [5, 2 * 3_600_000];
const SAMPLE = fixture("stores/0.1/example.com/acme/network");
const sample = (name) => JSON.parse(readFileSync(join(SAMPLE, name), "utf8"));
const { reports: sampleRows } = sample("index.json");
const applied = sampleRows.find((row) => row.applied && row.changed > 0);
const [now, [change]] = [Date.now(), sample("changes.json").changes];

function write(path, document) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof document === "string" ? document : JSON.stringify(document, null, 2));
}

function place(number, stage) {
  const [finished, commit] = [new Date(now - number * STEP).toISOString(), String(number + 100).padStart(40, "0")];
  return { finished, commit, path: `${finished.slice(0, 7).replace("-", "/")}/${commit}/${stage}` };
}

/** Only summary documents: with no report there, `estate` cannot be reading any. */
function summaries(store, projects) {
  const top = [];
  for (let at = 0; at < projects; at++) {
    const project = `example.com/acme/project-${at}`;
    const row = (_, number) => {
      const like = sampleRows[number % sampleRows.length];
      return { ...like, project, ...place(number, like.stage) };
    };
    const reports = Array.from({ length: 500 }, row);
    const changes = reports
      .filter((it) => it.applied)
      .map((it, n) => ({ ...change, ...place(n, "x"), address: `a.b[${n % 50}]` }));
    write(join(store, project, "index.json"), { ...sample("index.json"), reports });
    write(join(store, project, "changes.json"), { ...sample("changes.json"), changes });
    const merged = reports.map((it) => it.finished);
    write(join(store, project, "roots.json"), { schema: "terragucci.roots/v1", roots: [], merged });
    for (const name of ["inventory.json", "states.json", "edges.json"]) write(join(store, project, name), sample(name));
    top.push({ ...reports[0], path: `${project}/${reports[0].path}` });
  }
  write(join(store, "index.json"), { ...sample("index.json"), reports: top });
  return { command: [binary, "estate", "--bucket", store, "--out", join(store, "copy")] };
}

/** A store of so many applies, indexed by the product, and the command that adds one more each time. */
function uploading(work, count, changes) {
  const [store, run] = ["", "-run"].map((ending) => join(work, `runs-${count}-${changes}${ending}`));
  const report = sample(`${applied.path}/report.json`);
  const root = report.roots.find((it) => it.applied_changes?.length > 0);
  root.applied_changes = Array.from({ length: changes }, (_, n) => ({
    ...root.applied_changes[0],
    address: `a.b[${n}]`,
  }));
  const reportOf = ({ finished, commit }) => ({ ...report, run: { ...report.run, finished, commit } });
  for (let number = 1; number <= count; number++) {
    const [own, before] = [number, number + 1].map((it) => place(it, `tf-apply-wave-${applied.wave}`));
    const [folder, stamps] = [
      join(store, applied.project, own.path),
      [before, own].map((it) => it.finished.replace(/\W/g, "")),
    ];
    write(join(folder, "report.json"), reportOf(own));
    for (const page of ["report.html", `compare-${stamps.join("-")}.html`]) write(join(folder, page), "");
  }
  if (spawnSync(binary, ["reindex", "--bucket", store], { stdio: "inherit" }).status !== 0)
    throw new Error("reindex failed");
  cpSync(join(SAMPLE, applied.path), run, { recursive: true });
  let added = 0;
  const prepare = () => write(join(run, "report.json"), reportOf(place(-++added)));
  return { command: [binary, "upload", run, "--bucket", store], prepare };
}

function table(sizes, noun, contender) {
  const all = inTurns(RUNS, sizes.map(contender));
  const row = (runs) => ({ "÷ the first": ratio(runs, all[0]), seconds: seconds(runs), "peak MB": peak(runs) });
  return Object.fromEntries(all.map((runs, at) => [`${sizes[at]} ${noun}`, row(runs)]));
}

export const store = (work) => ({
  "The estate, with 500 runs in each project": table([10, 100], "projects", (count) =>
    summaries(join(work, `estate-${count}`), count),
  ),
  "One upload, with 1 change in each run": table([500, 50, 2000], "stored runs", (count) => uploading(work, count, 1)),
  "One upload, with 50 changes in each run, which fills the list of changes": table(
    [500, 2000],
    "stored runs",
    (count) => uploading(work, count, 50),
  ),
});
