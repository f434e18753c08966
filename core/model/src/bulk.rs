//! Reading a large report in steps: first all but the bulk, which is the roots' changes.

use std::ops::Range;

use crate::Report;
use crate::json::{Index, Splices};

/// Where one root's changes are in a report's text.
pub struct RootChanges {
    root: usize,
    span: Range<usize>,
}

/// The JSON of a report without its bulk, and the parts of that. `None` if its edits would have to be worked out.
pub fn without_bulk(text: &str) -> Option<(String, Vec<RootChanges>)> {
    let index = Index::with_depth(text, usize::MAX).ok()?;
    let report = index.root(text);
    report.get("extensions").and(report.get("edits"))?;
    let (mut splices, mut parts) = (Splices::default(), Vec::new());
    for (root, changes) in
        report.items_of("roots").enumerate().filter_map(|(at, root)| Some((at, root.get("changes")?)))
    {
        splices.replace(changes.span(), "[]");
        parts.push(RootChanges { root, span: changes.span() });
    }
    Some((splices.apply(text), parts))
}

impl RootChanges {
    pub fn bytes(&self) -> usize {
        self.span.len()
    }

    /// Puts them back into the report. `None` if they are damaged.
    pub fn read_into(&self, report: &mut Report, text: &str) -> Option<()> {
        report.roots.get_mut(self.root)?.changes = serde_json::from_str(text.get(self.span.clone())?).ok()?;
        Some(())
    }
}
