//! Builds the viewers from source, and writes the style sheet, script and module of each to `OUT_DIR`.
//!
//! Packagers can set `TERRAGUCCI_VIEWER_WASM` to a module that they built; `docs/building.md` has the command.

use std::env;
use std::error::Error;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use libdeflater::{CompressionLvl, Compressor};

const TARGET: &str = "wasm32-unknown-unknown";

/// What the viewers are made from. The engine is not among these, so an edit to it does not run this script again.
const SOURCES: &[&str] = &[
    "viewer/src",
    "viewer/assets",
    "viewer/Cargo.toml",
    "core/analysis",
    "core/catalog",
    "core/model",
    "core/view",
    "Cargo.toml",
    "Cargo.lock",
];

struct App {
    /// The stem of its files in `OUT_DIR`.
    name: &'static str,
    /// The Cargo command that builds its module, and the name of the file that results.
    command: &'static [&'static str],
    module: &'static str,
    /// The environment variable that can name a module that is already built.
    prebuilt: &'static str,
    sheets: [&'static str; 4],
}

const REPORT: App = App {
    name: "viewer",
    command: &["build", "--bin", "terragucci-report-viewer"],
    module: "terragucci-report-viewer.wasm",
    prebuilt: "TERRAGUCCI_VIEWER_WASM",
    sheets: ["base.css", "layout.css", "diff.css", "charts.css"],
};

const STORE: App = App {
    name: "store",
    command: &["rustc", "--lib", "--crate-type", "cdylib", "--features", "store"],
    module: "terragucci_viewer.wasm",
    prebuilt: "TERRAGUCCI_STORE_VIEWER_WASM",
    sheets: ["base.css", "layout.css", "dashboard.css", "charts.css"],
};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<()> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let workspace = Path::new(&env::var("CARGO_MANIFEST_DIR")?).ancestors().nth(2).ok_or("no workspace")?.to_owned();
    for source in SOURCES {
        println!("cargo::rerun-if-changed={}", workspace.join(source).display());
    }
    let is_optimized = tracked_variable("TERRAGUCCI_VIEWER_OPTIMIZED").is_some() || env::var("PROFILE")? == "release";
    let build = Build { workspace, out, is_optimized };
    build.embed(&REPORT)?;
    if cfg!(feature = "store") {
        build.embed(&STORE)?;
    }
    Ok(())
}

/// Reads an environment variable, and has Cargo run this script again when it changes.
fn tracked_variable(name: &str) -> Option<OsString> {
    println!("cargo::rerun-if-env-changed={name}");
    env::var_os(name)
}

struct Build {
    workspace: PathBuf,
    out: PathBuf,
    is_optimized: bool,
}

impl Build {
    fn embed(&self, app: &App) -> Result<()> {
        let mut style = String::new();
        for sheet in app.sheets {
            style.push_str(&self.asset(sheet)?);
        }
        let (script, module) = match self.module(app)? {
            Some(path) => self.bind(&path)?,
            None => Default::default(),
        };
        for (extension, text) in [("css", style), ("js", script), ("wasm.txt", module)] {
            fs::write(self.out.join(format!("{}.{extension}", app.name)), text)?;
        }
        Ok(())
    }

    fn asset(&self, name: &str) -> Result<String> {
        Ok(fs::read_to_string(self.workspace.join("viewer/assets").join(name))?)
    }

    /// The path of the app's module. It is `None` if only the report's module was supplied, since a machine that is
    /// given a prebuilt module may be unable to compile one.
    fn module(&self, app: &App) -> Result<Option<PathBuf>> {
        let variable = app.prebuilt;
        if let Some(path) = tracked_variable(variable) {
            let path = self.workspace.join(path);
            println!("cargo::rerun-if-changed={}", path.display());
            Ok(Some(path.canonicalize().map_err(|error| format!("{variable}: {}: {error}", path.display()))?))
        } else if env::var_os(REPORT.prebuilt).is_some() {
            println!("cargo::warning={variable} is not set, so a store's pages will be static");
            Ok(None)
        } else {
            self.compile(app).map(Some)
        }
    }

    /// Runs wasm-bindgen. Returns the page's script, and the module as gzip in base 85, which `start.js` unpacks.
    fn bind(&self, module: &Path) -> Result<(String, String)> {
        let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
        bindgen.input_path(module).no_modules(true)?.remove_name_section(true).remove_producers_section(true);
        let mut bound = bindgen.omit_default_module_path(true).generate_output()?;
        let module = bound.wasm_mut().emit_wasm();
        let level = if self.is_optimized { CompressionLvl::best() } else { CompressionLvl::fastest() };
        let mut compressor = Compressor::new(level);
        let mut gzipped = vec![0; compressor.gzip_compress_bound(module.len())];
        let length = compressor.gzip_compress(&module, &mut gzipped)?;
        gzipped.truncate(length);
        Ok((bound.js().to_owned() + &self.asset("start.js")?, base85(&gzipped)))
    }

    /// `target/viewer`. The outer Cargo has locked its own folders, so the inner one needs another. All outer builds
    /// share this one, whatever their profile and target, so the viewer is compiled once for all of them.
    fn target_dir(&self) -> PathBuf {
        // `OUT_DIR` is `target/[TARGET/]PROFILE/build/CRATE/out`.
        let above_profiles = self.out.ancestors().nth(4).unwrap_or(&self.out);
        let outer_target = env::var("TARGET").unwrap_or_default();
        let top = above_profiles.parent().filter(|_| above_profiles.ends_with(outer_target));
        top.unwrap_or(above_profiles).join("viewer")
    }

    fn compile(&self, app: &App) -> Result<PathBuf> {
        ensure_target()?;
        let profile = if self.is_optimized { "viewer" } else { "viewer-dev" };
        let target_dir = self.target_dir();
        // Panic messages hold source paths, which would put the builder's home folder into every page.
        let remap =
            env::var_os("CARGO_HOME").map(|home| format!("--remap-path-prefix={}=", Path::new(&home).display()));
        let status = Command::new(env::var("CARGO")?)
            .args(app.command)
            .args(["--package", "terragucci-viewer", "--target", TARGET, "--profile", profile, "--target-dir"])
            .arg(&target_dir)
            .current_dir(&self.workspace)
            .env("CARGO_ENCODED_RUSTFLAGS", remap.unwrap_or_default())
            .env_remove("RUSTC_WORKSPACE_WRAPPER")
            .stdout(std::io::stderr())
            .status()?;
        if !status.success() {
            return Err("the viewer did not compile; the compiler's messages are above".into());
        }
        Ok(target_dir.join(TARGET).join(profile).join(app.module))
    }
}

/// Five digits for four bytes, which makes every page 6% smaller than base64 does. The digits run from `(` to `|`,
/// with `~` for `<`: each standard alphabet has a `<`, which could open a tag.
fn base85(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.chunks(4) {
        let mut word = [0; 4];
        word[..chunk.len()].copy_from_slice(chunk);
        let digit = |place| char::from(b'(' + (u32::from_be_bytes(word) / 85u32.pow(place) % 85) as u8);
        text.extend((0..5).rev().map(digit).take(chunk.len() + 1));
    }
    text.replace('<', "~")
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
