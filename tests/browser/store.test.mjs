import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, existsSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { assertAccessible, open, sees } from "./page.mjs";
import { binary, fixture, scratch, terragucci } from "./support.mjs";

const HOSTILE = "<img src=x onerror=alert(1)></script>";
const folder = scratch();
const store = join(folder, "store");
const read = (key) => JSON.parse(readFileSync(join(store, key), "utf8"));
cpSync(fixture("stores/0.1"), store, { recursive: true });

terragucci(
  "report",
  fixture("terraform/fleet/before"),
  "--project",
  HOSTILE,
  "--commit",
  "a#b",
  "--out",
  join(folder, "run"),
);
const run = JSON.parse(readFileSync(join(folder, "run/report.json"), "utf8"));
run.run.author = "grace";
run.run.job_url = "javascript:alert(1)";
writeFileSync(join(folder, "run/report.json"), JSON.stringify(run));

const aDayLater = String(Math.floor(Date.parse(read("estate.json").generated) / 1000) + 86_400 + 60);
for (const command of [["reindex"], ["upload", "run"], ["audit"], ["estate"]]) {
  const env = { PATH: process.env.PATH, SOURCE_DATE_EPOCH: aDayLater };
  const ran = spawnSync(binary, [...command, "--bucket", store], { cwd: folder, env, encoding: "utf8" });
  assert.equal(ran.status, 0, ran.stderr);
}

const NETWORK = "example.com/acme/network";
const waiting = read("estate.json").projects.find(({ project }) => project === NETWORK).waiting[0];
const VIEW = `${NETWORK}/runs/${waiting.commit}/run.html`;
const PAGES = ["index.html", `${NETWORK}/index.html`, "estate.html", VIEW, "history.html", "audit.html", "dora.html"];
const rows = (page, panel) => page.locator(`#${panel} tbody tr`);
const target = async (link) => new URL(await link.evaluate((it) => it.href));

test("the index is searched, keeps the search in its address, and compares a run with the one before", async (t) => {
  const page = await open(t, join(store, "index.html"));
  assert.equal(await rows(page, "runs").count(), read("index.json").reports.length);
  await sees(page, "host runs");
  assert.ok(
    await page.locator("#runs .table").evaluate((it) => it.scrollWidth <= it.clientWidth),
    "a column is cut off",
  );
  await page.keyboard.press("/");
  await page.keyboard.type("NETWORK drift -drifted");
  await page.waitForURL(/q=NETWORK%20drift%20-drifted$/);
  await page.reload();
  await sees(page, "Only what matches");
  assert.equal(await rows(page, "runs").count(), 1);
  const comparison = await open(t, fileURLToPath(await target(page.getByRole("link", { name: "compare" }))));
  await sees(comparison, "local_file.hosts");
  await page.fill("#search", "no such run");
  await sees(page, "Nothing matches");
});

test("the estate leads with what waits, and for how long, and draws the reads between projects", async (t) => {
  const page = await open(t, join(store, "estate.html"));
  assert.equal(await page.locator("article").first().getAttribute("id"), "waiting");
  assert.match(await rows(page, "waiting").innerText(), /network\s+wave 2\s+dns\s+\w{8}\s+1 d/);
  assert.match(await rows(page, "stale").innerText(), /dns\s+base\s+stale/);
  assert.deepEqual(await page.locator("#graph svg text").allTextContents(), [
    "network: base",
    "network: dns",
    "apps: web",
  ]);
  assert.match(await rows(page, "types").first().innerText(), /terraform_data\s+2/);
  await page.getByRole("button", { name: "State versions" }).click();
  await sees(page, "base/terraform.tfstate");

  await page.fill("#search", "local_file.hosts");
  const link = await target(rows(page, "resources").getByRole("link"));
  const history = await open(t, fileURLToPath(link), link.hash);
  await sees(history, "One resource");
  assert.deepEqual(await rows(history, "changes").locator("td:last-child").allInnerTexts(), ["ada", "ada"]);
  await history.getByRole("link", { name: "Show all" }).click();
  await sees(history, "from terraform_data.a");
});

test("a commit's view, the audit trail and the metrics say what their documents hold", async (t) => {
  const view = await open(t, join(store, VIEW));
  await sees(view, "Wave 2 stopped for an approval");
  await sees(view, "terragucci approve wave-2 --plan jcs1-sha256:");
  const audit = await open(t, join(store, "audit.html"), "#?q=approval ada");
  assert.equal(await rows(audit, "events").count(), 3);
  const dora = await open(t, join(store, "dora.html"));
  assert.equal(await dora.locator("figure li").count(), 4 * 8);
  const bars = dora.locator("figure").first().locator("i");
  const figures = read("dora.json").estate.trend.map((week) => String(week.deployments));
  assert.deepEqual(await bars.allInnerTexts(), figures);
  assert.ok((await bars.nth(figures.findIndex((figure) => figure !== "0")).boundingBox()).height > 50);
});

