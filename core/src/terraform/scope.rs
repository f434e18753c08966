//! The account, the region and the project that a root's own objects are in.

use terragucci_catalog::Role;
use terragucci_model::buckets::tallied;
use terragucci_model::schema::Scope;

use crate::redact::{Redacted, RedactedChange};

/// Only so many of a root's objects are asked, which bounds the work.
const MAX_OBJECTS: usize = 5;

/// What most of the objects that say anything agree on.
pub(super) fn scope(entries: &[RedactedChange<'_>]) -> Option<Scope> {
    let managed = entries.iter().filter(|entry| entry.verb != Some(crate::plan::Verb::Read));
    let objects = managed.filter_map(|entry| entry.object.before.redacted().or(entry.object.after.redacted()));
    let said = Vec::from_iter(objects.step_by(entries.len().div_ceil(MAX_OBJECTS).max(1)).map(scope_of));
    let [account, region, project] = [0, 1, 2].map(|part| {
        let counts = tallied(said.iter().filter_map(|scope| scope[part].as_ref()));
        let all: usize = counts.iter().map(|(_, count)| count).sum();
        counts.into_iter().find(|(_, count)| count * 2 > all).map(|(word, _)| word.clone())
    });
    Some(Scope { account, region, project, ..Scope::default() }).filter(|scope| *scope != Scope::default())
}

fn scope_of(object: Redacted<'_>) -> [Option<String>; 3] {
    let first = |role: Role| object.pick(role.paths()).find_map(|it| it.known_text().filter(|text| !text.is_empty()));
    let id = first(Role::Id).unwrap_or_default();
    let of_arn = |position| id.strip_prefix("arn:")?.split(':').nth(position).filter(|part| !part.is_empty());
    let subscription = id.strip_prefix("/subscriptions/").and_then(|rest| rest.split('/').next());
    [
        of_arn(3).or(subscription).map(String::from).or_else(|| first(Role::Account).map(String::from)),
        of_arn(2).map(String::from).or_else(|| first(Role::Region).map(String::from)),
        first(Role::Project).map(String::from),
    ]
}
