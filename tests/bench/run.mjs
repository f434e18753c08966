// The benchmark: node tests/bench/run.mjs [FOLDER...]. Without folders of plans, it makes its own.
import { readFileSync, readdirSync, rmSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { binary, chromiumPath, scratch } from "../browser/support.mjs";
import { estate, hosts, instances } from "./inputs.mjs";
import { measure, median } from "./measure.mjs";
import { measureViewer } from "./viewer.mjs";

const RUNS = 7;
const COUNT_ACTIONS = 'reduce (inputs.resource_changes[]?.change.actions | join(",")) as $action ({}; .[$action] += 1)';
const work = scratch();

function generated() {
  const inputs = { "1,361 roots": join(work, "estate"), "15,000 instances": join(work, "instances") };
  estate(inputs["1,361 roots"], 1361);
  instances(inputs["15,000 instances"], 15_000);
  return inputs;
}

const given = process.argv.slice(2);
const [engine, viewer] = [{}, {}];
for (const [name, folder] of Object.entries(given.length ? Object.fromEntries(given.map((path) => [path, path])) : generated())) {
  const plans = readdirSync(folder, { recursive: true }).filter((path) => path.endsWith("plan.json"));
  const out = join(work, "out");
  // In turns, so that a busy moment of the machine falls on both.
  const runs = Array.from({ length: RUNS }, () => {
    rmSync(out, { recursive: true, force: true });
    const jq = measure(["jq", "-n", COUNT_ACTIONS, ...plans.map((path) => join(folder, path))]);
    return { jq, ours: measure([binary, "report", folder, "--out", out]) };
  });
  engine[name] = {
    "time ÷ jq": +median(runs.map(({ jq, ours }) => ours.seconds / jq.seconds)).toFixed(2),
    seconds: +median(runs.map(({ ours }) => ours.seconds)).toFixed(2),
    "peak MB": Math.round(Math.max(...runs.map(({ ours }) => ours.megabytes))),
    groups: JSON.parse(readFileSync(join(out, "report.json"), "utf8")).groups.length,
  };
  if (chromiumPath) viewer[name] = await measureViewer(out);
}

function measureFleets(small, large) {
  const out = join(work, "out");
  const report = (count) => {
    rmSync(out, { recursive: true, force: true });
    const measured = measure([binary, "report", join(work, `hosts-${count}`), "--out", out], [0, 1]);
    return { ...measured, groups: JSON.parse(readFileSync(join(out, "report.json"), "utf8")).groups.length };
  };
  for (const count of [small, large]) hosts(join(work, `hosts-${count}`), count);
  const runs = Array.from({ length: RUNS }, () => [report(small), report(large)]);
  const row = (count, side) => ({
    hosts: count,
    "time ÷ smaller fleet's": +median(runs.map((run) => run[side].seconds / run[0].seconds)).toFixed(1),
    seconds: +median(runs.map((run) => run[side].seconds)).toFixed(2),
    "peak MB": Math.round(Math.max(...runs.map((run) => run[side].megabytes))),
    groups: runs[0][side].groups,
  });
  return [row(small, 0), row(large, 1)];
}

console.log(`${cpus().length} × ${cpus()[0].model}`);
console.table(engine);
if (given.length === 0) console.table(measureFleets(500, 5000));
if (chromiumPath) console.table(viewer);
else console.log("SKIPPED the viewer: no Chromium on PATH or in $CHROMIUM");
