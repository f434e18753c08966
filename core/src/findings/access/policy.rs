//! A policy as statements, each a list of tests on a request. AWS's documents, Kubernetes' roles and Azure's role
//! definitions all become this.

use super::patterns::Pattern;
use super::ranges::{self, Range};
use crate::findings::object::{UNKNOWN, text_of, texts_at, values_at};
use crate::redact::Value;

pub(super) const ACTION: &str = "action";
pub(super) const RESOURCE: &str = "resource";
pub(super) const PRINCIPAL: &str = "principal";

#[derive(Clone, PartialEq)]
pub(super) enum Accepted {
    Texts(Vec<Pattern>),
    Numbers(Vec<Range>),
    /// A condition that is not evaluated, and so may hold or not for any request.
    Opaque,
}

#[derive(Clone, PartialEq)]
pub(super) struct Test {
    /// The part of a request that it looks at: the action, the resource, the principal or a condition's key.
    pub subject: String,
    pub accepted: Accepted,
    pub is_negated: bool,
    /// Whether it holds for a request without that key.
    pub if_absent: bool,
    /// More values are accepted, which are unknown or hidden.
    pub is_partial: bool,
}

#[derive(Clone, PartialEq)]
pub(super) struct Statement {
    pub id: Option<String>,
    pub allows: bool,
    pub tests: Vec<Test>,
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Policy {
    pub statements: Vec<Statement>,
    /// It has more statements, which could not be read.
    pub is_partial: bool,
}

impl Test {
    fn of(subject: &str, values: &[&str], is_negated: bool, pattern: impl Fn(&str) -> Pattern) -> Self {
        let accepted =
            Accepted::Texts(values.iter().filter(|value| **value != UNKNOWN).map(|value| pattern(value)).collect());
        Self {
            subject: subject.into(),
            accepted,
            is_negated,
            if_absent: is_negated,
            is_partial: values.contains(&UNKNOWN),
        }
    }

    fn actions(values: &[&str], is_negated: bool) -> Self {
        Self::of(ACTION, values, is_negated, |action| Pattern::new(action, action.to_lowercase()))
    }

    fn resources(values: &[&str], is_negated: bool) -> Self {
        Self::of(RESOURCE, values, is_negated, |resource| Pattern::new(resource, resource.into()))
    }

    /// Each comes with its kind, such as `AWS` or `Service`.
    fn principals(named: &[(&str, &str)], is_negated: bool) -> Self {
        let pattern = |(kind, name): &(&str, &str)| {
            let account = name.strip_suffix(":root").and_then(|arn| arn.rsplit(':').next()).unwrap_or(name);
            Pattern::new(
                name,
                match *kind {
                    "*" | "AWS" if *name == "*" => "*".into(),
                    "AWS" if is_account(account) => format!("arn:*:iam::{account}:*"),
                    "AWS" => (*name).into(),
                    _ => format!("{kind} {name}"),
                },
            )
        };
        let known = named.iter().filter(|(_, name)| *name != UNKNOWN).map(pattern).collect();
        let is_partial = named.iter().any(|(_, name)| *name == UNKNOWN);
        Self {
            subject: PRINCIPAL.into(),
            accepted: Accepted::Texts(known),
            is_negated,
            if_absent: is_negated,
            is_partial,
        }
    }

