// The engine's module and its bindings as one script, which starts in any page without `await`.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** On a page's main thread, Chromium compiles and instantiates no larger module without `await`. */
export const MAX_MODULE_BYTES = 8 << 20;
/** Room for the exports and the indirect calls that splitting adds. */
const SPLIT_MARGIN_BYTES = 512 << 10;
const CODE_SECTION = 10;
const FEATURES = ["simd", "bulk-memory", "reference-types", "multivalue", "nontrapping-float-to-int"];

/**
 * The size of each function that a module defines.
 * @param {Buffer} module
 */
function functionSizes(module) {
  let at = 8;
  const leb128 = () => {
    let value = 0;
    for (let shift = 0, byte = 0x80; byte & 0x80; shift += 7) {
      byte = module.readUInt8(at++);
      value |= (byte & 0x7f) << shift;
    }
    return value;
  };
  const skipSized = () => {
    const size = leb128();
    at += size;
    return size;
  };
  while (module.readUInt8(at++) !== CODE_SECTION) skipSized();
  leb128();
  return Array.from({ length: leb128() }, skipSized);
}

/**
 * A module that is too large as two, the second of which imports from the first. The largest functions move, because
 * a call between the two is indirect, and they are called least often for their size.
 * @param {Buffer} module
 */
function split(module) {
  const largestFirst = [...functionSizes(module).entries()].toSorted(([, a], [, b]) => b - a);
  const moved = [];
  let excess = module.length + SPLIT_MARGIN_BYTES - MAX_MODULE_BYTES;
  for (const [index, size] of largestFirst) {
    if (excess <= 0) break;
    moved.push(index);
    excess -= size;
  }
  const folder = mkdtempSync(join(tmpdir(), "terragucci-split-"));
  try {
    writeFileSync(join(folder, "whole"), module);
    writeFileSync(join(folder, "moved"), moved.join("\n"));
    const options = ["--split-funcs=@moved", "--no-placeholders", "--export-prefix=%", "-o1", "first", "-o2", "second"];
    const features = FEATURES.map((name) => `--enable-${name}`);
    execFileSync("wasm-split", ["whole", ...options, ...features], { cwd: folder, stdio: "inherit" });
    return ["first", "second"].map((name) => readFileSync(join(folder, name)));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/**
 * @param {Buffer} module
 * @param {string} glue what wasm-bindgen wrote for its `no-modules` target
 */
export function moduleScript(module, glue) {
  const parts = module.length > MAX_MODULE_BYTES ? split(module) : [module];
  if (parts.some((part) => part.length > MAX_MODULE_BYTES))
    throw new Error(`the module has ${module.length} bytes, and even in two parts would not start in Chromium`);
  // wasm-bindgen's script holds a single instance. Wrapped in a function, it gives a new instance on each call.
  // `document` is shadowed because the script would use it to find its own URL, which is not needed here.
  return `export const modulesBase64 = ${JSON.stringify(parts.map((part) => part.toString("base64")))};
export function instantiate([module, secondary]) {
const document = undefined;
${glue}
const primary = wasm_bindgen.initSync({ module });
if (secondary) new WebAssembly.Instance(secondary, { primary });
return wasm_bindgen;
}
`;
}
