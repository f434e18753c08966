//! Whether one root, change or leaf satisfies a query.

use terragucci_model::glob::{Glob, RootGlob};
use terragucci_model::json::Index;
use terragucci_model::schema::{Action, Finding, Fold, Leaf, Root, Stage};

use super::places::Places;
use super::{Field, Query, Term};
use crate::index::{Operation, ReportIndex};
use crate::tags::original_path;

/// A term, ready to be tried on many things.
struct Test<'q> {
    term: &'q Term,
    /// The values of a `root:` term.
    paths: Vec<RootGlob>,
    /// The values of any other term that have a wildcard.
    globs: Vec<Glob>,
    /// Where the edits, outliers or findings are that the term names.
    places: Places,
}

pub(super) struct Matcher<'q, 'a> {
    index: &'q ReportIndex<'a>,
    tests: Vec<Test<'q>>,
}

/// Ignores ASCII case. `needle` must be in lower case.
fn contains(text: &str, needle: &str) -> bool {
    let Some(&first) = needle.as_bytes().first() else { return true };
    let text = text.as_bytes();
    let mut starts = memchr::memchr2_iter(first, first.to_ascii_uppercase(), text);
    starts.any(|at| text.get(at..at + needle.len()).is_some_and(|part| part.eq_ignore_ascii_case(needle.as_bytes())))
}

/// Whether a value of a JSON object holds `needle`. Its attributes' names are in every object of its type.
fn has_in_values(object: &str, needle: &str) -> bool {
    let is_in = |index: Index| index.root(object).members().any(|(_, value)| contains(value.raw(), needle));
    contains(object, needle) && Index::new(object).is_ok_and(is_in)
}

/// Whether `needle` is in what a finding prints.
fn says(finding: &Finding, needle: &str) -> bool {
    let texts =
        [&finding.message, &finding.rule].into_iter().chain(&finding.path).chain(&finding.items).chain(&finding.notes);
    let values = finding.before.iter().chain(&finding.after).map(|value| value.as_json());
    let related = finding.related.iter().map(|place| place.address.as_str());
    texts.map(String::as_str).chain(values).chain(related).any(|text| contains(text, needle))
}

/// A search names roots loosely: `prod` stands for `**/prod/**`, and `envs/prod` for `envs/prod/**`.
pub(super) fn root_glob(value: &str) -> RootGlob {
    let depth = if value.contains('/') { "" } else { "**/" };
    RootGlob::new(&format!("{depth}{value}/**"))
}

impl<'q> Test<'q> {
    fn new(term: &'q Term, index: &ReportIndex<'_>) -> Self {
        let mut test = Self { term, paths: Vec::new(), globs: Vec::new(), places: Places::default() };
        match term.field {
            Field::Root => test.paths = term.values.iter().map(|value| root_glob(value)).collect(),
            Field::Map => test.places = Places::of_standings(&term.values, index),
            Field::Edit => test.places = Places::of_edits(&term.values, index),
            _ if term.is_about_findings() => test.places = Places::of_findings(index, |finding| term.names(finding)),
            Field::Text => test.places = Places::of_findings(index, |finding| test.any(|text| says(finding, text))),
            Field::Is if test.any(|state| state == "outlier") => test.places = Places::of_outliers(index),
            _ => {
                test.globs = term
                    .values
                    .iter()
                    .filter(|value| value.contains(['*', '?']))
                    .map(|value| Glob::new(value))
                    .collect()
            }
        }
        test
    }

    fn any(&self, test: impl Fn(&str) -> bool) -> bool {
        self.term.values.iter().any(|value| test(value))
    }

    /// Whether a value matches the whole text, or the text up to a `.` or `[`.
    fn matches_start(&self, text: &str) -> bool {
        let starts = |value: &str| {
            let is_start = text.get(..value.len()).is_some_and(|start| start.eq_ignore_ascii_case(value));
            is_start && matches!(text.as_bytes().get(value.len()), None | Some(b'.' | b'['))
        };
        let glob_starts = |glob: &Glob| {
            let text = text.to_ascii_lowercase();
            let mut ends = text.match_indices(['.', '[']).map(|(at, _)| at).chain([text.len()]);
            ends.any(|end| glob.matches(&text[..end]))
        };
        self.any(starts) || self.globs.iter().any(glob_starts)
    }

