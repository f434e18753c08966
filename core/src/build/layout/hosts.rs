//! Which Puppet runs make up which host.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::{Job, Roots, Source};
use crate::error::{Error, Result};
use crate::openvox::{PuppetRun, hosts};
use crate::text::listed;

impl Roots<'_> {
    /// Returns the hosts that have no run in the window.
    pub(super) fn add_hosts(
        &mut self,
        runs: Vec<PuppetRun>,
        since: Option<Timestamp>,
        expected: &[String],
    ) -> Result<Vec<String>> {
        let mut silent = Vec::new();
        for (name, host) in hosts(runs, since) {
            match host {
                Some(host) => _ = self.jobs.insert(name.clone(), Job::new(name, Source::Host(Box::new(host)), None)),
                None => silent.push(name),
            }
        }
        if !silent.is_empty() && self.jobs.is_empty() && expected.is_empty() {
            return Err(
                Error::new("no-input", "no run lies in the window of --since").with_hint("give an earlier time")
            );
        }
        let left_out = format!("these hosts have no run in the window of --since: {}", listed(silent.iter(), 10));
        self.warnings.extend((!silent.is_empty()).then_some(left_out));
        Ok(silent)
    }

    /// The `store` processor writes `HOST/TIME.yaml`. If a host's newest is unreadable, an older one must not stand for it.
    pub(super) fn add_unreadable_run(&mut self, at: usize, error: Error) -> Result<()> {
        let input = &self.inputs[at];
        let error = error.with_hint("copy the run's report again, whole");
        let is_stored = input.folder != "." && input.file_name.bytes().take_while(u8::is_ascii_digit).count() >= 12;
        if !is_stored {
            return self.insert(Job::new(input.root.clone(), Source::Failed(error), Some(at))).map(drop);
        }
        if self.last_run_in.get(input.folder.as_str()).is_some_and(|last| *last > input.file_name.as_str()) {
            self.warnings.push(format!("passed over an earlier run: {}", error.message()));
        } else {
            let host = input.folder.rsplit('/').next().unwrap_or_default();
            self.jobs.insert(host.into(), Job::new(host.into(), Source::Failed(error), Some(at)));
        }
        Ok(())
    }
}

/// An expected host with no run in the window is not left out: it fails, and says why.
pub(super) fn fail_expected(jobs: &mut BTreeMap<String, Job>, left_out: &mut Vec<String>) {
    let stale = Error::new("input", "its last run is from before the window of --since");
    left_out.retain(|host| {
        let job = jobs.get_mut(host);
        let is_left_out = job.is_none();
        job.filter(|job| job.input.is_none()).into_iter().for_each(|job| job.source = Source::Failed(stale.clone()));
        is_left_out
    });
}
