use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;

use serde_json::{Value, json};
use terragucci_analysis::Query;
use terragucci_core::render::{self, Viewer};
use terragucci_core::{ForgeKind, Host, Input, Options, build};
use terragucci_model::{Error, Report};
use terragucci_view::Style;

pub use crate::schemas::assert_valid;

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().join(path)
}

pub fn fixture(path: &str) -> PathBuf {
    repository("tests/fixtures/terraform").join(path)
}

pub fn read_json(path: impl AsRef<Path>) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

pub fn expected(part: &str) -> serde_json::Map<String, Value> {
    read_json(fixture("expected.json"))[part].as_object().unwrap().clone()
}

/// Says that the running test lacks something. Under CI, which must skip nothing, that fails the test.
fn skip(why: &str) {
    assert!(std::env::var_os("CI").is_none(), "{why}, and CI skips nothing");
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    // Not with `eprintln!`, whose output the test harness hides when a test passes.
    std::io::stderr().write_all(format!("SKIPPED {test}: {why}\n").as_bytes()).unwrap();
}

/// Other projects' data, which lies beside the checkout or nowhere.
pub fn shared(path: &str) -> Option<PathBuf> {
    let found = Some(repository("../shared").join(path)).filter(|path| path.exists());
    if found.is_none() {
        skip(&format!("../shared/{path} is not there"));
    }
    found
}

pub fn has_tool(name: &str) -> bool {
    let found = std::env::split_paths(&std::env::var_os("PATH").unwrap()).any(|folder| folder.join(name).is_file());
    if !found {
        skip(&format!("{name} is not on PATH"));
    }
    found
}

/// The folder in which `tests/run` installs providers.
pub fn providers() -> Option<PathBuf> {
    let found = Some(repository(".tools/plugins")).filter(|path| path.exists());
    if found.is_none() {
        skip("the local provider is not in .tools/plugins");
    }
    found
}

/// The `name` of each item, as text.
pub fn column(items: &Value, name: &str) -> Vec<String> {
    list(items).iter().map(|item| item[name].as_str().unwrap().to_owned()).collect()
}

pub fn texts(items: &Value) -> Vec<String> {
    list(items).iter().map(|item| item.as_str().unwrap().to_owned()).collect()
}

/// A list that may be left out when empty.
pub fn list(items: &Value) -> &[Value] {
    items.as_array().map_or(&[], Vec::as_slice)
}

pub fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<_> = items.into_iter().collect();
    items.sort();
    items
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in:\n{}", text.chars().take(6000).collect::<String>());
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
        let mut command = Command::new(program);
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
                (file.path().strip_prefix(self.path(folder)).unwrap().into(), fs::read_to_string(file.path()).unwrap())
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

/// A run of the engine alone, in memory.
pub struct Run {
    pub report: Report,
    pub json: Value,
    pub stored: BTreeMap<String, String>,
}

struct Memory(Vec<Vec<u8>>, Mutex<BTreeMap<String, String>>);

impl Host for Memory {
    fn read(&self, input: usize) -> Result<Vec<u8>, Error> {
        Ok(self.0[input].clone())
    }

    fn store(&self, path: &str, contents: &str) -> Result<(), Error> {
        self.1.lock().unwrap().insert(path.into(), contents.into());
        Ok(())
    }
}

impl Run {
    pub fn of_files(files: impl IntoIterator<Item = (String, Vec<u8>)>, options: Options) -> Result<Self, Error> {
        let (inputs, contents): (Vec<_>, _) =
            files.into_iter().map(|(path, bytes)| (Input::found(&path, &path), bytes)).unzip();
        let host = Memory(contents, Mutex::default());
        let report = build(&inputs, options, &host)?.report;
        let json = serde_json::from_str(&report.to_json()).unwrap();
        assert_valid(&json);
        Ok(Self { report, json, stored: host.1.into_inner().unwrap() })
    }

    pub fn with<P: AsRef<str>>(roots: impl IntoIterator<Item = (P, Value)>, options: Options) -> Self {
        let files =
            roots.into_iter().map(|(path, plan)| (format!("{}/plan.json", path.as_ref()), plan.to_string().into()));
        Self::of_files(files, options).unwrap()
    }

    pub fn of<P: AsRef<str>>(roots: impl IntoIterator<Item = (P, Value)>) -> Self {
        Self::with(roots, Options::default())
    }

    pub fn of_file(path: &Path) -> Self {
        Self::of_files([("root/plan.json".into(), fs::read(path).unwrap())], Options::default()).unwrap()
    }

    pub fn note(&self) -> String {
        render::note(&self.report, ForgeKind::GitHub)
    }

    pub fn show(&self, query: &str) -> String {
        render::summary(&self.report, &query.parse::<Query>().unwrap(), Style::FILE)
    }

    /// All that a run directory would hold.
    pub fn everything(&self) -> String {
        let host = Memory(Vec::new(), Mutex::default());
        let files = render::run_files(&self.report, ForgeKind::GitHub, &Viewer::new("", "", ""), &host);
        files
            .into_iter()
            .map(|(_, text)| text)
            .chain(self.stored.values().cloned())
            .chain([objects_in(&self.report)])
            .collect()
    }

    pub fn groups(&self) -> Vec<Vec<String>> {
        sorted(self.report.groups.iter().map(|group| group.units.clone()))
    }
}

/// What a report holds compressed, where a search of its text does not reach.
pub fn objects_in(report: &Report) -> String {
    report.objects.iter().map(|pack| terragucci_model::objects::lines_of(pack).unwrap()).collect()
}

pub fn plan(changes: impl IntoIterator<Item = Value>) -> Value {
    json!({"format_version": "1.2", "terraform_version": "1.9.0", "resource_changes": changes.into_iter().collect::<Vec<_>>()})
}

pub fn change(address: &str, actions: &[&str], before: Value, after: Value) -> Value {
    json!({"address": address, "change": {"actions": actions, "before": before, "after": after}})
}

pub fn update(address: &str, before: Value, after: Value) -> Value {
    change(address, &["update"], before, after)
}

pub fn create(address: &str, after: Value) -> Value {
    change(address, &["create"], Value::Null, after)
}

pub fn delete(address: &str) -> Value {
    change(address, &["delete"], json!({}), Value::Null)
}

/// The element with one more member in its `change`.
pub fn with(mut element: Value, name: &str, value: Value) -> Value {
    element["change"][name] = value;
    element
}
