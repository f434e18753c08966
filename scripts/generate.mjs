// Writes wasm/js/generated: the engine's module and its bindings as one script, and the documents' types from their schemas.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { compile } from "json-schema-to-typescript";
import { inRepository, inTarget } from "./paths.mjs";

/** Chromium compiles no larger module on a page's main thread without `await`. */
const MAX_MODULE_BYTES = 8 << 20;

/** @param {string} name @param {string} text */
const write = (name, text) => writeFileSync(inRepository(`wasm/js/generated/${name}`), text);
/** @param {string} name */
const bound = (name) => readFileSync(inTarget(`bindings/${name}`));

mkdirSync(inRepository("wasm/js/generated"), { recursive: true });

const module = bound("engine_bg.wasm");
if (module.length > MAX_MODULE_BYTES)
  throw new Error(`the module has ${module.length} bytes, and would not start in Chromium`);
// wasm-bindgen's script holds a single instance. Wrapped in a function, it gives a new instance on each call.
// `document` is shadowed because the script would use it to find its own URL, which is not needed here.
write(
  "bindings.js",
  `export const moduleBase64 = "${module.toString("base64")}";
export function instantiate(module) {
const document = undefined;
${bound("engine.js")}
wasm_bindgen.initSync({ module });
return wasm_bindgen;
}
`,
);
write(
  "bindings.d.ts",
  `${bound("engine.d.ts")}
export type Engine = typeof wasm_bindgen;
export const moduleBase64: string;
export function instantiate(module: WebAssembly.Module): Engine;
`,
);

/**
 * A schema with nothing but a description allows any value, which the generator would take for an object.
 * @param {string} _ @param {unknown} part
 */
const markAnyValue = (_, part) =>
  part instanceof Object && "description" in part && Object.keys(part).length === 1
    ? { ...part, tsType: "unknown" }
    : part;

const options = { additionalProperties: false, bannerComment: "", unknownAny: true, style: { printWidth: 120 } };
for (const name of ["report", "diff"]) {
  const schema = JSON.parse(readFileSync(inRepository(`schemas/${name}.schema.json`), "utf8"), markAnyValue);
  const title = name === "diff" ? "Comparison" : name;
  write(`${name}.ts`, await compile({ ...schema, title }, title, options));
}
