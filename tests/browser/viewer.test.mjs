import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { mixed } from "../bench/mixed.mjs";
import { assertAccessible, open, sees } from "./page.mjs";
import { fixture, repository, scratch, terragucci } from "./support.mjs";

const MAX_VIEWER_BYTES = 650_000;
const folder = scratch();

function report(name, ...inputs) {
  terragucci("report", ...inputs, "--out", join(folder, name));
  return join(folder, name, "report.html");
}

/** The page of a report that is given as JSON. */
function pageOf(name, json) {
  writeFileSync(join(folder, name), terragucci("diff", json, json, "--format", "html"));
  return join(folder, name);
}

function plans(name, roots) {
  for (const [root, changes] of Object.entries(roots)) {
    mkdirSync(join(folder, "plans", name, root), { recursive: true });
    writeFileSync(join(folder, "plans", name, root, "plan.json"), JSON.stringify({ resource_changes: changes }));
  }
  return report(name, join(folder, "plans", name));
}

const create = (address, after) => ({ address, change: { actions: ["create"], after } });
const fleet = report("before", fixture("terraform/fleet/before"));
const amended = report("after", fixture("terraform/fleet/after"));
const everySection = pageOf("every.html", fixture("reports/every-section.json"));

mixed(join(folder, "plans/mixed"), 60);
const estate = report("mixed", join(folder, "plans/mixed"));
const { edits } = JSON.parse(readFileSync(join(folder, "mixed/report.json"), "utf8"));
const retention = edits.findLast((edit) => edit.path === "message_retention_seconds");

const byId = (page, id) => page.locator(`[id="${id}"]`);

test("the first screen names what needs a person, in order", async (t) => {
  const page = await open(t, fleet, "", { viewport: { width: 1280, height: 720 } });
  const tops = [];
  for (const text of [
    "2 high findings, 1 destroy, 1 replacement and 2 outliers",
    "aws_s3_bucket.legacy_index",
    "hash_key",
    "604800",
    "55 to update",
  ]) {
    tops.push((await page.getByText(text).first().boundingBox()).y);
  }
  assert.deepEqual(
    tops,
    tops.toSorted((a, b) => a - b),
  );
  assert.ok(tops.at(-2) < 700);
  assert.equal(await page.locator(".cells a").count(), 12);
  await page.locator(".cells .near").first().click();
  await sees(page.locator('.linked[id="root-envs/prod/payments"]'), "604800");
});

test("a high finding leads the page, marks its root on the map, and can be searched", async (t) => {
  const page = await open(t, estate);
  await sees(page.locator(".findings").first(), "tcp 8080 from 0.0.0.0/0");
  assert.equal(await page.locator(".cells .risk").count(), 1);
  await page.locator("#search").fill("is:high");
  await sees(page, "1 change in 1 of 60 roots.");
  await sees(page.locator("#changes .findings"), "open-ingress");
});

test("an edit is shown once, and opens to its places, a place to its root, and a root to its context", async (t) => {
  const page = await open(t, estate);
  await sees(
    page.locator(".findings", { hasText: "Outliers" }),
    `129600 here, 1209600 in ${retention.places.length} others`,
  );
  const block = page.locator("#changes .block", { hasText: "1209600" });
  assert.equal(await block.count(), 1);
  await block.getByRole("button", { name: `Show ${retention.places.length} places` }).click();
  const [{ root, address }] = retention.places;
  await block.locator("tr", { hasText: address }).getByRole("link", { name: root, exact: true }).click();
  const policy = byId(page, `root-${root}`).locator(".block", { hasText: "aws_iam_role_policy" }).first();
  await policy.getByRole("button", { name: "Show context" }).click();
  assert.match(await policy.locator(".line.add").innerText(), /sqs:ChangeMessageVisibility/);
});

