//! What one policy allows that another does not.
//!
//! The patterns of both cut each part of a request into a few kinds, and one example of each stands for all the rest.
//! So trying every combination of examples is trying every request.

use std::collections::{BTreeMap, BTreeSet};

use terragucci_catalog::Class;
use terragucci_model::buckets::bucketed;
use terragucci_model::schema::{Grant, GrantKind};

use super::audience::{Audience, audience};
use super::patterns::{Pattern, examples};
use super::policy::{ACTION, Accepted, PRINCIPAL, Policy, RESOURCE, Statement, Test};
use super::ranges::A_STRANGER;

/// The most patterns in both policies, and the most combinations that are tried. The largest policy that AWS accepts
/// has about 1,000 patterns.
const MAX_PATTERNS: usize = 4_000;
const MAX_COMBINATIONS: usize = 2_000_000;
const MAX_CONTEXTS: usize = 4_096;

/// One bit for each statement of both policies.
type Mask = u128;

/// Actions that are newly allowed on one resource, named by the patterns of the policy.
#[derive(Default)]
pub(super) struct Allowance {
    pub actions: BTreeSet<String>,
    /// Those of the actions that the caller asked about.
    pub watched: BTreeSet<&'static str>,
    pub resource: Option<String>,
    pub principal: Option<String>,
    /// Only a request with certain keys is allowed.
    pub is_conditional: bool,
    /// Whom those keys leave, if its principal is everyone.
    pub audience: Audience,
    /// The policy does not allow it either, but no longer keeps other policies from doing so.
    pub is_only_undenied: bool,
}

impl Allowance {
    /// Some of its actions, as a report states them.
    pub fn of_actions(&self, allows: Vec<String>) -> Grant {
        Grant {
            kind: GrantKind::Actions,
            allows,
            resource: self.resource.clone(),
            principal: self.principal.clone(),
            conditional: self.is_conditional,
            ..Grant::default()
        }
    }
}

pub(super) struct Difference {
    pub grants: Vec<Allowance>,
    /// False if a limit was met, so that there may be more.
    pub is_complete: bool,
}

enum Example {
    Absent,
    Text(String),
    Number(u128),
}

impl Test {
    fn holds(&self, example: &Example) -> bool {
        match (example, &self.accepted) {
            (Example::Absent, _) => self.if_absent,
            (Example::Text(text), Accepted::Texts(patterns)) => {
                patterns.iter().any(|it| it.matches(text)) != self.is_negated
            }
            (Example::Number(number), Accepted::Numbers(ranges)) => {
                ranges.iter().any(|it| it.contains(number)) != self.is_negated
            }
            _ => true,
        }
    }

    pub fn patterns(&self) -> &[Pattern] {
        if let Accepted::Texts(patterns) = &self.accepted { patterns } else { &[] }
    }
}

struct Comparer<'p> {
    statements: Vec<&'p Statement>,
    is_complete: bool,
}

