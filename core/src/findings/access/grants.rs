//! The direction of a change to a policy, and how much each thing matters that it newly allows.

use std::collections::BTreeSet;

use terragucci_catalog::Class;
use terragucci_model::Rule;
use terragucci_model::buckets::bucketed;
use terragucci_model::schema::{Access, Circumstance};

use super::audience::Audience;
use super::comparison::{Allowance, newly_allowed};
use super::patterns::Pattern;
use super::policy::{ACTION, Accepted, Policy, Statement, is_account};
use super::{Gain, direction};
use crate::findings::object::UNKNOWN;

/// The direction from one policy to another, and what is newly allowed.
pub(super) fn compare(old: &Policy, new: &Policy) -> (Access, Vec<Allowance>) {
    if old == new && old.is_known() {
        return (Access::Same, Vec::new());
    }
    let (old_most, new_least) = (old.bound(true), new.bound(false));
    let certain = newly_allowed(&old_most, &new_least, Class::EscalatingAction.values());
    let is_known = old.is_known() && new.is_known();
    let mut grants = certain.grants;
    // An unread statement may be the `Deny` that seems to be gone, and an edited condition may imply the one that it
    // was.
    let is_doubtful = |grant: &Allowance| {
        (grant.is_only_undenied && new.is_partial) || (grant.is_conditional && edits_opaque_condition(old, new))
    };
    grants.retain(|grant| !is_doubtful(grant));
    grants.extend(new_actions_on_unknowns(&old_most, new));
    if !grants.is_empty() {
        return (Access::Wider, grants);
    }
    let (old_least, new_most) = (old.bound(false), new.bound(true));
    let possible = newly_allowed(&old_least, &new_most, &[]);
    let lost = newly_allowed(&new_most, &old_least, &[]);
    // An old statement that could not be read may have been a `Deny`.
    let is_no_wider =
        !old.is_partial && possible.is_complete && possible.grants.is_empty() && !lifts_variable_deny(old, new);
    let loses = !lost.grants.is_empty();
    (direction(false, loses, is_no_wider && (loses || (is_known && lost.is_complete))), Vec::new())
}

fn edits_opaque_condition(old: &Policy, new: &Policy) -> bool {
    let opaque = |policy: &Policy| {
        let tests = policy.statements.iter().flat_map(|statement| &statement.tests);
        BTreeSet::from_iter(tests.filter(|test| test.accepted == Accepted::Opaque).map(|test| test.subject.clone()))
    };
    let (old, new) = (opaque(old), opaque(new));
    let key = |subject: &String| subject.split(' ').next().map(String::from);
    old.difference(&new).any(|gone| new.difference(&old).any(|added| key(added) == key(gone)))
}

/// A variable such as `${aws:username}` is compared as the text that it is, which hides what a `Deny` with it overlaps.
fn lifts_variable_deny(old: &Policy, new: &Policy) -> bool {
    let has_variable = |statement: &&Statement| {
        let mut lists = statement
            .tests
            .iter()
            .filter_map(|test| if let Accepted::Texts(it) = &test.accepted { Some(it) } else { None });
        lists.any(|patterns| patterns.iter().any(|pattern| pattern.written.contains("${")))
    };
    let mut denies = old.statements.iter().filter(|statement| !statement.allows).filter(has_variable);
    new.statements.iter().any(|statement| statement.allows)
        && denies.any(|deny| !new.statements.iter().any(|it| it.tests == deny.tests))
}

/// Whatever an unknown resource or principal turns out to be, an action that was allowed nowhere is new.
fn new_actions_on_unknowns(old: &Policy, new: &Policy) -> Vec<Allowance> {
    let actions_of = |policy: &Policy, is_wanted: fn(&Statement) -> bool| {
        let mut statements = Vec::from_iter(policy.statements.iter().filter(|it| it.allows && is_wanted(it)).cloned());
        statements.iter_mut().for_each(|statement| statement.tests.retain(|test| test.subject == ACTION));
        Policy { statements, is_partial: false }.bound(false)
    };
    let unknown =
        actions_of(new, |statement| statement.tests.iter().any(|test| test.is_partial && test.subject != ACTION));
    if unknown.statements.is_empty() {
        return Vec::new();
    }
    let grants = newly_allowed(&actions_of(old, |_| true), &unknown, &[]).grants;
    grants.into_iter().map(|grant| Allowance { resource: Some(UNKNOWN.into()), ..grant }).collect()
}

pub(super) fn account_of(principal: &str) -> Option<&str> {
    principal.split(':').nth(4).or(Some(principal)).filter(|account| is_account(account))
}

fn is_everything(resource: &str) -> bool {
    let last = resource.splitn(6, ':').last().unwrap_or(resource);
    resource.starts_with("all but") || ["*", "role/*", "user/*", "group/*", "policy/*"].contains(&last)
}

/// `is_trusted` says whether an account is the root's own or was admitted before, if that is known. A policy that
/// `only_limits` grants nothing by itself.
pub(super) fn gains(grant: &Allowance, only_limits: bool, is_trusted: &dyn Fn(&str) -> Option<bool>) -> Vec<Gain> {
    let resource = grant.resource.as_deref();
    let is_unbounded = !grant.is_conditional && resource.is_some_and(is_everything);
    let mut doubt = None;
    let mut rule_of = |action: &str| {
        let is_whole_service =
            action.ends_with(":*") || action.ends_with("/*") && !action.contains(' ') || action.starts_with("all but");
        let escalates = || grant.watched.iter().any(|it| Pattern::new("", action.to_lowercase()).matches(it));
        match grant.principal.as_deref() {
            _ if grant.is_only_undenied => Rule::DenyRemoved,
            _ if only_limits => Rule::AccessWider,
            Some(principal) => {
                let is_anyone = principal == "*"
                    || principal.split(':').nth(4) == Some("*")
                    || principal.starts_with("all but")
                    || Class::OpenIssuer.values().iter().any(|it| principal.contains(it));
                let account = account_of(principal).filter(|account| !Class::LogDeliveryAccount.matches(account));
                match account.map(is_trusted) {
                    _ if is_anyone && grant.audience == Audience::Anyone => Rule::PublicAccess,
                    _ if is_anyone && grant.audience == Audience::AllRepositories => Rule::AnyRepository,
                    Some(Some(false)) => Rule::OutsideAccount,
                    Some(None) => {
                        doubt = Some(Circumstance::AccountUnknown);
                        Rule::OutsideAccount
                    }
                    _ => Rule::AccessWider,
                }
            }
            None if is_unbounded && matches!(action, "*" | "*:*") => Rule::AdminAccess,
            None if is_unbounded && escalates() => Rule::PrivilegeEscalation,
            None if is_unbounded && is_whole_service && !Class::AgentActions.values().contains(&action) => {
                Rule::WildcardAccess
            }
            None if is_whole_service
                || action == "*"
                || (is_unbounded && Class::SecretReadingAction.matches(action)) =>
            {
                Rule::BroadAccess
            }
            None => Rule::AccessWider,
        }
    };
    let by_rule = bucketed(grant.actions.iter().map(|action| (rule_of(action), action.clone())));
    let gain = |(rule, allows)| Gain { rule, grant: grant.of_actions(allows), doubt: doubt.clone() };
    by_rule.into_iter().map(gain).collect()
}