test("the map shows where the chosen edit lands, also after a reload", async (t) => {
  const page = await open(t, estate);
  await page
    .locator("#changes .block", { hasText: "1209600" })
    .getByRole("button", { name: "Show on the map" })
    .click();
  const roots = [...new Set(retention.places.map((place) => place.root))].sort();
  await page.waitForFunction(() => location.hash.includes("edit="));
  await page.reload();
  await sees(page.locator(".map"), `lands in ${roots.length} of 60 roots`);
  const lit = await page
    .locator(".cells a:not(.faded)")
    .evaluateAll((cells) => cells.map((cell) => cell.title.split(":")[0]));
  assert.deepEqual(lit.sort(), roots);
  await page.getByRole("button", { name: "Show all" }).click();
  await page.locator(".faded").first().waitFor({ state: "detached" });
});

test("a search lives in the URL, agrees with the command line, and Back undoes it", async (t) => {
  const page = await open(t, fleet);
  const query = "type:aws_iam_* root:envs/prod/** -attr:tags";
  await page.locator("#search").pressSequentially(query);
  const sentence = terragucci("show", fleet, query).split("\n")[0];
  assert.equal(sentence, "3 changes in 3 of 12 roots.");
  await sees(page, sentence);
  await page.waitForFunction(() => location.hash.includes("attr"));
  await page.reload();
  await sees(page, sentence);
  await page.goBack();
  await sees(page, "The run at a glance");
  await page.getByRole("button", { name: "1 to destroy" }).click();
  await sees(page, "1 change in 1 of 12 roots.");
  assert.equal(await page.locator("#search").inputValue(), "action:delete");
  await page.locator("#search").fill("action:dlete");
  await sees(page, "one of create, update");
});

test("deep links open and scroll to their target, and its files are there", async (t) => {
  const { groups } = JSON.parse(readFileSync(join(folder, "before/report.json"), "utf8"));
  for (const id of [`group-${groups.find((group) => group.noChanges).id}`, "root-envs/staging/search"]) {
    const page = await open(t, fleet, `#${id}`);
    await byId(page, id).locator(".body").waitFor();
    const { y } = await byId(page, id).boundingBox();
    assert.ok(y > 0 && y < page.viewportSize().height - 50, `${id} is at ${y}`);
  }
  const odd = report(
    "odd",
    `a b#c%20?=${fixture("terraform/cases/moved/plan.json")}`,
    `../x=${fixture("terraform/cases/moved/plan.json")}`,
  );
  const page = await open(t, odd);
  await page
    .getByRole("button", { name: /^Show \d+ places/ })
    .first()
    .click();
  for (const name of ["a b#c%20?", "../x"]) {
    await page.locator(".places").first().getByRole("link", { name }).first().click();
    const url = await page
      .locator(".linked")
      .filter({ hasText: name })
      .getByRole("link", { name: "plan JSON" })
      .evaluate((link) => link.href);
    assert.ok(existsSync(fileURLToPath(url)), url);
    await page.goBack();
  }
});

test("the keyboard searches, walks, folds and helps", async (t) => {
  const page = await open(t, fleet);
  const focused = () => page.evaluate(() => document.activeElement.id || document.activeElement.textContent);
  for (const key of ["j", "j", "j", "k"]) await page.keyboard.press(key);
  assert.match(await focused(), /^envs\/prod\/platform/);
  await page.keyboard.press("Enter");
  await page.waitForFunction(() => location.hash.length > 1);
  await page.reload();
  await page.getByRole("button", { name: "envs/prod/platform 1 edit", expanded: false }).waitFor();
  await page.keyboard.press("?");
  await sees(page.locator("dialog[open]"), "action:delete,replace");
  await page.keyboard.press("Escape");
  await page.keyboard.press("/");
  await page.keyboard.type("jk?");
  assert.equal(await page.locator("#search").inputValue(), "jk?");
});

test("a chosen report is compared, and the sides swap", async (t) => {
  const page = await open(t, amended);
  await page.locator("input[type=file]").setInputFiles(fleet);
  await sees(page, "1 new forget; 3 roots changed.");
  const moved = await page.locator(".findings", { hasText: "New or altered edits" }).locator("li").allInnerTexts();
  const reasons = [/envs\/dev\/payments.*db_password.*hidden/s, /envs\/prod\/payments.*864000.*was.*604800/s];
  assert.equal(moved.length, reasons.length);
  reasons.forEach((reason, at) => assert.match(moved[at], reason));
  await sees(page.locator(".findings", { hasText: "No longer planned" }), "destroy aws_s3_bucket.legacy_index");
  await page.getByRole("button", { name: "Swap sides" }).click();
  await sees(page, "1 new destroy; 3 roots changed.");
  await page.getByRole("button", { name: "Show report" }).click();
  await sees(page, "12 roots, 16 edits");
});

