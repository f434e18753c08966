//! The parts of a report that depend on all its roots.

use foldhash::HashMap;
use terragucci_analysis::edits::{Changes, Folded, Holdings};
use terragucci_analysis::groups::groups;
use terragucci_analysis::index::ReportIndex;
use terragucci_model::objects;
use terragucci_model::schema::{
    Action, Change, Counts, Highlight, MARKER, Named, NamedAction, NamedOutcome, Outcome, PackedObjects, REPORT_SCHEMA,
    Redaction, Report, Root, SlowResource, TimedRoot, Timings, Unit,
};
use terragucci_model::text::listed;

use super::Options;
use crate::digest::Digests;
use crate::draft::Draft;
use crate::host::Workers;
use crate::{findings, render};

const MINOR: u32 = 32;
const EXTENSIONS: u32 = 1;

/// Takes the lines of their objects out of some roots.
pub(super) fn pack_objects(drafts: &mut [Draft], workers: Workers<'_>) -> Vec<PackedObjects> {
    let lines = Vec::from_iter(drafts.iter_mut().map(|draft| (&draft.root.path, std::mem::take(&mut draft.objects))));
    workers.map(objects::batches(lines.iter().map(|(root, lines)| (root.as_str(), lines.as_str()))), objects::pack)
}

/// The report on these roots, still without waves and groups.
pub fn assemble(mut drafts: Vec<Draft>, options: &Options, workers: Workers<'_>) -> Report {
    let objects = pack_objects(&mut drafts, workers);
    let mut run = options.run.clone();
    let mut roots = Vec::with_capacity(drafts.len());
    let mut holes = Vec::new();
    let mut hidden = 0;
    let mut reviews = Vec::with_capacity(drafts.len());
    let mut hidden_by_change = Vec::new();
    for mut draft in drafts {
        draft.root.job_url.clone_from(&run.job_url);
        draft.root.highlights = draft.root.changes.iter().filter_map(highlight).collect();
        hidden_by_change.extend(draft.hidden_by_change.iter().map(|place| format!("{place} in {}", draft.root.path)));
        roots.push(draft.root);
        holes.extend(draft.holes);
        hidden += draft.hidden;
        reviews.push(draft.reviewed);
    }
    if run.binary.is_empty() {
        let first = roots.iter().find_map(|root| root.binary.as_ref()).map(|binary| binary.name.clone());
        run.binary = first.or(options.config.binary.clone()).unwrap_or_else(|| "terraform".into());
    }
    if run.runtime.is_empty() {
        run.runtime = "forge".into();
    }
    run.terragucci = Some(env!("CARGO_PKG_VERSION").into());
    run.wave = None;
    let mut report = Report {
        schema: REPORT_SCHEMA.into(),
        minor: MINOR,
        extensions: Some(EXTENSIONS),
        digests: Some(options.digest_kind()),
        digest_key_id: options.digests.is_keyed().then(|| options.digests.start("terragucci-key").finish_short()),
        change_set: options.digests.change_set(&roots),
        unit: if roots.len() == 1 && run.format().has_plans() { Unit::Instance } else { Unit::Member },
        totals: totals(&roots),
        named: named(&roots),
        redaction: Redaction { marker: MARKER.into(), values: hidden, ..Redaction::default() },
        timings: timings(&roots),
        run,
        roots,
        holes,
        objects,
        notices: Vec::from_iter((!hidden_by_change.is_empty()).then(|| {
            format!("the `redact` rules that this change adds hide values of {}", listed(hidden_by_change.iter(), 20))
        })),
        ..Report::default()
    };
    findings::conclude(&mut report, reviews, &options.config.findings);
    report
}

/// The last step: folds the changes into edits and the roots into groups, and fills in the fields that hold prose. Much
/// of that is on one thread, so it runs `meanwhile` on another.
pub fn finish<R: Send>(
    report: &mut Report,
    untouched: &[Holdings],
    workers: Workers<'_>,
    meanwhile: impl FnOnce(&Report) -> R + Send,
) -> R {
    let (changes, result) = workers.both(|| Changes::of_report(&ReportIndex::new(report)), || meanwhile(report));
    let (folded, groups) = workers
        .both(|| Folded::of_changes(&changes, report, untouched), || groups(&changes, report, render::summary_line));
    let (edits, outliers) = (folded.edits.into_owned(), folded.outliers.into_owned());
    drop(changes);
    let units: usize = groups.iter().map(|group| group.units.len()).sum();
    report.units = if report.unit == Unit::Member { report.roots.len() } else { units } as u64;
    if report.unit == Unit::Member {
        let group_of: HashMap<_, _> =
            groups.iter().flat_map(|group| group.units.iter().map(|unit| (unit, &group.id))).collect();
        for root in &mut report.roots {
            root.group = group_of.get(&root.path).map(|id| (*id).clone());
        }
    }
    (report.edits, report.outliers, report.groups) = (Some(edits), outliers, groups);
    report.findings.iter_mut().flatten().for_each(render::describe_finding);
    render::explain_folds(report);
    result
}

