// A reviewer's work from the first screen to the last edit. `firefox.test.mjs` runs it again.
import assert from "node:assert/strict";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { open, sees } from "./page.mjs";
import { amended, byId, estate, fleet, folder, retention } from "./reports.mjs";
import { terragucci } from "./support.mjs";

async function assertOnScreen(page, locator) {
  await locator.waitFor();
  const isOnScreen = (it) => it.getBoundingClientRect().top > 0 && it.getBoundingClientRect().top < innerHeight - 40;
  await page.waitForFunction(isOnScreen, await locator.elementHandle());
}

test("the first screen names what needs a person, in order", async (t) => {
  const page = await open(t, fleet, "", { viewport: { width: 1280, height: 720 } });
  const tops = [];
  for (const text of ["4 things to check", "aws_s3_bucket.legacy_index", "hash_key", "604800", "55 to update"]) {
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

test("an edit is shown once, and opens to its places, a place to its root, and a root to the whole object", async (t) => {
  const page = await open(t, estate);
  await sees(
    page.locator(".findings", { hasText: "To check" }),
    `129600. ${retention.places.length} others get 1209600`,
  );
  const block = page.locator("#changes .block", { hasText: "1209600" });
  assert.equal(await block.count(), 1);
  await block.getByRole("button", { name: `Show ${retention.places.length} places` }).click();
  const [{ root, address }] = retention.places;
  await block.locator("tr", { hasText: address }).getByRole("link", { name: root, exact: true }).click();
  const policy = byId(page, `root-${root}`).locator(".block", { hasText: "aws_iam_role_policy" }).first();
  await policy.getByRole("button", { name: "Show whole object" }).click();
  assert.match(await policy.locator(".line.add").innerText(), /sqs:ChangeMessageVisibility/);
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
  await page.evaluate(() => history.back());
  await sees(page, "The run at a glance");
  await page.getByRole("button", { name: "1 to destroy" }).click();
  await sees(page, "1 change in 1 of 12 roots.");
  assert.equal(await page.locator("#search").inputValue(), "action:delete");
  await page.locator("#search").fill("action:dlete");
  await sees(page, "one of create, update");
});

test("the keyboard searches, walks, folds and helps", async (t) => {
  const page = await open(t, fleet);
  const focused = () => page.evaluate(() => document.activeElement.id || document.activeElement.textContent);
  for (const key of ["j", "j", "j", "k"]) await page.keyboard.press(key);
  assert.match(await focused(), /^8 roots/);
  await page.keyboard.press("Enter");
  await page.waitForFunction(() => location.hash.length > 1);
  await page.reload();
  await page.getByRole("button", { name: /^8 roots/, expanded: false }).waitFor();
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
  await sees(page, "1 new thing to check; 3 roots changed.");
  const moved = await page.locator(".findings", { hasText: "New or altered edits" }).locator("li").allInnerTexts();
  const reasons = [/envs\/dev\/payments.*db_password.*hidden/s, /envs\/prod\/payments.*864000.*was.*604800/s];
  assert.equal(moved.length, reasons.length);
  reasons.forEach((reason, at) => assert.match(moved[at], reason));
  await sees(page.locator(".findings", { hasText: "No longer planned" }), /aws_s3_bucket.legacy_index.* is destroyed/);
  await page.getByRole("button", { name: "Swap sides" }).click();
  await sees(page.locator(".findings", { hasText: "New to check" }), /aws_s3_bucket.legacy_index.* is destroyed/);
  await page.getByRole("button", { name: "Show report" }).click();
  await sees(page, "The run at a glance");
});

test("a destroy is found by its values and opens whole, and each place has its own", async (t) => {
  const page = await open(t, fleet);
  await page.locator("#search").fill("arn:aws:s3:::acme-prod-search-legacy-index");
  await sees(page, "1 change in 1 of 12 roots.");
  const values = await page.locator("#changes .whole").innerText();
  assert.match(values, /- bucket: "acme-prod-search-legacy-index".*- id: /s);

  await page.locator("#search").fill("type:aws_sqs_queue attr:message_retention_seconds");
  const block = page.locator("#changes .block", { hasText: "1209600" });
  await block.getByRole("button", { name: "Show whole object" }).click();
  await sees(block, 'name: "acme-dev-');
  await block.getByLabel("The values of").selectOption({ index: 6 });
  await sees(block, 'name: "acme-staging-');
  assert.equal(await block.getByText('name: "acme-dev-').count(), 0);
});

test("marks are kept, and after a new push only what changed is unread", async (t) => {
  const pushed = join(folder, "pushed.html");
  copyFileSync(fleet, pushed);
  const page = await open(t, pushed);
  const boxes = await page.locator(".mark input").count();
  await sees(page, `0 of ${boxes} read`);
  assert.equal(await page.locator(".findings .mark input").count(), 4);
  const unread = page.locator(".mark input:not(:checked)");
  while ((await unread.count()) > 0) await unread.first().click();
  await page.reload();
  await sees(page, `${boxes} of ${boxes} read`);
  copyFileSync(amended, pushed);
  await page.reload();
  await sees(page, /^\d+ of \d+ read$/);
  const left = await page.locator(":is(.block, .findings li):has(.mark input:not(:checked))").allInnerTexts();
  assert.ok(left.length > 0 && left.every((text) => /864000|Forgotten|db_password/.test(text)), left.join("\n\n"));
  const now = await page.locator(".mark input").count();
  await sees(page, `${now - left.length} of ${now} read`);
});

test("a link leads to its root wherever that stands, and says so if there is none", async (t) => {
  const page = await open(t, estate, "#?q=is:changed");
  await page
    .getByRole("button", { name: /^Show the other \d+$/ })
    .last()
    .press("Enter");
  const folds = page.locator("#roots .fold");
  await folds.nth(40).waitFor();
  assert.ok(await folds.nth(25).evaluate((it) => it.contains(document.activeElement)), "the focus is lost");
  const id = await folds.nth(40).getAttribute("id");
  await folds.nth(40).locator(".stop").click();
  await page.waitForFunction(() => location.hash.includes("fold="));
  await page.reload();
  await byId(page, id).locator(".body").waitFor();

  await page.evaluate((id) => (location.hash = id), id);
  await sees(page, "The run at a glance");
  await assertOnScreen(page, byId(page, id));
  await page.evaluate(() => (location.hash = "root-envs/gone"));
  await assertOnScreen(page, page.getByText("This report has no root"));
});

test("Back goes through the searches one by one", async (t) => {
  const page = await open(t, fleet);
  for (const query of ["action:delete", "is:outlier", "604800"]) {
    await page.locator("#search").fill(query);
    await page.waitForFunction((query) => location.hash.endsWith(query), query);
  }
  for (const query of ["is:outlier", "action:delete", ""]) {
    await page.evaluate(() => history.back());
    await page.waitForFunction((query) => document.getElementById("search").value === query, query);
  }
});

test("the older report is Old, and a search narrows the comparison", async (t) => {
  const later = join(folder, "later.json");
  const json = readFileSync(join(folder, "after/report.json"), "utf8");
  writeFileSync(later, json.replace(/"finished": "[^"]*"/, '"finished": "2027-01-01T00:00:00.000Z"'));
  const page = await open(t, fleet);
  await page.locator("input[type=file]").setInputFiles(later);
  await sees(page, "1 new thing to check; 3 roots changed.");
  assert.match(await page.locator(".sides").innerText(), /Old\s*this page.*New\s*later.json/s);
  await page.locator("#search").fill("type:aws_sqs_queue");
  await sees(page, "Only what matches the search.");
  const shown = await page.locator(".findings").allInnerTexts();
  assert.equal(shown.length, 1);
  assert.match(shown[0], /864000/);
  assert.doesNotMatch(shown[0], /db_password/);
  await page.locator("input[type=file]").setInputFiles(amended);
  await sees(page, "this order is a guess");
});

test("an item opens to its change, and the edits are counted as in the note", async (t) => {
  const page = await open(t, fleet);
  const item = page.locator(".findings li", { hasText: "legacy_index" });
  await item.getByRole("button", { name: "Show the change" }).click();
  await sees(item.locator(".whole"), 'bucket: "acme-prod-search-legacy-index"');
  assert.equal(await page.locator("#changes .block", { hasText: /legacy_index|604800/ }).count(), 0);
  const [, count] = readFileSync(join(folder, "before/note.md"), "utf8").match(/### Other edits \((\d+)\)/);
  assert.equal(await page.locator("#changes > h2 .count").innerText(), count);
});
