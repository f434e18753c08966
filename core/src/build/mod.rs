//! From files to a report.
//!
//! A secret that one root marks is scrubbed from all, so every input is surveyed before any is reported. Past a
//! budget, plans are read a second time instead of being kept, so memory follows the report's size and not theirs.

mod assemble;
mod draft;
mod known;
mod layout;
mod storage;
mod survey;
mod units;

pub(crate) use assemble::{apply_wave, assemble, explain_roots, named, plan_wave, totals};
pub(crate) use draft::Draft;
pub(crate) use known::{KnownRoot, read_known};
pub use storage::stored_files;
pub(crate) use storage::stored_path;

use crate::config::Config;
use crate::digest::Digests;
use crate::error::{Error, Result};
use crate::input::{Input, decode_text, root_path};
use crate::openvox;
use crate::redact::{Findings, Rules, Scrubber, Secrets};
use crate::schema::{Fleet, Report, Run, Stage};
use crate::terraform::stream::{add_streams, read_streams};
use crate::terraform::{Plan, read_root};
use crate::text::counted;
use crate::workers::Workers;
use layout::{Job, Source};

/// What [`build`] is doing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// Reading each input, and gathering its secrets.
    Reading,
    /// Digesting, redacting and storing each root.
    Redacting,
}

/// Hands the parts of a text, in order, to the function that it is given.
pub type WriteParts<'a> = dyn FnMut(&mut dyn FnMut(&str)) + 'a;

pub(crate) fn joined_parts(write: &mut WriteParts<'_>) -> String {
    let mut text = String::new();
    write(&mut |part| text.push_str(part));
    text
}

/// The world outside the engine.
pub trait Host: Sync {
    /// The bytes of an input, by its position. It may be asked twice, and must then answer the same.
    fn read(&self, input: usize) -> Result<Vec<u8>>;

    /// Keeps a redacted plan under `path`, which is relative, has `/` between segments and never leaves `roots/`.
    fn store(&self, _path: &str, _contents: &str) -> Result<()> {
        Ok(())
    }

    /// As [`Self::store`], for a host that can write a file without holding all of it. Unless it fails first, it must
    /// call `write` exactly once.
    fn store_in_parts(&self, path: &str, write: &mut WriteParts<'_>) -> Result<()> {
        self.store(path, &joined_parts(write))
    }

    /// The output of `show -json` for an input that is a saved binary plan, if the host can get it.
    fn convert(&self, _input: usize) -> Option<Result<Vec<u8>>> {
        None
    }

    /// Calls `work` once for each number below `count`, in any order and on any thread. Calls may nest.
    fn each(&self, count: usize, work: &(dyn Fn(usize) + Sync)) {
        (0..count).for_each(work);
    }

    /// One more of the `total` steps of a phase is done.
    fn progress(&self, _phase: Phase, _total: usize) {}
}

/// Everything about a run that is not in its inputs.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// An empty `binary` is filled in from the plans. The stage becomes `tf-apply` if an input is an apply's stream.
    pub run: Run,
    pub config: Config,
    pub digests: Digests,
    /// More values to hide, such as those of the variables that `redact.env` names.
    pub secrets: Vec<String>,
    /// Roots that must be there. One that no input stands for is failed.
    pub expected: Vec<String>,
    /// The commit that the user named, which wins over that of `run` and over what hosts say of their code.
    pub commit: Option<String>,
    /// Take in all of each host's runs from this time on (RFC 3339), and not only its newest.
    pub since: Option<String>,
}

/// The result of [`build`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Built {
    pub report: Report,
    /// For the person who ran it. They are not in the report.
    pub warnings: Vec<String>,
}

/// What reading one root needs.
pub(crate) struct Context<'a> {
    pub stage: &'a Stage,
    pub scrubber: &'a Scrubber,
    pub digests: &'a Digests,
    pub show_unmarked: bool,
    pub workers: Workers<'a>,
    host: &'a dyn Host,
}

