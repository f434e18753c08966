//! A run as a reviewer reads it: the items to decide on, and the other edits. Each change is in one of them.
//!
//! ```text
//! findings, destroys, outside edits → cases → families (a cause and what follows) → items ← outliers
//! edits → the parts that items claim, and the rest
//! ```

mod cases;
mod claims;
mod findings;
mod merging;
mod outliers;
mod portions;

use std::borrow::Cow;

use foldhash::HashSet;
use terragucci_model::schema::{Edit, Finding, InputFormat, Named, Outlier, Place, Severity};

use crate::edits::Folded;
use crate::index::ReportIndex;

pub use findings::alike_findings;

/// One object of one root. The address is empty for a root as a whole.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Spot<'a> {
    pub root: &'a str,
    pub address: &'a str,
    pub deposed: Option<&'a str>,
}

impl<'a> From<&'a Place> for Spot<'a> {
    fn from(place: &'a Place) -> Self {
        Self { root: &place.root, address: &place.address, deposed: place.deposed.as_deref() }
    }
}

impl<'a> From<&'a Finding> for Spot<'a> {
    fn from(finding: &'a Finding) -> Self {
        Self { root: &finding.root, address: &finding.address, deposed: finding.deposed.as_deref() }
    }
}

impl<'a> From<&'a Named> for Spot<'a> {
    fn from(named: &'a Named) -> Self {
        Self {
            root: &named.root,
            address: named.address.as_deref().unwrap_or_default(),
            deposed: named.deposed.as_deref(),
        }
    }
}

/// Why something is an item, the gravest first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gravity {
    HighFinding,
    Destroy,
    #[default]
    Outlier,
    MediumFinding,
    Outside,
}

/// How a change meets what happened outside Terraform.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Outside<'a> {
    /// It overwrites an edit of these attributes.
    Undone(&'a [String]),
    Vanished,
}

/// One changed object of an item.
#[derive(Clone)]
pub struct Member<'a> {
    pub spot: Spot<'a>,
    /// Set if it is destroyed, replaced or forgotten.
    pub named: Option<&'a Named>,
    pub outside: Option<Outside<'a>>,
}

/// One thing to decide, with all that is known of it.
#[derive(Default)]
pub struct Item<'a> {
    pub gravity: Gravity,
    /// The same change in one or more places. An item of outliers alone has none.
    pub causes: Vec<Member<'a>>,
    /// The changes that follow from those.
    pub followers: Vec<Member<'a>>,
    /// On any of them, the gravest first.
    pub findings: Vec<&'a Finding>,
    /// Each with the edit that its places get or lack.
    pub outliers: Vec<(&'a Outlier, Option<&'a Edit>)>,
    /// Two places each have the value that the other's peers have.
    pub is_swap: bool,
    /// The parts of edits that are said here and nowhere else: those of the causes, and those of the followers.
    pub edits: Vec<Cow<'a, Edit>>,
    pub consequences: Vec<Cow<'a, Edit>>,
}

impl<'a> Item<'a> {
    /// In the order of their paths.
    pub fn roots(&self) -> Vec<&'a str> {
        let odd = self.outliers.iter().flat_map(|(outlier, _)| &outlier.places).map(|place| place.root.as_str());
        let mut roots = Vec::from_iter(self.causes.iter().map(|member| member.spot.root).chain(odd));
        roots.sort_unstable();
        roots.dedup();
        roots
    }
}

/// All of a report, or the part of one that a search or a comparison gives.
pub struct Material<'a, 'i> {
    pub edits: Vec<&'a Edit>,
    pub findings: Vec<&'a Finding>,
    pub named: Vec<&'a Named>,
    pub outliers: Vec<(&'a Outlier, Option<&'a Edit>)>,
    pub format: InputFormat,
    /// That of the report, if it is at hand.
    pub index: Option<&'i ReportIndex<'a>>,
}

pub struct Review<'a> {
    /// The gravest first.
    pub items: Vec<Item<'a>>,
    /// What no item says. Values of one path that differ by right are one edit here.
    pub edits: Vec<Cow<'a, Edit>>,
    /// The same in the roots whose plan failed, where nothing will apply.
    pub stranded: Vec<Cow<'a, Edit>>,
    /// Those that are in no item.
    pub low_findings: Vec<&'a Finding>,
    /// The id and the path of each edit of new objects from which an item took one value.
    pub said_in_items: HashSet<(&'a str, String)>,
}

impl<'a> Review<'a> {
    pub fn of_report(index: &ReportIndex<'a>, folded: &'a Folded<'_>) -> Self {
        let report = index.report;
        Self::of(Material {
            edits: folded.edits.iter().collect(),
            findings: report.findings().iter().collect(),
            named: report.named.iter().collect(),
            outliers: folded.with_edits(|_| true),
            format: report.format(),
            index: Some(index),
        })
    }

    pub fn of(material: Material<'a, '_>) -> Self {
        let mut items = merging::items(cases::families(&material), &material);
        outliers::add(&mut items, &material);
        let mut review = claims::divide(items, &material);
        for item in &mut review.items {
            item.findings.sort_by_key(|finding| &finding.severity);
        }
        // One destroy must not be lost behind a thousand of another kind.
        review
            .items
            .sort_by_key(|item| (item.gravity, if item.gravity == Gravity::Destroy { item.causes.len() } else { 0 }));
        review
    }
}

fn is_low(finding: &Finding) -> bool {
    !matches!(finding.severity, Severity::High | Severity::Medium)
}
