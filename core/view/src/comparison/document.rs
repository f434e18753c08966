//! The `terragucci.diff/v1` document, which holds its reasons in words.

use terragucci_analysis::Query;
use terragucci_analysis::compare::{Caveat, RootFact, RootNote, WaveReason};
use terragucci_model::schema::{AlikeRoots, ComparedRoot, ComparedWave, Comparison, DIFF_SCHEMA, Report, RootStatus};
use terragucci_model::text::{counted, listed};

use crate::reasons::partial_words;

/// Compares the plans of two reports, root by root.
pub fn compare(old: &Report, new: &Report) -> Comparison {
    compare_selected(old, new, &Query::default())
}

/// Compares what a query selects in either report.
pub fn compare_selected(old: &Report, new: &Report, query: &Query) -> Comparison {
    let diff = terragucci_analysis::compare::compare(old, new, query);
    let same = diff.roots.iter().all(|root| root.status == RootStatus::Same);
    let roots = diff.roots.into_iter().map(|root| ComparedRoot {
        path: root.path,
        status: root.status,
        notes: root.notes.iter().map(note_words).collect(),
        differences: root.differences,
        hidden_only: root.hidden_only,
        ..ComparedRoot::default()
    });
    let groups = diff.groups.into_iter().map(|group| AlikeRoots {
        status: group.status,
        roots: group.roots,
        notes: group.notes.iter().map(note_words).collect(),
        differences: group.differences,
        ..AlikeRoots::default()
    });
    let waves = diff.waves.into_iter().map(|(number, reason)| ComparedWave {
        number,
        approval: reason.verdict(),
        why: wave_words(reason),
        ..ComparedWave::default()
    });
    Comparison {
        schema: DIFF_SCHEMA.into(),
        old: old.run.clone(),
        new: new.run.clone(),
        same,
        uncertain: diff.uncertain,
        now_failing: diff.now_failing,
        new_findings: diff.new_findings,
        gone_findings: diff.gone_findings,
        new_destroys: diff.new_destroys,
        gone_destroys: diff.gone_destroys,
        new_edits: diff.new_edits,
        gone_edits: diff.gone_edits,
        roots: roots.collect(),
        groups: groups.collect(),
        waves: waves.collect(),
        caveats: diff.caveats.into_iter().map(|caveat| caveat_words(caveat).into()).collect(),
        ..Comparison::default()
    }
}

fn note_words(note: &RootNote) -> String {
    match note {
        RootNote::FailsNow(error) => format!("It fails now: {error}"),
        RootNote::FailsDifferently(error) => format!("It fails in another way: {error}"),
        RootNote::NoLongerFails => "It failed before, and no longer does.".into(),
        RootNote::Now(fact) => format!("Now: {}.", fact_words(fact)),
        RootNote::NoLonger(fact) => format!("No longer: {}.", fact_words(fact)),
        RootNote::HiddenValueDiffers { addresses, .. } if !addresses.is_empty() => {
            format!("Only a hidden value differs, probably in {}.", listed(addresses.iter(), 5))
        }
        RootNote::HiddenValueDiffers { is_coarse, .. } => {
            let unlisted = if *is_coarse {
                "an output, or anything that does not change"
            } else {
                "a provisioner, or the id of an object"
            };
            format!("Only a hidden value differs, or one that the reports do not list, such as {unlisted}.")
        }
        RootNote::HiddenValueOfWaveDiffers => {
            "A hidden value differs in at least one of these; one digest covers all of a wave's.".into()
        }
    }
}

fn fact_words(fact: &RootFact) -> String {
    match fact {
        RootFact::Partial(reason) => partial_words(reason),
        RootFact::CheckFails(address) => format!("the check {address} fails"),
    }
}

fn caveat_words(caveat: Caveat) -> &'static str {
    match caveat {
        Caveat::NoExtensions => {
            "One report has no extension fields, so outputs, moves and triggered actions were not compared."
        }
        Caveat::OtherKey => "The reports do not have the same digest key, so hidden values were not compared.",
        Caveat::OtherRules => {
            "One report is from a release with other digests and redaction, so only what both show was compared."
        }
        Caveat::HiddenValuesUnchecked => {
            "Hidden values were not compared, so one may differ in a root that is the same."
        }
        Caveat::RootsWithoutDigest => "Some roots have no digest, so only what the reports show of them was compared.",
        Caveat::DifferentProjects => "The reports are of different projects.",
        Caveat::DifferentFormats => "One report is on hosts, and the other on plans.",
        Caveat::DifferentStages => "The reports are of different stages.",
    }
}

fn wave_words(reason: WaveReason) -> String {
    let words = match reason {
        WaveReason::OnlyInNew => "the old report has no such wave",
        WaveReason::OnlyInOld => "the new report has no such wave",
        WaveReason::RootFailed => "a root of it failed",
        WaveReason::OldHadNoDigest => "the old wave had no digest to approve",
        WaveReason::NewHasNoDigest => "a root of it has no digest",
        WaveReason::ChangesNothing => "it changes nothing",
        WaveReason::PlansAgain => "it plans again after earlier waves apply",
        WaveReason::OtherKey => "the reports do not have the same digest key",
        WaveReason::OtherKindOfDigest => "the two reports have different kinds of digests",
        WaveReason::SameDigests => "its digests are the same",
        WaveReason::RootsMoved(count) => return format!("{} in it moved", counted(count, "root")),
        WaveReason::DigestsCoverDifferentRoots => "the two reports take its digest over different roots",
        WaveReason::UnlistedPartMoved => {
            "its digest also covers what is not compared here, such as its cost, and that moved"
        }
    };
    words.into()
}