/// The report on only some of a run's roots, with all hidden that the whole hides. It has no waves and no cost.
pub fn narrowed(report: &Report, keeps: &dyn Fn(&str) -> bool, digests: &Digests, workers: Workers<'_>) -> Report {
    let roots = Vec::from_iter(report.roots.iter().filter(|root| keeps(&root.path)).cloned());
    let mut part = Report {
        change_set: digests.change_set(&roots),
        totals: totals(&roots),
        named: named(&roots),
        holes: report.holes.iter().filter(|hole| keeps(&hole.root)).cloned().collect(),
        timings: timings(&roots),
        roots,
        findings: None,
        waves: Vec::new(),
        cost: None,
        policy: None,
        objects: Vec::new(),
        ..report.clone()
    };
    let untouched = Vec::from_iter(part.roots.iter().map(|_| Holdings::default()));
    finish(&mut part, &untouched, workers, |_| ());
    part.findings = Some(report.findings().iter().filter(|finding| keeps(&finding.root)).cloned().collect());
    part
}

fn highlight(change: &Change) -> Option<Highlight> {
    let why = change.why.clone()?;
    let Change { address, r#type, action, .. } = change;
    Some(Highlight {
        address: address.clone(),
        r#type: r#type.clone(),
        action: action.clone(),
        why,
        ..Default::default()
    })
}

pub(crate) fn totals(roots: &[Root]) -> Counts {
    let actions = ["create", "update", "replace", "delete", "read", "no-op", "forget"];
    let mut totals: Counts = actions.into_iter().map(|action| (action.into(), 0)).collect();
    let mut add = |action: &str, count| {
        if let Some(total) = totals.get_mut(action) {
            *total = total.saturating_add(count);
        }
    };
    for root in roots {
        if root.is_cut_short() {
            // Nothing of a failed plan will apply, but what a failed apply did stays done.
            for change in root.changes.iter().filter(|change| change.outcome == Some(Outcome::Applied)) {
                add(change.action.as_str(), 1);
            }
        } else {
            for (action, count) in &root.counts {
                add(action, *count);
            }
        }
    }
    totals
}

/// What a report always lists by name: failed roots, destroys, replacements, forgets and imports.
pub(crate) fn named(roots: &[Root]) -> Vec<Named> {
    let mut named = Vec::new();
    for root in roots {
        if root.is_failed() {
            named.push(Named { root: root.path.clone(), reason: root.error.clone(), ..Named::default() });
        }
        named.extend(root.changes.iter().filter_map(|change| {
            let action = match change.action {
                Action::Delete => NamedAction::Delete,
                Action::Replace => NamedAction::Replace,
                _ if change.action == Action::Forget || change.forgets => NamedAction::Forget,
                _ => change.importing.as_ref().map(|_| NamedAction::Import)?,
            };
            Some(Named {
                root: root.path.clone(),
                address: Some(change.address.clone()),
                r#type: Some(change.r#type.clone()),
                action,
                deposed: change.deposed.clone(),
                object_name: change.object_name.clone(),
                caused_by: change.caused_by.clone(),
                routine: change.routine,
                replace_paths: change.replace_paths.clone(),
                reason: change.reason.as_ref().map(ToString::to_string),
                openvox: change
                    .openvox
                    .as_ref()
                    .map(|run| NamedOutcome { outcome: run.outcome.clone(), ..Default::default() }),
                ..Named::default()
            })
        }));
    }
    named.sort_by(|a, b| a.action.cmp(&b.action));
    named
}

fn timings(roots: &[Root]) -> Option<Timings> {
    let mut all = Timings::default();
    for (root, timings) in roots.iter().filter_map(|root| Some((&root.path, root.timings.as_ref()?))) {
        all.roots.push(TimedRoot {
            root: root.clone(),
            seconds: timings.seconds,
            plan_seconds: timings.plan_seconds,
            apply_seconds: timings.apply_seconds,
            source: timings.source.clone(),
            detail: timings.detail.clone(),
            ..TimedRoot::default()
        });
        all.resources.extend(timings.resources.iter().map(|resource| SlowResource {
            root: root.clone(),
            address: resource.address.clone(),
            r#type: resource.r#type.clone(),
            ms: resource.ms,
            ..SlowResource::default()
        }));
    }
    all.roots.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
    all.resources.sort_by(|a, b| b.ms.total_cmp(&a.ms));
    all.resources.truncate(10);
    (!all.roots.is_empty()).then_some(all)
}
