//! Runs of the engine in memory, and the plans that they take.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::Mutex;

use serde_json::{Value, json};
use terragucci_analysis::Query;
use terragucci_core::host::{WriteParts, joined_parts};
use terragucci_core::render::{self, Viewer};
use terragucci_core::{ForgeKind, Host, Input, Options, build};
use terragucci_model::{Error, Report};
use terragucci_view::Style;

use super::{assert_valid, sorted};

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

    fn store(&self, path: &str, write: &mut WriteParts<'_>) -> Result<(), Error> {
        self.1.lock().unwrap().insert(path.into(), joined_parts(write));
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
        render::store_run_files(&self.report, ForgeKind::GitHub, &Viewer::new("", "", ""), &host).unwrap();
        host.1
            .into_inner()
            .unwrap()
            .into_values()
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

/// What a reader sees of a note before opening anything.
pub fn open_part(note: &str) -> String {
    let (mut open, mut depth) = (String::new(), 0);
    for line in note.lines() {
        depth += usize::from(line.starts_with("<details>"));
        open.extend((depth == 0).then(|| format!("{line}\n")));
        depth -= usize::from(line.starts_with("</details>"));
    }
    open
}
