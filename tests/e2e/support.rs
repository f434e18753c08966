//! Running the built program and the tools around it.

#[path = "../support/mod.rs"]
mod common;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub use common::*;
use serde_json::Value;
use terragucci_model::Report;

fn on_path(name: &str) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH").unwrap()).map(|folder| folder.join(name)).find(|it| it.is_file())
}

pub fn has_tool(name: &str) -> bool {
    let found = on_path(name).is_some();
    if !found {
        skip(&format!("{name} is not on PATH"));
    }
    found
}

/// The folder in which `tests/run` installs providers.
pub fn providers() -> Option<PathBuf> {
    let found = Some(repository(".tools/plugins")).filter(|path| path.exists());
    if found.is_none() {
        skip("the providers are not in .tools/plugins");
    }
    found
}

/// A folder to run the program in, with none of this machine's variables.
pub struct Sandbox {
    folder: tempfile::TempDir,
    pub variables: Vec<(&'static str, String)>,
}

pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), variables: vec![("SOURCE_DATE_EPOCH", "1700000000".into())] }
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(path)
    }

    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(&path).parent().unwrap()).unwrap();
        fs::write(self.path(path), contents).unwrap();
    }

    pub fn copy(&self, fixture_path: &str, to: impl AsRef<Path>) {
        self.write(to, fs::read(fixture(fixture_path)).unwrap());
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn command(&self, program: &str) -> Command {
        // Given a bare name and another `PATH`, the standard library forks, which is slow in a process as large as this.
        let mut command = Command::new(on_path(program).unwrap());
        command.current_dir(self.folder.path()).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        command.env("HOME", self.folder.path()).env("CHECKPOINT_DISABLE", "1").env("AWS_EC2_METADATA_DISABLED", "true");
        // `tofu` runs thousands of times, and would spend a quarter of each run collecting garbage.
        command.env("GOGC", "off").env("GOMEMLIMIT", "512MiB");
        command.envs(self.variables.iter().cloned()).stdin(Stdio::null());
        command
    }

    /// Runs a shell line in which `terragucci` is the built program and `$FIXTURES` the folder of plans.
    pub fn shell(&self, line: &str) -> Ran {
        let script = format!("terragucci() {{ \"$TERRAGUCCI\" \"$@\"; }}\n{line}");
        let mut command = self.command("bash");
        command.env("TERRAGUCCI", env!("CARGO_BIN_EXE_terragucci")).env("FIXTURES", fixture("")).args(["-c", &script]);
        Ran::of(command)
    }

    /// `terragucci report INPUT --out out`, whatever its exit code.
    pub fn report(&self, input: impl AsRef<OsStr>) -> Ran {
        let mut command = self.command(env!("CARGO_BIN_EXE_terragucci"));
        command.arg("report").arg(input).args(["--out", "out"]);
        Ran::of(command)
    }

    /// The report in `out`, which must be valid.
    pub fn json(&self) -> Value {
        let report = read_json(self.path("out/report.json"));
        assert_valid(&report);
        report
    }

    /// Every file under a folder, by relative path.
    pub fn files(&self, folder: &str) -> BTreeMap<PathBuf, String> {
        let files =
            walkdir::WalkDir::new(self.path(folder)).into_iter().flatten().filter(|entry| entry.file_type().is_file());
        files
            .map(|file| {
                let text = String::from_utf8_lossy(&fs::read(file.path()).unwrap()).into_owned();
                (file.path().strip_prefix(self.path(folder)).unwrap().into(), text)
            })
            .collect()
    }

    #[track_caller]
    pub fn assert_no_canary(&self, ran: &Ran) {
        let printed = [("stdout".into(), ran.stdout.clone()), ("stderr".into(), ran.stderr.clone())];
        for (name, text) in self.files("out").into_iter().chain(printed) {
            let text = Report::parse(&text).as_ref().map(objects_in).unwrap_or_default() + &text;
            assert!(!text.contains("CANARY-"), "{} holds a canary", name.display());
        }
    }
}

impl Ran {
    fn of(mut command: Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}\n{}", self.stderr, self.stdout);
        self
    }
}
