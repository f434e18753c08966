// The binary and real browsers, for the tests in JavaScript, the benchmark and the screenshot.
import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";
// Later releases of Playwright send a command that Debian's Firefox does not know.
import { firefox } from "playwright-firefox-driver";

export const repository = fileURLToPath(new URL("../..", import.meta.url));
const target = resolve(repository, process.env.CARGO_TARGET_DIR ?? "target");
export const binary = process.env.TERRAGUCCI ?? join(target, "release/terragucci");
export const dist = join(target, "dist");
export const fixture = (path) => join(repository, "tests/fixtures", path);

export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "terragucci-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function terragucci(...args) {
  const env = { PATH: process.env.PATH, SOURCE_DATE_EPOCH: "1772442000" };
  const ran = spawnSync(binary, args, { env, encoding: "utf8", maxBuffer: 1 << 30 });
  if (ran.status !== 0 && ran.status !== 1) throw new Error(`terragucci ${args.join(" ")}: ${ran.error ?? ran.stderr}`);
  return ran.stdout;
}

export function onPath(names) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}

export const chromiumPath = process.env.CHROMIUM ?? onPath(["chromium", "chromium-browser", "google-chrome"]);

export const firefoxPath = process.env.FIREFOX ?? onPath(["firefox-esr", "firefox"]);

export function launch() {
  // This channel drives an ordinary Firefox, over WebDriver BiDi.
  if (process.env.TEST_BROWSER === "firefox")
    return firefox.launch({ channel: "moz-firefox", executablePath: firefoxPath });
  return chromium.launch({
    executablePath: chromiumPath,
    args: ["--disable-background-networking", "--disable-component-update"],
  });
}