impl<'p> Comparer<'p> {
    fn tests<'s>(&self, subject: &'s str) -> impl Iterator<Item = (usize, &'p Test)> + use<'_, 's, 'p> {
        let of = |(bit, statement): (usize, &&'p Statement)| statement.tests.iter().map(move |test| (bit, test));
        self.statements.iter().enumerate().flat_map(of).filter(move |(_, test)| test.subject == subject)
    }

    /// Examples of one part of a request, each with the statements that it does not rule out.
    fn kinds(&mut self, subject: &str, more: Vec<Example>) -> Vec<(Example, Mask)> {
        let tests: Vec<_> = self.tests(subject).collect();
        let (texts, is_complete) = examples(tests.iter().flat_map(|(_, test)| test.patterns()));
        self.is_complete &= is_complete;
        let ranges = tests
            .iter()
            .flat_map(|(_, test)| if let Accepted::Numbers(ranges) = &test.accepted { &ranges[..] } else { &[] });
        let edges: BTreeSet<_> = ranges.flat_map(|range| [0, *range.start(), range.end().saturating_add(1)]).collect();
        let own: Vec<_> = match edges.is_empty() {
            true => texts.into_iter().map(Example::Text).collect(),
            false => edges.into_iter().map(Example::Number).collect(),
        };
        let with_mask = |example: Example| {
            let failing = tests.iter().filter(|(_, test)| !test.holds(&example));
            let mask = failing.fold(Mask::MAX, |mask, (bit, _)| mask & !(1 << bit));
            (example, mask)
        };
        more.into_iter().chain(own).map(with_mask).collect()
    }

    /// Each way in which the conditions can turn out, and whether it takes a key that says who asks.
    fn contexts(&mut self) -> BTreeMap<Mask, bool> {
        let subjects = self.statements.iter().flat_map(|statement| &statement.tests).map(|test| test.subject.as_str());
        let keys: BTreeSet<_> = subjects.filter(|subject| ![ACTION, RESOURCE, PRINCIPAL].contains(subject)).collect();
        let mut contexts = BTreeMap::from([(Mask::MAX, false)]);
        for key in keys {
            let is_anyones = Class::AnyonesConditionKey.values().iter().any(|part| key.contains(part));
            // What a stranger's request has for this key comes first.
            let plain = (key == "aws:sourceip as a number").then_some(Example::Number(A_STRANGER));
            let kinds = self.kinds(key, plain.into_iter().chain([Example::Absent]).collect());
            let mut next = BTreeMap::new();
            for (position, (_, own)) in kinds.iter().enumerate() {
                for (mask, is_conditional) in &contexts {
                    *next.entry(mask & own).or_insert(true) &= *is_conditional || (position > 0 && !is_anyones);
                }
                if next.len() > MAX_CONTEXTS {
                    self.is_complete = false;
                    break;
                }
            }
            contexts = next;
        }
        contexts
    }

    /// What two statements call an example: of each test the widest pattern that matches, and of those the narrowest.
    fn name(&self, statements: [usize; 2], subject: &str, example: &Example) -> Option<String> {
        let Example::Text(text) = example else { return None };
        let tests =
            || statements.iter().flat_map(|at| &self.statements[*at].tests).filter(|test| test.subject == subject);
        let widest =
            |test: &'p Test| test.patterns().iter().filter(|it| it.matches(text)).min_by_key(|it| it.written.len());
        let named = tests().filter(|test| !test.is_negated).filter_map(widest).max_by_key(|it| it.written.len());
        let all_but = |test: &Test| {
            let more = if test.patterns().len() > 1 { ", …" } else { "" };
            Some(format!("all but {}{more}", test.patterns().first()?.written))
        };
        named.map(|pattern| pattern.written.clone()).or_else(|| tests().find_map(all_but))
    }
}

/// `watched` are actions in lower case. A grant says which of them it has, even if only a wildcard names them.
pub(super) fn newly_allowed(old: &Policy, new: &Policy, watched: &'static [&'static str]) -> Difference {
    let statements: Vec<_> = old.statements.iter().chain(&new.statements).collect();
    let patterns: usize =
        statements.iter().flat_map(|statement| &statement.tests).map(|test| test.patterns().len()).sum();
    if statements.len() > Mask::BITS as usize || patterns > MAX_PATTERNS {
        return Difference { grants: Vec::new(), is_complete: false };
    }
    let bits = |is_old: bool, allows: bool| {
        let own = statements
            .iter()
            .enumerate()
            .filter(|(bit, it)| (*bit < old.statements.len()) == is_old && it.allows == allows);
        own.fold(0, |mask: Mask, (bit, _)| mask | 1 << bit)
    };
    let [old_allows, old_denies, new_allows, new_denies] =
        [bits(true, true), bits(true, false), bits(false, true), bits(false, false)];
    // For a request that is newly allowed: the statements that name it, and whether it is only no longer denied.
    let naming = |mask: Mask| {
        let first = |bits: Mask| (mask & bits).trailing_zeros() as usize;
        match [new_denies, new_allows, old_denies, old_allows].map(|bits| mask & bits != 0) {
            [false, true, _, false] => Some(([first(new_allows); 2], false)),
            [false, true, true, true] => Some(([first(new_allows), first(old_denies)], false)),
            [false, false, true, false] => Some(([first(old_denies); 2], true)),
            _ => None,
        }
    };

    let mut comparer = Comparer { statements, is_complete: true };
    let has_wildcard = comparer
        .tests(ACTION)
        .any(|(_, test)| test.is_negated || test.patterns().iter().any(|it| it.written.contains(['*', '?'])));
    let probes = watched.iter().filter(|_| has_wildcard).map(|action| Example::Text((*action).into())).collect();
    let actions = comparer.kinds(ACTION, probes);
    let actions = bucketed(actions.iter().map(|(example, mask)| (*mask, example)));
    let [resources, principals] = [RESOURCE, PRINCIPAL].map(|subject| comparer.kinds(subject, Vec::new()));
    let contexts = comparer.contexts();

    let mut found = BTreeMap::<_, BTreeSet<usize>>::new();
    let places = principals.iter().flat_map(|principal| resources.iter().map(move |resource| (principal, resource)));
    let affordable = MAX_COMBINATIONS / (actions.len() * contexts.len()).max(1);
    comparer.is_complete &= principals.len() * resources.len() <= affordable;
    for ((principal, of_principal), (resource, of_resource)) in places.take(affordable) {
        let mut hits = BTreeMap::new();
        for (kind, (of_action, _)) in actions.iter().enumerate() {
            for (of_context, is_conditional) in &contexts {
                if let Some(naming) = naming(of_principal & of_resource & of_action & of_context) {
                    *hits.entry((naming, kind)).or_insert(true) &= is_conditional;
                }
            }
        }
        for (((statement, is_only_undenied), kind), is_conditional) in hits {
            let names = (comparer.name(statement, PRINCIPAL, principal), comparer.name(statement, RESOURCE, resource));
            found.entry((statement, names, is_conditional, is_only_undenied)).or_default().insert(kind);
        }
    }
    // A `Deny` with conditions may be what keeps strangers out.
    let is_fenced = new.statements.iter().any(|it| {
        !it.allows
            && audience(it) == Audience::Anyone
            && it.conditions().any(|test| {
                test.is_negated && !Class::HygieneConditionKey.values().iter().any(|key| test.subject.contains(key))
            })
    });
    let grant = |((statement, (principal, resource), is_conditional, is_only_undenied), kinds): (
        ([usize; 2], _, _, _),
        BTreeSet<usize>,
    )| {
        let examples = || kinds.iter().flat_map(|kind| &actions[*kind].1);
        let is_granted =
            |action: &&str| examples().any(|example| matches!(example, Example::Text(text) if text == action));
        Allowance {
            actions: examples().filter_map(|example| comparer.name(statement, ACTION, example)).collect(),
            watched: watched.iter().copied().filter(is_granted).collect(),
            resource,
            principal,
            is_conditional,
            audience: match (is_conditional, is_fenced) {
                (false, _) => Audience::Anyone,
                (true, false) => audience(comparer.statements[statement[0]]),
                (true, true) => Audience::Named,
            },
            is_only_undenied,
        }
    };
    Difference { grants: found.into_iter().map(grant).collect(), is_complete: comparer.is_complete }
}
