import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { fixture, scratch, terragucci } from "../browser/support.mjs";
import { folderInput, importFrom, install, library } from "./installed.mjs";

const api = await importFrom(install(library));
const folder = scratch();
const [before, after] = ["before", "after"].map((side) => {
  const { report } = api.buildReport([folderInput(fixture(`terraform/fleet/${side}`))]);
  writeFileSync(join(folder, side), report.json);
  return report;
});
const planOf = (values) => `{"resource_changes":[{"address":"a.b","change":{"actions":["create"],"after":${values}}}]}`;
const reportOn = (values, options) => api.buildReport([{ root: "r", content: planOf(values) }], options).report;

test("a large integer survives building, the page and reading", () => {
  const report = reportOn('{"id":9007199254740993}');
  assert.match(report.json, /9007199254740993/);
  assert.equal(api.readReport(api.renderPage(report)).json, report.json);
  assert.equal(api.readReport(gzipSync(report.json)).json, report.json);
  assert.match(api.renderNote(report), /9007199254740993/);
});

test("only null in rename leaves a root out", () => {
  const inputs = ["a", "b", "c"].map((root) => ({ root, content: planOf("{}") }));
  const { roots, notices } = api.buildReport(inputs, { rename: { a: undefined, b: null, c: "d" } }).report.data;
  assert.deepEqual(notices, ["this report leaves out b"]);
  assert.deepEqual(
    roots.map(({ path }) => path),
    ["a", "d"],
  );
});

test("the verdict is the command's", () => {
  for (const query of ["", "action:delete"])
    assert.equal(api.judgeReport(before, { query }).json, terragucci("show", "--json", join(folder, "before"), query));
  const severities = api.judgeReport(before).data.items.map((item) => item.severity);
  assert.deepEqual(severities, ["high", "high", "medium", "medium", "low"]);
});

test("verify passes a report, and names what was edited", () => {
  assert.equal(api.verifyReport(before).ok, true);
  const edited = api.verifyReport(JSON.stringify({ ...before.data, named: [] }));
  assert.deepEqual(
    [edited.ok, edited.checks.filter((check) => check.verdict !== "matches")],
    [false, [{ field: "named", verdict: "differs" }]],
  );
  assert.match(api.verifyReport(JSON.stringify({ ...before.data, roots: 1 })).problems[0], /^at \/roots/);
  const keyed = reportOn("{}", { env: { TERRAGUCCI_DIGEST_KEY: "k" } });
  assert.deepEqual(
    [api.verifyReport(keyed).checks[0].verdict, api.verifyReport(keyed, { digestKey: "k" }).ok],
    ["needs-key", true],
  );
});

test("edits and outliers are in a report, a query and a comparison", () => {
  const { edit, leaf, usual, peers } = before.data.outliers.find(({ kind }) => kind === "value");
  assert.deepEqual([leaf.after, usual.after, peers], [604800, 1209600, 8]);
  const roots = api.queryReport(before, `edit:${edit}`).map(({ root }) => root);
  assert.deepEqual(roots, ["envs/prod/payments"]);
  assert.ok(api.compareReports(before, after).data.gone_edits.some(({ id }) => id === edit));
});

test("a query finds the destroy", () => {
  const found = api
    .queryReport(before, "action:delete")
    .flatMap(({ root, changes }) => changes.map(({ address }) => [root, address]));
  assert.equal(found.length, 1);
  assert.deepEqual(
    found,
    before.data.named.filter(({ action }) => action === "delete").map(({ root, address }) => [root, address]),
  );
});

test("comparisons and summaries are the command's", () => {
  const diff = (format) => terragucci("diff", join(folder, "before"), join(folder, "after"), "--format", format);
  assert.equal(api.compareReports(before, after).json, diff("json"));
  for (const format of ["text", "markdown", "html"])
    assert.ok(api.renderComparison(before, after, { format }) === diff(format), format);
  assert.equal(
    api.renderSummary(before, { query: "action:delete" }),
    terragucci("show", join(folder, "before"), "action:delete"),
  );
});

