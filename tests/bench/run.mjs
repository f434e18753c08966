// The benchmark's tables. `tests/bench/run` builds what they need, and has the usage.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, renameSync } from "node:fs";
import { cpus } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { chromiumPath, onPath, repository, scratch, terragucci } from "../browser/support.mjs";
import { commands } from "./commands.mjs";
import { growth } from "./growth.mjs";
import { copies, estate, instances } from "./inputs.mjs";
import { mixed } from "./mixed.mjs";
import { peers } from "./peers.mjs";
import { manyRoots, pushes } from "./pushes.mjs";
import { copiesOfPlans, realRoots } from "./real.mjs";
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

const shared = (path) => join(repository, "../shared", path);

/** The inputs that are made from other projects' plans. */
const FROM_SHARED = {
  "10,000 roots of make-mixed-estate": (folder) => {
    execFileSync("python3", [shared("tools/make-mixed-estate"), `${folder}-made`, "--roots", "10000"]);
    renameSync(`${folder}-made/plans`, folder);
  },
  "1,346 real roots": (folder) => {
    realRoots(folder, shared("corpus/estates"), 3);
    realRoots(folder, shared("corpus/modules"), 8);
  },
  "204 roots of community modules": (folder) => copies(folder, shared("corpus/modules/module-upgrade/plans"), 34),
};

function generated() {
  if (!existsSync(shared("."))) console.log("SKIPPED the inputs from other projects' plans: ../shared does not exist");
  const makers = {
    "10,000 mixed roots": (folder) => mixed(folder, 10_000),
    ...(existsSync(shared(".")) && FROM_SHARED),
    "1,361 alike roots": (folder) => estate(folder, 1361),
    "15,000 instances": (folder) => instances(folder, 15_000),
  };
  return Object.entries(makers).map(([name, make], at) => {
    make(join(work, `input-${at}`));
    return [name, join(work, `input-${at}`)];
  });
}

/** Plans that were made to test judgement, and not speed: one of them, and many copies of all. */
function untuned() {
  const [one, all] = [join(work, "one"), join(work, "all")];
  const sources = ["judgement", "reported", "review", "terraform"].map((name) => shared(`corpus/${name}`));
  const plans = copiesOfPlans(all, sources, 15);
  cpSync(plans[0], one, { recursive: true });
  return [
    ["one plan", one],
    [`${plans.length} plans`, all],
  ];
}

function print(title, rows) {
  console.log(`\n${title}`);
  console.table(rows);
}

console.log(`${cpus().length} × ${cpus()[0].model}`);
const given = positionals.map((path) => [path, resolve(path)]);
const inputs = given.length === 0 && (wants("peers") || wants("viewer")) ? generated() : given;
for (const [name, folder] of wants("peers") ? inputs : []) {
  const { rows, facts } = peers(folder, out);
  print(`${name}: ${facts}`, rows);
}
if (wants("commands") && (given.length > 0 || existsSync(shared(".")))) {
  print("Milliseconds", await commands(work, given.length > 0 ? given : untuned()));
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
if (wants("pushes") && positionals.length === 0) {
  if (onPath(["moto_server"])) print("20 roots with the AWS provider", await pushes(work));
  else console.log("SKIPPED the AWS provider: moto_server is not on PATH");
}
if (wants("many") && positionals.length === 0) print("Seconds with a stand-in binary", manyRoots(work));
if (wants("store") && positionals.length === 0) {
  for (const [title, rows] of Object.entries(store(work))) print(title, rows);
}
if (wants("growth") && positionals.length === 0) {
  for (const [title, rows] of Object.entries(growth(work, values.shape))) print(title, rows);
}
