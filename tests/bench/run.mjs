// The benchmark's tables. `tests/bench/run` builds what they need, and has the usage.
import { existsSync } from "node:fs";
import { cpus } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { chromiumPath, onPath, repository, scratch, terragucci } from "../browser/support.mjs";
import { growth } from "./growth.mjs";
import { copies, estate, instances } from "./inputs.mjs";
import { mixed } from "./mixed.mjs";
import { peers } from "./peers.mjs";
import { stage } from "./stage.mjs";
import { store } from "./store.mjs";
import { measureViewer } from "./viewer.mjs";

const { values, positionals } = parseArgs({
  options: { only: { type: "string" }, shape: { type: "string" } },
  allowPositionals: true,
});
const wants = (part) => [undefined, part].includes(values.only);
const work = scratch();
const out = join(work, "out");

// Six plans of about 300 KB over the terraform-aws-modules project's modules.
const MODULES = join(repository, "../shared/corpus/modules/module-upgrade/plans");

function generated() {
  if (!existsSync(MODULES)) console.log(`SKIPPED the plans of community modules: ${MODULES} does not exist`);
  const makers = {
    "10,000 mixed roots": (folder) => mixed(folder, 10_000),
    ...(existsSync(MODULES) && { "204 roots of community modules": (folder) => copies(folder, MODULES, 34) }),
    "1,361 alike roots": (folder) => estate(folder, 1361),
    "15,000 instances": (folder) => instances(folder, 15_000),
  };
  return Object.entries(makers).map(([name, make], at) => {
    make(join(work, `input-${at}`));
    return [name, join(work, `input-${at}`)];
  });
}

function print(title, rows) {
  console.log(`\n${title}`);
  console.table(rows);
}

console.log(`${cpus().length} × ${cpus()[0].model}`);
const inputs = positionals.length > 0 ? positionals.map((path) => [path, resolve(path)]) : generated();
for (const [name, folder] of wants("peers") ? inputs : []) {
  const { rows, edits } = peers(folder, out);
  print(`${name}: ${edits} edits`, rows);
}
if (wants("viewer") && !chromiumPath) console.log("SKIPPED the viewer: no Chromium on PATH or in $CHROMIUM");
if (wants("viewer") && chromiumPath) {
  const rows = {};
  for (const [name, folder] of inputs) {
    terragucci("report", folder, "--out", out);
    rows[name] = await measureViewer(out);
  }
  print("The viewer", rows);
}
if (wants("stage") && positionals.length === 0) {
  const programs = ["tofu", "terraform"].filter((program) => onPath([program]));
  const rows = (hasState) => Object.fromEntries(programs.map((program) => [program, stage(work, program, hasState)]));
  print("Planning 50 roots", rows(true));
  print("Planning 50 roots that have no state yet", rows(false));
}
if (wants("store") && positionals.length === 0) {
  for (const [title, rows] of Object.entries(store(work))) print(title, rows);
}
if (wants("growth") && positionals.length === 0) {
  for (const [title, rows] of Object.entries(growth(work, values.shape))) print(title, rows);
}
