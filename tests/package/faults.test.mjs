// The binary, stopped while it writes.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { estate } from "../bench/inputs.mjs";
import { binary, fixture, scratch, terragucci } from "../browser/support.mjs";
import { filesIn } from "./installed.mjs";

const folder = scratch();
const [plans, out] = [join(folder, "plans"), join(folder, "out")];
const staging = join(out, ".terragucci-partial");
estate(plans, 150);

const contents = (top) => filesIn(top).map((path) => [path, readFileSync(join(top, path), "utf8")]);

for (const signal of ["SIGKILL", "SIGINT", "SIGTERM"]) {
  test(`${signal} leaves the previous report whole, and a rerun clears up`, async () => {
    rmSync(out, { recursive: true, force: true });
    terragucci("report", fixture("terraform/fleet/after"), "--out", out);
    const before = contents(out);
    const child = spawn(binary, ["report", plans, "--out", out], { stdio: "ignore", env: { RAYON_NUM_THREADS: "1" } });
    const ended = once(child, "exit");
    while (child.exitCode === null && !existsSync(join(staging, "roots"))) await new Promise(setImmediate);
    child.kill(signal);
    assert.deepEqual(await ended, [null, signal]);
    assert.deepEqual(
      contents(out).filter(([path]) => !path.startsWith(".terragucci-partial")),
      before,
    );
    terragucci("report", fixture("terraform/fleet/after"), "--out", out);
    assert.deepEqual(contents(out), before);
  });
}
