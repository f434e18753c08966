//! What holds a run back, or was let through against a rule.

use terragucci_model::schema::{Approval, RefusalReason, Report, Wave};

use crate::outline::{Paragraph, Rich};

pub(crate) fn paragraphs(report: &Report) -> Vec<Paragraph> {
    let overrides = report.roots.iter().filter_map(|root| {
        let recorded = root.policy.as_ref()?.r#override.as_ref()?;
        let text = Rich::default().units([&root.path]).words(": policy overridden by ").code(&recorded.by);
        Some(text.words(": ").quote(&recorded.reason))
    });
    let intent = report.intent.iter().filter(|intent| intent.flagged).map(|intent| {
        Rich::default()
            .words("The description does not mention ")
            .code(terragucci_model::text::listed(intent.unmentioned.iter(), 10))
    });
    report.waves.iter().flat_map(wave).chain(overrides).chain(intent).map(|text| Paragraph::item(text, 1)).collect()
}

fn wave(wave: &Wave) -> Vec<Rich> {
    let start = |words: &str| Rich::default().words(format!("Wave {} {words}", wave.number));
    let refusal = wave.refused.as_ref().map(|refusal| match refusal.reason {
        RefusalReason::Policy => start("applied nothing, because policy denied ").units(&refusal.roots),
        _ => start("applied nothing, because these plans moved after they were approved: ").units(&refusal.roots),
    });
    let all = [
        (wave.approval == Approval::Waiting && refusal.is_none()).then(|| start("waits for an approval")),
        refusal,
        (!wave.held_by_steps.is_empty()).then(|| start("is held by a step in ").units(&wave.held_by_steps)),
        (!wave.held_by_history.is_empty()).then(|| {
            start("is held, because this commit's history lacks the commit that last applied ")
                .units(&wave.held_by_history)
        }),
        wave.cost.as_ref().filter(|cost| cost.over == Some(true)).map(|_| start("is held by its cost")),
    ];
    all.into_iter().flatten().collect()
}
