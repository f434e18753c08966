//! The conditions of `--fail-on`, and the exit code of a report.

use std::str::FromStr;

use terragucci_analysis::Query;
use terragucci_analysis::index::{Operation, ReportIndex};
use terragucci_analysis::query::Selection;
use terragucci_core::waves::risks;
use terragucci_model::schema::{Action, Root};
use terragucci_model::text::counted;
use terragucci_model::{Error, Report};

use crate::{Exit, console};

#[derive(Clone)]
enum Condition {
    Destroy,
    Risk,
    Change,
    Hole,
    Query(Query),
}

/// One value of the flag: names with commas between them, or a query. Each condition comes with its own text.
#[derive(Clone)]
pub struct Conditions(Vec<(String, Condition)>);

impl FromStr for Conditions {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.contains(':') {
            let query: Query = text.parse().map_err(|error: Error| error.to_string())?;
            // `risk,root:prod` and `destroy root:prod` would otherwise search for a text that nothing has.
            let starts_as_list = text.split(':').next().is_some_and(|start| start.contains(','));
            let has_name = text.split_whitespace().any(|word| word.split(',').next().and_then(named).is_some());
            if query.is_empty() || starts_as_list || has_name {
                return Err("give a whole query, such as 'action:destroy root:prod', and each of destroy, risk, change and hole in another --fail-on".into());
            }
            return Ok(Self(vec![(text.trim().into(), Condition::Query(query))]));
        }
        let conditions = text.split(',').map(|name| Some((name.into(), named(name)?)));
        let choices = "the possible values are destroy, risk, change, hole, or a query such as action:delete";
        conditions.collect::<Option<_>>().map(Self).ok_or_else(|| choices.into())
    }
}

fn named(name: &str) -> Option<Condition> {
    match name {
        "destroy" => Some(Condition::Destroy),
        "risk" => Some(Condition::Risk),
        "change" => Some(Condition::Change),
        "hole" => Some(Condition::Hole),
        _ => None,
    }
}

/// What a report has of a condition, in words.
fn found(condition: &Condition, report: &Report) -> Option<String> {
    let (count, noun) = match condition {
        Condition::Destroy => (report.named.iter().filter(|it| it.destroys()).count(), "destroyed or replaced object"),
        Condition::Risk => {
            let first = risks(report).next().map_or("", |(_, noun)| noun);
            (risks(report).filter(|(_, noun)| *noun == first).count(), first)
        }
        Condition::Change => (report.roots.iter().filter(|root| root.is_changed()).count(), "changed root"),
        Condition::Hole => (0, ""),
        Condition::Query(query) => match selected(query, report) {
            Some(words) => return Some(words),
            None => (0, ""),
        },
    };
    // What could not be read may be anything, so it cannot pass.
    let (count, noun) = if count == 0 { (report.holes.len(), "unreadable change") } else { (count, noun) };
    (count > 0).then(|| counted(count, noun)).or_else(|| undecided(condition, report))
}

/// A condition on values cannot pass where the report has none.
fn undecided(condition: &Condition, report: &Report) -> Option<String> {
    let query = match condition {
        Condition::Risk => Query::default(),
        Condition::Query(query) => query.without_terms_on_values()?,
        _ => return None,
    };
    report.roots.iter().find(|root| root.no_values.is_some())?;
    let index = ReportIndex::new(report);
    let selection = Selection::new(query, &index);
    let sets_values = |operation| matches!(operation, Operation::Change(it) if it.action.sets_values());
    let (root, change) =
        selection.operations(&index).find(|(root, it)| root.no_values.is_some() && sets_values(*it))?;
    Some(format!("no values to judge for {}", place(change, root)))
}

fn place(operation: Operation<'_>, root: &Root) -> String {
    if root.path == "." { operation.address().into() } else { format!("{} in {}", operation.address(), root.path) }
}

/// The changes that a query selects. Reading a data source is none.
fn selected(query: &Query, report: &Report) -> Option<String> {
    if let Err(error) = query.check(report) {
        console::warning(&error.to_string());
    }
    let index = ReportIndex::new(report);
    let selection = Selection::new(query.clone(), &index);
    let is_read = |operation| matches!(operation, Operation::Change(change) if change.action == Action::Read);
    let changes = Vec::from_iter(selection.operations(&index).filter(|(_, operation)| !is_read(*operation)));
    let (root, first) = changes.first()?;
    let lead = if changes.len() == 1 { ":" } else { ", the first being" };
    Some(format!("{}{lead} {}", counted(changes.len(), "such change"), place(*first, root)))
}

/// The error for the first condition that holds.
pub fn first_that_holds(conditions: &[Conditions], report: &Report) -> Option<Error> {
    conditions.iter().flat_map(|all| &all.0).find_map(|(name, condition)| {
        Some(Error::input(format!("--fail-on {name}: the report has {}", found(condition, report)?)))
    })
}

/// A failed root comes first: whatever else holds, the report is not complete.
pub fn exit(report: &Report, conditions: &[Conditions]) -> Exit {
    let failed: Vec<_> = report.roots.iter().filter(|root| root.is_failed()).collect();
    if let [first, ..] = failed[..] {
        let cause = first.error.as_deref().and_then(|error| error.lines().next()).unwrap_or_default();
        let which = if failed.len() == 1 { "" } else { "the first is " };
        let count = counted(failed.len(), if report.format().has_plans() { "root" } else { "host" });
        console::error(&Error::input(format!("{count} failed: {which}{}: {cause}", first.path)));
        return Exit::Failed;
    }
    first_that_holds(conditions, report).inspect(console::error).map_or(Exit::Done, |_| Exit::Look)
}