test("digests are those of the report, unless that hides a value", () => {
  const inputs = [folderInput(fixture("terraform/fleet/before"))];
  const upstream = api.buildReport(inputs, { config: "digests: upstream" }).report.data.roots;
  for (const [position, root] of before.data.roots.entries()) {
    const digest = api.planDigest(readFileSync(fixture(`terraform/fleet/before/${root.path}/plan.json`)));
    assert.equal(digest, upstream[position].plan_digest);
    assert.equal(digest === root.plan_digest, !root.redacted_digests);
  }
  assert.equal(api.setDigest(before.data.roots.toReversed()), before.data.waves[0].set_digest);
});

test("secrets, the config and expected roots take effect", () => {
  const options = {
    config: "redact: {env: [TOKEN_*, UNSET]}",
    env: { TOKEN_A: "from-the-env" },
    secrets: ["given-directly"],
    expected: ["./r/", "gone"],
  };
  const { report, warnings } = api.buildReport(
    [{ root: "r", content: planOf('{"a":"from-the-env","b":"given-directly","c":"stays"}') }],
    options,
  );
  assert.deepEqual(
    report.json.match(/from-the-env|given-directly|stays/g).filter((text) => text !== "stays"),
    [],
  );
  assert.deepEqual(
    report.data.roots.map(({ path, status }) => [path, status]),
    [
      ["gone", "failed"],
      ["r", "planned"],
    ],
  );
  assert.match(warnings.join(), /UNSET/);
});

test("what would leave a secret unprotected gets a warning", () => {
  const files = [
    { path: "plan.json", content: planOf("{}") },
    { path: "terragucci.yml", content: "redact: {names: [a]}" },
  ];
  const { warnings } = api.buildReport([{ files }], { digestKey: "", secrets: ["1.5", "long-enough"] });
  assert.match(warnings.join("\n"), /key is empty.*\n1 given secret cannot be hidden.*\nterragucci.yml was not used/);
});

test("a file that cannot be read is a failed root", () => {
  const { report } = api.buildReport([
    { root: "a", content: planOf("{}") },
    { root: "b", content: () => readFileSync(join(folder, "none")) },
  ]);
  assert.match(report.data.roots[1].error, /ENOENT/);
});

test("each error has its code, and the module works on", () => {
  const plan = { root: "r", content: planOf("{}") };
  const cases = [
    ["argument", () => api.buildReport([{ root: "r", content: JSON.parse(plan.content) }])],
    ["argument", () => api.buildReport([plan], { digestkey: "mistyped" })],
    ["argument", () => api.buildReport([plan], { run: { job_url: "javascript:alert(1)" } })],
    ["argument", () => api.buildReport([plan], { secrets: "not a list" })],
    ["argument", () => api.renderNote(before, { forge: "svn" })],
    ["argument", () => api.readReport()],
    ["argument", () => api.readReport("out/report.json")],
    ["argument", () => api.buildReport([plan], { run: { pull_request: 12 } })],
    ["no-input", () => api.buildReport([])],
    ["duplicate-root", () => api.buildReport([plan, plan])],
    ["config", () => api.buildReport([plan], { config: "redakt: 1" })],
    ["query", () => api.queryReport(before, "action:explode")],
    ["input", () => api.planDigest("{}")],
    ["not-a-report", () => api.readReport(plan.content)],
    ["unsupported-version", () => api.readReport('{"schema":"terragucci.report/v2"}')],
  ];
  for (const [code, call] of cases) {
    assert.throws(
      call,
      (error) => error instanceof Error && error instanceof api.TerragucciError && error.code === code,
      String(call),
    );
    assert.equal(api.readReport(before).json, before.json);
  }
});

test("a callback may call the API, and what it throws comes back as it is", () => {
  const [thrown, steps] = [new RangeError("mine"), []];
  reportOn("{}", {
    onProgress: ({ phase, done, total }) => steps.push(`${phase} ${done}/${total} ${api.verifyReport(before).ok}`),
  });
  assert.deepEqual(steps, ["reading 1/1 true", "reporting 1/1 true"]);
  for (const name of ["onFile", "onProgress"]) {
    assert.throws(
      () =>
        reportOn("{}", {
          [name]() {
            throw thrown;
          },
        }),
      (error) => error === thrown,
    );
  }
});