/// Builds the report on `inputs`, and hands each redacted plan to the host to store.
///
/// An input that cannot be read becomes a failed root. It is an error only when none can be, when two stand for one
/// root, or when the host cannot store.
pub fn build(inputs: &[Input], options: Options, host: &dyn Host) -> std::result::Result<Built, Error> {
    let Options { mut run, config, digests, secrets: given_secrets, expected, commit, since } = options;
    let since = since
        .map(|since| since.parse().map_err(|_| Error::new("config", "`since` is not an RFC 3339 time")))
        .transpose()?;
    let expected: Vec<_> = expected.iter().map(|root| root_path(root)).collect();
    commit.iter().for_each(|commit| run.commit.clone_from(commit));
    let (rules, workers) = (Rules::new(&config.redact)?, Workers::of(host));
    let (mut secrets, too_plain) = given(&given_secrets);
    let mut surveyed = survey::survey_all(&Vec::from_iter(0..inputs.len()), &rules, host, &mut secrets);
    survey::convert_saved_plans(inputs, &mut surveyed, &rules, host, &mut secrets);

    config.redact.public.iter().for_each(|value| secrets.exempt(value));

    let layout = layout::lay_out(inputs, surveyed, &expected, since)?;
    if layout.has_apply() {
        run.stage = Stage::Apply;
    }
    let scrubber = Scrubber::new(rules, secrets)?;
    let hosts: Vec<_> = layout
        .jobs
        .iter()
        .filter_map(|job| if let Source::Host(host) = &job.source { Some(&**host) } else { None })
        .collect();
    let times = layout.is_of_hosts.then(|| openvox::describe_run(&mut run, &hosts, commit, &scrubber));
    let context = Context {
        stage: &run.stage,
        scrubber: &scrubber,
        digests: &digests,
        show_unmarked: config.redact.show_unmarked,
        workers,
        host,
    };
    let total = layout.jobs.len();
    let drafts = workers.map(layout.jobs, |job| {
        let draft = read_job(job, inputs, &context);
        host.progress(Phase::Redacting, total);
        draft
    });
    let drafts = drafts.into_iter().collect::<Result<Vec<_>>>()?;
    let mut report = assemble(drafts, run, &config, &digests, workers);
    report.openvox = times.map(|times| Fleet {
        since: since.map(|since| format!("{since:.0}")),
        left_out: layout.left_out,
        ..openvox::summarize(&report.roots, times)
    });
    report.mock_reads = layout.mock_reads;
    explain_roots(&mut report);
    let mut warnings = layout.warnings;
    warnings.extend(too_plain);
    Ok(Built { report, warnings })
}

/// The secrets that the host knows, and a warning if some cannot be hidden.
fn given(texts: &[String]) -> (Secrets, Option<String>) {
    let mut secrets = Secrets::default();
    texts.iter().for_each(|secret| secrets.add(secret));
    let too_plain = texts.iter().filter(|secret| !secrets.holds(secret)).count();
    let cause = "cannot be hidden: under 4 characters, or an everyday word";
    (secrets, (too_plain > 0).then(|| format!("{} {cause}", counted(too_plain, "given secret"))))
}

fn read_job(job: Job, inputs: &[Input], context: &Context<'_>) -> Result<Draft> {
    let host = context.host;
    let streams: Vec<_> = job.streams.iter().collect();
    let has_plan = matches!(job.source, Source::Plan(..) | Source::Streams);
    let mut draft = match job.source {
        Source::Streams => read_streams(&job.path, &streams, context),
        Source::Host(host) => openvox::read_host(&job.path, &host, context),
        Source::Missing => Draft::new(&job.path),
        Source::Failed(error) => Draft::failed(&job.path, &error),
        Source::Plan(input, surveyed) => match surveyed.into_plan(input, host) {
            Err(error) => Draft::failed(&job.path, &error.about(&inputs[input].label)),
            Ok(plan) => {
                let mut draft = read_plan(&job.path, plan, job.text, context)?;
                add_streams(&mut draft, &streams, context);
                draft
            }
        },
    };
    job.unit.iter().for_each(|unit| unit.apply(&mut draft, has_plan, context.scrubber));
    Ok(draft)
}

fn read_plan(
    path: &str,
    (plan, findings): (Plan, Findings),
    text: Option<usize>,
    context: &Context<'_>,
) -> Result<Draft> {
    let text = text.and_then(|text| context.host.read(text).and_then(decode_text).ok());
    read_root(path, &plan, &findings, text.as_deref(), context)
}
