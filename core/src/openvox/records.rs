//! The Puppet input format: collects the runs of all input files, and groups them by host.

use std::any::Any;
use std::collections::BTreeMap;

use jiff::Timestamp;
use terragucci_model::json::{Index, Node};
use terragucci_model::schema::{Fleet, Report, Run};
use terragucci_model::text::listed;
use terragucci_model::{Error, ErrorKind, Result};

use super::fleet;
use super::host::{HostRuns, hosts, read_host};
use super::read::{PuppetRun, runs_in};
use crate::draft::{Context, Draft};
use crate::input::Input;
use crate::records::{ReadRecords, RecordFormat, RecordSelection, Records, Unreadable};
use crate::redact::Scrubber;

pub(crate) const FORMAT: RecordFormat = RecordFormat { to_json, read };

const COPY_AGAIN: &str = "copy the run's report again, whole";

#[derive(Default)]
struct PuppetRuns {
    /// The runs read so far. `select` moves them into `hosts`.
    runs: Vec<PuppetRun>,
    hosts: BTreeMap<String, HostRuns>,
    since: Option<Timestamp>,
    /// The hosts whose runs are all from before `since`.
    outside_window: Vec<String>,
}

/// YAML is read only when it is a run's report, since a folder may hold any amount of other YAML.
fn to_json(text: &str) -> Option<Result<String>> {
    let is_run = text.contains("!ruby/object:Puppet::Transaction::Report") || text.contains("\nresource_statuses:");
    is_run.then(|| yaml_run(text))
}

fn yaml_run(text: &str) -> Result<String> {
    let with_hint = |error: Error| if error.hint().is_some() { error } else { error.with_hint(COPY_AGAIN) };
    let json = crate::yaml::to_json(text).map_err(with_hint)?;
    // Truncated YAML usually still parses, so check that the result is a whole report.
    if Index::new(&json).is_ok_and(|index| runs_in(index.root(&json)).is_some()) {
        Ok(json)
    } else {
        Err(Error::new(ErrorKind::Input, "this run's report is cut short").with_hint(COPY_AGAIN))
    }
}

fn read(document: Node<'_>) -> Option<ReadRecords> {
    Some(runs_in(document)?.map(|runs| Box::new(PuppetRuns { runs, ..PuppetRuns::default() }) as _))
}

impl Records for PuppetRuns {
    fn noun(&self) -> &'static str {
        "a Puppet run"
    }

    fn append(&mut self, mut other: Box<dyn Records>) -> std::result::Result<(), Box<dyn Records>> {
        let Some(same) = (&mut *other as &mut dyn Any).downcast_mut::<Self>() else { return Err(other) };
        self.runs.append(&mut same.runs);
        Ok(())
    }

    fn select(&mut self, selection: &RecordSelection<'_>, warnings: &mut Vec<String>) -> Result<Vec<String>> {
        self.since = selection.since;
        for (name, host) in hosts(std::mem::take(&mut self.runs), self.since) {
            match host {
                Some(host) => _ = self.hosts.insert(name, host),
                None => self.outside_window.push(name),
            }
        }
        if self.hosts.is_empty() && selection.expected.is_empty() {
            return Err(Error::new(ErrorKind::NoInput, "no run lies in the window of --since")
                .with_hint("give an earlier time"));
        }
        if !self.outside_window.is_empty() {
            let names = listed(self.outside_window.iter(), 10);
            warnings.push(format!("these hosts have no run in the window of --since: {names}"));
        }
        Ok(self.hosts.keys().cloned().collect())
    }

    /// Puppet's `store` processor writes `HOST/TIME.yaml`. If a host's newest file is unreadable the host fails,
    /// because reporting an older run would hide that.
    fn unreadable(&mut self, input: &Input, error: Error, readable: &[&Input]) -> Unreadable {
        let error = error.with_hint(COPY_AGAIN);
        let is_stored = input.folder != "." && input.file_name.bytes().take_while(u8::is_ascii_digit).count() >= 12;
        if !is_stored {
            Unreadable::OwnRoot(error)
        } else if readable.iter().any(|other| other.folder == input.folder && other.file_name > input.file_name) {
            Unreadable::PassedOver(format!("passed over an earlier run: {}", error.message()))
        } else {
            let host = input.folder.rsplit('/').next().unwrap_or_default();
            self.hosts.remove(host);
            Unreadable::Fails(host.into(), error)
        }
    }

    fn missing(&self, host: &str) -> Error {
        if self.outside_window.binary_search_by(|name| name.as_str().cmp(host)).is_ok() {
            return Error::new(ErrorKind::Input, "its last run is from before the window of --since");
        }
        Error::new(ErrorKind::Input, "expected, but has not reported")
            .with_hint("check that its agent runs and reaches the server")
    }

    fn describe_run(&self, run: &mut Run, commit: Option<String>, scrubber: &Scrubber) {
        fleet::describe_run(run, &Vec::from_iter(self.hosts.values()), commit, scrubber);
    }

    fn read_root(&self, name: &str, context: &Context<'_>) -> Draft {
        read_host(name, &self.hosts[name], context)
    }

    fn summarize(&self, report: &mut Report, scrubber: &Scrubber) {
        let times = fleet::times(&Vec::from_iter(self.hosts.values()), scrubber);
        // A host that was expected, or whose newest file is unreadable, is a failed root and not left out.
        let roots: foldhash::HashSet<_> = report.roots.iter().map(|root| &root.path).collect();
        report.openvox = Some(Fleet {
            since: self.since.map(|since| format!("{since:.0}")),
            left_out: self.outside_window.iter().filter(|host| !roots.contains(host)).cloned().collect(),
            ..fleet::summarize(&report.roots, times)
        });
    }
}
