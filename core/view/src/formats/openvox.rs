//! The words for the runs of OpenVox and Puppet hosts.

use terragucci_analysis::index::ReportIndex;
use terragucci_model::buckets::bucketed;
use terragucci_model::schema::{DeclaredEvents, Fleet, HostCount, HostOutcome, Outcome, Report};
use terragucci_model::text::{counted, grouped_digits};

use super::{RunNames, Vocabulary};
use crate::outline::{Line, Paragraph, Rich, Section, Tally};

pub(super) const VOCABULARY: Vocabulary = Vocabulary {
    root: "host",
    root_title: "Host",
    whole: "fleet",
    in_root: "on",
    verbs: &[("destroy", "remove"), ("destroyed", "removed")],
    destroy_noun: "removal",
    destroying: "removing or replacing",
    destroys_counted: |count| format!("{} removed or replaced", counted(count as usize, "resource")),
    destroyed: "Removed",
    gone_title: "Only in the old report",
    added: "added",
    removed: "removed",
    search_example: "Search: is:failed type:File host:web* -attr:content",
    run_names: Some(RunNames { in_note: "report on the runs", in_viewer: "Puppet runs" }),
    appendix: |report| report.openvox.iter().flat_map(overview).collect(),
    headline_counts,
    lead: |report| runs_sentences(report.openvox.as_ref()?),
    tallies,
};

fn headline_counts(report: &Report) -> Vec<(usize, &'static str)> {
    let hosts = |outcome| report.roots.iter().filter(|root| root.host_outcome() == outcome).count();
    let changes = report.roots.iter().flat_map(|root| &root.changes);
    vec![
        (hosts(HostOutcome::Silent), "silent host"),
        (hosts(HostOutcome::CachedCatalog), "cached catalog"),
        (hosts(HostOutcome::Corrective), "corrected host"),
        (changes.filter(|change| change.result() == Some(&Outcome::Audited)).count(), "audited change"),
    ]
}

fn tallies(index: &ReportIndex<'_>) -> Option<Vec<Tally>> {
    let all = &index.report.openvox.as_ref()?.hosts;
    let unchanged = index.report.roots.iter().filter(|root| index.is_unchanged(root)).count() as u64;
    let tally = |hosts: &HostCount| {
        let mut query = format!("is:{}", hosts.outcome);
        // `is:failed` also finds the hosts that failed before their run.
        let is_covered =
            |other: &&HostCount| matches!(other.outcome, HostOutcome::Missing | HostOutcome::CompileFailed);
        for other in all.iter().filter(is_covered).filter(|_| hosts.outcome == HostOutcome::Failed) {
            query += &format!(" -is:{}", other.outcome);
        }
        let count = if hosts.outcome == HostOutcome::Unchanged { unchanged } else { hosts.count };
        Tally { count, words: hosts.outcome.phrase().into(), query }
    };
    Some(all.iter().map(tally).filter(|tally| tally.count > 0).collect())
}

/// Which runs were taken in, and their totals, which PuppetDB may leave out.
fn runs_sentences(fleet: &Fleet) -> Option<String> {
    let all = &fleet.resources;
    let counts =
        [(all.changed, "changed"), (all.failed, "failed"), (all.skipped, "skipped"), (all.out_of_sync, "out of sync")];
    let counts = counts.map(|(count, words)| format!("{} {words}", grouped_digits(count)));
    let sentences = [
        fleet.since.as_ref().map(|since| format!("All runs since {since} are taken in.")),
        (!fleet.left_out.is_empty())
            .then(|| format!("That leaves out {} with no run since then.", counted(fleet.left_out.len(), "host"))),
        (all.total > 0).then(|| {
            format!("Of {} in the newest runs, {}.", counted(all.total as usize, "resource"), counts.join(", "))
        }),
    ];
    Some(sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")).filter(|text| !text.is_empty())
}

/// `manifests/init.pp:12`.
pub fn declared_at(events: &DeclaredEvents) -> Option<String> {
    events.file.as_ref().map(|file| events.line.map_or(file.clone(), |line| format!("{file}:{line}")))
}

fn overview(fleet: &Fleet) -> [Section; 2] {
    let class = |(class, events): (&Option<String>, Vec<&DeclaredEvents>)| {
        let line = |events: &&DeclaredEvents| {
            let place = declared_at(events).map(|place| format!("  # {place}")).unwrap_or_default();
            Line::new(
                " ",
                format!("{}: {} on {}{place}", events.address, events.outcome, counted(events.hosts as usize, "host")),
            )
        };
        let name = class.as_ref().map_or(Rich::default().words("in no class"), |class| Rich::default().code(class));
        Paragraph { lines: events.iter().map(line).collect(), ..Paragraph::item(name, events.len()) }
    };
    let classes = bucketed(fleet.events.iter().map(|events| (&events.class, events))).into_iter().map(class).collect();
    let time = |time: &terragucci_model::schema::TimeSpent| {
        Paragraph::item(Rich::default().code(&time.name).words(format!(": {:.2} s", time.seconds)), 1)
    };
    let times = fleet.times.iter().take(5).map(time).collect();
    [("Events by class", classes), ("Where the time went, over all hosts", times)]
        .map(|(title, paragraphs)| Section::folded(title, paragraphs))
}
