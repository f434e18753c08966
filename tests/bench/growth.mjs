// How time and memory grow when an input becomes ten times as large.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { binary } from "../browser/support.mjs";
import { hosts } from "./inputs.mjs";
import { inTurns, peak, ratio, seconds } from "./measure.mjs";
import { mixed } from "./mixed.mjs";
import { SHAPES } from "./shapes.mjs";

const RUNS = 3;

function row([small, large]) {
  return {
    "time ×": ratio(large, small, 1),
    "memory ×": +(peak(large) / peak(small)).toFixed(1),
    seconds: seconds(large),
    "peak MB": peak(large),
  };
}

export function growth(work, only = "") {
  const [reporting, comparing, folder] = [{}, {}, join(work, "growth")];
  for (const [name, [largest, write]] of Object.entries({
    "mixed roots": [10_000, mixed],
    ...SHAPES,
    "Puppet hosts": [5000, hosts],
  }).filter(([name]) => name.includes(only))) {
    const [sizes, label] = [[largest / 10, largest], `${largest.toLocaleString("en")} ${name}`];
    const path = (kind, size, amended) => join(folder, `${kind}-${size}-${amended}`);
    const reports = (amended, runs) => {
      for (const size of sizes) write(path("in", size, amended), size, amended);
      const report = (size) => ({
        command: [binary, "report", path("in", size, amended), "--out", path("out", size, amended)],
        writes: path("out", size, amended),
      });
      return inTurns(runs, sizes.map(report));
    };
    reporting[label] = row(reports(0, RUNS));
    reports(1, 1);
    comparing[label] = row(
      inTurns(
        RUNS,
        sizes.map((size) => ({ command: [binary, "diff", path("out", size, 0), path("out", size, 1)] })),
      ),
    );
    rmSync(folder, { recursive: true });
  }
  return {
    "Making a report, against a tenth of the size": reporting,
    "Comparing two reports, against a tenth of the size": comparing,
  };
}
