// The package against the command, file for file and byte for byte.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { binary, repository, scratch } from "../browser/support.mjs";
import { filesIn, folderInput, importFrom, install, library } from "./installed.mjs";

const { buildReport } = await importFrom(install(library));
const cwd = scratch();
const time = new Date("2026-03-02T09:00:00Z");
const run = { project: "p", commit: "c", started: time, finished: time };

/** Whether there was a report. Where the command refuses, the package must refuse in the same words. */
function agree(argument, input, { stage = "tf-plan", key = "" } = {}) {
  const env = { SOURCE_DATE_EPOCH: String(time / 1000), TERRAGUCCI_DIGEST_KEY: key, PATH: "" };
  const stdin = argument === "r=-" ? input.content : undefined;
  const ran = spawnSync(binary, ["report", argument, "--project=p", "--commit=c", `--stage=${stage}`, "--out=out"], {
    cwd,
    env,
    input: stdin,
    encoding: "utf8",
  });
  const files = new Map();
  const build = () =>
    buildReport([input], { run: { ...run, stage }, digestKey: key, onFile: (path, text) => files.set(path, text) });
  if (ran.status === 2) {
    assert.throws(build, (error) => ran.stderr.includes(error.message));
    return false;
  }
  build();
  assert.deepEqual([...files.keys()].toSorted(), filesIn(join(cwd, "out")));
  for (const [path, text] of files)
    assert.ok(Buffer.from(text).equals(readFileSync(join(cwd, "out", path))), `${path} differs`);
  return true;
}

// The larger corpus has each plan as a file and in two folders, and all of it would take minutes in a debug build.
for (const [corpus, step] of [
  ["tests/fixtures", 1],
  ["../shared/corpus", 5],
]) {
  const top = join(repository, corpus);
  test(`the files and folders of ${corpus}`, { skip: !existsSync(top) && `${corpus} is not there` }, (t) => {
    const files = filesIn(top)
      .filter((file) => !/\.(tf|hcl|md|pp|sh)$/.test(file))
      // Stored plans, which the command knows by the report above them.
      .filter((file) => !file.startsWith("stores/"))
      .map((file) => join(top, file));
    const folders = new Set(
      files.flatMap((file) => [dirname(file), dirname(dirname(file))]).filter((folder) => folder.startsWith(top)),
    );
    const cases = [
      ...files.map((file) => [file, "r=-", { root: "r", path: "standard input", content: readFileSync(file) }]),
      ...[...folders].map((folder) => [folder, folder, folderInput(folder)]),
    ].filter((_, at) => at % step === 0);
    let reports = 0;
    for (const [name, argument, input] of cases) {
      try {
        reports += agree(argument, input);
      } catch (error) {
        throw new Error(name, { cause: error });
      }
    }
    t.diagnostic(`${reports} reports and ${cases.length - reports} refusals agree`);
    assert.ok(reports > 300);
  });
}

test("keyed digests and drift reports", () => {
  const fleet = join(repository, "tests/fixtures/terraform/fleet/before");
  assert.ok(agree(fleet, folderInput(fleet), { key: "a key, with é" }));
  assert.ok(agree(fleet, folderInput(fleet), { stage: "tf-drift" }));
});
