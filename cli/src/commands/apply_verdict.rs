//! What the log says of a wave when it has ended, and the exit code that goes with it.

use terragucci_core::render;
use terragucci_model::Error;
use terragucci_model::schema::{Approval, RefusalReason, Wave, WaveState};
use terragucci_model::text::listed;
use terragucci_pipeline::gate::{Mode, SHORT_ID};
use terragucci_pipeline::request::need_words;

use crate::stage::apply::Ended;
use crate::{Exit, Result, console};

/// Ends a job in which `error` came up. If the wave has applied, that is the first thing that a person must know.
pub fn after_apply(ended: &Ended, fault: &str, error: Error) -> Result<Exit> {
    let Some(wave) = ended.built.report.waves.first().filter(|_| ended.times.applying.is_some()) else {
        return Err(error);
    };
    let extent = if wave.state == Some(WaveState::Applied) { "was applied" } else { "was applied in part" };
    console::error(&error.about(format!("wave {} {extent}, but {fault}", wave.number)));
    Ok(Exit::Failed)
}

/// After a refusal, prints how the plans differ from those that were approved.
pub fn print_what_moved(ended: &Ended) -> Result<()> {
    let Some(moved) = &ended.moved else { return Ok(()) };
    let moved = render::comparison_text(moved, console::style().brief());
    console::print(&format!("\nSince the approval:\n\n{moved}"))
}

/// Says what became of a wave, and what a person can do about it. `gate` is as `approve` takes it.
pub fn exit(ended: &Ended, wave: &Wave, gate: &str, is_share: bool) -> Exit {
    let report = &ended.built.report;
    let request = wave.gate.as_ref().and_then(|gate| gate.request.as_ref()?.get(..SHORT_ID));
    let approve = if is_share {
        "run the job that decides the wave again".into()
    } else if let Some(id) =
        request.filter(|_| wave.approval_rules.iter().any(|need| need.proven && need.mode != Mode::Sealed.name()))
    {
        let flag =
            if wave.varying.is_empty() { "" } else { ", with --leave-open for the values that differ in every plan" };
        let needs =
            Vec::from_iter(wave.approval_rules.iter().filter(|need| !need.met).map(|need| need_words(need).plain()));
        format!(
            "comment `/terragucci approve {id}` on the pull request{flag}. Still needed in {}",
            needs[..needs.len().min(5)].join("; in ")
        )
    } else if !wave.varying.is_empty() {
        format!(
            "these values differed between two plans of this commit: {}. If they do in every plan, `terragucci approve {gate} {} --leave-open` approves whatever they become, and `volatile` in the config does so for good. Then run this job again",
            listed(wave.varying.iter(), 10),
            wave.approve_flags().unwrap_or_default()
        )
    } else {
        format!("`terragucci approve {gate} {}`, and run this job again", wave.approve_flags().unwrap_or_default())
    };
    let extent =
        if ended.times.applying.is_some() { "the other roots were applied" } else { "no root of the wave was applied" };
    let has_moved =
        wave.refused.as_ref().is_some_and(|it| matches!(it.reason, RefusalReason::Approval | RefusalReason::Review));
    if wave.approval == Approval::Waiting && !has_moved {
        let part = wave.gate.iter().map(|gate| &gate.roots).find(|roots| !roots.is_empty());
        let part = part.map(|roots| format!(" of {}", listed(roots.iter(), 10))).unwrap_or_default();
        console::waiting(&format!("{gate} needs an approval{part}, and {extent}"), &approve);
    }
    let Some(refusal) = &wave.refused else {
        return if wave.state == Some(WaveState::Waiting) { Exit::Look } else { crate::conditions::exit(report, &[]) };
    };
    let roots = listed(refusal.roots.iter(), 10);
    let by = refusal.by.as_ref().map(|by| format!(" by {by}")).unwrap_or_default();
    let may_override = report.policy.as_ref().is_some_and(|policy| policy.overriders.is_some());
    let mut denied =
        refusal.roots.iter().filter_map(|root| Some((root, report.root(root)?.policy.as_ref()?.rules.as_ref()?)));
    let mend = match denied.next() {
        Some((root, rules)) if may_override => format!(
            "mend the code, or `terragucci override {} --rule {} --request {} --reason …`",
            console::shell_word(root),
            console::shell_word(&rules.join(",")),
            ended.denials.get(root).map_or("", String::as_str)
        ),
        _ => "mend the code".into(),
    };
    let (cause, hint, exit) = match refusal.reason {
        RefusalReason::Policy => (format!("policy refused {roots}"), mend, Exit::Failed),
        RefusalReason::Override => {
            (format!("the plan is not the one that was overridden{by}: {roots}"), mend, Exit::Moved)
        }
        _ if is_share => (format!("these plans are not cleared to apply: {roots}"), approve, Exit::Moved),
        _ => (format!("plans moved after the {}{by}: {roots}", refusal.reason), approve, Exit::Moved),
    };
    let message = if ended.times.applying.is_some() {
        format!("{cause}; {extent}")
    } else {
        format!("{extent}, because {cause}")
    };
    console::error(&Error::refused(message).with_hint(hint));
    if wave.state == Some(WaveState::Failed) { crate::conditions::exit(report, &[]) } else { exit }
}
