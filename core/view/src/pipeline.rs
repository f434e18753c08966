//! What a stage knows beside the changes: waves, cost, reach and advice.

use terragucci_model::buckets::bucketed;
use terragucci_model::schema::{Approval, Report, Stage, StepStatus, Wave};
use terragucci_model::text::{clipped, counted, grouped_digits, listed};

use crate::outline::{Paragraph, Rich, Section, Tone};
use crate::places::{distinct, of_roots};
use crate::setting::Setting;

pub(crate) fn notices(report: &Report) -> Vec<Paragraph> {
    report.notices.iter().map(|notice| Paragraph::item(Rich::default().quote(clipped(notice, 1000)), 1)).collect()
}

/// The roots whose plans are those of earlier pushes. Each line has the time of its oldest plan.
pub(crate) fn reused(report: &Report, setting: Setting<'_>) -> Vec<Paragraph> {
    let reused = report.roots.iter().filter_map(|root| Some((root.reused.as_ref()?, &root.path)));
    by_remark(reused.clone().map(|(origin, root)| (&origin.commit, root)), setting, |commit| {
        let times = reused.clone().filter(|(origin, _)| origin.commit == *commit).map(|(origin, _)| &origin.planned);
        let minute = times.min().and_then(|time| time.get(..16)).unwrap_or_default().replace('T', " ");
        Rich::default()
            .words("nothing that it depends on has changed since its plan of ")
            .quote(minute + " UTC")
            .words(" at commit ")
            .quote(commit.get(..7).unwrap_or(commit))
    })
}

/// The roots that have no real plan yet.
pub(crate) fn deferred(report: &Report, setting: Setting<'_>) -> Vec<Paragraph> {
    let deferred = report.deferred.iter().map(|root| ((&root.why, root.previewed), &root.unit));
    by_remark(deferred, setting, |(why, previewed)| {
        Rich::default().quote(clipped(why, 400)).words(if previewed { " (the plan below is a preview)" } else { "" })
    })
}

/// The sections that go before the changes. A report made from files has none of them.
pub(crate) fn before_changes(report: &Report, setting: Setting<'_>) -> Vec<Section> {
    let warnings = report
        .roots
        .iter()
        .flat_map(|root| root.policy.iter().flat_map(|own| &own.warnings).map(|text| (text, &root.path)));
    let has_order = report.waves.len() > 1 && report.run.stage == Stage::Plan;
    vec![
        Section::optional(
            "Policy warnings",
            Tone::Caution,
            by_remark(warnings, setting, |text| Rich::default().quote(clipped(text, 400))),
        ),
        Section::optional("Waves", Tone::Plain, report.waves.iter().filter(|_| has_order).map(wave).collect()),
    ]
}

pub(crate) fn after_changes(report: &Report, setting: Setting<'_>) -> Vec<Section> {
    let unknown = report
        .roots
        .iter()
        .flat_map(|root| root.unknown_reads.iter().map(|read| ((&read.data, &read.why), &root.path)));
    let unknown = by_remark(unknown, setting, |(label, why)| Rich::default().code(label).words(": ").quote(why));
    let tips = report
        .tips
        .iter()
        .flatten()
        .map(|tip| ((&tip.rule, &tip.message), tip.root.as_ref().unwrap_or(&report.run.project)));
    let tips =
        by_remark(tips, setting, |(rule, message)| Rich::default().code(rule).words(" ").quote(clipped(message, 400)));
    vec![Section::folded("Reads of state that could not be traced", unknown), Section::folded("Tips", tips)]
}

/// Sentences for the head of a note.
pub(crate) fn lead(report: &Report) -> Vec<Rich> {
    let cost = report.cost.iter().filter(|cost| !cost.roots.is_empty()).map(|cost| {
        let missing = cost.roots.iter().filter(|root| root.monthly_delta.is_none()).count();
        let gap =
            if missing > 0 { format!("; {} could not be estimated.", counted(missing, "root")) } else { ".".into() };
        match cost.monthly_delta {
            Some(delta) => Rich::default().words("Monthly cost: ").then(amount(delta, &cost.currency)).words(gap),
            None => Rich::default().words(format!("Monthly cost: unknown{gap}")),
        }
    });
    let blast = report.blast.iter().filter(|blast| !blast.downstream.is_empty()).map(|blast| {
        let start = format!("The changes can reach {} downstream: ", counted(blast.downstream.len(), "root"));
        Rich::default().words(start).units(blast.downstream.iter().map(|root| &root.root)).words(".")
    });
    let is_idle = report.roots.is_empty() && report.deferred.is_empty() && report.format().has_plans();
    let idle = match report.run.stage {
        Stage::Apply => "No root of this wave is due, so none was planned.",
        _ => "The change reaches no root, so none was planned.",
    };
    let gates = report.waves.iter().filter_map(|wave| at_gate(wave, report));
    let intent = report
        .intent
        .iter()
        .map(|it| Rich::default().words("Check of the description: ").quote(clipped(&it.decision, 400)).words("."));
    gates.chain(intent).chain(cost).chain(blast).chain(is_idle.then(|| Rich::default().words(idle))).collect()
}