test("a wrong or corrupt file gets a message, and the page lives on", async (t) => {
  const page = await open(t, fleet);
  const whole = readFileSync(join(folder, "after/report.json"), "utf8");
  const drop = (text) =>
    page.evaluate((text) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([text], "dropped.json"));
      document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
    }, text);
  const files = [
    [readFileSync(fixture("terraform/wrapped/plain.json"), "utf8"), "this is a plan, not a report"],
    [whole.slice(0, 5000), "stops early"],
    [whole.replace('"units": 12', '"units": "12"'), "a field has the wrong type"],
    [whole.replace("report/v1", "report/v2"), "terragucci.report/v2"],
    ["[".repeat(100_000), "nests deeper"],
    ["<html></html>", "holds no report"],
  ];
  for (const [text, message] of files) {
    await drop(text);
    await sees(page.getByRole("alert"), message);
  }
  await drop(whole);
  await sees(page, "3 roots changed");
  assert.equal(await page.getByRole("alert").count(), 0);
});

test("users' text stays text", async (t) => {
  const awkward = await open(t, report("awkward", fixture("terraform/cases/awkward-keys")));
  await sees(awkward, 'terraform_data.item["gone \\"q\\".[1]</script>"]');
  await awkward.locator("#search").fill("alert");
  await sees(awkward, "</script><script>alert(1)</script>");
  assert.equal(await awkward.locator("#app script, #app b").count(), 0);

  const hostile = "\u202e\u001b<img src=x>";
  const page = await open(t, plans("hostile", { [hostile]: [create(`x.a["${hostile}"]`, { [hostile]: hostile })] }));
  await sees(page, "\\u202e\\u001b<img src=x>");
  const text = await page.locator("#app").textContent();
  assert.ok(!text.includes("\u202e") && !text.includes("\u001b"));
});

test("an update under prevent_destroy has a plain badge, and a destroy under it a red one", async (t) => {
  const change = (actions, after) => ({ address: "x.a", change: { actions, before: { size: 1 }, after } });
  plans("protected", { kept: [change(["update"], { size: 2 })], lost: [change(["delete"], null)] });
  // Only a stage reads `prevent_destroy` from the code, so the highlights that it would write are put in here.
  const json = JSON.parse(readFileSync(join(folder, "protected/report.json"), "utf8"));
  const [kept, lost] = json.roots;
  kept.highlights = [{ address: "x.a", type: "x", action: "update", why: "under prevent_destroy" }];
  lost.highlights = [{ address: "x.a", type: "x", action: "delete", why: "destroys a resource under prevent_destroy" }];
  writeFileSync(join(folder, "protected.json"), JSON.stringify(json));

  const page = await open(t, pageOf("protected.html", join(folder, "protected.json")), "#?view=report");
  const heading = byId(page, "root-kept").locator("h3");
  assert.equal(await heading.locator(".badge.note", { hasText: "under prevent_destroy" }).count(), 1);
  assert.equal(await heading.locator(".badge.destroy").count(), 0);
  assert.equal(await byId(page, "root-lost").locator("h3 .badge.destroy").count(), 1);
});

test("a value that is each place's own is a column that opens", async (t) => {
  const root = (n) => [`team${n}`, [create("x.a", { account: `${1e11 + n}`, days: n === 17 ? 7 : 30 })]];
  const page = await open(t, plans("family", Object.fromEntries(Array.from({ length: 40 }, (_, n) => root(n)))));
  await sees(page.locator("#creates"), "one of 40 values");
  await page.getByRole("button", { name: "Show 40 places" }).click();
  assert.match(await page.locator("#creates tr", { hasText: "team17" }).innerText(), /100000000017.*days: 7/s);
});

