//! The answer to "is this safe?".

use terragucci_analysis::edits::Folded;
use terragucci_analysis::index::ReportIndex;
use terragucci_model::schema::{Action, Change, Named, NamedAction, Outcome, Report, Root, Severity, Stage, WaveState};
use terragucci_model::text::counted;

use crate::edits::outlier_count;
use crate::findings::folded_findings;
use crate::formats::vocabulary;
use crate::outline::Tone;
use crate::tallies::count;

pub struct Verdict {
    pub tone: Tone,
    /// "1 root failed, 2 destroys and 1 replacement".
    pub headline: String,
    /// "12 roots, 9 edits".
    pub scope: String,
}

pub(crate) fn joined(mut parts: Vec<String>) -> String {
    let last = parts.pop().unwrap_or_default();
    if parts.is_empty() { last } else { format!("{} and {last}", parts.join(", ")) }
}

pub fn verdict(index: &ReportIndex<'_>, folded: &Folded<'_>) -> Verdict {
    let (report, words) = (index.report, vocabulary(&index.report.run));
    let noun = words.root;
    let roots = |test: &dyn Fn(&Root) -> bool| report.roots.iter().filter(|root| test(root)).count();
    let named = |action| report.named.iter().filter(|named| named.action == action).count();
    let waves = |state| report.waves.iter().filter(|wave| wave.state.as_ref() == Some(&state)).count();

    let is_drift = report.run.stage == Stage::Drift;
    let judged =
        |severity| folded_findings(report.findings().iter().filter(|finding| finding.severity == severity)).len();
    let mut alerts = vec![
        (Tone::Danger, roots(&Root::is_failed), format!("failed {noun}")),
        (Tone::Danger, waves(WaveState::Failed) * usize::from(roots(&Root::is_failed) == 0), "failed wave".into()),
        (Tone::Danger, waves(WaveState::Refused), "refused wave".into()),
        (Tone::Danger, judged(Severity::High), "high finding".into()),
        (Tone::Caution, waves(WaveState::Waiting), "waiting wave".into()),
        (
            Tone::Caution,
            report.waves.iter().filter(|wave| wave.waits == Some(true) && wave.is_held()).count(),
            "held wave".into(),
        ),
        (Tone::Caution, report.deferred.iter().filter(|root| !root.previewed).count(), "deferred root".into()),
        (Tone::Caution, roots(&|root| !index.partial(root).is_empty()), format!("partial {noun}")),
        (Tone::Caution, roots(&|root| is_drift && !root.changes.is_empty()), format!("drifted {noun}")),
    ];
    let destroys = destroys(report);
    let has_destroys = destroys.iter().any(|(count, _)| *count > 0);
    alerts.extend(destroys.into_iter().map(|(count, noun)| (Tone::Danger, count, noun.into())));
    alerts.push((Tone::Caution, outlier_count(folded), "outlier".into()));
    alerts.push((Tone::Caution, judged(Severity::Medium), "medium finding".into()));
    let own_counts = (words.headline_counts)(report).into_iter();
    alerts.extend(own_counts.map(|(count, noun)| (Tone::Caution, count, noun.into())));
    alerts.extend([
        (Tone::Caution, report.notices.len(), "notice".into()),
        (Tone::Caution, named(NamedAction::Forget), "forget".into()),
        (Tone::Caution, report.roots.iter().map(|root| root.checks.len()).sum(), "failed check".into()),
    ]);
    alerts.retain(|(_, count, _)| *count > 0);

    let mut headline = joined(alerts.iter().map(|(_, count, noun)| counted(*count, noun)).collect());
    let is_changed = report.roots.iter().any(Root::is_changed);
    if headline.is_empty() {
        headline.push_str(if is_drift {
            "No drift"
        } else if is_changed {
            words.all_clear
        } else {
            "No changes"
        });
    } else if !has_destroys && !is_drift && report.format().has_plans() {
        let is_named = report.named.iter().any(Named::destroys);
        headline.push_str(if is_named { "; nothing was destroyed" } else { "; no destroys seen" });
    }
    let scope = match folded.edits.iter().filter(|edit| edit.quiet.is_none()).count() {
        0 => counted(report.roots.len(), noun),
        edits => format!("{}, {}", counted(report.roots.len(), noun), counted(edits, "edit")),
    };
    let tone = alerts.iter().map(|(tone, ..)| *tone).max().unwrap_or(if is_changed { Tone::Plain } else { Tone::Good });
    Verdict { tone, headline, scope }
}

/// The destroys and replacements to count, each with its noun. Those that an apply never started are left out.
fn destroys(report: &Report) -> Vec<(usize, &'static str)> {
    let named = |action| report.named.iter().filter(|named| named.action == action).count();
    if !report.has_outcomes() {
        let noun = vocabulary(&report.run).destroy_noun;
        return vec![(named(NamedAction::Delete), noun), (named(NamedAction::Replace), "replacement")];
    }
    let planned = |action: Action| count(report, &|_, change| change.action == action && change.outcome.is_none());
    // It may have destroyed its object, or a part of it.
    let is_unfinished = |root: &Root, change: &Change| {
        let has_stopped = matches!(change.outcome, Some(Outcome::Failed | Outcome::Interrupted));
        change.action.destroys() && has_stopped && !root.did(change, "delete")
    };
    vec![
        (count(report, &|root, change| root.did(change, "delete")), "destroy"),
        (count(report, &|root, change| root.did(change, "replace")), "replacement"),
        (count(report, &is_unfinished), "unfinished destroy"),
        (planned(Action::Delete), "planned destroy"),
        (planned(Action::Replace), "planned replacement"),
    ]
}
