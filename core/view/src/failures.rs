//! Errors, each said once however many roots have it.

use std::borrow::Cow;

use terragucci_analysis::index::ReportIndex;
use terragucci_analysis::names::Names;
use terragucci_model::buckets::bucketed;
use terragucci_model::schema::Root;
use terragucci_model::text::clipped;

use crate::lines::message_lines;
use crate::outline::Paragraph;
use crate::places::roots_named;
use crate::setting::Setting;

/// The roots by their error, the most common first. Errors that differ only in their roots' names are one.
pub fn by_error<'a>(index: &ReportIndex<'_>, errors: impl Iterator<Item = (&'a Root, &'a str)>) -> Vec<Paragraph> {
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