test("a fleet of hosts is shown as hosts and runs", async (t) => {
  const page = await open(t, report("hosts", fixture("openvox/fleet")));
  for (const text of ["2 failed hosts", "returned 3 instead of", "0666"]) await sees(page, text);
  await sees(byId(page, "events"), /\.pp:\d+/);
  await sees(byId(page, "time"), "config_retrieval");
  assert.equal(await page.locator(".cells a").count(), 14);
  assert.doesNotMatch(await page.locator("main").innerText(), /\b(roots?|plan|destroy)\b/i);
  await page.getByRole("button", { name: "1 corrected drift" }).click();
  await sees(page, "in 1 of 14 hosts");
});

test("every section has a view, and only web links are links", async (t) => {
  const page = await open(t, everySection, "#?view=report");
  const sections = {
    holes: "aws_vpc.main",
    waves: "chant/lifecycle",
    policy: "planned migration",
    intent: "93%",
    cost: "+140.50 USD",
    blast: "edge/cdn",
    deferred: "apps/worker",
    "mock-reads": "replica_endpoint",
    steps: "smoke test",
    states: "3sL4kqtJlcpXroDTDmJ",
    timings: "1 min 14 s",
    tips: "Name a canary wave.",
  };
  for (const [id, text] of Object.entries(sections)) await sees(byId(page, id), text);
  assert.equal(await page.locator("#blast svg rect").count(), 5);
  await page.getByRole("button", { name: "This run" }).click();
  await sees(page, "javascript:alert(1)");
  const schemes = await page
    .locator("a[href]")
    .evaluateAll((links) => [...new Set(links.map((link) => link.protocol))].sort());
  assert.deepEqual(schemes, ["file:", "https:"]);
});

test("upstream's own reports open", async (t) => {
  const reports = join(repository, "../shared/conformance/upstream-reports");
  assert.ok(existsSync(reports) || !process.env.CI, "../shared is not there, and CI skips nothing");
  if (!existsSync(reports)) return t.skip("../shared is not there");
  const plan = await open(t, pageOf("plan.html", join(reports, "plan-four-roots.json")), "#?view=report");
  for (const text of ["1 failed root and 1 destroy", "No valid credential sources", "s3:*"]) await sees(plan, text);
  const apply = await open(t, pageOf("apply.html", join(reports, "apply-one-root.json")), "#?view=report");
  for (const text of ["1 failed wave", "9080", "+2.50 USD"]) await sees(apply, text);
});

test("without scripts the verdict and the named changes are still there", async (t) => {
  const page = await open(t, fleet, "", { javaScriptEnabled: false });
  for (const text of [
    "2 high findings, 1 destroy, 1 replacement and 2 outliers",
    "aws_s3_bucket.legacy_index",
    "hash_key",
    "604800",
  ])
    await sees(page, text);
});

for (const colorScheme of ["light", "dark"]) {
  test(`axe finds nothing serious in the ${colorScheme} theme, and a phone needs no sideways scrolling`, async (t) => {
    const comparison = join(folder, "moved.html");
    writeFileSync(comparison, terragucci("diff", fleet, amended, "--format", "html"));
    const pages = [
      [fleet],
      [fleet, "#?q=action:destroy"],
      [estate, `#?edit=${retention.id}&fold=places-${retention.id}`],
      [everySection, "#?view=report"],
      [comparison],
      [report("cases", fixture("terraform/cases"))],
    ];
    for (const [file, fragment] of pages) {
      const page = await open(t, file, fragment, { colorScheme });
      await assertAccessible(page);
    }
  });
}

test("the viewer adds at most 650 KB to a page", (t) => {
  const parts = readFileSync(fleet, "utf8").match(
    /<style>.*?<\/style>|<script>.*?<\/script>|<script [^>]*terragucci-viewer.*?<\/script>/gs,
  );
  assert.equal(parts.length, 3);
  const bytes = Buffer.byteLength(parts.join(""));
  t.diagnostic(`the viewer adds ${bytes} bytes`);
  assert.ok(bytes <= MAX_VIEWER_BYTES, `it adds ${bytes} bytes`);
});