/// What became of a stage's wave at its gate. A report made from files has met none.
fn at_gate(wave: &Wave, report: &Report) -> Option<Rich> {
    let ephemeral = report
        .run
        .pull_request
        .as_ref()
        .filter(|_| wave.gate.as_ref().is_some_and(|gate| gate.path.contains("ephemeral")));
    let gate = ephemeral.map_or(format!("wave-{}", wave.number), |number| format!("ephemeral {number}"));
    let part = wave.gate.as_ref().map(|gate| &gate.roots).filter(|roots| !roots.is_empty());
    let is_asked = |root: &&String| {
        wave.approval_rules.is_empty() || wave.approval_rules.iter().any(|need| need.roots.contains(root))
    };
    let roots = Vec::from_iter(part.unwrap_or(&wave.roots).iter().filter(is_asked));
    let start = || Rich::default().words(format!("Wave {} (", wave.number)).units(roots.iter().copied()).words(") ");
    let steps = report.roots.iter().flat_map(|root| &root.steps).filter(|step| step.status == StepStatus::Approval);
    let mut steps: Vec<_> = steps.map(|step| step.name.as_str()).collect();
    steps.sort();
    steps.dedup();
    let held = |text: Rich| {
        if steps.is_empty() { text } else { text.words(", and for the failure of ").units(steps.iter().copied()) }
    };
    let approver = wave.gate.as_ref().and_then(|gate| gate.approved_by.as_ref());
    match (&wave.approval, approver, wave.approve_flags()) {
        (Approval::Approved, Some(name), _) => {
            Some(held(start().words("was approved by ").code(name).words(" for these plans")).words("."))
        }
        (Approval::Waiting, _, Some(flags)) if wave.gate.is_some() => {
            let takes_comment = wave.approval_rules.iter().any(|need| need.proven && need.mode != "sealed");
            let id = wave.gate.as_ref().and_then(|gate| gate.request.as_ref()?.get(..8)).filter(|_| takes_comment);
            let command = match id {
                Some(id) => format!("/terragucci approve {id}"),
                None if takes_comment => format!("terragucci approve {gate} {flags} --sign"),
                None => format!("terragucci approve {gate} {flags}"),
            };
            Some(held(start().words("needs an approval for these plans")).words(": ").code(command))
        }
        (Approval::NotRequired, ..) if report.roots.iter().any(|root| root.state.is_some()) => {
            Some(start().words("needed no approval."))
        }
        _ if report.waves.len() == 1 && wave.waits == Some(true) && report.blast.is_some() => {
            Some(held(start().words("will wait for an approval of these plans")).words("."))
        }
        _ => None,
    }
}

/// One paragraph for each remark, with the roots that it is about.
fn by_remark<'a, K: std::hash::Hash + Eq>(
    all: impl Iterator<Item = (K, &'a String)>,
    setting: Setting<'_>,
    words: impl Fn(K) -> Rich,
) -> Vec<Paragraph> {
    let paragraph = |(remark, roots): (K, Vec<&String>)| {
        of_roots(&distinct(roots.into_iter().map(String::as_str)), words(remark), setting)
    };
    bucketed(all).into_iter().map(paragraph).collect()
}

fn amount(delta: f64, currency: &str) -> Rich {
    let cents = (delta.abs() * 100.0).round() as u64;
    let sign = if delta < 0.0 { "−" } else { "+" };
    Rich::default().words(format!("{sign}{}.{:02} ", grouped_digits(cents / 100), cents % 100)).quote(currency)
}

fn wave(wave: &Wave) -> Paragraph {
    let mut text = Rich::default().strong(format!("Wave {}", wave.number)).words(": ").units(&wave.roots);
    if wave.waits == Some(true) {
        text = text.words("; will wait for an approval");
    }
    if !wave.replans_after.is_empty() {
        let numbers = listed(wave.replans_after.iter().map(u32::to_string), 10);
        text = text.words(format!("; plans again after wave {numbers}, whose outputs it could not all see"));
    }
    if let Some((delta, cost)) = wave.cost.as_ref().and_then(|cost| Some((cost.monthly_delta?, cost))) {
        text = text.words("; ").then(amount(delta, &cost.currency)).words(" a month");
    }
    Paragraph::item(text, 1)
}