test("every link of the store leads to a page of it or to the web, and every page leads up to the estate", async (t) => {
  const page = await open(t, join(store, "estate.html"));
  const seen = new Set([join(store, "estate.html")]);
  for (const file of seen) {
    await page.goto(pathToFileURL(file).href);
    await page.waitForSelector('html[data-viewer="ready"]');
    if (!file.includes("/20")) {
      const closed = page.locator('.stop[aria-expanded="false"]');
      while ((await closed.count()) > 0) await closed.first().click();
      // A trial click fails if anything lies over the link.
      for (const link of await page.locator("tbody tr:first-child td:has(a)").all())
        await link.locator("a").first().click({ trial: true });
    }
    assert.equal(await page.locator("img").count(), 0);
    const links = await page.locator("a[href]").evaluateAll((all) => all.map((link) => link.href));
    const files = links.filter((href) => !href.startsWith("https://")).map((href) => fileURLToPath(href));
    assert.ok(files.includes(join(store, "estate.html")), `${file} does not lead up`);
    for (const linked of files.filter((it) => !it.includes("/roots/"))) {
      assert.ok(existsSync(linked), `${file}: ${linked}`);
      if (linked.endsWith(".html")) seen.add(linked);
    }
  }
  assert.ok(seen.size > 25, `only ${seen.size} pages were reached`);
});

test("without scripts the links lead somewhere too, and users' text stays text", async (t) => {
  for (const key of PAGES) {
    const page = await open(t, join(store, key), "", { javaScriptEnabled: false });
    assert.ok((await page.locator("td").count()) > 0, key);
    assert.equal(await page.locator("img").count(), 0);
    for (const href of await page.locator("a").evaluateAll((all) => all.map((link) => link.href)))
      assert.ok(href.startsWith("https://") || existsSync(fileURLToPath(href)), `${key}: ${href}`);
    if (key === "estate.html") await sees(page, HOSTILE);
  }
});

test("a full commit finds its runs, they name their author, and a phone keeps the headings", async (t) => {
  const page = await open(t, join(store, "index.html"), `#?q=${waiting.commit}`, {
    viewport: { width: 360, height: 740 },
  });
  const own = read("index.json").reports.filter(({ commit }) => commit === waiting.commit);
  assert.equal(await rows(page, "runs").count(), own.length);
  const heading = await rows(page, "runs")
    .locator("td")
    .first()
    .evaluate((it) => getComputedStyle(it, "::before").content);
  assert.match(heading, /Finished/);
  await page.fill("#search", "grace");
  await sees(rows(page, "runs"), HOSTILE);
  const audit = await open(t, join(store, "audit.html"), "#?q=applied ada");
  const column = (head) => rows(audit, "events").first().locator(`td[data-head="${head}"]`).allInnerTexts();
  assert.deepEqual([await column("Approved by"), (await column("Who")).join("")], [["ada"], ""]);
  assert.match((await column("Commit"))[0], /^[0-9a-f]{8}/);
});

test("the pages are accessible", async (t) => {
  for (const key of PAGES) await assertAccessible(await open(t, join(store, key)));
});

test("a page holds its document for sed, and no report holds a store's viewer", () => {
  const page = (path) => readFileSync(path, "utf8");
  const inline = page(join(store, "estate.html")).split('id="terragucci-estate">\n')[1].split("\n")[0];
  assert.deepEqual(JSON.parse(inline), read("estate.json"));
  assert.ok(readdirSync(store).includes("index.html") && !page(join(folder, "run/report.html")).includes(".weeks"));
});

test("a search finds a waiting root, and the history follows a resource through its move", async (t) => {
  const estate = await open(t, join(store, "estate.html"));
  await estate.locator("#search").pressSequentially("waiting dns");
  await sees(estate, "Only what matches");
  assert.equal(await rows(estate, "waiting").count(), 1);

  const history = await open(t, join(store, "history.html"));
  await history.getByRole("link", { name: "terraform_data.b" }).click();
  await sees(history, "One resource");
  assert.match(await rows(history, "changes").last().innerText(), /terraform_data\.a.*create/s);
});

test("on a phone no two labels of a chart overlap", async (t) => {
  const page = await open(t, join(store, "dora.html"), "", { viewport: { width: 360, height: 740 } });
  const boxes = await page
    .locator(".weeks li :is(.number, .muted)")
    .evaluateAll((labels) => labels.map((label) => label.getBoundingClientRect().toJSON()));
  const overlaps = (a, b) =>
    a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom - 1 && b.top < a.bottom - 1;
  assert.ok(boxes.length > 16 && !boxes.some((a) => boxes.some((b) => overlaps(a, b))));
});
