import assert from "node:assert/strict";
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import axe from "axe-core";
import { serve, visit } from "./server.mjs";
import { dist, fixture, launch, scratch, terragucci } from "./support.mjs";

const folder = scratch();
const [fleet, amended] = ["before", "after"].map((side) => fixture(`terraform/fleet/${side}`));
const url = await serve(join(dist, "www"), "/some/deep%20prefix/");
let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

function report(name, input, finished) {
  terragucci("report", input, "--out", join(folder, name));
  const json = readFileSync(join(folder, name, "report.json"), "utf8");
  writeFileSync(join(folder, `${name}.json`), json.replace(/"finished": "[^"]*"/, `"finished": "${finished}"`));
  return JSON.parse(json);
}
const native = report("first", fleet, "2026-03-01T00:00:00Z");
report("second", amended, "2026-03-03T00:00:00Z");

const sees = (page, text) => page.getByText(text).first().waitFor();
const press = (page, name) => page.getByRole("button", { name }).click();

async function open(t) {
  const page = await visit(t, browser, url);
  await sees(page, "Drop plans");
  return page;
}

/** A drop as the operating system makes it, with real files and folders. */
async function drop(page, ...files) {
  const session = await page.context().newCDPSession(page);
  for (const type of ["dragEnter", "dragOver", "drop"]) {
    await session.send("Input.dispatchDragEvent", {
      type,
      x: 300,
      y: 300,
      data: { items: [], files, dragOperationsMask: 1 },
    });
  }
}

async function save(page, name) {
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, `Save ${name}`)]);
  assert.equal(download.suggestedFilename(), name);
  await download.saveAs(join(folder, name));
  return readFileSync(join(folder, name), "utf8");
}

test("a dropped fleet shows its items, and saves a page that works offline", async (t) => {
  const page = await open(t);
  await drop(page, fleet);
  await sees(page, /4 things to check/);
  await sees(page.locator("#changes"), "sqs:ChangeMessageVisibility");
  const saved = JSON.parse(await save(page, "report.json"));
  assert.equal(saved.groups.length, 7);
  assert.deepEqual([saved.edits, saved.groups, saved.change_set], [native.edits, native.groups, native.change_set]);
  assert.match(await save(page, "note.md"), /envs\/prod/);
  assert.doesNotMatch(await save(page, "report.html"), /CANARY/);
  terragucci("verify", join(folder, "report.html"));

  const offline = await browser.newPage({ offline: true });
  await offline.goto(pathToFileURL(join(folder, "report.html")).href);
  await offline.waitForSelector('html[data-viewer="ready"]');
  await sees(offline, /4 things to check/);
});

test("two reports are compared, the older one first, in whichever order they come", async (t) => {
  const page = await open(t);
  await drop(page, join(folder, "second.json"), join(folder, "first/report.html"));
  await sees(page, "What moved");
  await sees(page, /New\s*second.json/);
  const expected = terragucci("diff", join(folder, "first"), join(folder, "second.json"), "--format", "markdown");
  assert.equal(await save(page, "note.md"), expected);
  assert.match(await save(page, "report.html"), /id="terragucci-baseline"/);
  await press(page, "Swap sides");
  await sees(page, "1 new thing to check");
  assert.match(await save(page, "note.md"), /1 new thing to check/);
  await press(page, "Show report");
  assert.equal(await save(page, "note.md"), readFileSync(join(folder, "second/note.md"), "utf8"));
});

test("Back leaves a report for the first screen, and Forward brings it back", async (t) => {
  const page = await open(t);
  await drop(page, ...readdirSync(join(folder, "first")).map((name) => join(folder, "first", name)));
  await sees(page, /4 things to check/);
  await page.goBack();
  await sees(page, "Drop plans");
  await page.goForward();
  await sees(page, /4 things to check/);
});

test("folders that hold roots of the same names are told apart", async (t) => {
  const page = await open(t);
  await drop(page, join(fleet, "envs/dev"), join(fleet, "envs/prod"));
  await sees(page, "each root starts with its folder's");
  await sees(page, "prod/search");
});

test("the viewer's own Compare button changes what is saved", async (t) => {
  const page = await open(t);
  await page.getByLabel("Choose a folder").setInputFiles(amended);
  await page.getByLabel("Compare…").setInputFiles(join(folder, "first.json"));
  await sees(page, /New\s*after/);
  assert.equal(await page.getByText("different projects").count(), 0);
  assert.match(await save(page, "report.html"), /id="terragucci-baseline"/);
  await press(page, "Start over");
  await drop(page, join(folder, "first"));
  await sees(page, /4 things to check/);
});

test("the examples open, and both screens pass axe", async (t) => {
  const page = await open(t);
  const violations = async () => {
    await page.evaluate(axe.source);
    return (await page.evaluate(() => window.axe.run())).violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
  };
  assert.deepEqual(await violations(), []);
  await press(page, "Try an example");
  await sees(page, /4 things to check/);
  assert.deepEqual(await violations(), []);
  await press(page, "Start over");
  await press(page, "Try a comparison");
  await sees(page, "What moved");
});

