//! What holds a run back, or was let through against a rule.

use terragucci_model::schema::{Approval, RefusalReason, Report, Unshown, Wave};
use terragucci_model::text::listed;

use crate::outline::{Paragraph, Rich};

pub(crate) fn paragraphs(report: &Report) -> Vec<Paragraph> {
    let overrides = report.roots.iter().filter_map(|root| {
        let recorded = root.policy.as_ref()?.r#override.as_ref()?;
        let text = Rich::default().units([&root.path]).words(": policy overridden by ").code(&recorded.by);
        Some(text.words(": ").quote(&recorded.reason))
    });
    let intent = report.intent.iter().filter(|intent| intent.flagged).map(|intent| {
        Rich::default().words("The description does not mention ").code(listed(intent.unmentioned.iter(), 10))
    });
    report.waves.iter().flat_map(wave).chain(overrides).chain(intent).map(|text| Paragraph::item(text, 1)).collect()
}

fn wave(wave: &Wave) -> Vec<Rich> {
    let start = |words: &str| Rich::default().words(format!("Wave {} {words}", wave.number));
    let part = wave.gate.as_ref().map(|gate| &gate.roots).filter(|roots| !roots.is_empty());
    let waits =
        || part.map_or_else(|| start("waits for an approval"), |roots| start("waits for an approval of ").units(roots));
    let refusal = wave.refused.as_ref().map(|refusal| match refusal.reason {
        RefusalReason::Policy => start("did not apply what policy denied: ").units(&refusal.roots),
        _ => start("did not apply these plans, which moved after they were approved: ").units(&refusal.roots),
    });
    let all = [
        (wave.approval == Approval::Waiting && refusal.is_none()).then(waits),
        refusal,
        (!wave.held_by_steps.is_empty()).then(|| start("is held by a step in ").units(&wave.held_by_steps)),
        (!wave.held_by_history.is_empty()).then(|| {
            start("is held, because this commit's history lacks the commit that last applied ")
                .units(&wave.held_by_history)
        }),
        (!wave.out_of_turn.is_empty())
            .then(|| start("takes ").units(&wave.out_of_turn).words(" out of turn, before ").units(&wave.sent_past)),
        (!wave.varying.is_empty())
            .then(|| start("has values that differed between two plans: ").code(listed(wave.varying.iter(), 10))),
        wave.cost.as_ref().filter(|cost| cost.over == Some(true)).map(|_| start("is held by its cost")),
    ];
    all.into_iter().flatten().collect()
}

/// A line for each root, since that is what an approver has not seen before.
pub(crate) fn unshown(report: &Report) -> Vec<Paragraph> {
    let said = |change: &Unshown| match &change.paths[..] {
        [] => change.address.clone(),
        paths => format!("{} ({})", change.address, listed(paths.iter(), 5)),
    };
    let by_root = report.waves.iter().flat_map(|wave| wave.unshown.chunk_by(|a, b| a.root == b.root));
    let line = |changes: &[Unshown]| {
        Rich::default().units([&changes[0].root]).words(": ").code(listed(changes.iter().map(said), 10))
    };
    by_root.map(|changes| Paragraph::item(line(changes), 1)).collect()
}
