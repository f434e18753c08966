//! Errors, each said once however many roots have it.

use std::borrow::Cow;

use terragucci_analysis::index::ReportIndex;
use terragucci_analysis::names::Names;
use terragucci_model::buckets::bucketed;
use terragucci_model::schema::{HostOutcome, HostRun, InputFormat, Root};
use terragucci_model::text::clipped;

use crate::lines::message_lines;
use crate::outline::{Paragraph, Rich, Section, Tone};
use crate::places::{of_roots, roots_named};
use crate::setting::Setting;

/// The roots by their error, the most common first. Errors that differ only in their roots' names are one.
pub(crate) fn by_error<'a>(
    index: &ReportIndex<'_>,
    errors: impl Iterator<Item = (&'a Root, &'a str)>,
) -> Vec<Paragraph> {
    // Errors that are the same to the letter meet first, so that a root named after a word in one does not split them.
    let same = bucketed(errors.map(|(root, error)| (error, root.path.as_str())));
    let alike = same.into_iter().map(|(error, roots)| match roots[..] {
        [only] => (Names::of(only, index.report.format()).taken_out_of(error), (error, roots)),
        _ => (error.to_owned(), (error, roots)),
    });
    let mut paragraphs = Vec::new();
    for (template, same) in bucketed(alike) {
        let roots: Vec<_> = same.iter().flat_map(|(_, roots)| roots).copied().collect();
        // A name that all of them share needs no placeholder.
        let shared =
            || Names::common(Vec::from_iter(roots.iter().map(|root| Names::of(root, index.report.format()))).iter());
        let error = if let [(only, _)] = &same[..] { Cow::Borrowed(*only) } else { shared().fill(&template) };
        let error = &*error;
        let (first, rest) = error.split_once('\n').unwrap_or((error, ""));
        let (names, details) = roots_named(&roots, Setting::of_report(index));
        let text = names.words(": ").quote(clipped(first, 400));
        paragraphs.push(Paragraph { lines: message_lines(rest), details, ..Paragraph::item(text, roots.len()) });
    }
    paragraphs.sort_by_key(|paragraph| std::cmp::Reverse(paragraph.count));
    paragraphs
}

/// The sections that open a note.
pub(crate) fn sections(index: &ReportIndex<'_>) -> Vec<Section> {
    match index.report.format() {
        InputFormat::Puppet => of_hosts(index),
        InputFormat::Terraform => {
            let failed = index.report.roots.iter().filter(|root| root.is_failed());
            let errors = by_error(index, failed.map(|root| (root, root.error.as_deref().unwrap_or_default())));
            vec![Section::vital("Failed roots", Tone::Danger, errors)]
        }
    }
}

fn of_hosts(index: &ReportIndex<'_>) -> Vec<Section> {
    let is_cached = |root: &Root| root.host_outcome() == HostOutcome::CachedCatalog;
    vec![
        Section::vital("Failed hosts, the most common error first", Tone::Danger, errors(index, Root::is_failed)),
        Section::vital("Silent while the others ran", Tone::Caution, silent(index)),
        Section::vital("Ran on a cached catalog", Tone::Caution, errors(index, is_cached)),
    ]
}

/// By the day of their last run, the earliest first.
fn silent(index: &ReportIndex<'_>) -> Vec<Paragraph> {
    let hosts = index.report.roots.iter().filter(|root| root.host_outcome() == HostOutcome::Silent);
    let mut by_day =
        bucketed(hosts.filter_map(|root| Some((root.openvox.as_ref()?.time.as_ref()?.get(..10)?, root.path.as_str()))));
    by_day.sort();
    let paragraph = |(day, hosts): (&str, Vec<&str>)| {
        of_roots(&hosts, Rich::default().words("the last run was on ").quote(day), Setting::of_report(index))
    };
    by_day.into_iter().map(paragraph).collect()
}

/// What went wrong on hosts without failing their last run.
pub(crate) fn cautions(index: &ReportIndex<'_>) -> Vec<Section> {
    let corrected = hosts_with(index, |run| run.outcome == HostOutcome::Corrective);
    let failed_earlier = hosts_with(index, |run| run.merged_failures > 0);
    vec![
        Section::vital("Corrected drift", Tone::Caution, corrected),
        Section::vital("Failed in an earlier run of the window", Tone::Caution, failed_earlier),
    ]
}

fn cause(root: &Root) -> &str {
    root.error.as_deref().unwrap_or(match root.openvox.as_ref().and_then(|run| run.cached_catalog_status.as_deref()) {
        Some("explicitly_requested") => "as the agent was told to",
        _ => "no new catalog could be had",
    })
}

/// The hosts that pass `test`, by their error.
fn errors(index: &ReportIndex<'_>, test: fn(&Root) -> bool) -> Vec<Paragraph> {
    by_error(index, index.report.roots.iter().filter(|root| test(root)).map(|root| (root, cause(root))))
}

/// The hosts whose run passes `test`.
fn hosts_with(index: &ReportIndex<'_>, test: fn(&HostRun) -> bool) -> Vec<Paragraph> {
    let hosts = index.report.roots.iter().filter(|root| root.openvox.as_ref().is_some_and(test));
    let hosts = Vec::from_iter(hosts.map(|root| root.path.as_str()));
    Vec::from_iter((!hosts.is_empty()).then(|| of_roots(&hosts, Rich::default(), Setting::of_report(index))))
}
