//! A plan's JSON that was not written again after a new plan was saved beside it.

use foldhash::HashMap;
use terragucci_model::Error;
use terragucci_model::buckets::bucketed;

use super::scan::Scanned;
use crate::detect::Content;
use crate::host::{Host, Workers};
use crate::input::{Input, Origin, Unsupported};

/// Fails such a JSON, since its review would pass for that of the plan which is going to apply. Files' times do not
/// survive a copy, so the plans' own times are compared.
pub(super) fn fail_outdated_plans(inputs: &[Input], scanned: &mut [Scanned], host: &dyn Host) {
    let is_saved = |at: &usize| {
        inputs[*at].origin == Origin::Found && matches!(scanned[*at], Ok(Content::Unsupported(Unsupported::SavedPlan)))
    };
    let saved = Vec::from_iter((0..inputs.len()).filter(is_saved));
    if saved.is_empty() {
        return;
    }
    let with_plan = (0..inputs.len()).filter(|at| matches!(scanned[*at], Ok(Content::Plans(_))));
    let plans_in = HashMap::from_iter(bucketed(with_plan.map(|at| (inputs[at].folder.as_str(), at))));
    let outdated_by = |&saved: &usize| {
        let json = match &plans_in.get(inputs[saved].folder.as_str())?[..] {
            [only] => *only,
            several => *several.iter().find(|at| inputs[**at].root == inputs[saved].root)?,
        };
        let Ok(Content::Plans(plans)) = &scanned[json] else { return None };
        let newest = plans.iter().flatten().filter_map(|plan| plan.time.as_deref()).max()?;
        (newest < host.saved_plan_time(saved)?.as_str()).then_some((json, saved))
    };
    let outdated = Workers::of(host).map(&saved, outdated_by);
    for (json, saved) in outdated.into_iter().flatten() {
        let cause = format!("{} beside it is a newer plan", inputs[saved].file_name);
        scanned[json] = Err(Error::input(cause).with_hint("run `show -json` on that again, or delete one of the two"));
    }
}
