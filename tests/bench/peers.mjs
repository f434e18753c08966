// The whole report against other programs on the same plans.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { binary, onPath, repository } from "../browser/support.mjs";
import { filesIn, install, library } from "../package/installed.mjs";
import { inTurns, peak, ratio, seconds } from "./measure.mjs";

const RUNS = 3;
const COUNT_ACTIONS = 'reduce (inputs.resource_changes[]?.change.actions | join(",")) as $action ({}; .[$action] += 1)';

/** The system's jq first, since the ratios are to it, and then conda-forge's, which is the newest. */
const JQS = [...new Set([onPath(["jq"]), join(repository, ".tools/bin/jq")])].filter((path) => existsSync(path));
const versionOf = (program) => execFileSync(program, ["--version"], { encoding: "utf8" }).trim();

export function peers(folder, out) {
  const files = filesIn(folder).map((path) => join(folder, path));
  const plans = files.filter((path) => path.endsWith(".json"));
  const withChanges = plans.filter((path) => readFileSync(path, "utf8").includes('"resource_changes"'));
  const report = { command: [binary, "report", folder, "--out", out], writes: out };
  const contenders = {
    ...Object.fromEntries(JQS.map((jq) => [versionOf(jq), { command: [jq, "-n", COUNT_ACTIONS, ...plans] }])),
    floor: { command: [join(dirname(binary), "terragucci-floor"), out, ...files], writes: out },
    // It takes one plan at a time, and refuses one that only refreshes.
    ...(onPath(["tfplan"]) && {
      "tfplan --html": { command: ["sh", "-ec", 'for plan; do tfplan --html "$plan"; done', "sh", ...withChanges] },
    }),
    "npm package": {
      command: ["node", join(repository, "tests/bench/by-package.mjs"), install(library), folder, out],
      writes: out,
    },
    "terragucci, one thread": { ...report, env: { RAYON_NUM_THREADS: "1" } },
    terragucci: report,
    "over an earlier report": { command: report.command },
    show: { command: [binary, "show", out] },
    "show with a search": { command: [binary, "show", out, "action:update", "-attr:tags"] },
    "diff with itself": { command: [binary, "diff", out, out] },
  };
  const measured = inTurns(RUNS, Object.values(contenders));
  const runsOf = (name) => measured[Object.keys(contenders).indexOf(name)];
  const row = (runs) => ({
    ...Object.fromEntries(JQS.map(versionOf).map((jq) => [`÷ ${jq}`, ratio(runs, runsOf(jq))])),
    "÷ floor": ratio(runs, runsOf("floor"), 1),
    "÷ one thread": ratio(runs, runsOf("terragucci, one thread")),
    seconds: seconds(runs),
    "peak MB": peak(runs),
  });
  const rows = Object.fromEntries(Object.keys(contenders).map((name, at) => [name, row(measured[at])]));
  const { edits } = JSON.parse(readFileSync(join(out, "report.json"), "utf8"));
  const sizeOf = (name) => `${name} ${(statSync(join(out, name)).size / 1e6).toFixed(1)} MB`;
  return { rows, facts: `${edits.length} edits, ${sizeOf("report.json")}, ${sizeOf("report.html")}` };
}
