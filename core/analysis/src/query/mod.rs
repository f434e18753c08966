//! The search language of the viewer and of `terragucci show`.

mod matching;
mod places;
mod selection;
mod standing;

use std::str::FromStr;

use terragucci_model::glob::Glob;
use terragucci_model::schema::Finding;
use terragucci_model::{Error, ErrorKind, Report, Rule};

pub use selection::{RootMatch, Selection};
pub use standing::{Standing, standings};

const FIELDS: &[&str] = &["action", "type", "root", "address", "attr", "edit", "group", "outcome", "rule", "access"];
const ACTIONS: &[&str] = &[
    "create", "update", "replace", "delete", "remove", "destroy", "forget", "read", "import", "move", "output",
    "invoke", "no-op",
];
const STATES: &[&str] = &[
    "failed",
    "partial",
    "changed",
    "unchanged",
    "open",
    "drifted",
    "hidden",
    "outlier",
    "high",
    "medium",
    "low",
    "missing",
    "compile-failed",
    "silent",
    "cached-catalog",
    "corrective",
    "pending",
    "skipped",
];
const OUTCOMES: &[&str] =
    &["applied", "failed", "interrupted", "not-started", "not-needed", "pending", "audited", "planned"];
const SEVERITIES: &[&str] = &["high", "medium", "low"];
const DEEDS: &[&str] = &["create", "update", "replace", "delete", "forget", "read", "import", "move"];
/// The values of `is:` that hold beside any other. The rest are alternatives: a root's states, or severities.
const TRAITS: &[&str] = &["open", "drifted", "hidden", "outlier"];
const DIRECTIONS: &[&str] = &["wider", "narrower", "same", "unknown"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Field {
    Action,
    Type,
    Root,
    Address,
    Attribute,
    Edit,
    Group,
    Is,
    Outcome,
    Rule,
    Access,
    Did,
    Map,
    Text,
}

#[derive(Debug, Clone, PartialEq)]
struct Term {
    field: Field,
    negated: bool,
    /// Any of them satisfies the term. All are in lower case.
    values: Vec<String>,
}

impl Term {
    fn is_about_findings(&self) -> bool {
        self.field == Field::Rule
            || (self.field == Field::Is && self.values.iter().any(|value| SEVERITIES.contains(&value.as_str())))
    }

    /// Whether the two are alternatives.
    fn joins(&self, other: &Self) -> bool {
        let has_trait = |term: &Self| term.values.iter().any(|value| TRAITS.contains(&value.as_str()));
        let is_alike = match self.field {
            Field::Text => false,
            Field::Is => !has_trait(self) && !has_trait(other) && self.is_about_findings() == other.is_about_findings(),
            _ => true,
        };
        self.field == other.field && is_alike && !self.negated && !other.negated
    }

    /// For a term that is about findings.
    fn names(&self, finding: &Finding) -> bool {
        let own = if self.field == Field::Rule { &finding.rule } else { finding.severity.as_str() };
        self.values.iter().any(|value| Glob::new(value).matches(own))
    }
}

/// A parsed query. Every term must hold, except that terms with the same field are alternatives.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Query {
    terms: Vec<Term>,
}

impl Query {
    /// Whether it selects everything.
    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    /// The query without the terms that only a plan's values can decide. `None` if it has no such term.
    pub fn without_terms_on_values(&self) -> Option<Self> {
        let is_on_values = |term: &Term| {
            term.is_about_findings() || matches!(term.field, Field::Attribute | Field::Access | Field::Text)
        };
        let terms = Vec::from_iter(self.terms.iter().filter(|term| !is_on_values(term)).cloned());
        (terms.len() < self.terms.len()).then_some(Self { terms })
    }

    /// Fails for a mistake that would quietly match nothing in this report.
    pub fn check(&self, report: &Report) -> Result<(), Error> {
        self.check_rules(report.findings()).and_then(|()| self.check_roots(report))
    }

    /// A path of several steps starts at the top, and a root may have it further down.
    fn check_roots(&self, report: &Report) -> Result<(), Error> {
        let finds = |value: &str| {
            let glob = matching::root_glob(value);
            report.roots.iter().any(|root| glob.matches(&root.path.to_ascii_lowercase()))
        };
        let values = self.terms.iter().filter(|term| term.field == Field::Root).flat_map(|term| &term.values);
        match values.filter(|value| value.contains('/')).find(|value| !finds(value) && finds(&format!("**/{value}"))) {
            Some(value) => Err(Error::new(ErrorKind::Query, format!("no root's path starts with `{value}`"))
                .with_hint(format!("did you mean `root:**/{value}`?"))),
            None => Ok(()),
        }
    }

