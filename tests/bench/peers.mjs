// The whole report against other programs on the same plans.
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { binary, onPath, repository } from "../browser/support.mjs";
import { filesIn, install, library } from "../package/installed.mjs";
import { inTurns, peak, ratio, seconds } from "./measure.mjs";

const RUNS = 9;
const COUNT_ACTIONS = 'reduce (inputs.resource_changes[]?.change.actions | join(",")) as $action ({}; .[$action] += 1)';

export function peers(folder, out) {
  const files = filesIn(folder).map((path) => join(folder, path));
  const plans = files.filter((path) => path.endsWith(".json"));
  const report = { command: [binary, "report", folder, "--out", out], writes: out };
  const contenders = {
    "jq, counting actions": { command: ["jq", "-n", COUNT_ACTIONS, ...plans] },
    floor: { command: [join(dirname(binary), "terragucci-floor"), out, ...files], writes: out },
    // It takes one plan at a time.
    ...(onPath(["tfplan"]) && {
      "tfplan --html": { command: ["sh", "-ec", 'for plan; do tfplan --html "$plan"; done', "sh", ...plans] },
    }),
    "npm package": {
      command: ["node", join(repository, "tests/bench/by-package.mjs"), install(library), folder, out],
      writes: out,
    },
    "terragucci, one thread": { ...report, env: { RAYON_NUM_THREADS: "1" } },
    terragucci: report,
  };
  const measured = inTurns(RUNS, Object.values(contenders));
  const [jq, floor, oneThread] = [measured[0], measured[1], measured.at(-2)];
  const row = (runs) => ({
    "÷ jq": ratio(runs, jq),
    "÷ floor": ratio(runs, floor, 1),
    "÷ one thread": ratio(runs, oneThread),
    seconds: seconds(runs),
    "peak MB": peak(runs),
  });
  const rows = Object.fromEntries(Object.keys(contenders).map((name, at) => [name, row(measured[at])]));
  return { rows, edits: JSON.parse(readFileSync(join(out, "report.json"), "utf8")).edits.length };
}
