//! Why a root or a group is open, in words.

use terragucci_analysis::index::{PartialReason, ReportIndex};
use terragucci_analysis::reasons::{OpenReason, group_reasons, root_reasons};
use terragucci_model::schema::{Fold, HighlightReason, Report, Run};
use terragucci_model::text::counted;

use crate::formats::vocabulary;

/// Sets `why` and `fold` of each root and each group.
pub fn explain(report: &mut Report) {
    let index = ReportIndex::new(report);
    let worded = |reasons: Vec<OpenReason<'_>>| {
        let fold = if reasons.is_empty() { Fold::Folded } else { Fold::Open };
        (fold, reasons.iter().map(|reason| reason_words(reason, &report.run)).collect::<Vec<_>>())
    };
    let of_roots: Vec<_> = report.roots.iter().map(|root| worded(root_reasons(&index, root))).collect();
    let of_groups: Vec<_> = report.groups.iter().map(|group| worded(group_reasons(&index, group))).collect();
    for (root, worded) in report.roots.iter_mut().zip(of_roots) {
        (root.fold, root.why) = worded;
    }
    for (group, worded) in report.groups.iter_mut().zip(of_groups) {
        (group.fold, group.why) = worded;
    }
}

pub fn reason_words(reason: &OpenReason<'_>, run: &Run) -> String {
    let words = vocabulary(run);
    match reason {
        OpenReason::RunEnded(outcome) => outcome.phrase().into(),
        OpenReason::ApplyFailed => "the apply failed".into(),
        OpenReason::PolicyRefused => "refused by policy".into(),
        OpenReason::PlanFailed => "refused to plan".into(),
        OpenReason::HeldBySteps(steps) => format!("step {} asks for an approval", steps.join(", ")),
        OpenReason::HighFindings(count) => counted(*count, "high finding"),
        OpenReason::PolicyWarnings(count) => counted(*count, "policy warning"),
        OpenReason::Partial(reason) => partial_words(reason),
        OpenReason::FailedChecks(count) => counted(*count, "failed check"),
        OpenReason::TriggersActions(count) => format!("triggers {}", counted(*count, "action")),
        OpenReason::Drifted => "drifted".into(),
        OpenReason::OutlierRoot => format!("outlier: its change matches no other {}'s", words.root),
        OpenReason::OutlierGroup => "outlier: read it on its own".into(),
        OpenReason::Destroys(count) => (words.destroys_counted)(*count),
        OpenReason::Highlight(HighlightReason::Destroys) => words.verb("destroys").into(),
        OpenReason::Highlight(reason) => reason.to_string(),
    }
}

pub(crate) fn partial_words(reason: &PartialReason) -> String {
    match reason {
        PartialReason::Unreadable(count) => format!("{} could not be read", counted(*count, "change")),
        PartialReason::Deferred(count) => format!("{} deferred to a later plan", counted(*count, "change")),
        PartialReason::Incomplete => "the plan is incomplete, as after -target: more may be pending".into(),
        PartialReason::StaleOutputs => {
            "planned on old values of outputs that this run changes, so it may change more, or fail".into()
        }
        PartialReason::MockOutputs => "planned on mock outputs, so its values are not the real ones".into(),
        PartialReason::Withheld => "names only, since the missing share may know one of its values as a secret".into(),
        PartialReason::NamesOnly => {
            "names only: a plan from before Terraform 0.15.1 does not mark its secrets (--show-unmarked shows its values)"
                .into()
        }
    }
}
