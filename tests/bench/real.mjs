// An estate of real plans, with all their sections and text, in which no two roots share an id or a secret.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { write } from "./inputs.mjs";

/** Runs of digits, or of hex digits, that are long enough to be generated: accounts, ids, hashes and UUIDs' parts. */
const GENERATED = /(?<=[-:/"])(?=[a-f]*\d)[\da-f]{8,64}(?=[-:/"\\])/g;

/** The same text gets the same stand-in within a root, so that its references still hold. */
function withOwnValues(text, root) {
  const hash = (value) => createHash("sha256").update(`${root} ${value}`).digest("hex");
  const own = (value) => (/^\d+$/.test(value) ? `1${BigInt(`0x${hash(value)}`)}` : hash(value)).slice(0, value.length);
  return text
    .replace(GENERATED, own)
    .replace(/CANARY-[\w-]+/g, (secret) => `CANARY-${hash(secret).slice(0, 20)}`)
    .replace(/"10\.\d+\./g, (network) => `"10.${parseInt(hash(network).slice(0, 2), 16)}.`);
}

/** Copies of every plan under the `plans` folders of `source`. */
export function realRoots(folder, source, copies) {
  for (const path of readdirSync(source, { recursive: true }).filter((file) => /\/plans\/.*\.(json|txt)$/.test(file))) {
    const text = readFileSync(join(source, path), "utf8");
    for (let n = 0; n < copies; n++) {
      const root = join(`account-${n}`, dirname(path).replace("/plans", ""));
      write(join(folder, root), basename(path), withOwnValues(text, root));
    }
  }
}

/** Some of those files are logs or are broken on purpose, and the floor reads only JSON. */
function isPlan(text) {
  try {
    return Array.isArray(JSON.parse(text).resource_changes);
  } catch {
    return false;
  }
}

/** Copies of every JSON plan with changes under `sources`. Returns their folders, those of middling size first. */
export function copiesOfPlans(folder, sources, copies) {
  const paths = sources.flatMap((source) => readdirSync(source, { recursive: true }).map((path) => join(source, path)));
  const texts = paths.filter((path) => path.endsWith(".json")).map((path) => readFileSync(path, "utf8"));
  const plans = texts.filter(isPlan);
  const fromMiddling = (text) => Math.abs(text.length - 30_000);
  const roots = [];
  for (let n = 0; n < copies; n++) {
    for (const [at, text] of plans.toSorted((a, b) => fromMiddling(a) - fromMiddling(b)).entries()) {
      roots.push(join(folder, `account-${n}`, `stack-${at}`));
      write(roots.at(-1), "plan.json", withOwnValues(text, `${n} ${at}`));
    }
  }
  return roots;
}