test("Start over frees the report", async (t) => {
  const PADDING_BYTES = 2_000_000;
  // A reader keeps the fields that it does not know, so this one is held in memory as long as the report is.
  writeFileSync(join(folder, "large.json"), JSON.stringify({ ...native, padding: "x".repeat(PADDING_BYTES) }));
  const page = await open(t);
  /** Opens and leaves the report, and returns the size of the module's memory, which never shrinks. */
  const memoryAfter = async (rounds) => {
    for (let round = 0; round < rounds; round++) {
      await drop(page, join(folder, "large.json"));
      await press(page, "Start over");
      await sees(page, "Drop plans");
    }
    // The module has started already, so this only returns its exports.
    return page.evaluate(async () => (await (await import("./terragucci-www.js")).default()).memory.buffer.byteLength);
  };
  const settled = await memoryAfter(2);
  assert.ok(settled > PADDING_BYTES);
  const growth = (await memoryAfter(6)) - settled;
  assert.ok(growth < 2 * PADDING_BYTES, `six more reports took ${growth} more bytes`);
});

test("a wrong drop says why, as text, and the next one works", async (t) => {
  const page = await open(t);
  const name = "<img src=x onerror=alert(1)>.json";
  writeFileSync(join(folder, name), '{"format_version":"1.2","resource_changes":[');
  await drop(page, join(folder, name));
  await sees(page.getByRole("alert"), name);
  await drop(page, ...["first.json", "second.json", "first/report.html"].map((file) => join(folder, file)));
  await sees(page, "these are 3 reports");
  await drop(page, fleet);
  await sees(page, /4 things to check/);
  assert.equal(await page.getByRole("alert").count(), 0);
});

test("a folder's config hides what it names", async (t) => {
  mkdirSync(join(folder, "configured"));
  const change = {
    address: "a.b",
    change: { actions: ["create"], after: { motto: "carpe-diem-2026", size: "extra-large" } },
  };
  writeFileSync(join(folder, "configured/plan.json"), JSON.stringify({ resource_changes: [change] }));
  writeFileSync(join(folder, "configured/terragucci.yml"), "redact:\n  names: [motto]\n");
  const page = await open(t);
  await drop(page, join(folder, "configured"));
  const json = await save(page, "report.json");
  assert.match(json, /extra-large/);
  assert.doesNotMatch(json, /carpe-diem/);
});

test("long work shows its progress, and can be cancelled while it runs", async (t) => {
  for (let copy = 0; copy < 100; copy++) cpSync(fleet, join(folder, "estate", `team${copy}`), { recursive: true });
  const page = await open(t);
  await drop(page, join(folder, "estate"));
  // Clicked by the page itself, which it can do only if its thread is free while the engine works.
  await page.waitForFunction(() => {
    const work = document.querySelector(".work:has(progress[max])");
    work?.querySelector("button").click();
    return work;
  });
  await page.locator(".work").waitFor({ state: "detached" });
  await sees(page, "Drop plans");
  await drop(page, join(folder, "estate"));
  await sees(page, /1,200 roots/);
});

test("a folder's plans count, and not the old report among them", async (t) => {
  cpSync(fleet, join(folder, "stale"), { recursive: true });
  cpSync(join(folder, "second.json"), join(folder, "stale/report.json"));
  cpSync(join(fleet, "envs/prod/search/plan.json"), join(folder, "flat/search.json"));
  cpSync(join(folder, "second.json"), join(folder, "flat/report.json"));
  for (const name of ["stale", "flat"]) {
    const page = await open(t);
    await drop(page, join(folder, name));
    await sees(page, "not from its report.json");
    await sees(page, /aws_s3_bucket.legacy_index.* is destroyed/);
  }
});

test("plans on a report are added, compared or opened, roots are edited, and nothing unsaved is lost", async (t) => {
  const page = await open(t);
  await press(page, "Try an example");
  await sees(page, /4 things to check/);
  await drop(page, join(fleet, "envs/dev/search/plan.json"));
  await sees(page, /in 1 root\b/);
  await drop(page, join(fleet, "envs/prod/search/plan.json"));
  await press(page, "Add to this report");
  await sees(page, /in 2 roots\b/);
  await press(page, "Edit the list of roots");
  await page.getByLabel("New name").fill("dev/search");
  await press(page, "Rename");
  await page.locator('[id="root-dev/search"]').waitFor();
  await press(page, "Edit the list of roots");
  await page.getByLabel("Root", { exact: true }).selectOption({ index: 1 });
  await press(page, "Remove");
  await sees(page, "2 roots renamed or removed");

  await drop(page, amended);
  await press(page, "Compare with this report");
  await sees(page, "What moved");
  await drop(page, fleet);
  await press(page, "Open in its place");
  await sees(page, /4 things to check/);
  await press(page, "Reopen plan.json and 1 more");
  await sees(page, "2 roots renamed or removed");
  assert.deepEqual(
    JSON.parse(await save(page, "report.json")).roots.map(({ path }) => path),
    ["dev/search"],
  );
});

