import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { assertAccessible, open, sees } from "./page.mjs";
import {
  amended,
  byId,
  create,
  estate,
  everySection,
  fleet,
  folder,
  pageOf,
  plans,
  report,
  retention,
} from "./reports.mjs";
import { fixture, repository, terragucci } from "./support.mjs";

const MAX_VIEWER_BYTES = 1_000_000;

test("a high finding leads the page, marks its root on the map, and can be searched", async (t) => {
  const page = await open(t, estate);
  await sees(page.locator(".findings").first(), "tcp 8080 from 0.0.0.0/0");
  assert.equal(await page.locator(".cells .risk").count(), 1);
  await page.locator("#search").fill("is:high");
  await sees(page, "2 changes in 2 of 60 roots.");
  await sees(page.locator("#changes .findings"), "open-ingress");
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
  await page.keyboard.press("End");
  await page.waitForFunction(() => scrollY > 500);
  assert.ok((await page.getByRole("alert").boundingBox()).y > 0, "the message has scrolled away");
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
  await sees(page.locator("#changes"), "one of 40 values");
  await page.getByRole("button", { name: "Show 40 places" }).click();
  assert.match(await page.locator("#changes tr", { hasText: "team17" }).innerText(), /100000000017/);
  await sees(page.locator(".findings li", { hasText: "team17" }), "days: 7");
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
  for (const text of ["1 failed root and 1 thing to check", "No valid credential sources", "s3:*"])
    await sees(plan, text);
  const apply = await open(t, pageOf("apply.html", join(reports, "apply-one-root.json")), "#?view=report");
  for (const text of ["1 failed wave", "9080", "+2.50 USD"]) await sees(apply, text);
});

test("without scripts the verdict and the named changes are still there", async (t) => {
  const page = await open(t, fleet, "", { javaScriptEnabled: false });
  for (const text of ["4 things to check", "aws_s3_bucket.legacy_index", "hash_key", "604800"]) await sees(page, text);
});

