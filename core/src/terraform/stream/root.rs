//! Building a root from its streams, or adding their diagnostics and outcomes to a root that has a plan.

use terragucci_model::address;
use terragucci_model::json::Index;
use terragucci_model::schema::{Action, Change, Diagnostic, Fold, Invocation, NoValues, Outcome, Output, Stage};
use terragucci_model::text::{clipped, counted};

use super::outcome::{record_outcomes, summary_of};
use super::read::{Planned, Stream, Summary};
use super::timings::timings;
use crate::draft::{Context, Draft, sorted};
use crate::plan::Verb;
use crate::redact::{Redacted, Scrubber, View, without_snippets};
use crate::terraform::change::applied_output;
use crate::terraform::highlight;

/// Replaces a provisioner's command and output in a stream that a CI job captured, and so also logged.
const IN_THE_LOG: &str = "The command and its output are in the job's log.";
/// Replaces them in a stream that terragucci captured itself. It logs only the output.
const OUTPUT_IN_THE_LOG: &str = "Its output is in the job's log.";

/// A root from the streams of its plan, of its apply, or of both.
pub(crate) fn read_streams(path: &str, streams: &[&Stream], context: &Context<'_>) -> Draft {
    let mut draft = Draft::new(path);
    draft.root.no_values = Some(NoValues::Stream);
    // The apply of a saved plan repeats only some of the plan's messages.
    if let Some(stream) = streams.iter().find(|stream| stream.plan_summary.is_some()).or(streams.first()) {
        let is_drift = *context.stage == Stage::Drift;
        let drift = changes(&mut draft, &stream.drift, context.scrubber);
        if is_drift {
            draft.root.changes = drift;
        } else {
            draft.root.drift =
                drift.into_iter().map(|change| Change { fold: Fold::Folded, why: None, ..change }).collect();
            draft.root.changes = changes(&mut draft, &stream.planned, context.scrubber);
            read_outputs(&mut draft, stream, context.scrubber);
            draft.root.invocations = stream.invocations.iter().map(|item| invocation(item, context.scrubber)).collect();
        }
        let actions: Vec<_> = draft.root.changes.iter().map(|change| change.action.clone()).collect();
        for action in &actions {
            draft.count(action);
        }
    }
    add_streams(&mut draft, streams, context);
    draft
}

/// Adds what only streams know to a root: diagnostics, times, and what an apply did.
pub(crate) fn add_streams(draft: &mut Draft, streams: &[&Stream], context: &Context<'_>) {
    let scrubber = context.scrubber;
    draft.root.timings = timings(streams, scrubber);
    for stream in streams {
        let mut binary = stream.binary.clone();
        if let Some(version) = binary.as_mut().and_then(|binary| binary.version.as_mut()) {
            *version = scrubber.scrub(version).into();
        }
        draft.root.binary = binary.or(draft.root.binary.take());
        add_diagnostics(draft, stream, IN_THE_LOG, scrubber);
        if let Some(summary) = stream.plan_summary.filter(|_| *context.stage != Stage::Drift && !stream.has_error()) {
            check_summary(draft, summary, summary_of(draft.root.changes.iter()));
        }
        if stream.is_apply() {
            add_apply(draft, stream, scrubber);
        }
        match failure(stream, &draft.root.diagnostics) {
            Some(failure) => draft.fail(failure),
            None if stream.damaged_lines > 0 => {
                draft.fail(format!(
                    "the stream is damaged or stops early: {} cannot be read",
                    counted(stream.damaged_lines, "line")
                ));
            }
            None => {}
        }
    }
}

