// `stage tf-plan` against a shell loop that runs the same commands, as many at once.
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { binary } from "../browser/support.mjs";
import { inTurns, ratio, seconds } from "./measure.mjs";

const [ROOTS, AT_ONCE, RUNS] = [50, 4, 5];
const CODE =
  'terraform {\n  backend "local" {}\n}\nresource "terraform_data" "a" {\n  count = 5\n  input = count.index\n}\n';
export const ONE_ROOT = `set -e; to="$OUT/$1"; mkdir -p "$to"
  $0 -chdir="$1" init -input=false -no-color > "$to/init.txt"
  $0 -chdir="$1" plan -input=false -no-color -lock=false -json -out="$to/tfplan" > "$to/plan.jsonl"
  $0 -chdir="$1" show -json "$to/tfplan" > "$to/plan.json"
  $0 -chdir="$1" show -no-color "$to/tfplan" > "$to/plan.txt"`;
const ENV = { CHECKPOINT_DISABLE: "1" };

/** With `hasState`, each root has been applied, and its code has changed since. */
function writeRoots(repository, program, hasState) {
  rmSync(repository, { recursive: true, force: true });
  const folders = Array.from({ length: ROOTS }, (_, root) => join(repository, `root-${root}`));
  for (const folder of folders) mkdirSync(folder, { recursive: true });
  if (hasState) {
    const [first, ...others] = folders;
    writeFileSync(join(first, "main.tf"), CODE.replace("count.index", "-1"));
    for (const args of [["init"], ["apply", "-auto-approve"]])
      execFileSync(program, args, { cwd: first, env: { ...process.env, ...ENV } });
    for (const folder of others) copyFileSync(join(first, "terraform.tfstate"), join(folder, "terraform.tfstate"));
  }
  for (const folder of folders) writeFileSync(join(folder, "main.tf"), CODE);
}

export function stage(work, program, hasState) {
  const [repository, out] = [join(work, "repository"), join(work, "planned")];
  writeRoots(repository, program, hasState);
  const env = { OUT: out, ...ENV };
  // Both start without an earlier `init`.
  const inRepository = (line, ...args) => ({
    command: ["sh", "-ec", `cd "$0"; rm -rf */.terraform; ${line}`, repository, ...args],
    writes: out,
    env,
  });
  const [loop, ours] = inTurns(RUNS, [
    inRepository(`ls | xargs -P ${AT_ONCE} -n 1 sh -c "$1" ${program}`, ONE_ROOT),
    inRepository(`"$1" stage tf-plan --binary ${program} --parallelism ${AT_ONCE} --out "$OUT"`, binary),
  ]);
  return { "÷ loop": ratio(ours, loop), seconds: seconds(ours), "loop, seconds": seconds(loop) };
}
