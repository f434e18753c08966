// The inputs that make naive code quadratic. Each writes `size` of its kind, and with `amended` a later plan of the same.
import { estate, instances, write } from "./inputs.mjs";

const range = (count) => Array.from({ length: count }, (_, n) => n);
const scattered = (n) => (Math.imul(n + 1, 2654435761) >>> 0).toString(36);
const shuffled = (items, seed) =>
  items
    .map((item, n) => [scattered(n * 31 + seed), item])
    .toSorted()
    .map(([, item]) => item);

const change = (address, actions, before, after, more = {}) => ({
  address,
  change: { actions, before, after, ...more },
});
const update = (before, after) => [change("x.y", ["update"], { value: before }, { value: after })];
const plan = (folder, changes) =>
  write(folder, "plan.json", JSON.stringify({ format_version: "1.2", resource_changes: changes }));

function differentRoots(folder, size, amended) {
  for (const n of range(size)) {
    // A value of its own, and for every other root a resource of its own too.
    const own = change(`x.r${n % 2 ? scattered(n) : ""}`, ["update"], { size: 0 }, { size: scattered(n + amended) });
    plan(`${folder}/r${n}`, [
      own,
      ...range(10).map((at) => change(`x.common${at}`, ["update"], { size: 1 }, { size: 2 })),
    ]);
  }
}

function ownValues(folder, size, amended) {
  const resource = (n) => change(`x.y[${n}]`, ["update"], { size: 0 }, { size: n % 20 ? 1 : scattered(n + amended) });
  plan(folder, range(size).map(resource));
}

function secrets(folder, size, amended) {
  const resource = (n) => {
    const secret = `CANARY-shared-prefix-${scattered(n + amended * size)}-${n}`;
    return change(
      `x.y[${n}]`,
      ["create"],
      null,
      { marked: secret, copy: `see ${secret}` },
      { after_sensitive: { marked: true } },
    );
  };
  plan(folder, range(size).map(resource));
}

const map = (size, value) => Object.fromEntries(range(size).map((n) => [`key-${scattered(n)}`, value]));
const list = (size) => range(size).map((n) => `item-${scattered(n)}`);
const insertion = (size, amended) => list(size).toSpliced((size >> 1) + amended, 0, "new");
const lines = (size) => range(size / 50).map((n) => `line ${scattered(n)} = ${n}`.padEnd(49, " x"));

/** By name: the larger size, and the writer. */
export const SHAPES = {
  roots: [13_610, (folder, size, amended) => estate(folder, size, amended)],
  "instances of one root": [150_000, (folder, size, amended) => instances(folder, size, amended)],
  "roots, all different": [13_610, differentRoots],
  "instances, a twentieth with a value of their own": [100_000, ownValues],
  "keys of one map": [100_000, (folder, size, amended) => plan(folder, update(map(size, 0), map(size, 1 + amended)))],
  "distinct secrets": [50_000, secrets],
  "list elements, one inserted": [
    100_000,
    (folder, size, amended) => plan(folder, update(list(size), insertion(size, amended))),
  ],
  "list elements, shuffled": [
    100_000,
    (folder, size, amended) => plan(folder, update(list(size), shuffled(list(size), amended))),
  ],
  "list elements, shuffled, one new": [
    100_000,
    (folder, size, amended) => plan(folder, update(list(size), shuffled(insertion(size, 0), amended))),
  ],
  "list elements, all changed": [
    100_000,
    (folder, size, amended) =>
      plan(
        folder,
        update(
          list(size),
          list(size).map((item) => item + amended),
        ),
      ),
  ],
  "bytes in one line": [
    10_000_000,
    (folder, size, amended) =>
      plan(folder, update(lines(size).join(" "), lines(size).with(9, `x${amended}`).join(" "))),
  ],
  "bytes in many lines": [
    10_000_000,
    (folder, size, amended) => plan(folder, update(lines(size).join("\n"), shuffled(lines(size), amended).join("\n"))),
  ],
  destroys: [
    10_000,
    (folder, size, amended) =>
      plan(
        folder,
        range(size).map((n) => change(`x.r${scattered(n + amended * (size >> 1))}`, ["delete"], { id: n }, null)),
      ),
  ],
};
