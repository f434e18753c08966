//! Whether the conditions of a statement that names everyone keep strangers out. As AWS does, it starts from "public",
//! and only fixed values of keys that say who asks undo that.

use terragucci_catalog::Class;

use super::policy::{Accepted, Statement, Test};
use super::ranges::is_vast;

/// From the widest down.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Audience {
    Anyone,
    /// The jobs of every repository that one owner has.
    AllRepositories,
    #[default]
    Named,
}

/// A shorter start before a wildcard, such as `vpc-`, is every id's.
const TELLING_START: usize = 8;

pub(super) fn audience(statement: &Statement) -> Audience {
    let is_required = |key: &str| statement.tests.iter().any(|it| it.subject == key && it.is_negated && !it.if_absent);
    let of_test = |test: &Test| {
        let key = test.subject.split(' ').next().unwrap_or_default();
        let says_who = Class::IdentifyingConditionKey.values().iter().any(|part| key.contains(part))
            && !Class::AnyonesConditionKey.values().iter().any(|part| key.contains(part));
        match &test.accepted {
            _ if !says_who || test.is_negated || (test.if_absent && !is_required(key)) => Audience::Anyone,
            // It holds for a request that has no such key.
            Accepted::Opaque if test.subject.contains("ForAllValues") && !is_required(key) => Audience::Anyone,
            Accepted::Opaque => Audience::Named,
            Accepted::Numbers(ranges) if ranges.iter().any(is_vast) => Audience::Anyone,
            Accepted::Numbers(_) => Audience::Named,
            Accepted::Texts(patterns) => patterns.iter().map(|it| of_value(&it.written)).min().unwrap_or_default(),
        }
    };
    statement.conditions().map(of_test).max().unwrap_or(Audience::Anyone)
}

fn of_value(pattern: &str) -> Audience {
    let Some(wildcard) = pattern.find(['*', '?']) else { return Audience::Named };
    let parts = Vec::from_iter(pattern.split(':'));
    let is_open = |part: &str| part.contains(['*', '?']);
    match parts[..] {
        ["arn", _, _, _, account, ..] if is_open(account) => Audience::Anyone,
        ["arn", _, _, _, "", name, ..] if name.starts_with('*') => Audience::Anyone,
        ["arn", _, _, _, _, _, ..] => Audience::Named,
        [start, repository, ..] if Class::RepositorySubject.matches(start) => match repository.split_once('/') {
            Some((owner, "*")) if !is_open(owner) => Audience::AllRepositories,
            Some((owner, _)) if !is_open(owner) => Audience::Named,
            _ => Audience::Anyone,
        },
        _ if wildcard < TELLING_START || parts[0] == "arn" => Audience::Anyone,
        _ => Audience::Named,
    }
}