/// As [`add_streams`], for a plan and an apply that the host ran itself. The host knows how they ended, so a missing
/// summary is not a failure here.
pub fn add_own_runs(draft: &mut Draft, plan: Option<&Stream>, apply: Option<&Stream>, scrubber: &Scrubber) {
    let streams: Vec<_> = plan.into_iter().chain(apply).collect();
    draft.root.timings = timings(&streams, scrubber);
    if let Some(stream) = apply {
        add_apply(draft, stream, scrubber);
    }
    for stream in streams {
        draft.root.binary = draft.root.binary.take().or(stream.binary.clone());
        add_diagnostics(draft, stream, OUTPUT_IN_THE_LOG, scrubber);
        if let Some(failure) = failure(stream, &draft.root.diagnostics).filter(|_| stream.has_error()) {
            draft.fail(failure);
        }
    }
}

fn add_diagnostics(draft: &mut Draft, stream: &Stream, for_command: &str, scrubber: &Scrubber) {
    for diagnostic in stream.diagnostics.iter().map(|diagnostic| redacted(diagnostic, for_command, scrubber)) {
        let is_repeat = draft.root.diagnostics.iter().rev().take(100).any(|known| *known == diagnostic);
        if !is_repeat {
            draft.root.diagnostics.push(diagnostic);
        }
    }
}

