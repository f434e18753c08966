import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";

const GNU_TIME = process.platform === "linux" && existsSync("/usr/bin/time");

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** The wall time of a command in seconds, and its peak memory in MB where GNU time is installed. */
export function measure(command, exitCodes = [0]) {
  const [program, ...args] = GNU_TIME ? ["/usr/bin/time", "-f", "%M", ...command] : command;
  const start = performance.now();
  const ran = spawnSync(program, args, { stdio: ["ignore", "ignore", "pipe"], encoding: "utf8" });
  const seconds = (performance.now() - start) / 1000;
  if (!exitCodes.includes(ran.status)) throw new Error(`${command[0]}: ${ran.error ?? ran.stderr}`);
  return { seconds, megabytes: GNU_TIME ? Number(ran.stderr.trim().split("\n").at(-1)) / 1024 : NaN };
}