    fn condition(operator: &str, key: &str, values: &[&str]) -> Self {
        let (base, key) = (operator.strip_suffix("IfExists").unwrap_or(operator), key.to_lowercase());
        let is_negated = base.contains("Not");
        let texts = |subject: &str, pattern: fn(&str) -> Pattern| Self::of(subject, values, is_negated, pattern);
        let numbers = |range: &dyn Fn(&str) -> Option<Range>| {
            let ranges = values.iter().map(|value| range(value)).collect::<Option<_>>()?;
            Some(Self {
                accepted: Accepted::Numbers(ranges),
                ..Self::of(&format!("{key} as a number"), &[], is_negated, literal)
            })
        };
        let test = match (base.replace("Not", "").as_str(), key.as_str()) {
            ("StringEquals", "aws:principalaccount") => {
                Some(Self::principals(&Vec::from_iter(values.iter().map(|account| ("AWS", *account))), is_negated))
            }
            ("StringEquals", "aws:principalarn") => Some(texts(PRINCIPAL, literal)),
            ("StringLike" | "ArnLike" | "ArnEquals", "aws:principalarn") => Some(texts(PRINCIPAL, wildcard)),
            ("StringEquals", _) => Some(texts(&key, literal)),
            ("StringLike" | "ArnLike" | "ArnEquals", _) => Some(texts(&key, wildcard)),
            ("Bool", _) => Some(texts(&key, |value| Pattern::exact(value, value.to_lowercase()))),
            ("Null", _) if matches!(values, ["true" | "false"]) => {
                return Self { if_absent: values == ["true"], ..Self::of(&key, &[], values == ["false"], literal) };
            }
            ("IpAddress", _) => numbers(&ranges::addresses),
            (comparison, _) => {
                comparison.strip_prefix("Numeric").and_then(|how| numbers(&|value| compared(how, value)))
            }
        };
        let mut test = test.unwrap_or_else(|| {
            let mut values = values.to_vec();
            values.sort_unstable();
            let test = Self::of(&format!("{key} {operator} {values:?}"), &values, false, literal);
            Self { accepted: Accepted::Opaque, ..test }
        });
        test.if_absent |= base != operator && test.accepted != Accepted::Opaque;
        test
    }
}

pub(super) fn is_account(text: &str) -> bool {
    text.len() == 12 && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn literal(value: &str) -> Pattern {
    Pattern::exact(value, value.into())
}

fn wildcard(value: &str) -> Pattern {
    Pattern::new(value, value.into())
}

/// The numbers that pass a comparison, in thousandths.
fn compared(how: &str, value: &str) -> Option<Range> {
    let number = value.parse::<f64>().ok().filter(|number| (0.001..1e15).contains(number))?;
    let number = (number * 1000.0).round() as u128;
    match how {
        "Equals" => Some(number..=number),
        "LessThan" => Some(0..=number - 1),
        "LessThanEquals" => Some(0..=number),
        "GreaterThan" => Some(number + 1..=u128::MAX),
        "GreaterThanEquals" => Some(number..=u128::MAX),
        _ => None,
    }
}

/// The members of an object whose names are all known.
fn members(value: &Value) -> Option<impl Iterator<Item = (&str, &Value)>> {
    let Value::Object(members) = value else { return None };
    members
        .iter()
        .all(|(name, _)| !name.has_secret())
        .then(|| members.iter().map(|(name, member)| (name.as_str(), member)))
}

/// Unlike [`texts_at`], it keeps an empty text, which a condition can ask for.
fn condition_values(value: &Value) -> Vec<&str> {
    match value {
        Value::List(items) => items.iter().flat_map(condition_values).collect(),
        other => vec![text_of(other).unwrap_or(UNKNOWN)],
    }
}

impl Statement {
    fn new(id: Vec<&str>, effect: Vec<&str>) -> Option<Self> {
        let allows = match effect[..] {
            [] | ["Allow"] => true,
            ["Deny"] => false,
            _ => return None,
        };
        Some(Self { id: id.first().map(|id| (*id).into()), allows, tests: Vec::new() })
    }

    /// `names` are those of the members for actions and resources, each followed by its negation.
    fn add_lists(&mut self, statement: &Value, names: [&str; 4]) {
        for (position, name) in names.iter().enumerate() {
            let (values, is_negated) = (texts_at(statement, name), position % 2 == 1);
            let test = if position < 2 { Test::actions } else { Test::resources };
            self.tests.extend((!values.is_empty()).then(|| test(&values, is_negated)));
        }
    }

    fn of_json(statement: &Value) -> Option<Self> {
        let mut own = Self::new(texts_at(statement, "Sid"), texts_at(statement, "Effect"))?;
        own.add_lists(statement, ["Action", "NotAction", "Resource", "NotResource"]);
        for (name, is_negated) in [("Principal", false), ("NotPrincipal", true)] {
            let mut named = Vec::new();
            for principal in values_at(statement, name) {
                let kinds = members(principal).map_or(vec![("*", principal)], Vec::from_iter);
                named.extend(
                    kinds
                        .into_iter()
                        .flat_map(|(kind, names)| texts_at(names, "").into_iter().map(move |name| (kind, name))),
                );
            }
            own.tests.extend((!named.is_empty()).then(|| Test::principals(&named, is_negated)));
        }
        for conditions in values_at(statement, "Condition") {
            for (operator, keys) in members(conditions)? {
                own.tests.extend(
                    members(keys)?.map(|(key, values)| Test::condition(operator, key, &condition_values(values))),
                );
            }
        }
        own.tests.iter().any(|test| test.subject == ACTION).then_some(own)
    }

    /// A `statement` block of the data source `aws_iam_policy_document`.
    fn of_block(block: &Value) -> Option<Self> {
        let mut own = Self::new(texts_at(block, "sid"), texts_at(block, "effect"))?;
        own.add_lists(block, ["actions", "not_actions", "resources", "not_resources"]);
        for (name, is_negated) in [("principals", false), ("not_principals", true)] {
            let mut named = Vec::new();
            for principals in values_at(block, name) {
                let kind = *texts_at(principals, "type").first()?;
                named.extend(texts_at(principals, "identifiers").into_iter().map(|name| (kind, name)));
            }
            own.tests.extend((!named.is_empty()).then(|| Test::principals(&named, is_negated)));
        }
        for condition in values_at(block, "condition") {
            let [operator, key] =
                ["test", "variable"].map(|name| values_at(condition, name).first().copied().and_then(text_of));
            own.tests.push(Test::condition(operator?, key?, &texts_at(condition, "values")));
        }
        Some(own)
    }

    fn allowing(tests: Vec<Test>) -> Option<Self> {
        Some(Self { id: None, allows: true, tests })
    }
}

impl Policy {
    fn of<'v>(parts: impl IntoIterator<Item = &'v Value>, read: impl Fn(&Value) -> Option<Statement>) -> Self {
        let read = Vec::from_iter(parts.into_iter().map(|part| members(part).and_then(|_| read(part))));
        Self { is_partial: read.contains(&None), statements: read.into_iter().flatten().collect() }
    }

    /// From strings that hold AWS's JSON.
    pub fn of_documents<'v>(documents: impl IntoIterator<Item = &'v Value>) -> Self {
        let statements = |document: &'v Value| match document {
            Value::Document(..) => values_at(document, "Statement"),
            _ if text_of(document).is_some_and(|text| text.trim() == "{}") => Vec::new(),
            other => vec![other],
        };
        Self::of(documents.into_iter().flat_map(statements), Statement::of_json)
    }

    pub fn of_blocks(blocks: &[Value]) -> Self {
        Self::of(blocks, Statement::of_block)
    }

    /// From the rules of a Kubernetes role. An action is a verb and a kind, such as `get apps/deployments`.
    pub fn of_rules(rules: &[Value], namespace: Option<&str>) -> Self {
        Self::of(rules, |rule| {
            let groups = values_at_keeping_empty(rule, "api_groups");
            let mut kinds = Vec::from_iter(texts_at(rule, "non_resource_urls").into_iter().map(String::from));
            for kind in texts_at(rule, "resources") {
                kinds.extend(groups.iter().map(|group| match (*group, kind) {
                    ("*", "*") => "*".into(),
                    ("*", _) => format!("*{kind}"),
                    ("", "*") => "core/*".into(),
                    ("", _) => format!("core/{kind}"),
                    _ => format!("{group}/{kind}"),
                }));
            }
            let action = |verb: &str, kind: &str| match format!("{verb} {kind}") {
                action if action.contains(UNKNOWN) => UNKNOWN.into(),
                action if action == "* *" => "*".into(),
                action => action,
            };
            let actions = Vec::from_iter(
                texts_at(rule, "verbs").iter().flat_map(|verb| kinds.iter().map(|kind| action(verb, kind))),
            );
            let names = Some(texts_at(rule, "resource_names")).filter(|names| !names.is_empty()).unwrap_or(vec!["*"]);
            let place = |name: &&str| {
                namespace.filter(|_| *name != UNKNOWN).map_or((*name).into(), |it| format!("{it}/{name}"))
            };
            let names = Vec::from_iter(names.iter().map(place));
            let [actions, names] = [&actions, &names].map(|all| Vec::from_iter(all.iter().map(String::as_str)));
            Statement::allowing(vec![Test::actions(&actions, false), Test::resources(&names, false)])
        })
    }

    /// From the `permissions` of an Azure role.
    pub fn of_permissions(permissions: &[Value]) -> Self {
        let mut policy = Self::default();
        for [allowed, excepted] in [["actions", "not_actions"], ["data_actions", "not_data_actions"]] {
            // Not even `*` among the actions gives a data action, so each kind is on a resource of its own.
            let plane = Test::of(RESOURCE, &["*"], false, |all| Pattern::exact(all, allowed.into()));
            policy.add(Self::of(permissions, |block| {
                let [allowed, excepted] = [allowed, excepted].map(|name| texts_at(block, name));
                Statement::allowing(vec![Test::actions(&allowed, false), Test::actions(&excepted, true), plane.clone()])
            }));
        }
        policy
    }

    /// From the `permissions` of a Google role.
    pub fn of_actions(actions: &[Value]) -> Self {
        let actions = Vec::from_iter(actions.iter().map(|action| text_of(action).unwrap_or(UNKNOWN)));
        let statement = Statement::allowing(vec![Test::actions(&actions, false), Test::resources(&["*"], false)]);
        Self { statements: Vec::from_iter(statement), is_partial: false }
    }

    /// Adds another's statements. One with the same id takes the place of ours.
    pub fn add(&mut self, other: Self) {
        self.statements.retain(|own| own.id.is_none() || other.statements.iter().all(|new| new.id != own.id));
        self.statements.extend(other.statements);
        self.is_partial |= other.is_partial;
    }

    pub fn is_known(&self) -> bool {
        !self.is_partial && self.statements.iter().flat_map(|statement| &statement.tests).all(|test| !test.is_partial)
    }

    /// The policy with whatever is not known taken as allowing the most, or the least, that it could.
    pub fn bound(&self, allows_most: bool) -> Self {
        let bound = |statement: &Statement| {
            let covers_most = statement.allows == allows_most;
            let mut statement = statement.clone();
            // Such a test is taken at its known values if that errs the right way, and else as always or never holding.
            let errs =
                |test: &Test| test.is_partial && (test.is_negated != covers_most || test.accepted == Accepted::Opaque);
            if !covers_most && statement.tests.iter().any(errs) {
                return None;
            }
            statement.tests.retain(|test| !errs(test));
            Some(statement)
        };
        let mut statements = Vec::from_iter(self.statements.iter().filter_map(bound));
        statements.extend(Statement::allowing(Vec::new()).filter(|_| self.is_partial && allows_most));
        Self { statements, is_partial: false }
    }
}

/// Kubernetes' own group has the empty name.
fn values_at_keeping_empty<'v>(value: &'v Value, name: &str) -> Vec<&'v str> {
    members(value)
        .into_iter()
        .flatten()
        .filter(|(own, _)| *own == name)
        .flat_map(|(_, list)| condition_values(list))
        .collect()
}
