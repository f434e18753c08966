//! The second pass, which digests, redacts and stores each root.

use terragucci_model::Result;
use terragucci_model::schema::DigestKind;

use super::Options;
use super::layout::{ChangeSource, Job};
use crate::draft::{Context, Draft};
use crate::host::{Host, Phase, Workers};
use crate::input::decode_text;
use crate::plan::CrossRootIds;
use crate::records::Records;
use crate::redact::Scrubber;
use crate::terraform::read_root;
use crate::terraform::stream::{add_streams, read_streams};

/// How many roots are read before their objects are packed, which bounds the memory that those take.
const ROOTS_AT_ONCE: usize = 1 << 10;

pub(super) fn context<'a>(
    options: &'a Options,
    scrubber: &'a Scrubber,
    cross_root_ids: &'a CrossRootIds,
    host: &'a dyn Host,
) -> Context<'a> {
    Context {
        stage: &options.run.stage,
        scrubber,
        digests: &options.digests,
        redacts_digests: options.digest_kind() == DigestKind::Redacted,
        show_unmarked: options.config.redact.show_unmarked,
        withholds_values: options.withholds_values,
        drift_config: &options.config.drift,
        cross_root_ids,
        workers: Workers::of(host),
        host,
    }
}

/// `label` names one of the host's inputs in an error. `after_batch` is given the roots as they are read, in order.
pub(super) fn read_roots<'a>(
    jobs: Vec<Job>,
    records: Option<&dyn Records>,
    label: &(dyn Fn(usize) -> &'a str + Sync),
    context: &Context<'_>,
    mut after_batch: impl FnMut(&mut [Draft]),
) -> Result<Vec<Draft>> {
    let (total, mut jobs) = (jobs.len(), jobs.into_iter());
    let read = |job: Job| {
        let draft = match records.filter(|_| matches!(job.source, ChangeSource::Records)) {
            Some(records) => Ok(records.read_root(&job.path, context)),
            None => read_job(job, label, context),
        };
        context.host.progress(Phase::Redacting, total);
        draft
    };
    let mut drafts = Vec::with_capacity(total);
    while drafts.len() < total {
        let batch = context.workers.map(jobs.by_ref().take(ROOTS_AT_ONCE), read);
        let mut batch = batch.into_iter().collect::<Result<Vec<_>>>()?;
        after_batch(&mut batch);
        drafts.append(&mut batch);
    }
    Ok(drafts)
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
