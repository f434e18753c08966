// Writes wasm/js/generated: the engine's module and its bindings as one script, and the documents' types from their schemas.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { compile } from "json-schema-to-typescript";
import { moduleScript } from "./module.mjs";
import { inRepository, inTarget } from "./paths.mjs";

/** @param {string} name @param {string} text */
const write = (name, text) => writeFileSync(inRepository(`wasm/js/generated/${name}`), text);
/** @param {string} name */
const bound = (name) => readFileSync(inTarget(`bindings/${name}`));

mkdirSync(inRepository("wasm/js/generated"), { recursive: true });

write("bindings.js", moduleScript(bound("engine_bg.wasm"), bound("engine.js").toString()));
write(
  "bindings.d.ts",
  `${bound("engine.d.ts")}
export type Engine = typeof wasm_bindgen;
export const modulesBase64: string[];
export function instantiate(modules: WebAssembly.Module[]): Engine;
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
for (const name of ["report", "diff", "verdict"]) {
  const schema = JSON.parse(readFileSync(inRepository(`schemas/${name}.schema.json`), "utf8"), markAnyValue);
  const title = name === "diff" ? "Comparison" : name;
  write(`${name}.ts`, await compile({ ...schema, title }, title, options));
}