    /// The modules in front of a resource may be left out. But `-address:module.a` must not hide `module.b.module.a`.
    fn matches_address(&self, address: &str) -> bool {
        let tails = address.match_indices('.').map(|(at, _)| &address[at + 1..]);
        let mut tails = tails.filter(|tail| !self.term.negated || !tail.starts_with("module."));
        self.matches_start(address) || tails.any(|tail| self.matches_start(tail))
    }

    fn matches_leaf(&self, leaf: &Leaf) -> bool {
        self.matches_start(&leaf.path)
            || self.matches_start(leaf.name())
            || original_path(leaf).is_some_and(|path| self.matches_start(&path))
    }

    /// Whether the term is about a root as a whole.
    fn is_about_root(&self, index: &ReportIndex<'_>) -> bool {
        match self.term.field {
            _ if self.term.is_about_findings() => false,
            Field::Root => true,
            Field::Map => index.report.roots.len() != 1,
            Field::Group => index.has_roots_as_units(),
            Field::Is => !self.any(|state| matches!(state, "hidden" | "outlier")),
            _ => false,
        }
    }
}

impl<'q, 'a> Matcher<'q, 'a> {
    pub fn new(query: &'q Query, index: &'q ReportIndex<'a>) -> Self {
        Self { index, tests: query.terms.iter().map(|term| Test::new(term, index)).collect() }
    }

    pub fn admits_root(&self, root: &Root) -> bool {
        let mut tests = self.tests.iter().filter(|test| test.is_about_root(self.index));
        tests.all(|test| self.holds(test, root, None) != test.term.negated)
    }

    /// Whether a root is selected although none of its changes is, as when the text is in its error.
    pub fn admits_bare_root(&self, root: &Root) -> bool {
        self.tests.iter().filter(|test| !test.is_about_root(self.index)).all(|test| match test.term.field {
            Field::Text => self.holds(test, root, None) != test.term.negated,
            // A root that lacks an edit has no change to show for it.
            Field::Is if test.places.has_root(root) => !test.term.negated,
            _ => test.term.negated && root.is_failed(),
        })
    }

    pub fn admits_operation(&self, root: &Root, operation: Operation<'_>) -> bool {
        let mut tests =
            self.tests.iter().filter(|test| !test.is_about_root(self.index) && test.term.field != Field::Attribute);
        if !tests.all(|test| self.holds(test, root, Some(operation)) != test.term.negated) {
            return false;
        }
        let mut on_leaves = self.tests.iter().filter(|test| test.term.field == Field::Attribute).peekable();
        if on_leaves.peek().is_none() || operation.leaves().any(|leaf| self.admits_leaf(root, operation, &leaf)) {
            return true;
        }
        // `-attr:x` hides a change only if it updates `x` and does nothing else: a destroy must stay in sight.
        let is_plain_update = match operation {
            Operation::Change(change) => {
                change.action == Action::Update && change.previous_address.is_none() && change.importing.is_none()
            }
            other => matches!(other, Operation::Output(_)),
        };
        on_leaves.all(|test| test.term.negated) && (!is_plain_update || operation.leaves().next().is_none())
    }

    pub fn admits_leaf(&self, root: &Root, operation: Operation<'_>, leaf: &Leaf) -> bool {
        self.tests.iter().all(|test| match test.term.field {
            Field::Attribute => test.matches_leaf(leaf) != test.term.negated,
            Field::Edit => test.places.has_leaf(root, operation, leaf) != test.term.negated,
            _ => true,
        })
    }