/** Writes a plan that destroys `address`, and returns its path. */
function destroying(path, address, before = {}) {
  mkdirSync(dirname(join(folder, path)), { recursive: true });
  const change = { address, change: { actions: ["delete"], before } };
  writeFileSync(join(folder, path), JSON.stringify({ resource_changes: [change] }));
  return join(folder, path);
}

async function destroyedByRoot(page) {
  const { roots } = JSON.parse(await save(page, "report.json"));
  return Object.fromEntries(roots.map(({ path, changes, error }) => [path, error ?? changes[0].address]));
}

async function add(page, path, roots) {
  await drop(page, path);
  await press(page, "Add to this report");
  await sees(page, new RegExp(`in ${roots} roots?\\b`));
}

/** Without a name, the root is removed. */
async function rename(page, position, name) {
  await press(page, "Edit the list of roots");
  await page.getByLabel("Root", { exact: true }).selectOption({ index: position });
  if (name) await page.getByLabel("New name").pressSequentially(name);
  await press(page, name ? "Rename" : "Remove");
  await page.getByRole("button", { name: "Edit the list of roots" }).waitFor();
}

test("a name stays with its plan, whatever is added, removed or written over", async (t) => {
  const page = await open(t);
  await drop(page, dirname(destroying("names/first/plan.json", "a.dev")));
  await rename(page, 0, "envs/jk?");
  await add(page, destroying("names/plan.json", "a.prod"), 2);
  await add(page, destroying("names/plan.json", "a.third"), 3);
  const three = { "envs/jk?": "a.dev", plan: "a.prod", "plan-2": "a.third" };
  assert.deepEqual(await destroyedByRoot(page), three);

  await rename(page, 1);
  await add(page, destroying("names/plan.json", "a.fourth"), 3);
  assert.deepEqual(Object.values(await destroyedByRoot(page)), ["a.dev", "a.third", "a.fourth"]);
  await press(page, "Undo");
  await sees(page, "1 root renamed or removed");
  assert.deepEqual(await destroyedByRoot(page), { ...three, "plan-3": "a.fourth" });
});

test("a folder that is chosen for a comparison gets the report's config and names, and saving it saves both", async (t) => {
  const page = await open(t);
  const first = dirname(destroying("sides/first/plan.json", "a.old", { motto: "carpe-diem-2026" }));
  writeFileSync(join(first, "terragucci.yml"), "redact:\n  names: [motto]\n");
  await drop(page, first);
  await rename(page, 0, "dev");
  const second = dirname(destroying("sides/second/plan.json", "a.new", { motto: "carpe-noctem-2027" }));
  await page.getByLabel("Add a folder…").setInputFiles(second);
  await press(page, "Compare with this report");
  await sees(page, "1 root changed");
  await sees(page, "Not saved");
  await save(page, "report.html");
  await page.getByText("Not saved").waitFor({ state: "detached" });
  await press(page, "Show report");
  await press(page, "Show the change");
  await sees(page.locator(".whole"), "motto");
  assert.doesNotMatch(await page.locator("main").innerText(), /carpe/);
  assert.deepEqual(await destroyedByRoot(page), { dev: "a.new" });
});

test("Cancel stops a save", async (t) => {
  const page = await open(t);
  await drop(page, join(folder, "first.json"));
  const downloads = [];
  page.on("download", (download) => downloads.push(download.suggestedFilename()));
  await page.getByRole("button", { name: "Save report.html" }).evaluate(async (button) => {
    button.click();
    while (!document.querySelector(".work")) await new Promise((resume) => setTimeout(resume));
    document.querySelector(".work button").click();
  });
  await save(page, "note.md");
  await save(page, "report.json");
  assert.deepEqual(downloads, ["note.md", "report.json"]);
});

test("Save leaves a read running, and after Cancel the page needs no network", async (t) => {
  const page = await open(t);
  await drop(page, join(folder, "first.json"));
  await sees(page, /4 things to check/);
  await page.context().setOffline(true);
  const read = async () => {
    await drop(page, join(folder, "estate"));
    await press(page, "Open in its place");
    await page.locator(".work progress[max]").waitFor();
  };
  await read();
  await page.keyboard.press("Escape");
  await page.locator(".work").waitFor({ state: "detached" });
  await read();
  assert.match(await save(page, "note.md"), /12 roots/);
  await sees(page, /1,200 roots/);
});

test("a module that does not load is an error on the page", async (t) => {
  for (const file of ["terragucci-www_bg.wasm", "terragucci-www.js", "worker.js"]) {
    const page = await browser.newPage();
    t.after(() => page.close());
    await page.route(`**/${file}`, (route) => route.abort());
    await page.goto(url);
    await sees(page.getByRole("alert"), "This page could not start");
  }
});
