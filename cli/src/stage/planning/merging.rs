//! The results of shares, as one job would have had them.

use std::collections::BTreeSet;

use rayon::prelude::*;
use terragucci_model::text::listed;
use terragucci_pipeline::report::Attempt;

use super::{Done, Planned, handing};
use crate::Result;
use crate::stage::handover::Handover;
use crate::stage::{Checkout, RunContext};

/// `shares` are of one run, with the newest first. A selected root that none of them has is a failed one.
pub fn merge(context: &RunContext, checkout: &Checkout, shares: Vec<Handover>) -> Result<Planned> {
    let parts = shares.iter().filter_map(|share| share.share.as_ref());
    let present = BTreeSet::from_iter(parts.clone().map(|share| share.number));
    let count = parts.map(|share| share.count).max().unwrap_or(0);
    let missing = Vec::from_iter((1..=count).filter(|number| !present.contains(number)));
    let mut handover = Handover { run: context.run.clone(), ..Handover::default() };
    for share in shares.into_iter().rev() {
        handover.roots.extend(share.roots);
        handover.jobs.extend(share.jobs);
    }
    let handed = Vec::from_iter(handover.roots.values());
    let all = handed.par_iter().enumerate().map(|(task, root)| handing::take_over(root, checkout, task));
    let mut all = all.collect::<Result<Vec<_>>>()?;

    let error = match &missing[..] {
        [] => "no share planned it, since it was not yet selected when they ran\nhint: run them all again".into(),
        [only] => format!("share {only} of {count} left no result\nhint: see that job's log, and run it again"),
        _ => format!(
            "shares {} of {count} left no result\nhint: see those jobs' logs, and run them again",
            listed(missing.iter().map(usize::to_string), 20)
        ),
    };
    // The first share checks the roots that the change removes.
    let removed = context.selection.removed.iter().filter(|root| missing.contains(&1) && root.heir.is_none());
    let expected = BTreeSet::from_iter(context.selection.roots.keys().chain(removed.map(|root| &root.path)));
    for root in expected.into_iter().filter(|root| !handover.roots.contains_key(*root)) {
        let attempt = Attempt { path: root.clone(), error: Some(error.clone()), ..Attempt::default() };
        all.push(Done { attempt: Some(attempt), ..Done::default() });
    }
    let lacks_share = !missing.is_empty() && all.len() > handover.roots.len();
    Ok(Planned { lacks_share, ..Planned::new(context, checkout, all, handover) })
}
