//! From files to a report.
//!
//! A secret that one root marks is scrubbed from all roots, so every input is scanned for secrets before any is
//! reported. Beyond a memory budget, plans are dropped after the scan and read again, so that memory grows with the
//! report and not with the plans.

mod assemble;
mod layout;
mod outdated;
mod reading;
mod scan;
mod units;

use std::collections::BTreeMap;

use terragucci_model::schema::{DigestKind, Report, Run, Stage};
use terragucci_model::text::listed;
use terragucci_model::{Error, ErrorKind, Result};

use crate::config::Config;
use crate::detect::Content;
use crate::digest::{Digests, SecretDigests};
use crate::draft::{Draft, secret_digests, take_untouched};
use crate::host::Host;
use crate::input::{Input, root_path};
use crate::records::RecordSelection;
use crate::redact::Scrubber;
use crate::terraform::stream::Stream;
use crate::waves;
use layout::{ChangeSource, Job};
use scan::SecretsPass;

pub use assemble::{assemble, finish, narrowed};
pub(crate) use assemble::{named, totals};

/// Everything about a run that is not in its inputs.
#[derive(Clone, Default)]
pub struct Options {
    /// An empty `binary` is filled in from the plans. The stage becomes `tf-apply` if an input is an apply's stream.
    pub run: Run,
    pub config: Config,
    pub digests: Digests,
    /// More values to hide, such as those of the variables that `redact.env` names.
    pub secrets: Vec<String>,
    /// Roots that the report must have. One without an input is reported as failed.
    pub expected: Vec<String>,
    /// The commit that the user named. It overrides `run.commit`, and the code version in Puppet reports.
    pub commit: Option<String>,
    /// Take in all of each host's runs from this time on (RFC 3339), and not only its newest.
    pub since: Option<String>,
    /// New paths for roots, by their own. A root whose new path is `None` is left out, though its secrets stay hidden.
    pub renamed: BTreeMap<String, Option<String>>,
    /// The outputs, as JSON, that states outside the run do not mark as sensitive.
    pub public_outputs: Vec<String>,
    /// Plans that may mark a secret in the others are missing, so no value is shown.
    pub withholds_values: bool,
}

impl Options {
    pub(crate) fn digest_kind(&self) -> DigestKind {
        match (self.digests.is_keyed(), self.config.upstream_digests) {
            (true, _) => DigestKind::Keyed,
            (false, true) => DigestKind::Upstream,
            (false, false) => DigestKind::Redacted,
        }
    }
}

/// The result of [`build`].
#[derive(Debug)]
pub struct Built {
    pub report: Report,
    /// Warnings to show to the user. They are not part of the report.
    pub warnings: Vec<String>,
    pub secret_digests: SecretDigests,
}

