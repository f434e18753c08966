//! Other pull requests that change the same roots. Nothing is locked, since each apply is held to its own note.

use terragucci_model::Report;
use terragucci_view::Rich;
use terragucci_view::note::line;

use crate::gate::Shown;

const MAX_REQUESTS_SAID: usize = 5;
const MAX_NAMES_SAID: usize = 3;

fn first_few(names: &[String]) -> Rich {
    let more = names.len().saturating_sub(MAX_NAMES_SAID);
    Rich::default().units(names.iter().take(MAX_NAMES_SAID)).words(if more > 0 {
        format!(" and {more} more")
    } else {
        String::new()
    })
}

/// `others` has how each is referred to, such as `#12`, and what its note showed.
pub fn overlap_part(report: &Report, others: &[(String, Shown)]) -> String {
    let mut lines = Vec::new();
    for (reference, shown) in others {
        let (mut roots, mut destroyed, mut values) = (Vec::new(), Vec::new(), Vec::new());
        for (root, overlap) in
            report.roots.iter().filter(|root| root.would_act()).filter_map(|root| Some((root, shown.overlap(root)?)))
        {
            roots.push(root.path.clone());
            destroyed
                .extend(overlap.destroyed.into_iter().filter(|name| !destroyed.contains(name)).collect::<Vec<_>>());
            values.extend(overlap.values.into_iter().filter(|name| !values.contains(name)).collect::<Vec<_>>());
        }
        let mut text = Rich::default().words(format!("{reference} also changes ")).then(first_few(&roots)).words(".");
        for (words, names) in [("One destroys what the other changes:", &destroyed), ("Both set", &values)] {
            if !names.is_empty() {
                text = text.words(" ").strong(words).words(" ").then(first_few(names)).words(".");
            }
        }
        lines.extend((!roots.is_empty()).then(|| ((destroyed.is_empty(), values.is_empty()), line(&text))));
    }
    lines.sort_by_key(|(gravity, _)| *gravity);
    let more = (lines.len() > MAX_REQUESTS_SAID).then(|| format!("- and {} more\n", lines.len() - MAX_REQUESTS_SAID));
    let said =
        String::from_iter(lines.iter().take(MAX_REQUESTS_SAID).map(|(_, text)| format!("- {text}\n")).chain(more));
    if said.is_empty() { said } else { format!("**Overlaps with other pull requests:**\n\n{said}") }
}

/// For a note whose `roots` the default branch has changed since. `by` refers to the pull request or the commit.
pub fn stale_part(roots: &[String], by: &str) -> String {
    let text =
        Rich::default().strong("This note is stale.").words(format!(" {by} has changed ")).then(first_few(roots));
    line(&text.words(" since it was planned. Push, or comment `/terragucci plan`."))
}
