// What a reviewer must be able to rely on: marks, links and searches that never mislead.
import assert from "node:assert/strict";
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { open, sees } from "./page.mjs";
import { amended, byId, create, fleet, folder, plans, report } from "./reports.mjs";

const update = (address, before, after, more) => ({ address, change: { actions: ["update"], before, after, ...more } });
const destroy = (address, before) => ({ address, change: { actions: ["delete"], before } });
const focused = (page) => page.evaluate(() => document.activeElement.textContent);
const isOnScreen = (it) => it.getBoundingClientRect().top >= 0 && it.getBoundingClientRect().top < innerHeight - 40;

/** Marks all that `first` shows, and returns the page once `second` has taken its place. */
async function readThenPushed(t, first, second) {
  const pushed = join(folder, `${t.name.length}.html`);
  copyFileSync(first, pushed);
  const page = await open(t, pushed);
  await page.locator(".mark input").first().click();
  await page.reload();
  await sees(page, /^1 of \d+ read$/);
  copyFileSync(second, pushed);
  await page.reload();
  await page.waitForSelector('html[data-viewer="ready"]');
  return page;
}

test("a secret that changes again is unread", async (t) => {
  const marks = { before_sensitive: { password: true }, after_sensitive: { password: true } };
  const [first, second] = ["two", "three"].map((word) =>
    plans(word, { app: [update("a.db", { password: "CANARY-one" }, { password: `CANARY-${word}` }, marks)] }),
  );
  writeFileSync(second, readFileSync(second, "utf8").replaceAll("T09:00:00", "T10:00:00"));
  await sees(await readThenPushed(t, first, second), "0 of 1 read");
});

test("in a large report, so is the destroy of another object at the same address", async (t) => {
  const [first, second] = ["dev", "prod"].map((zone) => {
    const page = plans(`large-${zone}`, { app: [destroy("a.b", { zone })] });
    const padded = readFileSync(page, "utf8").replace('"minor":', `"padding": "${"x".repeat(9 << 20)}", "minor":`);
    writeFileSync(page, padded);
    return page;
  });
  await sees(await readThenPushed(t, first, second), "0 of 1 read");
});

test("items that read alike have a mark each, and what is marked still opens", async (t) => {
  const page = await open(t, fleet);
  const item = page.locator(".findings li", { hasText: "legacy_index" });
  await item.getByLabel("Read").click();
  await item.getByRole("button", { name: "Show the change" }).click();
  await sees(item.locator(".whole"), "acme-prod-search-legacy-index");
  const block = page.locator("#changes .block", { hasText: "1209600" });
  await block.getByLabel("Read").click();
  await block.getByText("1209600").first().waitFor({ state: "hidden" });
  await block.getByRole("button", { name: "Show again" }).click();
  await block.getByText("1209600").first().waitFor();
});

const many = Array.from({ length: 90 }, (_, at) => create(`type${at}.a`, { size: at }));
const guarded = update("aws_db_instance.z", { deletion_protection: true }, { deletion_protection: false });
const roots = Object.fromEntries(Array.from({ length: 40 }, (_, at) => [`r${at}`, [create("a.b", { size: 1 })]]));
const crowded = plans("crowded", { ...roots, big: [...many, { ...guarded, type: "aws_db_instance" }] });

test("a finding leads to its change, which shows it, and Back returns to the link", async (t) => {
  const page = await open(t, crowded);
  const title = await page.locator(".findings li strong").first().innerText();
  await page.getByRole("link", { name: "Go to it" }).first().press("Enter");
  const block = page.locator(".block.linked");
  await sees(block, title);
  await page.waitForFunction(isOnScreen, await block.elementHandle());
  assert.match(await focused(page), /aws_db_instance\.z/);
  await page.goBack();
  await page.waitForFunction(() => document.activeElement.textContent === "Go to it");

  await page.evaluate(() => (location.hash = "root-big?at=type89.a"));
  await sees(block, "type89.a");
});

test("the link of an opened root lands on it", async (t) => {
  const page = await open(t, crowded);
  await byId(page, "root-r20").locator(".stop").click();
  await page.waitForFunction(() => location.hash.includes("r20"));
  const other = await open(t, crowded, new URL(page.url()).hash);
  await other.waitForFunction(isOnScreen, await byId(other, "root-r20").elementHandle());
  assert.match(await focused(other), /^r20/);
});

test("a search finds what a finding prints, and says that a rule is misspelt", async (t) => {
  const page = await open(t, fleet);
  await page.locator("#search").pressSequentially('"data is lost"');
  await sees(page, "2 changes in 2 of 12 roots.");
  await page.locator("#search").fill("rule:data-los");
  await sees(page, "did you mean `data-loss`?");
});

test("a search in a comparison still names the roots", async (t) => {
  const page = await open(t, amended);
  await page.locator("input[type=file]").setInputFiles(fleet);
  await page.locator("#search").pressSequentially("864000");
  await sees(page, "Only what matches the search.");
  await sees(page.locator(".findings"), "envs/prod/payments");
});

test("the count of drifted roots opens their drift", async (t) => {
  mkdirSync(join(folder, "plans/drifted"), { recursive: true });
  const plan = {
    resource_changes: [create("a.new", { size: 1 })],
    resource_drift: [update("a.edited", { owner: "us" }, { owner: "someone-else" })],
    relevant_attributes: [{ resource: "a.edited", attribute: ["owner"] }],
  };
  writeFileSync(join(folder, "plans/drifted/plan.json"), JSON.stringify(plan));
  const page = await open(t, report("drifted", join(folder, "plans/drifted")));
  await page.getByRole("button", { name: "1 drifted root" }).click();
  await sees(page.locator("#changes .findings").first(), "someone-else");
});

test("a failed apply counts what it did", async (t) => {
  const hook = (type, addr) => ({ type, hook: { resource: { addr }, action: "create" } });
  const stream = [
    { type: "version", tofu: "1.11.0", ui: "1.2" },
    hook("apply_start", "a.one"),
    hook("apply_complete", "a.one"),
    hook("apply_start", "a.two"),
    hook("apply_errored", "a.two"),
    { type: "diagnostic", "@level": "error", diagnostic: { severity: "error", summary: "No quota" } },
  ];
  plans("failed", { app: ["a.one", "a.two", "a.three"].map((address) => create(address, { size: 1 })) });
  const lines = stream.map((line) => JSON.stringify({ "@level": "info", "@module": "tofu.ui", ...line }));
  writeFileSync(join(folder, "plans/failed/app/apply.jsonl"), lines.join("\n"));
  const page = await open(t, report("failed", join(folder, "plans/failed")));
  await sees(byId(page, "root-app"), "+ 1 of 3 create");
});
