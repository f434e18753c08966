//! The two passes over the inputs: the first collects the secrets of all of them, and the second reads each root.

use terragucci_model::Result;
use terragucci_model::json::Index;
use terragucci_model::schema::DigestKind;
use terragucci_model::text::counted;

use super::Options;
use super::layout::{ChangeSource, Job};
use super::scan::{self, Learned, Scanned};
use crate::draft::{Context, Draft};
use crate::host::{Host, Phase, Workers};
use crate::input::{Input, decode_text};
use crate::plan::CrossRootIds;
use crate::records::Records;
use crate::redact::{Rules, Scrubber, Secrets, collect_secrets};
use crate::terraform::read_root;
use crate::terraform::stream::{Stream, add_streams, read_streams};

/// The first pass, which gathers the secrets of all inputs.
pub(super) struct SecretsPass<'a> {
    rules: Rules,
    learned: Learned,
    /// How many of the secrets that the host gave are too short or too common to be hidden.
    too_plain: usize,
    host: &'a dyn Host,
}

impl<'a> SecretsPass<'a> {
    pub fn new(options: &Options, host: &'a dyn Host) -> Result<Self> {
        let mut secrets = Secrets::default();
        for secret in &options.secrets {
            secrets.add(secret);
        }
        for output in &options.public_outputs {
            if let Ok(index) = Index::new(output) {
                secrets.mark_public(index.root(output));
            }
        }
        let too_plain = options.secrets.iter().filter(|secret| !secrets.holds(secret)).count();
        Ok(Self {
            rules: Rules::new(&options.config.redact)?,
            learned: Learned { secrets, ..Learned::default() },
            too_plain,
            host,
        })
    }

    /// What each of the host's `inputs` holds.
    pub fn scan(&mut self, inputs: &[usize]) -> Vec<Scanned> {
        scan::scan_all(inputs, &self.rules, self.host, &mut self.learned)
    }

    pub fn convert_saved_plans(&mut self, inputs: &[Input], scanned: &mut [Scanned]) {
        scan::convert_saved_plans(inputs, scanned, &self.rules, self.host, &mut self.learned);
    }

    pub fn add_stream(&mut self, stream: &Stream) {
        self.learned.secrets.merge(stream.collect_secrets(&self.rules));
    }

    pub fn add_state(&mut self, state: &str) {
        let plan = format!(r#"{{"prior_state":{state}}}"#);
        if let Ok(index) = Index::new(&plan) {
            self.learned.secrets.merge(collect_secrets(index.root(&plan), &self.rules, Workers::NONE).0);
        }
    }

    pub fn add_if_named(&mut self, name: &str, value: &str) {
        self.learned.secrets.add_if_named(name, value, &self.rules);
    }

    pub fn warning(&self) -> Option<String> {
        let cause = "cannot be hidden: under 4 characters, or an everyday word";
        (self.too_plain > 0).then(|| format!("{} {cause}", counted(self.too_plain, "given secret")))
    }

    pub fn finish(mut self, options: &Options) -> Result<(Scrubber, CrossRootIds)> {
        self.learned.secrets.settle(&options.config.redact.public, &self.rules);
        Ok((Scrubber::new(self.rules, self.learned.secrets)?, self.learned.survey.finish()))
    }
}

/// The second pass, which digests, redacts and stores each root. `label` names one of the host's inputs in an error.
pub(super) fn read_roots<'a>(
    jobs: Vec<Job>,
    records: Option<&dyn Records>,
    label: &(dyn Fn(usize) -> &'a str + Sync),
    options: &Options,
    scrubber: &Scrubber,
    cross_root_ids: &CrossRootIds,
    host: &dyn Host,
) -> Result<Vec<Draft>> {
    let (workers, total) = (Workers::of(host), jobs.len());
    let context = Context {
        stage: &options.run.stage,
        scrubber,
        digests: &options.digests,
        redacts_digests: options.digest_kind() == DigestKind::Redacted,
        show_unmarked: options.config.redact.show_unmarked,
        drift_config: &options.config.drift,
        cross_root_ids,
        workers,
        host,
    };
    let drafts = workers.map(jobs, |job| {
        let draft = match records.filter(|_| matches!(job.source, ChangeSource::Records)) {
            Some(records) => Ok(records.read_root(&job.path, &context)),
            None => read_job(job, label, &context),
        };
        host.progress(Phase::Redacting, total);
        draft
    });
    drafts.into_iter().collect()
}

fn read_job<'a>(job: Job, label: &dyn Fn(usize) -> &'a str, context: &Context<'_>) -> Result<Draft> {
    let host = context.host;
    let streams: Vec<_> = job.streams.iter().collect();
    let has_plan = matches!(job.source, ChangeSource::Plan(..) | ChangeSource::Streams);
    let mut draft = match job.source {
        ChangeSource::Streams => read_streams(&job.path, &streams, context),
        ChangeSource::Missing | ChangeSource::Records => Draft::new(&job.path),
        ChangeSource::Failed(error) => Draft::failed(&job.path, &error),
        ChangeSource::Plan(input, scanned) => match scanned.into_plan(input, host) {
            Err(error) => Draft::failed(&job.path, &error.about(label(input))),
            Ok((plan, secrets)) => {
                let text = job.text.and_then(|text| host.read(text).and_then(decode_text).ok());
                let mut draft = read_root(&job.path, &plan, secrets, text.as_deref(), context)?;
                add_streams(&mut draft, &streams, context);
                draft
            }
        },
    };
    if let Some(unit) = &job.unit {
        unit.apply(&mut draft, has_plan, context.scrubber);
    }
    Ok(draft)
}