    fn check_rules(&self, findings: &[Finding]) -> Result<(), Error> {
        for value in self.terms.iter().filter(|term| term.field == Field::Rule).flat_map(|term| &term.values) {
            let mut known = Rule::ALL.iter().map(|rule| rule.id()).chain(findings.iter().map(|finding| &*finding.rule));
            let glob = Glob::new(value);
            if !known.any(|rule| glob.matches(rule)) {
                let hint = Rule::with_id(value).err().and_then(|error| error.hint().map(String::from));
                let message = format!("`{value}` is no built-in rule, and no finding here has it");
                return Err(Error::new(ErrorKind::Query, message).with_hint(hint.unwrap_or_default()));
            }
        }
        Ok(())
    }
}

/// Splits a query at white space. A quote at the start of a word, or after its field, holds spaces until it is closed.
fn words(text: &str) -> Vec<&str> {
    let (mut words, mut rest) = (Vec::new(), text.trim_start());
    while !rest.is_empty() {
        let space = |from: usize| rest[from..].find(char::is_whitespace).map_or(rest.len(), |at| from + at);
        let quote = rest[..space(0)].find('"').filter(|&at| matches!(rest.as_bytes()[..at], [] | [b'-'] | [.., b':']));
        let end =
            quote.map_or(space(0), |at| rest[at + 1..].find('"').map_or(rest.len(), |length| space(at + 1 + length)));
        words.push(&rest[..end]);
        rest = rest[end..].trim_start();
    }
    words
}

pub fn has_terms(query: &str, terms: &str) -> bool {
    words(terms).iter().all(|term| words(query).contains(term))
}

/// The query with `terms` added, or taken out if they are there already.
pub fn with_terms_toggled(query: &str, terms: &str) -> String {
    let (mut own, toggled) = (words(query), words(terms));
    own.retain(|word| !toggled.contains(word));
    own.extend(toggled.into_iter().filter(|_| !has_terms(query, terms)));
    own.join(" ")
}

impl FromStr for Query {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut terms = Vec::<Term>::new();
        for term in words(text).into_iter().map(term) {
            let term = term?;
            match terms.iter_mut().find(|known| known.joins(&term)) {
                Some(known) => known.values.extend(term.values),
                // A field with nothing after it is still being typed.
                None if term.values.is_empty() => {}
                None => terms.push(term),
            }
        }
        Ok(Self { terms })
    }
}

/// Cut short, drawn out, or one letter off. `role:` is common in values.
fn is_misspelt(field: &str, name: &str) -> bool {
    let is_near =
        field.starts_with(name) || name.strip_suffix('s') == Some(field) || strsim::osa_distance(field, name) == 1;
    (name.len() >= 3 && name != "role" && is_near) || (field, name) == ("attr", "attribute")
}

fn term(word: &str) -> Result<Term, Error> {
    let (negated, word) =
        word.strip_prefix('-').filter(|rest| !rest.is_empty()).map_or((false, word), |rest| (true, rest));
    let (name, value) = word.split_once(':').unwrap_or(("", word));
    let (field, choices) = match name.to_ascii_lowercase().as_str() {
        "action" => (Field::Action, Some(ACTIONS)),
        "is" => (Field::Is, Some(STATES)),
        "outcome" => (Field::Outcome, Some(OUTCOMES)),
        "access" => (Field::Access, Some(DIRECTIONS)),
        "did" => (Field::Did, Some(DEEDS)),
        "map" => (Field::Map, Some(&Standing::NAMES[..])),
        "rule" => (Field::Rule, None),
        "type" => (Field::Type, None),
        "root" | "host" => (Field::Root, None),
        "address" => (Field::Address, None),
        "attr" => (Field::Attribute, None),
        "edit" => (Field::Edit, None),
        "group" => (Field::Group, None),
        // A misspelt field would otherwise be searched for as text, and quietly match nothing.
        other => match FIELDS.iter().find(|field| is_misspelt(field, other)) {
            Some(field) => {
                return Err(Error::new(ErrorKind::Query, format!("`{name}:` is not a field"))
                    .with_hint(format!("did you mean `{field}:`? To search for the text, put it in quotes")));
            }
            None => (Field::Text, None),
        },
    };
    let value = if field == Field::Text { word } else { value }.to_ascii_lowercase();
    let values = match value.strip_prefix('"') {
        Some(quoted) => vec![quoted.strip_suffix('"').unwrap_or(quoted)],
        // A pasted line of a diff, such as `size: 1 → 2`, is its words without the punctuation.
        None if field == Field::Text => vec![value.strip_suffix(':').unwrap_or(&value).trim_matches('→')],
        None => value.split(',').collect(),
    };
    let values: Vec<_> = values.into_iter().filter(|value| !value.is_empty()).map(String::from).collect();
    let is_known = |value: &&String| choices.is_none_or(|choices| choices.contains(&value.as_str()));
    match values.iter().find(|value| !is_known(value)) {
        Some(unknown) => Err(Error::new(ErrorKind::Query, format!("`{name}:{unknown}` is not a term"))
            .with_hint(format!("after `{name}:` comes one of {}", choices.unwrap_or_default().join(", ")))),
        None => Ok(Term { field, negated, values }),
    }
}