/// Builds the report on `inputs`, and hands each redacted plan to the host to store.
///
/// An input that cannot be read becomes a failed root. The call fails only when no input can be read, when two inputs
/// name the same root, or when the host cannot store a file.
pub fn build(inputs: &[Input], mut options: Options, host: &dyn Host) -> Result<Built> {
    let since = options.since.as_deref().map(str::parse).transpose();
    let since = since.map_err(|_| Error::new(ErrorKind::Config, "`since` is not an RFC 3339 time"))?;
    let expected: Vec<_> = options.expected.iter().map(|root| root_path(root)).collect();
    if let Some(commit) = &options.commit {
        options.run.commit.clone_from(commit);
    }

    let mut pass = SecretsPass::new(&options, host)?;
    let mut scanned = pass.scan(&Vec::from_iter(0..inputs.len()));
    pass.convert_saved_plans(inputs, &mut scanned);
    outdated::fail_outdated_plans(inputs, &mut scanned, host);
    let mut layout = layout::lay_out(inputs, scanned, &RecordSelection { since, expected: &expected })?;
    let left_out = layout.rename(&options.renamed)?;
    layout.warnings.extend(pass.warning());
    let (scrubber, cross_root_ids) = pass.finish(&options)?;

    if layout.has_apply() {
        options.run.stage = Stage::Apply;
    }
    if let Some(records) = &layout.records {
        records.describe_run(&mut options.run, options.commit.clone(), &scrubber);
    }
    let label = |input: usize| inputs[input].label.as_str();
    let (context, mut objects) = (reading::context(&options, &scrubber, &cross_root_ids, host), Vec::new());
    let pack = |batch: &mut [Draft]| objects.extend(assemble::pack_objects(batch, context.workers));
    let mut drafts = reading::read_roots(layout.jobs, layout.records.as_deref(), &label, &context, pack)?;

    let (secret_digests, untouched) = (secret_digests(&drafts), take_untouched(&mut drafts));
    let mut report = Report { objects, mock_reads: layout.mock_reads, ..assemble(drafts, &options, context.workers) };
    if let Some(records) = layout.records {
        records.summarize(&mut report, &scrubber);
    }
    report
        .notices
        .extend((!left_out.is_empty()).then(|| format!("this report leaves out {}", listed(left_out.iter(), 20))));
    let wave = |report: &Report| waves::only_wave(report, &options.config.gate, &options.digests, &secret_digests);
    report.waves = Vec::from_iter(finish(&mut report, &untouched, context.workers, wave));
    report.run.wave = report.waves.first().filter(|_| report.run.stage == Stage::Apply).map(|wave| wave.number);
    Ok(Built { report, warnings: layout.warnings, secret_digests })
}

/// A root that the host planned itself, so that its path and inputs are known and not inferred from file names.
pub struct KnownRoot<'a> {
    pub path: &'a str,
    /// The host's inputs that hold its plan and that plan's text.
    pub plan: Option<usize>,
    pub text: Option<usize>,
    /// The stream of its apply. Outputs in it may be secrets that were unknown at plan time.
    pub applied: Option<&'a Stream>,
    /// What `show -json` printed of its state after the apply, which marks the secrets that the apply made.
    pub new_state: Option<&'a str>,
}

/// Reads each root as [`build`] would, and returns the drafts in order. `named` holds pairs of a name and a value, such
/// as environment variables; a value is hidden if its name looks like that of a secret.
pub fn read_known(
    roots: &[KnownRoot<'_>],
    options: &Options,
    named: &[(String, String)],
    host: &dyn Host,
) -> Result<(Vec<Draft>, Scrubber)> {
    let mut pass = SecretsPass::new(options, host)?;
    for stream in roots.iter().filter_map(|root| root.applied) {
        pass.add_stream(stream);
    }
    for state in roots.iter().filter_map(|root| root.new_state) {
        pass.add_state(state);
    }
    for (name, value) in named {
        pass.add_if_named(name, value);
    }
    let inputs: Vec<_> = roots.iter().filter_map(|root| root.plan).collect();
    let mut scanned = pass.scan(&inputs).into_iter();
    let (scrubber, cross_root_ids) = pass.finish(options)?;

    const LABEL: &str = "`show -json`";
    let job = |root: &KnownRoot<'_>| {
        let source = match root.plan.and_then(|input| Some((input, scanned.next()?))) {
            None => ChangeSource::Missing,
            Some((input, content)) => match content.and_then(only_plan_of) {
                Ok(plan) => ChangeSource::Plan(input, plan),
                Err(error) => ChangeSource::Failed(error.about(LABEL)),
            },
        };
        Job { text: root.text, ..Job::new(root.path.into(), source, root.plan) }
    };
    let context = reading::context(options, &scrubber, &cross_root_ids, host);
    let drafts = reading::read_roots(roots.iter().map(job).collect(), None, &|_| LABEL, &context, |_| {})?;
    Ok((drafts, scrubber))
}

fn only_plan_of<P>(content: Content<P>) -> Result<P> {
    match content {
        Content::Plans(mut plans) if plans.len() == 1 => plans.remove(0),
        _ => Err(Error::new(ErrorKind::Input, "it printed no plan")),
    }
}
