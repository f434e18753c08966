//! The sections that only a report on hosts has.

use super::{Catalog, Line, Paragraph, Rich, Section, bucketed, sort_by_rank};
use crate::names::with_host_placeholder;
use crate::schema::{DeclaredEvents, Fleet, HostOutcome, HostRun, Root};
use crate::text::{clipped, counted, grouped_digits};

/// The words for hosts with an outcome, and the query that finds them.
pub fn outcome_words(outcome: &HostOutcome) -> (&'static str, &'static str) {
    match outcome {
        HostOutcome::Missing => ("with no readable report", "is:missing"),
        HostOutcome::CompileFailed => ("failed to compile", "is:compile-failed"),
        HostOutcome::Failed => ("failed", "is:failed"),
        HostOutcome::CachedCatalog => ("ran on a cached catalog", "is:cached-catalog"),
        HostOutcome::Corrective => ("corrected drift", "is:corrective"),
        HostOutcome::Changed => ("changed", "is:changed"),
        HostOutcome::Pending => ("with changes pending (noop)", "is:pending"),
        HostOutcome::Skipped => ("only skipped resources", "is:skipped"),
        HostOutcome::Unchanged => ("unchanged", "is:unchanged"),
        HostOutcome::Other(_) => ("with another outcome", ""),
    }
}

pub(crate) fn host_outcome(root: &Root) -> HostOutcome {
    root.openvox.as_ref().map_or(HostOutcome::Missing, |run| run.outcome.clone())
}

fn cause(root: &Root) -> &str {
    root.error.as_deref().unwrap_or(match root.openvox.as_ref().and_then(|run| run.cached_catalog_status.as_deref()) {
        Some("explicitly_requested") => "as the agent was told to",
        _ => "no new catalog could be had",
    })
}

/// The hosts that pass `test` by their error, the most common first.
pub(super) fn errors(catalog: &Catalog<'_>, test: fn(&Root) -> bool) -> Vec<Paragraph> {
    let hosts = catalog.report.roots.iter().filter(|root| test(root));
    let mut errors = bucketed(hosts.map(|root| (with_host_placeholder(cause(root), &root.path), root)));
    sort_by_rank(&mut errors, |(_, hosts)| u64::MAX - hosts.len() as u64);
    let paragraph = |(error, hosts): (String, Vec<&Root>)| {
        let error = if let [only] = hosts[..] { cause(only) } else { &error };
        let (first, rest) = error.split_once('\n').unwrap_or((error, ""));
        let text =
            Rich::default().strong(counted(hosts.len(), "host")).words(" (").units(hosts.iter().map(|root| &root.path));
        let detail = super::lines::message_lines(rest);
        Paragraph { detail, ..Paragraph::item(text.words("): ").quote(clipped(first, 400)), hosts.len()) }
    };
    errors.into_iter().map(paragraph).collect()
}

/// The hosts whose run passes `test`.
pub(super) fn hosts_with(catalog: &Catalog<'_>, test: fn(&HostRun) -> bool) -> Vec<Paragraph> {
    let hosts: Vec<_> = catalog
        .report
        .roots
        .iter()
        .filter(|root| root.openvox.as_ref().is_some_and(test))
        .map(|root| &root.path)
        .collect();
    (!hosts.is_empty())
        .then(|| Paragraph::item(Rich::default().units(hosts.iter().copied()), hosts.len()))
        .into_iter()
        .collect()
}

/// Which runs were taken in, and their totals, which PuppetDB may leave out.
pub fn runs_sentences(fleet: &Fleet) -> Option<String> {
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

pub(super) fn overview(fleet: &Fleet) -> [Section; 2] {
    let class = |(class, events): (&Option<String>, Vec<&DeclaredEvents>)| {
        let line = |events: &&DeclaredEvents| {
            let place = declared_at(events).map(|place| format!("  # {place}")).unwrap_or_default();
            Line {
                sign: " ",
                text: format!(
                    "{}: {} on {}{place}",
                    events.address,
                    events.outcome,
                    counted(events.hosts as usize, "host")
                ),
            }
        };
        let name = class.as_ref().map_or(Rich::default().words("in no class"), |class| Rich::default().code(class));
        Paragraph { detail: events.iter().map(line).collect(), ..Paragraph::item(name, events.len()) }
    };
    let classes = bucketed(fleet.events.iter().map(|events| (&events.class, events))).into_iter().map(class).collect();
    let time = |time: &crate::schema::TimeSpent| {
        Paragraph::item(Rich::default().code(&time.name).words(format!(": {:.2} s", time.seconds)), 1)
    };
    let times = fleet.times.iter().take(5).map(time).collect();
    [("Events by class", classes), ("Where the time went, over all hosts", times)].map(|(title, paragraphs)| Section {
        title: title.into(),
        paragraphs,
        ..Section::default()
    })
}
