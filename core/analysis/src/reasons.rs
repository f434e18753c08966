//! Why a root or a group starts open, and not folded. A report stores these in words, as `why`.

use terragucci_model::buckets::each_once;
use terragucci_model::schema::{Group, HighlightReason, HostOutcome, Root, Stage, StepStatus};

use crate::index::{PartialReason, ReportIndex};

#[derive(Debug, Clone, PartialEq)]
pub enum OpenReason<'a> {
    /// A host's run failed, or used an old catalog.
    RunEnded(HostOutcome),
    ApplyFailed,
    PolicyRefused,
    PlanFailed,
    /// These steps ask for an approval.
    HeldBySteps(Vec<&'a str>),
    HighFindings(usize),
    PolicyWarnings(usize),
    Partial(PartialReason),
    FailedChecks(usize),
    TriggersActions(usize),
    Drifted,
    OutlierRoot,
    OutlierGroup,
    /// Destroys and replacements, over all units of a group.
    Destroys(u64),
    Highlight(&'a HighlightReason),
}

impl OpenReason<'_> {
    /// Whether something is destroyed, has failed or is dangerous.
    pub fn is_grave(&self) -> bool {
        match self {
            Self::RunEnded(outcome) => *outcome != HostOutcome::CachedCatalog,
            Self::ApplyFailed | Self::PolicyRefused | Self::PlanFailed | Self::FailedChecks(_) | Self::Destroys(_) => {
                true
            }
            Self::HighFindings(_) => true,
            Self::Highlight(reason) => reason.is_grave(),
            _ => false,
        }
    }
}

pub fn root_reasons<'a>(index: &ReportIndex<'_>, root: &'a Root) -> Vec<OpenReason<'a>> {
    let mut reasons = Vec::from_iter(failure(index, root));
    let holding = root.steps.iter().filter(|step| step.status == StepStatus::Approval);
    let holding: Vec<_> = holding.map(|step| step.name.as_str()).collect();
    if !holding.is_empty() {
        reasons.push(OpenReason::HeldBySteps(holding));
    }
    if let Some(policy) = root.policy.as_ref().filter(|policy| !policy.warnings.is_empty()) {
        reasons.push(OpenReason::PolicyWarnings(policy.warnings.len()));
    }
    reasons.extend(index.partial(root).into_iter().map(OpenReason::Partial));
    if !root.checks.is_empty() {
        reasons.push(OpenReason::FailedChecks(root.checks.len()));
    }
    if !root.invocations.is_empty() {
        reasons.push(OpenReason::TriggersActions(root.invocations.len()));
    }
    if index.report.run.stage == Stage::Drift && !root.changes.is_empty() {
        reasons.push(OpenReason::Drifted);
    }
    if root.group.as_ref().and_then(|id| index.group(id)).is_some_and(|group| group.outlier) {
        reasons.push(OpenReason::OutlierRoot);
    }
    reasons.extend(highlighted(root.highlights.iter().map(|highlight| &highlight.why)));
    reasons.extend(Some(index.high_findings(root)).filter(|count| *count > 0).map(OpenReason::HighFindings));
    reasons
}

fn failure<'a>(index: &ReportIndex<'_>, root: &Root) -> Option<OpenReason<'a>> {
    if !index.report.format().has_plans() {
        let outcome = root.host_outcome();
        return (root.is_failed() || outcome == HostOutcome::CachedCatalog).then_some(OpenReason::RunEnded(outcome));
    }
    if !root.is_failed() {
        None
    } else if root.applied_changes.is_some() {
        Some(OpenReason::ApplyFailed)
    } else if root.policy.is_some() {
        Some(OpenReason::PolicyRefused)
    } else {
        Some(OpenReason::PlanFailed)
    }
}

pub fn group_reasons<'a>(index: &ReportIndex<'a>, group: &Group) -> Vec<OpenReason<'a>> {
    let mut reasons = Vec::new();
    if group.outlier {
        reasons.push(OpenReason::OutlierGroup);
    }
    if group.destroys > 0 {
        reasons.push(OpenReason::Destroys(group.destroys));
    }
    if index.has_roots_as_units() {
        let roots = || group.units.iter().filter_map(|unit| index.root(unit));
        if let Some(holes @ 1..) = roots().next().map(|root| index.holes(root).len()) {
            reasons.push(OpenReason::Partial(PartialReason::Unreadable(holes)));
        }
        let highlights = roots().flat_map(|root| &root.highlights).filter(|highlight| !highlight.action.destroys());
        reasons.extend(highlighted(highlights.map(|highlight| &highlight.why)));
    }
    if index.report.run.stage == Stage::Drift && !group.no_changes {
        reasons.push(OpenReason::Drifted);
    }
    reasons
}

fn highlighted<'a>(reasons: impl Iterator<Item = &'a HighlightReason>) -> impl Iterator<Item = OpenReason<'a>> {
    each_once(reasons).into_iter().map(OpenReason::Highlight)
}
