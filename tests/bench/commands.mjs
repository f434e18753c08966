// Each command and each function of the npm package, in milliseconds, on a small input and on a large one.
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { binary } from "../browser/support.mjs";
import { filesIn, folderInput, importFrom, install, library } from "../package/installed.mjs";
import { write } from "./inputs.mjs";
import { inTurns, median } from "./measure.mjs";

const RUNS = 5;
const REVIEWED = ["--project", "example.com/acme/infra", "--commit", "1".repeat(40)];

const milliseconds = (times) => +median(times).toPrecision(2);

function timesOf(contenders) {
  const measured = inTurns(RUNS, Object.values(contenders));
  const inMilliseconds = (runs) => milliseconds(runs.map((run) => run.seconds * 1000));
  return Object.fromEntries(Object.keys(contenders).map((name, at) => [name, inMilliseconds(measured[at])]));
}

function onPlans(work, folder) {
  const [out, store, copy] = ["report", "store", "copy"].map((name) => join(work, name));
  const files = filesIn(folder).map((path) => join(folder, path));
  const ours = (...args) => ({ command: [binary, ...args] });
  return timesOf({
    floor: { command: [join(dirname(binary), "terragucci-floor"), copy, ...files], writes: copy },
    report: { ...ours("report", folder, "--out", out, ...REVIEWED), writes: out },
    "show PLANS": ours("show", folder),
    "show PLANS --json": ours("show", folder, "--json"),
    "show REPORT": ours("show", out),
    "show REPORT QUERY": ours("show", out, "action:update", "-attr:tags"),
    outputs: ours("outputs", out),
    verify: ours("verify", out),
    diff: ours("diff", out, out),
    upload: { ...ours("upload", out, "--bucket", store), writes: store },
    reindex: ours("reindex", "--bucket", store),
    estate: { ...ours("estate", "--bucket", store, "--out", copy), writes: copy },
    audit: { ...ours("audit", "--bucket", store, "--out", copy), writes: copy, cwd: work },
  });
}

/** A repository in which each root calls one module and reads the root before it in its team. */
function onCode(work, roots) {
  const repository = join(work, "repository");
  rmSync(repository, { recursive: true, force: true });
  write(join(repository, "modules/app"), "main.tf", 'variable "name" {}\n');
  for (let root = 0; root < roots; root++) {
    const state = (of) => `bucket = "states"\n key = "${of}.tfstate"\n region = "eu-west-1"`;
    const reads = `data "terraform_remote_state" "a" {\n backend = "s3"\n config = {\n ${state(root - 1)}\n }\n}\n`;
    const code = `terraform {\n backend "s3" {\n ${state(root)}\n }\n}
module "app" {\n source = "../../../modules/app"\n name = "app-${root}"\n}\n${root % 5 ? reads : ""}`;
    write(join(repository, `teams/${Math.floor(root / 5)}/${root}`), "main.tf", code);
  }
  const commit = "git init -qb main; git add -A; git -c user.name=a -c user.email=a@example.com commit -qm base";
  execFileSync("sh", ["-ec", `${commit}; echo 'variable "size" {}' >> modules/app/main.tf`], { cwd: repository });
  const ours = (...args) => ({ command: [binary, ...args], cwd: repository });
  const clean = () => spawnSync("git", ["clean", "-fdq"], { cwd: repository });
  return timesOf({
    "roots --base": ours("roots", "--base", "main"),
    init: { ...ours("init", "--forge", "github", "--releases", "https://example.com"), prepare: clean },
    "config check": ours("config", "check"),
    explain: ours("explain"),
  });
}

function byPackage(api, folder) {
  const input = folderInput(folder);
  const { report } = api.buildReport([input]);
  const bySize = input.files
    .map(({ path }) => join(folder, path))
    .toSorted((a, b) => statSync(b).size - statSync(a).size);
  const largest = readFileSync(bySize[0]);
  const calls = {
    buildReport: () => api.buildReport([input]),
    readReport: () => api.readReport(report.json),
    verifyReport: () => api.verifyReport(report),
    queryReport: () => api.queryReport(report, "action:update -attr:tags"),
    judgeReport: () => api.judgeReport(report),
    compareReports: () => api.compareReports(report, report),
    renderNote: () => api.renderNote(report),
    renderSummary: () => api.renderSummary(report),
    renderPage: () => api.renderPage(report),
    "planDigest of the largest": () => api.planDigest(largest),
  };
  const timed = (call) => {
    const start = performance.now();
    call();
    return performance.now() - start;
  };
  const row = ([name, call]) => [name, milliseconds(Array.from({ length: RUNS }, () => timed(call)))];
  return Object.fromEntries(Object.entries(calls).map(row));
}

/** Each input is a name and a folder of plans. The commands that read code get as many roots as it has plans. */
export async function commands(work, inputs) {
  const api = await importFrom(install(library));
  const rows = {};
  for (const [name, folder] of inputs) {
    const times = { ...onPlans(work, folder), ...onCode(work, filesIn(folder).length), ...byPackage(api, folder) };
    for (const [what, time] of Object.entries(times)) rows[what] = { ...rows[what], [name]: time };
  }
  return rows;
}
