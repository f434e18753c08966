import { spawnSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";

const GNU_TIME = process.platform === "linux" && existsSync("/usr/bin/time");

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** The wall time of a command in seconds, and its peak memory in MB where GNU time is installed. */
function measure({ command, writes, env, cwd, prepare }) {
  if (writes) rmSync(writes, { recursive: true, force: true });
  prepare?.();
  // Or the disk would still be busy with the run before.
  spawnSync("sync");
  const [program, ...args] = GNU_TIME ? ["/usr/bin/time", "-f", "%M", ...command] : command;
  const start = performance.now();
  const ran = spawnSync(program, args, {
    stdio: ["ignore", "ignore", "pipe"],
    encoding: "utf8",
    cwd,
    env: { ...process.env, ...env },
  });
  const elapsed = (performance.now() - start) / 1000;
  // 1 is a report with a failed host, or a comparison that found something.
  if (ran.status !== 0 && !(ran.status === 1 && ["report", "show", "diff"].includes(command[1])))
    throw new Error(`${command[0]}: ${ran.error ?? ran.stderr}`);
  return { seconds: elapsed, megabytes: GNU_TIME ? Number(ran.stderr.trim().split("\n").at(-1)) / 1024 : NaN };
}

/** The runs of each contender. They take turns, so that a busy moment of the machine falls on all. */
export function inTurns(runs, contenders) {
  const rounds = Array.from({ length: runs }, () => contenders.map(measure));
  return contenders.map((_, at) => rounds.map((round) => round[at]));
}

export const ratio = (runs, base, digits = 2) =>
  +median(runs.map((run, at) => run.seconds / base[at].seconds)).toFixed(digits);
export const seconds = (runs) => +median(runs.map((run) => run.seconds)).toFixed(2);
export const peak = (runs) => Math.round(Math.max(...runs.map((run) => run.megabytes)));
