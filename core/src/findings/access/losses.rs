//! What a changed policy takes away, and how much that matters.

use terragucci_catalog::{Class, Meaning, Words};
use terragucci_model::Rule;
use terragucci_model::buckets::bucketed;

use super::Loss;
use super::comparison::{Allowance, newly_allowed};
use super::patterns::Pattern;
use super::policy::{ACTION, Accepted, PRINCIPAL, Policy, RESOURCE, Statement, Test};
use crate::findings::spare::is_spare_entry;

/// A `Deny` of clear text, of unencrypted uploads and the like, which no sound client meets.
fn is_hygiene(statement: &Statement) -> bool {
    let mut keys = statement.conditions().peekable();
    let is_hygienic = |test: &Test| Class::HygieneConditionKey.values().iter().any(|it| test.subject.contains(it));
    !statement.allows && keys.peek().is_some() && keys.any(is_hygienic)
}

/// A quick proof that a statement allows all that another does.
fn covers(wide: &Statement, narrow: &Statement) -> bool {
    let is_within = |(wide, narrow): (&Test, &Test)| match (&wide.accepted, &narrow.accepted) {
        _ if wide == narrow => true,
        (Accepted::Texts(all), Accepted::Texts(some)) => {
            wide.subject == narrow.subject
                && !wide.is_negated
                && !narrow.is_negated
                && some.iter().all(|it| all.contains(it))
        }
        _ => false,
    };
    wide.allows && wide.tests.len() == narrow.tests.len() && wide.tests.iter().zip(&narrow.tests).all(is_within)
}

/// `is_kept` tells the actions that another changed policy of the root has.
pub(super) fn losses(old: &Policy, new: &Policy, is_kept: &dyn Fn(&str) -> bool) -> Vec<Loss> {
    let allows_less = old.statements.iter().any(|own| own.allows && !new.statements.iter().any(|it| covers(it, own)));
    let denies_more = new.statements.iter().any(|own| !own.allows && !is_hygiene(own) && !old.statements.contains(own));
    if !allows_less && !denies_more {
        return Vec::new();
    }
    let (old, mut new) = (old.bound(false), new.bound(true));
    new.statements.retain(|statement| !is_hygiene(statement));
    let lost = newly_allowed(&new, &old, &[]).grants;
    lost.iter().flat_map(|allowance| of_allowance(allowance, &new, is_kept)).collect()
}

fn of_allowance(lost: &Allowance, new: &Policy, is_kept: &dyn Fn(&str) -> bool) -> Vec<Loss> {
    let is_spare = is_spare_entry(&Vec::from_iter(lost.principal.iter().chain(&lost.resource)));
    let rule_of = |action: &str| {
        let is_whole = action.ends_with(":*") || action == "*" || action.starts_with("all but");
        // What only administers or cleans up is not missed by running work.
        let is_needed = !Meaning::Administering
            .is_in(&Words::of(action.rsplit([':', '/', '.']).next().unwrap_or(action)))
            && !Meaning::Administering
                .is_in(&Words::of(action.split(' ').next().filter(|_| action.contains(' ')).unwrap_or_default()));
        let is_wildcard =
            |text: &Option<String>| text.as_deref().is_some_and(|it| it == "*" || it.starts_with("all but"));
        // To name what was a wildcard is the usual tightening.
        let is_tightened = action.contains('*')
            || (is_wildcard(&lost.principal) && !new.names_everyone())
            || (lost.resource.as_deref().is_some_and(|it| new.names_part_of(it)) && new.names_action(action));
        match lost.is_only_undenied {
            true if is_whole || is_needed => Rule::RequestsRefused,
            false if is_needed && !is_tightened && !is_spare && !is_kept(action) => Rule::AccessLost,
            _ => Rule::AccessNarrower,
        }
    };
    let loss = |(rule, allows)| Loss { rule, grant: lost.of_actions(allows), is_spare };
    bucketed(lost.actions.iter().map(|action| (rule_of(action), action.clone()))).into_iter().map(loss).collect()
}

impl Statement {
    pub fn conditions(&self) -> impl Iterator<Item = &Test> {
        self.tests.iter().filter(|test| ![ACTION, RESOURCE, PRINCIPAL].contains(&test.subject.as_str()))
    }
}

impl Policy {
    /// The actions that it allows somewhere, as they are written.
    pub fn actions(&self) -> impl Iterator<Item = &str> {
        let tests = self.statements.iter().filter(|it| it.allows).flat_map(|it| &it.tests);
        let lists = tests.filter(|test| test.subject == ACTION && !test.is_negated);
        lists.flat_map(|test| test.patterns()).map(|pattern| pattern.written.as_str())
    }

    /// Whether it has a resource that a pattern with a wildcard covers.
    fn names_part_of(&self, resource: &str) -> bool {
        let whole = Pattern::new(resource, resource.into());
        let tests = self.statements.iter().flat_map(|it| &it.tests).filter(|test| test.subject == RESOURCE);
        resource.contains('*') && tests.flat_map(Test::patterns).any(|own| whole.matches(&own.written))
    }

    fn names_everyone(&self) -> bool {
        let tests = self.statements.iter().filter(|it| it.allows).flat_map(|it| &it.tests);
        tests.filter(|test| test.subject == PRINCIPAL).flat_map(Test::patterns).any(|own| own.written == "*")
    }

    fn names_action(&self, action: &str) -> bool {
        self.actions().any(|own| own == action)
    }
}