    fn holds(&self, test: &Test<'_>, root: &Root, operation: Option<Operation<'_>>) -> bool {
        let index = self.index;
        let change = if let Some(Operation::Change(change)) = operation { Some(change) } else { None };
        let group = || match change.filter(|_| !index.has_roots_as_units()) {
            Some(change) => index.group_of(&crate::index::instance_name(change)).map(|at| &index.report.groups[at]),
            None => index.group(root.group.as_ref()?),
        };
        match test.term.field {
            Field::Root => test.paths.iter().any(|glob| glob.matches(&root.path.to_ascii_lowercase())),
            Field::Group => group().is_some_and(|group| {
                test.any(|value| {
                    index.label(&group.id).eq_ignore_ascii_case(value)
                        || (value.len() > 3 && group.id.starts_with(value))
                })
            }),
            Field::Is => test.any(|state| match state {
                "failed" => root.is_failed(),
                "changed" if !index.report.format().has_plans() => root.host_outcome().as_str() == state,
                "partial" => !index.partial(root).is_empty(),
                "changed" => root.is_changed(),
                "unchanged" => index.is_unchanged(root),
                "open" => root.fold == Fold::Open,
                "drifted" => {
                    !root.drift.is_empty()
                        || (index.report.run.stage == Stage::Drift && !root.changes.is_empty())
                        || root.openvox.as_ref().is_some_and(|run| run.corrective)
                }
                "outlier" | "high" | "medium" | "low" => {
                    operation.is_some_and(|operation| test.places.has_operation(root, operation))
                }
                "hidden" => operation.is_some_and(|operation| operation.leaves().any(|leaf| leaf.sensitive)),
                outcome => !index.report.format().has_plans() && root.host_outcome().as_str() == outcome,
            }),
            Field::Action => operation.is_some_and(|operation| test.any(|action| has_action(operation, action))),
            Field::Outcome => change.is_some_and(|change| match change.result() {
                Some(outcome) => test.any(|value| outcome.as_str() == value),
                None => !root.is_cut_short() && test.any(|value| value == "planned"),
            }),
            Field::Did => change.is_some_and(|change| test.any(|deed| root.did(change, deed))),
            Field::Map => {
                operation.map_or(test.places.has_root(root), |operation| test.places.has_operation(root, operation))
            }
            Field::Type => operation.is_some_and(|operation| test.matches_start(operation.r#type())),
            Field::Address => operation.map(Operation::address).is_some_and(|address| {
                // A move is found by either of its addresses, and left out only by both.
                let mut addresses =
                    std::iter::once(&*address).chain(change.and_then(|it| it.previous_address.as_deref()));
                let matches = |address| test.matches_address(address);
                if test.term.negated { addresses.all(matches) } else { addresses.any(matches) }
            }),
            // Leaving an edit out hides only the changes that do nothing else.
            Field::Edit if test.term.negated => {
                operation.is_some_and(|operation| test.places.covers_operation(root, operation))
            }
            Field::Edit => operation.is_some_and(|operation| test.places.has_operation(root, operation)),
            Field::Rule => operation.is_some_and(|operation| test.places.has_operation(root, operation)),
            Field::Access => change
                .and_then(|change| change.access.as_ref())
                .is_some_and(|access| test.any(|value| access.as_str() == value)),
            Field::Attribute => false,
            Field::Text => test.any(|text| {
                let in_leaf = |leaf: &Leaf| {
                    contains(&leaf.path, text)
                        || contains(leaf.name(), text)
                        || leaf.before.iter().chain(&leaf.after).any(|side| contains(side.as_json(), text))
                };
                let remarks = change.into_iter().flat_map(|change| {
                    change.previous_address.iter().chain(&change.importing).chain(&change.object_name)
                });
                // An object that goes has no changed value to be found by.
                let going = change.filter(|change| change.action.destroys() || change.action == Action::Forget);
                std::iter::once(&root.path).chain(&root.error).chain(remarks).any(|part| contains(part, text))
                    || going.and_then(|it| index.objects.of(&root.path, it)).is_some_and(|it| has_in_values(it, text))
                    || operation.is_some_and(|operation| {
                        contains(&operation.address(), text)
                            || test.places.has_operation(root, operation)
                            || operation.leaves().any(|leaf| in_leaf(&leaf))
                    })
            }),
        }
    }
}

fn has_action(operation: Operation<'_>, action: &str) -> bool {
    match (operation, action) {
        (Operation::Change(change), "remove") => change.action == Action::Delete,
        (Operation::Change(change), "destroy") => change.action.destroys(),
        (Operation::Change(change), _) => change.does(action),
        (Operation::Output(_), "output") | (Operation::Invocation(_), "invoke") => true,
        _ => false,
    }
}
