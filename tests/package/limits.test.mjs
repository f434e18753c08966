// Input past each limit, and at it, in the command and in WebAssembly, under a cap on memory and processor time.
import assert from "node:assert/strict";
import { truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { binary } from "../browser/support.mjs";
import { install, library, run } from "./installed.mjs";

// The most that any case needs is 410: a report of 40,000 changes, built, read back and compared in one module.
const MEGABYTES = 450;
const SECONDS = 30;
const folder = install(library);

writeFileSync(
  join(folder, "all.cjs"),
  `const api = require("@intentius/terragucci"), fs = require("node:fs"), path = process.argv[2];
  const size = fs.statSync(path).size;
  try {
    const { report } = api.buildReport([{ path, content: size > 2 ** 30 ? new Uint8Array(size) : fs.readFileSync(path) }], { onFile() {} });
    api.renderComparison(report, api.renderPage(report), { format: "html" });
    process.exitCode = api.verifyReport(report).ok ? 0 : 1;
  } catch (error) {
    console.error(error.code, error.message);
    process.exitCode = 2;
  }`,
);

function capped(name) {
  const script = 'ulimit -t "$1" && ulimit -d "$2" && exec "${@:3}"';
  const under = (kilobytes, ...command) =>
    run(folder, "bash", "-c", script, "bash", SECONDS, kilobytes, "env", "RAYON_NUM_THREADS=2", ...command);
  return [
    under(MEGABYTES * 1024, binary, "report", name),
    under("unlimited", "node", `--wasm-max-mem-pages=${MEGABYTES * 16}`, "all.cjs", name),
  ];
}

const nested = (depth, inside) => "[".repeat(depth) + inside + "]".repeat(depth);
const plan = (before, after) =>
  `{"format_version":"1.2","resource_changes":[{"address":"a.b","change":{"actions":["update"],"before":{"a":${before}},"after":{"a":${after}}}}]}`;
const puppet = (body) => `--- !ruby/object:Puppet::Transaction::Report\nhost: a\n${body}\nresource_statuses: {}\n`;
const aliases = Array.from({ length: 40 }, (_, level) => `a${level + 1}: &a${level + 1} [*a${level}, *a${level}]`);

const REFUSED = {
  "deep.json": [plan(1, nested(1e6, 1)), /limit of 200 levels/],
  "deep.yaml": [puppet(`logs: ${nested(1e6, 1)}`), /limit of 200 levels/],
  "deep-blocks.yaml": [puppet(`logs:\n${"- ".repeat(1e6)}1`), /limit of 200 levels/],
  "aliases.yaml": [puppet(["a0: &a0 x", ...aliases].join("\n")), /8 times as large, which is the limit/],
  "bomb.json.gz": [Buffer.concat(Array(1000).fill(gzipSync(Buffer.alloc(16 << 20, " ")))), /more than 1 GiB/],
  "repeats.json": [plan(1, `{${'"value":"abc",'.repeat(2e5)}"z":1}`), /limit of 100/],
  "huge.json": ["", /more than 1 GiB/],
};
for (const [name, [content, message]] of Object.entries(REFUSED)) {
  test(`${name} is refused by the name of its limit`, () => {
    writeFileSync(join(folder, name), content);
    if (name === "huge.json") truncateSync(join(folder, name), 2 ** 30 + 1);
    const [native, wasm] = capped(name);
    for (const ran of [native, wasm]) assert.ok(ran.status === 2 && message.test(ran.all), ran.all);
    assert.match(wasm.all, /^limit /);
  });
}

/** As deep as a plan may be, and then as deep as JSON in a string is read, as often over as it is. */
const deepest = (value) =>
  nested(
    195,
    [1, 2, 3].reduce((inside) => JSON.stringify(nested(64, inside)), value),
  );
const text = (part) => JSON.stringify(part.repeat(2e6 / part.length));
const members = (value) => Object.fromEntries(Array.from({ length: 40_000 }, (_, n) => [`m${n}`, value]));
const TAKEN = {
  "deepest.json": plan(deepest("1"), deepest("2")),
  "assignments.json": plan(1, text("password=")),
  "mentions.json": plan(1, text("@")),
  "long-key.json": plan(...[1, 2].map((value) => JSON.stringify({ ["k".repeat(40_000)]: members(value) }))),
  "deposed.json": JSON.stringify({
    resource_changes: Object.keys(members(0)).map((deposed) => ({
      address: "a.b",
      deposed,
      change: { actions: ["delete"] },
    })),
  }),
  "braces.log": `${" ".repeat(1e6)}x${"{".repeat(1e6)}\n${plan(1, 2)}`,
};
for (const [name, content] of Object.entries(TAKEN)) {
  test(`${name} is within the limits, and gets its report`, () => {
    writeFileSync(join(folder, name), content);
    for (const ran of capped(name)) assert.equal(ran.status, 0, ran.all.slice(0, 2000));
  });
}
