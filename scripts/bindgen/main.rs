//! Writes the JavaScript bindings of a WebAssembly module, with their types.
//!
//! This stands in for the `wasm-bindgen` program, which takes minutes to compile and whose dependencies `Cargo.lock`
//! cannot pin.

use std::error::Error;

use wasm_bindgen_cli_support::Bindgen;

const USAGE: &str = "usage: terragucci-bindgen web|no-modules MODULE OUT_DIR OUT_NAME";

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [target, module, out_dir, out_name] = arguments.as_slice() else { return Err(USAGE.into()) };
    let mut bindgen = Bindgen::new();
    match target.as_str() {
        "web" => bindgen.web(true)?,
        "no-modules" => bindgen.no_modules(true)?,
        _ => return Err(USAGE.into()),
    };
    // Without their names, `scripts/module.mjs` can name functions by position.
    bindgen.input_path(module).out_name(out_name).typescript(true).remove_name_section(true);
    bindgen.omit_default_module_path(false);
    Ok(bindgen.generate(out_dir)?)
}