test("a large report shows its edits before its roots are read, and then all of itself", async (t) => {
  const json = JSON.parse(readFileSync(join(folder, "before/report.json"), "utf8"));
  json.roots[0].changes[0].padding = "x".repeat(9_000_000);
  const file = join(folder, "large.html");
  writeFileSync(
    file,
    readFileSync(fleet, "utf8").replace(/^\{"schema".*$/m, () => JSON.stringify(json)),
  );
  const page = await open(t, fleet);
  await page.addInitScript(() => {
    const note = () => (window[document.documentElement.dataset.viewer] ??= document.querySelector("main").innerText);
    new MutationObserver(note).observe(document, { subtree: true, attributeFilter: ["data-viewer"] });
  });
  await page.goto(pathToFileURL(file).href);
  const whole = await (await page.waitForFunction(() => window.ready)).jsonValue();
  assert.match(await page.evaluate(() => window.loading), /4 things to check.*still being read.*604800.*1209600/s);
  assert.equal(whole, await (await open(t, fleet)).locator("main").innerText());
});

test("a destroy is unread again when it is of another object", async (t) => {
  const destroy = (name) => ({ address: "x.a", change: { actions: ["delete"], before: { name }, after: null } });
  const page = await open(t, plans("going", { a: [destroy("scratch")] }));
  await page.getByLabel("Read").check();
  await sees(page, "1 of 1 read");
  plans("going", { a: [destroy("customers")] });
  await page.reload();
  await sees(page, "0 of 1 read");
});

test("without scripts every failed root is named", async (t) => {
  const roots = Array.from({ length: 30 }, (_, n) => `web${n + 10}`);
  writeFileSync(join(folder, "expected.txt"), roots.join("\n"));
  const file = report("missing", fixture("openvox/fleet"), "--expect", join(folder, "expected.txt"));
  const text = await (await open(t, file, "", { javaScriptEnabled: false })).locator("main").textContent();
  assert.deepEqual(
    roots.filter((root) => !text.includes(root)),
    [],
  );
});

test("every count is what it opens", async (t) => {
  const streams = fixture("terraform/streams/tofu");
  const applies = ["failed", "mixed", "move-import-forget"].map((name) => `${name}=${streams}/apply-${name}.jsonl`);
  const files = [
    fleet,
    report("counted-cases", fixture("terraform/cases")),
    report("counted-apply", ...applies, `planned=${fixture("terraform/cases/destroy/plan.json")}`),
    report("counted-root", fixture("terraform/fleet/before/envs/prod/search")),
    report("counted-hosts", fixture("openvox/fleet")),
  ];
  for (const file of files) {
    const page = await open(t, file);
    const counts = page.locator(".totals button, .legend a");
    const all = await counts.allInnerTexts();
    assert.ok(all.length > 3);
    for (const [at, words] of all.entries()) {
      const isLegend = await counts.nth(at).evaluate((it) => it.tagName === "A");
      await counts.nth(at).click();
      const found = await page.locator(".found [role=status]").innerText();
      const [changes] = /\d+(?= change)/.exec(found);
      const [, roots, total] = /(\d+) of (\d+)/.exec(found);
      const countsRoots = file.includes("hosts") || words.includes("root") || (isLegend && total !== "1");
      assert.equal(countsRoots ? roots : changes, words.match(/\d+/)[0], `${file}: ${words}`);
      await page.goBack();
      await page.locator(".legend").waitFor();
    }
  }
});

test("an apply says what it did, what it never started, and what was only planned", async (t) => {
  const message = (type, more) => JSON.stringify({ "@module": "tofu.ui", "@message": "", type, ...more });
  const about = (name, action) => ({ resource: { addr: `x.${name}` }, action });
  const lines = [
    message("version", { tofu: "1.10.0", ui: "1.2" }),
    message("planned_change", { change: about("half", "replace") }),
    message("planned_change", { change: about("spared", "delete") }),
    message("apply_start", { hook: about("half", "delete") }),
    message("apply_complete", { hook: about("half", "delete") }),
    message("apply_start", { hook: about("half", "create") }),
    message("apply_errored", { hook: about("half", "create") }),
    message("diagnostic", { diagnostic: { severity: "error", summary: "quota" } }),
  ];
  writeFileSync(join(folder, "half.jsonl"), lines.join("\n"));
  const planned = `later=${fixture("terraform/fleet/before/envs/prod/search/plan.json")}`;
  const page = await open(t, report("half", `now=${join(folder, "half.jsonl")}`, planned));
  assert.match(await page.locator(".verdict").innerText(), /3 things to check.*1 root was only planned/s);
  const totals = await page.locator(".totals button").allInnerTexts();
  assert.deepEqual(
    totals.filter((words) => /destroy|fail|never/.test(words)),
    ["1 destroyed", "1 failed", "1 never started", "1 to destroy"],
  );
  await sees(page.locator(".findings li", { hasText: "x.half" }), "the old object is destroyed");
  await sees(byId(page, "root-later"), "only planned");
});

test("drift is never called a destroy, and a lone root is not called a dot", async (t) => {
  const drift = (name, plan) => report(name, fixture(`terraform/cases/${plan}/plan.json`), "--stage", "tf-drift");
  const page = await open(t, drift("drift", "drift-deleted"));
  await sees(page, "was deleted outside Terraform");
  const said = async () =>
    (await page.locator("main").innerText()).split("\n").filter((line) => /destroy|^\.( |$)/i.test(line));
  assert.deepEqual(await said(), []);
  await page.locator("input[type=file]").setInputFiles(drift("calm", "no-changes"));
  await sees(page.locator(".findings", { hasText: "New to check" }), "was deleted outside Terraform");
  assert.deepEqual(await said(), []);
});

test("the report and its comparison are accessible", async (t) => {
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
  for (const [file, fragment] of pages) await assertAccessible(await open(t, file, fragment));
});

test("the viewer adds at most 1 MB to a page", (t) => {
  const parts = readFileSync(fleet, "utf8").match(
    /<style>.*?<\/style>|<script>.*?<\/script>|<script [^>]*terragucci-viewer.*?<\/script>/gs,
  );
  assert.equal(parts.length, 3);
  const bytes = Buffer.byteLength(parts.join(""));
  t.diagnostic(`the viewer adds ${bytes} bytes`);
  assert.ok(bytes <= MAX_VIEWER_BYTES, `it adds ${bytes} bytes`);
});
