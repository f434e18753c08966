//! Reading plans whose roots are known, because the host made them itself.

use super::survey::survey_all;
use super::{Context, Draft, Host, Options, Phase, given, read_plan};
use crate::error::{Error, Result};
use crate::input::Content;
use crate::redact::{Rules, Scrubber};
use crate::terraform::stream::Stream;
use crate::workers::Workers;

pub(crate) struct KnownRoot<'a> {
    pub path: &'a str,
    /// The host's inputs that hold its plan and that plan's text.
    pub plan: Option<usize>,
    pub text: Option<usize>,
    /// What its apply printed, whose outputs may be secrets that no plan knew.
    pub applied: Option<&'a Stream>,
}

/// A draft of each root, in order. `named` has values that are secret if their name says so.
pub(crate) fn read_known(
    roots: &[KnownRoot<'_>],
    options: &Options,
    named: &[(String, String)],
    host: &dyn Host,
) -> Result<(Vec<Draft>, Scrubber)> {
    let (redact, workers) = (&options.config.redact, Workers::of(host));
    let (rules, (mut secrets, _)) = (Rules::new(redact)?, given(&options.secrets));
    roots.iter().filter_map(|root| root.applied).for_each(|stream| secrets.merge(stream.survey(&rules)));
    named.iter().for_each(|(name, value)| secrets.add_if_named(name, value, &rules));
    let inputs: Vec<_> = roots.iter().filter_map(|root| root.plan).collect();
    let mut surveyed = survey_all(&inputs, &rules, host, &mut secrets).into_iter();
    redact.public.iter().for_each(|value| secrets.exempt(value));
    let scrubber = Scrubber::new(rules, secrets)?;
    let (stage, digests) = (&options.run.stage, &options.digests);
    let context = Context { stage, scrubber: &scrubber, digests, show_unmarked: redact.show_unmarked, workers, host };
    let jobs: Vec<_> =
        roots.iter().map(|root| (root, root.plan.and_then(|input| Some((input, surveyed.next()?))))).collect();
    let drafts = workers.map(jobs, |(root, plan)| {
        host.progress(Phase::Redacting, roots.len());
        let Some((input, content)) = plan else { return Ok(Draft::new(root.path)) };
        let plan = content.and_then(|content| match content {
            Content::Plans(mut plans) if plans.len() == 1 => plans.remove(0),
            _ => Err(Error::new("input", "it printed no plan")),
        });
        match plan.and_then(|plan| plan.into_plan(input, host)) {
            Ok(plan) => read_plan(root.path, plan, root.text, &context),
            Err(error) => Ok(Draft::failed(root.path, &error.about("`show -json`"))),
        }
    });
    Ok((drafts.into_iter().collect::<Result<_>>()?, scrubber))
}
