// How quickly the viewer starts and answers, beside a page that only parses the same report.
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { launch } from "../browser/support.mjs";
import { median } from "./measure.mjs";

const QUERIES = ["action:destroy", "type:aws_sqs_* -attr:tags", "retention", "nothing-has-this"];
const RUNS = 5;

/** Milliseconds from the start of navigation until the page says that it is ready. */
async function load(page, file) {
  await page.goto("about:blank");
  await page.goto(pathToFileURL(file).href);
  return (await page.waitForFunction(() => window.readyAt)).jsonValue();
}

/** Milliseconds from an event until the page has been updated and laid out again. */
function react(page, query) {
  return page.evaluate(async (query) => {
    const start = performance.now();
    if (query === undefined) {
      document.querySelector('#roots .stop[aria-expanded="false"], #changes .stop[aria-expanded="false"]').click();
    } else {
      const search = document.getElementById("search");
      search.value = query;
      search.dispatchEvent(new InputEvent("input", { bubbles: true }));
    }
    await new Promise((changed, fail) => {
      new MutationObserver(changed).observe(document.body, { childList: true, subtree: true, characterData: true });
      setTimeout(() => fail(new Error(`the page did not change for ${query}`)), 60_000);
    });
    document.body.getBoundingClientRect();
    return performance.now() - start;
  }, query);
}

export async function measureViewer(out) {
  const report = join(out, "report.html");
  const [island] = readFileSync(report, "utf8").match(/<script type="application\/json".*?<\/script>/s);
  const parseOnly = join(out, "parse-only.html");
  const script = `JSON.parse(document.scripts[0].textContent); document.documentElement.dataset.viewer = "ready"`;
  writeFileSync(parseOnly, `<!doctype html><meta charset="utf-8">${island}<script>${script}</script>`);

  const browser = await launch();
  const page = await browser.newPage();
  await page.addInitScript(() => {
    const note = () => {
      window.firstAt ??= performance.now();
      if (document.documentElement.dataset.viewer === "ready") window.readyAt ??= performance.now();
    };
    new MutationObserver(note).observe(document, { subtree: true, attributeFilter: ["data-viewer"] });
  });
  const samples = { parse: [], first: [], ready: [], search: [], unfold: [] };
  let nodes;
  for (let run = 0; run < RUNS; run++) {
    samples.parse.push(await load(page, parseOnly));
    samples.ready.push(await load(page, report));
    samples.first.push(await page.evaluate(() => window.firstAt));
    nodes = await page.evaluate(
      () => document.evaluate("count(//node())", document, null, XPathResult.NUMBER_TYPE).numberValue,
    );
    await page.locator("#changes .stop").first().click();
    samples.unfold.push(await react(page));
    const searches = [];
    for (const query of QUERIES) {
      searches.push(await react(page, query));
      // Or two searches that both find nothing would leave the page as it is.
      await react(page, "");
    }
    samples.search.push(Math.max(...searches));
  }
  await browser.close();
  const [parse, first, ready, search, unfold] = Object.values(samples).map(median);
  return {
    "ready ÷ JSON.parse": +(ready / parse).toFixed(2),
    "page, MB": Math.round(statSync(report).size / 1e6),
    "edits open, ms": Math.round(first),
    "ready, ms": Math.round(ready),
    "slowest search, ms": Math.round(search),
    "unfold, ms": Math.round(unfold),
    "DOM nodes": nodes,
  };
}
