// Writes the README's picture: node tests/browser/screenshot.mjs
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { fixture, launch, repository, scratch, terragucci } from "./support.mjs";

const [plans, out] = [fixture("terraform/outage/plans"), scratch()];
terragucci("report", plans, "--out", out, "--project", "example.com/acme/infra", "--commit", "4f1a9c0e2b7d");
const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1100, height: 800 } });
await page.goto(pathToFileURL(join(out, "report.html")).href);
await page.waitForSelector('html[data-viewer="ready"]');
await page.screenshot({ path: join(repository, "docs/viewer.png") });
await browser.close();
