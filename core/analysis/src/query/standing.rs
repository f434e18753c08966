//! The gravest thing about each root, which gives it its colour on the map. In a report on one root, each change has one.

use foldhash::HashSet;
use terragucci_model::schema::{Action, Change, OutlierKind, Root};

use crate::edits::Folded;
use crate::index::ReportIndex;

/// The gravest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Failed,
    Destroys,
    Risk,
    Outlier,
    /// It is partial, forgets something, or fails a check.
    Doubtful,
    Changed,
    Unchanged,
}

impl Standing {
    /// What follows `map:`.
    pub const NAMES: [&str; 7] = ["failed", "destroy", "risk", "outlier", "doubtful", "changed", "unchanged"];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    fn of_change(change: &Change) -> Self {
        if change.action.destroys() {
            Self::Destroys
        } else if change.action == Action::Forget || change.forgets {
            Self::Doubtful
        } else {
            Self::Changed
        }
    }

    fn gravest(marks: &[(bool, Self)], changes: &[Change]) -> Self {
        let marks = marks.iter().filter(|(holds, _)| *holds).map(|(_, standing)| *standing);
        marks.chain(changes.iter().map(Self::of_change)).min().unwrap_or(Self::Unchanged)
    }
}

/// Each root's standing with its path, or each change's with its address.
pub fn standings<'a>(index: &ReportIndex<'a>, folded: &Folded<'_>) -> Vec<(Standing, &'a str)> {
    if let [only] = &index.report.roots[..] {
        let outliers = folded.outliers.iter().filter(|outlier| outlier.kind != OutlierKind::Missing);
        let odd: HashSet<_> =
            outliers.flat_map(|outlier| &outlier.places).map(|place| place.address.as_str()).collect();
        let risky: HashSet<_> = index.report.high_findings().map(|finding| finding.address.as_str()).collect();
        let of_change = |change: &'a Change| {
            let address = change.address.as_str();
            let marks = [(risky.contains(address), Standing::Risk), (odd.contains(address), Standing::Outlier)];
            (Standing::gravest(&marks, std::slice::from_ref(change)), address)
        };
        return only.changes.iter().map(of_change).collect();
    }
    let places = folded.outliers.iter().flat_map(|outlier| &outlier.places);
    let odd: HashSet<_> = places.map(|place| place.root.as_str()).collect();
    let of_root = |root: &'a Root| {
        let marks = [
            (root.is_failed(), Standing::Failed),
            (index.high_findings(root) > 0, Standing::Risk),
            (odd.contains(root.path.as_str()), Standing::Outlier),
            (!index.partial(root).is_empty() || !root.checks.is_empty(), Standing::Doubtful),
            (root.is_changed(), Standing::Changed),
        ];
        (Standing::gravest(&marks, &root.changes), root.path.as_str())
    };
    index.report.roots.iter().map(of_root).collect()
}
