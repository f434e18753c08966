//! The headline. It never says that changes are safe, since no rule knows every harm.

use terragucci_analysis::index::ReportIndex;
use terragucci_analysis::items::{Gravity, Review};
use terragucci_model::schema::{Root, Stage, WaveState};
use terragucci_model::text::counted;

use crate::formats::vocabulary;
use crate::outline::Tone;
use crate::words::joined;

pub struct Verdict {
    pub tone: Tone,
    /// "1 failed root and 4 things to check".
    pub headline: String,
    /// "in 12 roots".
    pub scope: String,
}

pub fn verdict(index: &ReportIndex<'_>, review: &Review<'_>) -> Verdict {
    let (report, words) = (index.report, vocabulary(&index.report.run));
    let noun = words.root;
    let roots = |test: &dyn Fn(&Root) -> bool| report.roots.iter().filter(|root| test(root)).count();
    let waves = |state| report.waves.iter().filter(|wave| wave.state.as_ref() == Some(&state)).count();

    let is_drift = report.run.stage == Stage::Drift;
    let mut alerts = vec![
        (Tone::Danger, roots(&Root::is_failed), format!("failed {noun}")),
        (Tone::Danger, waves(WaveState::Failed) * usize::from(roots(&Root::is_failed) == 0), "failed wave".into()),
        (Tone::Danger, waves(WaveState::Refused), "refused wave".into()),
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
    let own_counts = (words.headline_counts)(report).into_iter();
    alerts.extend(own_counts.map(|(count, noun)| (Tone::Caution, count, noun.into())));
    alerts.extend([
        (Tone::Caution, report.notices.len(), "notice".into()),
        (Tone::Caution, report.roots.iter().map(|root| root.checks.len()).sum(), "failed check".into()),
    ]);
    alerts.retain(|(_, count, _)| *count > 0);

    let mut parts = Vec::from_iter(alerts.iter().map(|(_, count, noun)| counted(*count, noun)));
    let mut tones = Vec::from_iter(alerts.iter().map(|(tone, ..)| *tone));
    if let Some(gravest) = review.items.first() {
        parts.push(format!("{} to check", counted(review.items.len(), "thing")));
        tones.push(if gravest.gravity <= Gravity::Destroy { Tone::Danger } else { Tone::Caution });
    }
    let is_changed = report.roots.iter().any(Root::is_changed);
    let headline = match joined(parts) {
        alerts if !alerts.is_empty() => alerts,
        _ if is_drift => "No drift".into(),
        _ if is_changed => "Changes to read, none flagged".into(),
        _ => "No changes".into(),
    };
    let tone = tones.into_iter().max().unwrap_or(if is_changed { Tone::Plain } else { Tone::Good });
    Verdict { tone, headline, scope: format!("{} {}", words.in_root, counted(report.roots.len(), noun)) }
}