fn changes(draft: &mut Draft, planned: &[Planned], scrubber: &Scrubber) -> Vec<Change> {
    let mut changes = Vec::new();
    for planned in planned.iter().filter(|planned| planned.verb != Ok(Verb::Open)) {
        let address = scrubber.scrub_address(&planned.address).into_owned();
        let parts = address::parts(&address);
        let verb = match &planned.verb {
            Ok(verb) => *verb,
            Err(word) => {
                let reason =
                    format!("its action ({}) is not known to this version", clipped(&scrubber.scrub(word), 20));
                draft.hole(address.clone(), Some(parts.r#type.into()), reason);
                continue;
            }
        };
        let mut change = Change {
            r#type: parts.r#type.into(),
            module: parts.module.map(String::from),
            index: parts.index,
            action: verb.action(),
            // A stream does not say which half of a replacement comes first.
            disruption: verb.disruption().filter(|_| verb.action() != Action::Replace).map(String::from),
            previous_address: planned.previous_address.as_ref().map(|previous| scrubber.scrub_address(previous).into()),
            forgets: verb == Verb::CreateAndForget,
            reason: planned.reason.as_ref().and_then(|reason| highlight::reason(reason, &verb.action())),
            importing: planned.importing.then(String::new),
            address: address.clone(),
            ..Change::default()
        };
        highlight::classify(&mut change);
        changes.push(change);
    }
    sorted(changes)
}

fn read_outputs(draft: &mut Draft, stream: &Stream, scrubber: &Scrubber) {
    for (name, action, sensitive) in &stream.planned_outputs {
        let name = scrubber.scrub_name(name).into_owned();
        match action.as_str() {
            "noop" => {}
            "create" | "update" | "delete" => {
                draft.root.outputs.push(Output {
                    name,
                    action: action.as_str().into(),
                    sensitive: *sensitive,
                    ..Default::default()
                });
            }
            _ => draft.hole(format!("output.{name}"), None, "its action is not known to this version"),
        }
    }
}

fn invocation(raw: &Invocation, scrubber: &Scrubber) -> Invocation {
    let scrub = |text: &String| scrubber.scrub(text).into_owned();
    let address = scrub(&raw.address);
    let r#type = address::parts(&address).r#type.into();
    Invocation {
        address,
        r#type,
        trigger: raw.trigger.as_ref().map(scrub),
        event: raw.event.as_ref().map(scrub),
        ..Default::default()
    }
}

fn redacted(raw: &Diagnostic, for_command: &str, scrubber: &Scrubber) -> Diagnostic {
    let scrub = |text: &String| clipped(&scrubber.scrub(&without_snippets(text)), 2000).trim_end().to_owned();
    Diagnostic {
        severity: raw.severity.clone(),
        summary: scrub(&raw.summary),
        detail: raw.detail.as_ref().map(|detail| scrub(&without_command(&raw.summary, detail, for_command))),
        address: raw.address.as_ref().map(|address| scrubber.scrub_address(address).into()),
        location: raw.location.as_ref().map(scrub),
        ..Diagnostic::default()
    }
}

/// A provisioner's error quotes its command and the output. Either may hold secrets that nothing marks, so both are
/// replaced by `for_command`.
fn without_command(summary: &str, detail: &str, for_command: &str) -> String {
    if !summary.ends_with("provisioner error") {
        return detail.to_owned();
    }
    let status = detail.split_once("exit status ").and_then(|(_, rest)| rest.split('.').next()?.parse::<u8>().ok());
    status.map(|status| format!("Exit status {status}. ")).unwrap_or_default() + for_command
}

/// Adds a hole when the binary's own `change_summary` disagrees with the changes that were read.
fn check_summary(draft: &mut Draft, theirs: Summary, ours: Summary) {
    if theirs != ours {
        let words = |Summary { add, change, remove, import }| {
            format!("{add} to add, {change} to change, {remove} to destroy and {import} to import")
        };
        let cause = if draft.root.no_values == Some(NoValues::Stream) {
            "lines may be missing"
        } else {
            "the stream and the plan may be from different runs"
        };
        let reason = format!("{cause}: the binary counts {}, but {} were read", words(theirs), words(ours));
        draft.hole("(the stream's change_summary)".into(), None, reason);
    }
}

fn add_apply(draft: &mut Draft, stream: &Stream, scrubber: &Scrubber) {
    let mut changes = std::mem::take(&mut draft.root.changes);
    let planned = changes.len();
    draft.root.applied_changes = Some(record_outcomes(&mut changes, stream, scrubber));
    for change in &changes[planned..] {
        draft.count(&change.action);
    }
    draft.root.changes = sorted(changes);
    if let Some(summary) = stream.apply_summary {
        let ours = summary_of(draft.root.changes.iter().filter(|change| change.outcome == Some(Outcome::Applied)));
        check_summary(draft, Summary { import: ours.import, ..summary }, ours);
        if summary.import > ours.import {
            let unnamed = counted((summary.import - ours.import) as usize, "resource");
            draft.root.diagnostics.push(Diagnostic {
                severity: "warning".into(),
                summary: format!("The apply imported {unnamed} that its stream does not name"),
                detail: Some("Put the plan's JSON or its stream beside this one to see the imports and moves.".into()),
                ..Diagnostic::default()
            });
        }
    }
    let text = stream.applied_outputs.as_deref().unwrap_or("{}");
    if let Ok(index) = Index::with_depth(text, usize::MAX) {
        let view = View::of_document(index.root(text), false, scrubber);
        let outputs = view.root().at("planned_values.outputs").into_iter().flat_map(Redacted::members);
        draft.root.applied_outputs = outputs.map(|(name, output)| applied_output(name, output)).collect();
    }
}

fn failure(stream: &Stream, diagnostics: &[Diagnostic]) -> Option<String> {
    let describe = |error: &Diagnostic| {
        let place: Vec<_> = error.address.iter().chain(&error.location).map(String::as_str).collect();
        let place = if place.is_empty() { String::new() } else { format!(" ({})", place.join(", ")) };
        format!(
            "{}{place}{}",
            error.summary,
            error.detail.as_ref().map_or(String::new(), |detail| format!("\n{detail}"))
        )
    };
    let errors = diagnostics.iter().filter(|diagnostic| diagnostic.severity == "error");
    let summary = if stream.is_apply() { stream.apply_summary } else { stream.plan_summary };
    if stream.unsupported {
        Some("this stream's `ui` version is not known\nhint: use a newer terragucci".into())
    } else if stream.has_error() {
        Some(errors.take(10).map(describe).collect::<Vec<_>>().join("\n"))
    } else if summary.is_none() {
        Some(
            "the stream stops early, before its summary, so there may be more changes than are shown\n\
             hint: check that the command ran to its end, and that all its output was saved"
                .into(),
        )
    } else {
        None
    }
}
