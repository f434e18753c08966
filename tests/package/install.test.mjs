import assert from "node:assert/strict";
import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { build } from "vite";
import { MAX_MODULE_BYTES, moduleScript } from "../../scripts/module.mjs";
import { inTarget } from "../../scripts/paths.mjs";
import { serve, visit } from "../browser/server.mjs";
import { fixture, launch, repository, scratch } from "../browser/support.mjs";
import { filesIn, install, library, packed, platformPackage, run } from "./installed.mjs";

const folder = install(library, platformPackage);
const installed = join(folder, "node_modules/@intentius/terragucci");
const fleet = fixture("terraform/fleet/before");
cpSync(fleet, join(folder, "plans"), { recursive: true });

const tool = (name) => join(repository, "node_modules/.bin", name);
const groupsIn = (out) => JSON.parse(readFileSync(join(out, "report.json"), "utf8")).groups.length;

function passes(ran) {
  assert.equal(ran.status, 0, ran.all);
  return ran.stdout;
}

test("npx runs the binary, with its exit codes", () => {
  passes(run(folder, "npx", "--no", "--", "terragucci", "report", "plans", "--out", "by-npx"));
  assert.equal(groupsIn(join(folder, "by-npx")), 7);
  assert.equal(
    run(folder, "npx", "--no", "--", "terragucci", "report", "plans", "--out", "by-npx", "--fail-on", "destroy").status,
    3,
  );
});

test("without a binary for the platform, npx names the cargo command", () => {
  const ran = run(install(library), "npx", "--no", "--", "terragucci", "report");
  assert.equal(ran.status, 2);
  assert.match(ran.all, /no terragucci binary for .*cargo install --locked/s);
});

test("the release archive runs by itself", () => {
  const empty = scratch();
  passes(run(empty, "tar", "-xzf", packed(/\.tar\.gz$/), "--strip-components=1"));
  passes(run(empty, "./terragucci", "report", fleet));
  assert.equal(groupsIn(join(empty, "terragucci-report")), 7);
});

test("the recipe in the docs runs", () => {
  writeFileSync(
    join(folder, "recipe.mjs"),
    /```js\n(.*?)```/s.exec(readFileSync(join(installed, "README.md"), "utf8"))[1],
  );
  assert.match(passes(run(folder, "node", "recipe.mjs")), /^envs\/\S+ destroys \S+\n/);
  assert.equal(groupsIn(join(folder, "terragucci-report")), 7);
  passes(run(folder, "npx", "--no", "--", "terragucci", "verify", "terragucci-report/report.html"));
  assert.equal(run(folder, "node", "recipe.mjs", "envs/never-planned").status, 1);
});

test("require gives the API and the schemas", () => {
  const script = `const { planDigest } = require("@intentius/terragucci");
    console.log(planDigest('{"resource_changes":[]}'), require("@intentius/terragucci/report.schema.json").title)`;
  assert.match(
    passes(run(folder, "node", "--input-type=commonjs", "-e", script)),
    /^jcs1-sha256:7fc6c31e\w+ terragucci.report\/v1\n$/,
  );
  for (const name of readdirSync(join(repository, "schemas"))) {
    assert.deepEqual(readFileSync(join(installed, "dist", name)), readFileSync(join(repository, "schemas", name)));
  }
});

test("a strict TypeScript consumer compiles, and no type is any", () => {
  const strict = [
    "--strict",
    "--exactOptionalPropertyTypes",
    "--noUncheckedIndexedAccess",
    "--noEmit",
    "--lib",
    "es2022",
  ];
  for (const name of ["consumer.mts", "consumer.cts"])
    cpSync(join(repository, "tests/package/consumer.ts"), join(folder, name));
  passes(run(folder, tool("tsc"), ...strict, "--module", "node16", "consumer.mts", "consumer.cts"));
  passes(run(folder, tool("tsc"), ...strict, "--module", "preserve", "consumer.mts"));
  for (const file of filesIn(installed).filter((path) => /\.d\.c?ts$/.test(path))) {
    assert.doesNotMatch(readFileSync(join(installed, file), "utf8").replace(/\/\*.*?\*\//gs, ""), /\bany\b/, file);
  }
});

test("publint and arethetypeswrong find nothing", () => {
  for (const tarball of [library, platformPackage]) passes(run(folder, tool("publint"), "--strict", tarball));
  passes(run(folder, tool("attw"), "--no-definitely-typed", library));
});

test("no package runs a script, and none says where it was built", () => {
  for (const name of readdirSync(join(folder, "node_modules/@intentius"))) {
    assert.equal(
      JSON.parse(readFileSync(join(folder, "node_modules/@intentius", name, "package.json"), "utf8")).scripts,
      undefined,
    );
  }
  const script = readFileSync(join(installed, "dist/index.js"), "utf8");
  const module = Buffer.from(/"(AGFzbQ[^"]+)"/.exec(script)[1], "base64");
  for (const path of [repository, ".cargo/registry"]) assert.ok(!script.includes(path) && !module.includes(path), path);
});

/** Bundles a page that makes a report on its main thread, and opens it in Chromium. */
async function runsUnderVite(t, alias = {}) {
  writeFileSync(
    join(folder, "index.html"),
    '<link rel="icon" href="data:,"><body><script type="module" src="main.js"></script>',
  );
  writeFileSync(
    join(folder, "main.js"),
    `import { buildReport } from "@intentius/terragucci";
    const plans = import.meta.glob("./plans/**/plan.json", { query: "?raw", import: "default", eager: true });
    const { report } = buildReport(Object.entries(plans).map(([path, content]) => ({ path, content })));
    document.body.textContent = report.data.groups.length + " groups";`,
  );
  await build({ root: folder, base: "./", configFile: false, logLevel: "error", resolve: { alias } });
  const browser = await launch();
  const page = await visit(t, browser, await serve(join(folder, "dist")));
  t.after(() => browser.close());
  await page.getByText("7 groups").waitFor();
}

test("it runs in a browser under Vite, with no plugin", (t) => runsUnderVite(t));

test("it still does when its module is larger than Chromium compiles at once", async (t) => {
  const module = readFileSync(inTarget("bindings/engine_bg.wasm"));
  // A custom section of 2 MiB, named "x".
  const padding = Buffer.concat([Buffer.from([0, 0x80, 0x80, 0x80, 0x01, 1, 0x78]), Buffer.alloc((2 << 20) - 2)]);
  const sections = 1 + Math.max(0, Math.floor((MAX_MODULE_BYTES - module.length) / padding.length));
  const large = Buffer.concat([module, ...Array.from({ length: sections }, () => padding)]);

  const source = join(folder, "large");
  cpSync(join(repository, "wasm/js"), source, { recursive: true });
  const glue = readFileSync(inTarget("bindings/engine.js"), "utf8");
  const script = moduleScript(large, glue);
  const parts = [...script.matchAll(/"(AGFzbQ[^"]+)"/g)].map(([, part]) => Buffer.from(part, "base64").length);
  assert.ok(parts.length === 2 && parts[0] + parts[1] > MAX_MODULE_BYTES, `${parts}`);
  writeFileSync(join(source, "generated/bindings.js"), script);
  await runsUnderVite(t, { "@intentius/terragucci": join(source, "index.ts") });
});
