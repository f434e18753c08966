//! Builds the viewers from source, and leaves the three texts that a page embeds of each in `OUT_DIR`.
//!
//! Packagers can set `TERRAGUCCI_VIEWER_WASM` to a module that they built; `docs/building.md` has the command.

use std::env;
use std::error::Error;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use flate2::{Compression, read::GzEncoder};

const TARGET: &str = "wasm32-unknown-unknown";

struct App {
    name: &'static str,
    features: &'static str,
    /// The variable that can name a module that is already built.
    prebuilt: &'static str,
    own_sheet: &'static str,
}

const REPORT: App = App { name: "viewer", features: "", prebuilt: "TERRAGUCCI_VIEWER_WASM", own_sheet: "diff.css" };
const STORE: App =
    App { name: "store", features: "store", prebuilt: "TERRAGUCCI_STORE_VIEWER_WASM", own_sheet: "board.css" };

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> ExitCode {
    let mut apps = [REPORT].into_iter().chain(cfg!(feature = "store").then_some(STORE));
    match apps.try_for_each(|app| embed(&app)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn embed(app: &App) -> Result<()> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let workspace = Path::new(&env::var("CARGO_MANIFEST_DIR")?).ancestors().nth(2).ok_or("no workspace")?.to_owned();
    let is_release = env::var("PROFILE")? == "release";
    let prebuilt = app.prebuilt;
    let write = |extension, contents: &[u8]| fs::write(out.join(format!("{}.{extension}", app.name)), contents);
    let asset = |name| fs::read_to_string(workspace.join("viewer/assets").join(name));
    let sheets = ["base.css", "layout.css", app.own_sheet, "charts.css"].map(asset);
    write("css", without_layout(&sheets.into_iter().collect::<std::io::Result<String>>()?).as_bytes())?;
    println!("cargo::rerun-if-env-changed={prebuilt}");
    for source in
        ["viewer/src", "viewer/assets", "viewer/Cargo.toml", "core/model", "core/view", "Cargo.toml", "Cargo.lock"]
    {
        println!("cargo::rerun-if-changed={}", workspace.join(source).display());
    }
    let module = match env::var_os(prebuilt) {
        Some(path) => {
            let path = workspace.join(path);
            println!("cargo::rerun-if-changed={}", path.display());
            path.canonicalize().map_err(|error| format!("{prebuilt}: {}: {error}", path.display()))?
        }
        None if env::var_os(REPORT.prebuilt).is_some() => {
            println!("cargo::warning={prebuilt} is not set, so a store's pages will be static");
            return Ok(write("js", b"").and(write("wasm.txt", b""))?);
        }
        None => compile(&workspace, &out, app.features, if is_release { "viewer" } else { "viewer-dev" })?,
    };

    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    bindgen.input_path(module).no_modules(true)?.remove_name_section(true).remove_producers_section(true);
    let mut bound = bindgen.omit_default_module_path(true).generate_output()?;
    let script = shorten_imports(&mut bound);
    let gzipped = gzip(&bound.wasm_mut().emit_wasm(), is_release)?;
    write("wasm.txt", &base85(&gzipped))?;
    Ok(write("js", without_layout(&(script + &asset("start.js")?)).as_bytes())?)
}

/// The bindings' script, with short names for its helpers, and for each import in it and in the module.
fn shorten_imports(bound: &mut wasm_bindgen_cli_support::Output) -> String {
    let mut script = bound.js().to_owned();
    for (number, import) in bound.wasm_mut().imports.iter_mut().enumerate() {
        let (long, short) = (format!("{}: ", import.name), format!("i{number}"));
        if script.matches(&long).count() == 1 {
            script = script.replace(&long, &format!("{short}: "));
            import.name = short;
        }
    }
    let helpers = [
        "getDataViewMemory0",
        "getStringFromWasm0",
        "passStringToWasm0",
        "addToExternrefTable0",
        "WASM_VECTOR_LEN",
        "isLikeNone",
    ];
    helpers.iter().enumerate().fold(script, |script, (number, helper)| script.replace(helper, &format!("h{number}")))
}

fn gzip(bytes: &[u8], smallest: bool) -> Result<Vec<u8>> {
    let mut gzipped = Vec::new();
    if smallest {
        let options = zopfli::Options { iteration_count: 5.try_into()?, ..Default::default() };
        zopfli::compress(options, zopfli::Format::Gzip, bytes, &mut gzipped)?;
    } else {
        GzEncoder::new(bytes, Compression::fast()).read_to_end(&mut gzipped)?;
    }
    Ok(gzipped)
}

/// The length and the bytes, in 6% fewer characters than base64, none of them `<`. `start.js` reads it back.
fn base85(bytes: &[u8]) -> Vec<u8> {
    let mut all = [&(bytes.len() as u32).to_be_bytes(), bytes].concat();
    all.resize(all.len().next_multiple_of(4), 0);
    let digits = all
        .as_chunks::<4>()
        .0
        .iter()
        .flat_map(|word| [4, 3, 2, 1, 0].map(|place| u32::from_be_bytes(*word) / 85u32.pow(place) % 85));
    digits.map(|digit| b'%' + digit as u8).map(|code| code + u8::from(code >= b'<')).collect()
}

/// Drops indentation and the lines that are only a comment. Neither source has a string of several lines.
fn without_layout(source: &str) -> String {
    let mut in_comment = false;
    let is_code = |line: &&str| {
        let is_comment = in_comment || line.starts_with("/*");
        in_comment = is_comment && !line.ends_with("*/");
        !is_comment && !line.is_empty() && !line.starts_with("//")
    };
    source.lines().map(str::trim).filter(is_code).collect::<Vec<_>>().join("\n")
}

fn compile(workspace: &Path, out: &Path, features: &str, profile: &str) -> Result<PathBuf> {
    ensure_target()?;
    // Beside the outer build's own folders, which it has locked, and shared by all of its runs, for any target.
    let above_profiles = out.ancestors().nth(4).unwrap_or(out);
    let top = above_profiles.parent().filter(|_| above_profiles.ends_with(TARGET));
    let target_dir = top.unwrap_or(above_profiles).join("viewer");
    // A page must not say where it was built.
    let registry = env::var_os("CARGO_HOME").map(|home| format!("--remap-path-prefix={}=", Path::new(&home).display()));
    let status = Command::new(env::var("CARGO")?)
        .args(["rustc", "--package", "terragucci-viewer", "--lib", "--crate-type", "cdylib", "--features", features])
        .args(["--target", TARGET, "--profile", profile, "--target-dir"])
        .arg(&target_dir)
        .current_dir(workspace)
        .env("CARGO_ENCODED_RUSTFLAGS", registry.unwrap_or_default())
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .stdout(std::io::stderr())
        .status()?;
    if !status.success() {
        return Err("the viewer did not compile; the compiler's messages are above".into());
    }
    Ok(target_dir.join(TARGET).join(profile).join("terragucci_viewer.wasm"))
}

fn ensure_target() -> Result<()> {
    let is_installed = || -> Result<bool> {
        let output =
            Command::new(env::var("RUSTC")?).args(["--print", "target-libdir", "--target", TARGET]).output()?;
        Ok(Path::new(String::from_utf8(output.stdout)?.trim()).is_dir())
    };
    if is_installed()? {
        return Ok(());
    }
    let added = Command::new("rustup").args(["target", "add", TARGET]).stdout(std::io::stderr()).status();
    if !added.is_ok_and(|status| status.success()) || !is_installed()? {
        return Err(
            format!("the viewer needs Rust's WebAssembly target\nhint: run `rustup target add {TARGET}`").into()
        );
    }
    println!("cargo::warning=added Rust's {TARGET} target with rustup, to build the viewer");
    Ok(())
}
