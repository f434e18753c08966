// What holds for every generated page. Importing it gives a test file its browser.
import assert from "node:assert/strict";
import { after, before } from "node:test";
import { pathToFileURL } from "node:url";
import axe from "axe-core";
import { launch } from "./support.mjs";

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

const isOwnVisit = (request) => request.isNavigationRequest() && request.url().startsWith("file:");

/** Opens a page from `file://`. The test fails if the page makes a request or logs an error. */
export async function open(t, file, fragment = "", options = {}) {
  const page = await browser.newPage(options);
  const [url, problems] = [pathToFileURL(file).href, []];
  page.setDefaultTimeout(20_000);
  page.on("request", (request) => request.url().startsWith(url) || isOwnVisit(request) || problems.push(request.url()));
  page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("dialog", (dialog) => problems.push(dialog.message()));
  t.after(() => page.close().then(() => assert.deepEqual(problems, [])));
  await page.goto(url + fragment);
  if (options.javaScriptEnabled !== false) await page.waitForSelector('html[data-viewer="ready"]');
  return page;
}

export const sees = (scope, text) => scope.getByText(text).first().waitFor();

async function seriousViolations(page, options) {
  // Describing and sending the nodes that pass would take longer than the checks do.
  const violations = await page.evaluate(
    async (own) => (await window.axe.run({ ...own, preload: false, resultTypes: ["violations"] })).violations,
    options,
  );
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  return serious.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
}

/** axe finds nothing serious in either theme, and a phone needs no sideways scrolling. */
export async function assertAccessible(page) {
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  await page.evaluate(axe.source);
  assert.deepEqual(await seriousViolations(page, {}), []);

  // The themes differ only in their colours.
  const light = await background();
  await page.emulateMedia({ colorScheme: "dark" });
  assert.notEqual(await background(), light);
  assert.deepEqual(await seriousViolations(page, { runOnly: ["color-contrast", "link-in-text-block"] }), []);

  await page.setViewportSize({ width: 360, height: 740 });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
}
