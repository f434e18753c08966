// Packs the npm tarballs and the release archive into target/dist. Nothing is published.
import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { build } from "esbuild";
import { inRepository, inTarget } from "./paths.mjs";

const NAME = "@intentius/terragucci";
const dist = inTarget("dist");
const staging = inTarget("packing");
const binary = inTarget("release/terragucci");
const platform = `${process.platform}-${process.arch}`;

/** @param {string} program @param {string[]} args @param {string} cwd */
const run = (program, args, cwd) =>
  execFileSync(program, args, { cwd, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });
const version = run(binary, ["--version"], dist).trim().split(" ").at(-1);

/** @param {string} path @param {string | object} content */
function write(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === "string" ? content : `${JSON.stringify(content, null, 2)}\n`);
}

/** @param {string} folder @param {object} manifest */
function pack(folder, manifest) {
  write(join(folder, "package.json"), manifest);
  run("npm", ["pack", "--silent", "--pack-destination", dist], folder);
}

/** @param {string} folder */
async function bundle(folder) {
  const shared = {
    entryPoints: [inRepository("wasm/js/index.ts")],
    bundle: true,
    target: "es2022",
    absWorkingDir: inRepository("wasm/js"),
  };
  await build({ ...shared, format: "esm", outfile: join(folder, "index.js") });
  await build({ ...shared, format: "cjs", platform: "node", outfile: join(folder, "index.cjs") });
  const declarations = [
    "--noEmit",
    "false",
    "--declaration",
    "--emitDeclarationOnly",
    "--outDir",
    join(folder, "types"),
  ];
  execFileSync("npx", ["--no", "--", "tsc", "--project", "wasm/js", ...declarations], {
    cwd: inRepository("."),
    stdio: "inherit",
  });
  // Declared as CommonJS, which both kinds of module can import.
  write(join(folder, "types/package.json"), { type: "commonjs" });
  for (const name of ["index.d.ts", "index.d.cts"]) write(join(folder, name), 'export * from "./types/index.js";\n');
}

async function packLibrary() {
  const folder = join(staging, "library");
  await bundle(join(folder, "dist"));
  // At the top too, for resolvers that know nothing of `exports`.
  for (const place of [".", "dist"]) cpSync(inRepository("schemas"), join(folder, place), { recursive: true });
  cpSync(inRepository("wasm/bin"), join(folder, "bin"), { recursive: true });
  cpSync(inRepository("docs/npm.md"), join(folder, "README.md"));
  const template = JSON.parse(readFileSync(inRepository("wasm/package.json"), "utf8"));
  const schemas = readdirSync(inRepository("schemas")).flatMap((file) =>
    [`./${file}`, `./dist/${file}`].map((path) => [path, `./dist/${file}`]),
  );
  const exports = { ...template.exports, ...Object.fromEntries(schemas) };
  // Only a package that was built is named: any other name would be looked up in the registry, where anyone may have put it.
  pack(folder, {
    name: NAME,
    version,
    ...template,
    exports,
    optionalDependencies: { [`${NAME}-${platform}`]: version },
  });
}

function packBinary() {
  const folder = join(staging, platform);
  cpSync(binary, join(folder, "bin/terragucci"));
  chmodSync(join(folder, "bin/terragucci"), 0o755);
  pack(folder, {
    name: `${NAME}-${platform}`,
    version,
    description: `The terragucci command for ${platform}, for ${NAME} to run`,
    private: true,
    type: "commonjs",
    os: [process.platform],
    cpu: [process.arch],
    libc: process.platform === "linux" ? ["glibc"] : undefined,
    preferUnplugged: true,
    files: ["bin"],
  });
}

function archive() {
  const name = `terragucci-${version}-${platform}`;
  const folder = join(staging, name);
  cpSync(binary, join(folder, "terragucci"));
  for (const path of ["README.md", "docs", "schemas"])
    cpSync(inRepository(path), join(folder, path), { recursive: true });
  run("tar", ["--owner=0", "--group=0", "-czf", join(dist, `${name}.tar.gz`), name], staging);
}

rmSync(staging, { recursive: true, force: true });
await packLibrary();
packBinary();
archive();
