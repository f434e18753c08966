// From a push to its note: the AWS provider against moto, and terragucci's own time at many roots.
import { execFileSync, spawn } from "node:child_process";
import { cpSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { binary, repository as project } from "../browser/support.mjs";
import { inTurns, ratio, seconds } from "./measure.mjs";
import { ONE_ROOT } from "./stage.mjs";

const [ROOTS, SHARES, PORT] = [20, 4, 5055];
const AT_ONCE = availableParallelism();
const MOTO = `http://127.0.0.1:${PORT}`;

const awsRoot = (retention) => `terraform {
  backend "local" {}
  required_providers {
    aws = { source = "registry.terraform.io/hashicorp/aws" }
  }
}
provider "aws" {
  region                  = "eu-west-1"
  skip_metadata_api_check = true
}
resource "aws_ecr_repository" "app" { name = "app" }
resource "aws_vpc" "main" { cidr_block = "10.0.0.0/16" }
resource "aws_sns_topic" "events" { name = "events" }
resource "aws_cloudwatch_log_group" "app" {
  name              = "app"
  retention_in_days = ${retention}
}
`;

function put(path, text, mode) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { mode });
}

const git = (folder, line) =>
  execFileSync("sh", ["-ec", `alias git='git -c user.name=a -c user.email=a@example.com'\n${line}`], { cwd: folder });

/** The contenders that run in `repository`. Each writes to a folder of its name under `work`. */
function contendersIn(repository, work, env) {
  const run = (name, line, ...args) => ({
    command: ["sh", "-ec", `cd "$0"; ${line}`, repository, ...args],
    writes: join(work, name),
    env: { ...env, OUT: join(work, name) },
  });
  const ours = (name, line) => run(name, `"$1" ${line} --out "$OUT"`, binary);
  const plan = (name, flags = "") => ours(name, `stage tf-plan --base main --parallelism ${AT_ONCE} ${flags}`);
  const numbers = Array.from({ length: SHARES }, (_, at) => at + 1);
  const shares = numbers.map((number) => plan(`shares/${number}`, `--shares ${SHARES} --share ${number}`));
  return { run, plan, shares, merge: ours("merged", `merge "${join(work, "shares")}"`) };
}

/** For each round, the time of jobs that run side by side and then of their merge. */
const sideBySide = (shares, merge) =>
  merge.map((run, round) => ({ seconds: run.seconds + Math.max(...shares.map((share) => share[round].seconds)) }));

const isUp = () => fetch(MOTO).then(Boolean, () => false);

export async function pushes(work) {
  if (await isUp()) throw new Error(`the port ${PORT} is in use`);
  const moto = spawn("moto_server", ["--host", "127.0.0.1", "--port", PORT], { stdio: "ignore" });
  try {
    while (moto.exitCode === null && !(await isUp())) await sleep(200);
    return measurePushes(join(work, "pushes"));
  } finally {
    moto.kill();
  }
}

function measurePushes(work) {
  const repository = join(work, "repository");
  const mirror = JSON.stringify(join(project, ".tools/plugins"));
  put(join(work, "rc"), `provider_installation {\n filesystem_mirror { path = ${mirror} }\n}\n`);
  const env = {
    TF_CLI_CONFIG_FILE: join(work, "rc"),
    AWS_ENDPOINT_URL: MOTO,
    AWS_ACCESS_KEY_ID: "testing",
    AWS_SECRET_ACCESS_KEY: "testing",
    AWS_EC2_METADATA_DISABLED: "true",
    CHECKPOINT_DISABLE: "1",
  };
  const folders = Array.from({ length: ROOTS }, (_, root) => join(repository, `root-${root}`));
  put(join(folders[0], "main.tf"), awsRoot(7));
  execFileSync("sh", ["-ec", "tofu init; tofu apply -auto-approve; rm -r .terraform"], {
    cwd: folders[0],
    env: { ...process.env, ...env },
  });
  for (const folder of folders.slice(1)) cpSync(folders[0], folder, { recursive: true });
  git(repository, "git init -qb main; git add -A; git commit -qm base; git checkout -qb change");
  for (const folder of folders) put(join(folder, "main.tf"), awsRoot(14));

  const { run, plan, shares, merge } = contendersIn(repository, work, env);
  const edit = (retention) => () => put(join(folders[0], "main.tf"), awsRoot(retention));
  const [loop, first, second, ...rest] = inTurns(1, [
    run("loop", `ls | xargs -P ${AT_ONCE} -n 1 sh -c "$1" tofu; rm -r */.terraform`, ONE_ROOT),
    { ...plan("first"), prepare: edit(14) },
    { ...plan("second", `--reuse "${join(work, "first")}"`), prepare: edit(30) },
    ...shares,
    merge,
  ]);
  const row = (runs, target) => ({ "÷ loop": ratio(runs, loop), target, seconds: seconds(runs) });
  return {
    "the loop": row(loop, 1),
    "a first push": row(first, 0.85),
    "a second push that edits one root": row(second, 0.1),
    [`the longest of ${SHARES} shares, plus the merge`]: row(sideBySide(rest.slice(0, -1), rest.at(-1)), 0.3),
  };
}

/** Answers as `tofu` did for one root, so that nearly all the time is terragucci's own. */
function writeStandIn(work, code) {
  const answers = join(work, "answers");
  put(join(answers, "root/main.tf"), code);
  execFileSync("sh", ["-c", ONE_ROOT, "tofu", "root"], { cwd: answers, env: { ...process.env, OUT: answers } });
  const print = (file) => `while IFS= read -r line; do printf '%s\\n' "$line"; done < "${join(answers, file)}"`;
  put(join(answers, "version"), execFileSync("sh", ["-c", "tofu version -json"]));
  const script = `#!/bin/sh
case " $* " in
  *" version "*) ${print("version")} ;;
  *" show -json "*) exec cat "${join(answers, "root/plan.json")}" ;;
  *" show "*) ${print("root/plan.txt")} ;;
  *" plan "*) ${print("root/plan.jsonl")} ;;
  *" workspace "*) echo '* default' ;;
esac
`;
  put(join(work, "bin/tofu"), script, 0o755);
}

export function manyRoots(work) {
  const code = (size) =>
    `terraform {\n  backend "local" {}\n}\nmodule "app" {\n  source = "../../module"\n  size   = ${size}\n}\n`;
  const body = 'resource "terraform_data" "a" {\n  count = 5\n  input = count.index\n}\n';
  const rows = {};
  for (const count of [150, 1500]) {
    const [folder, repository] = [join(work, "many"), join(work, "many/repository")];
    rmSync(folder, { recursive: true, force: true });
    writeStandIn(folder, body);
    for (let root = 0; root < count; root++) put(join(repository, `roots/${root}/main.tf`), code(root));
    put(join(repository, "module/main.tf"), 'variable "size" {}\n');
    git(repository, "git init -qb main; git add -A; git commit -qm base; git checkout -qb change");
    put(join(repository, "module/queue.tf"), body);
    const { plan, shares, merge } = contendersIn(repository, folder, { PATH: `${folder}/bin:${process.env.PATH}` });
    const [counting, ...rest] = inTurns(3, [
      plan("count", "--count-shares"),
      ...shares,
      merge,
      plan("reused", `--reuse "${join(folder, "merged")}"`),
    ]);
    const [reusing, merging] = [rest.pop(), rest.pop()];
    rows[`${count} roots`] = {
      "select and count": seconds(counting),
      [`the longest of ${SHARES} shares`]: Math.max(...rest.map(seconds)),
      merge: seconds(merging),
      "reuse all": seconds(reusing),
    };
  }
  return rows;
}
