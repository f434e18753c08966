// Writes the standalone page to target/dist/www: its HTML, module, scripts, style sheet and example.
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { inRepository, inTarget } from "./paths.mjs";

const out = inTarget("dist/www");
mkdirSync(out, { recursive: true });
cpSync(inRepository("www/index.html"), join(out, "index.html"));
for (const name of ["terragucci-www.js", "terragucci-www_bg.wasm"])
  cpSync(inTarget(`bindings/${name}`), join(out, name));

await build({
  entryPoints: ["page", "worker"].map((name) => inRepository(`www/js/${name}.ts`)),
  alias: { "@intentius/terragucci": inRepository("wasm/js/index.ts") },
  external: ["./terragucci-www.js"],
  bundle: true,
  format: "esm",
  target: "es2022",
  minify: true,
  outdir: out,
});

const sheets = ["base", "layout", "diff", "charts"].map((name) => `viewer/assets/${name}.css`).concat("www/page.css");
writeFileSync(join(out, "page.css"), sheets.map((sheet) => readFileSync(inRepository(sheet), "utf8")).join(""));

/** @param {string} side */
function plans(side) {
  const folder = inRepository(`tests/fixtures/terraform/fleet/${side}`);
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((path) => path.endsWith(".json"));
  return Object.fromEntries(paths.toSorted().map((path) => [path, readFileSync(join(folder, path), "utf8")]));
}
writeFileSync(join(out, "example.json"), JSON.stringify({ before: plans("before"), after: plans("after") }));

// Only the type checker reads the bindings' types.
cpSync(inTarget("bindings/terragucci-www.d.ts"), inRepository("www/js/generated/terragucci-www.d.ts"));
