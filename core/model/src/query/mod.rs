//! The search language of the viewer and of `terragucci show`.

mod matching;
mod places;
mod selection;

use std::str::FromStr;

use crate::glob::Glob;
use crate::schema::Finding;
use crate::{Error, ErrorKind};

pub use selection::{RootMatch, Selection};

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
    "near",
    "drifted",
    "hidden",
    "outlier",
    "high",
    "medium",
    "low",
    "missing",
    "compile-failed",
    "cached-catalog",
    "corrective",
    "pending",
    "skipped",
];
const OUTCOMES: &[&str] = &["applied", "failed", "interrupted", "not-started", "not-needed", "pending", "audited"];
const SEVERITIES: &[&str] = &["high", "medium", "low"];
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

/// The query with `term` added, or taken out if it is there already.
pub fn with_term_toggled(query: &str, term: &str) -> String {
    let mut words = words(query);
    match words.iter().position(|word| *word == term) {
        Some(at) => _ = words.remove(at),
        None => words.push(term),
    }
    words.join(" ")
}

impl FromStr for Query {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut terms = Vec::<Term>::new();
        for term in words(text).into_iter().map(term) {
            let term = term?;
            let joins = |known: &&mut Term| known.field == term.field && !known.negated && !term.negated;
            match terms.iter_mut().find(joins).filter(|_| !matches!(term.field, Field::Text | Field::Is)) {
                Some(known) => known.values.extend(term.values),
                // A field with nothing after it is still being typed.
                None if term.values.is_empty() => {}
                None => terms.push(term),
            }
        }
        Ok(Self { terms })
    }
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
        "rule" => (Field::Rule, None),
        "type" => (Field::Type, None),
        "root" | "host" => (Field::Root, None),
        "address" => (Field::Address, None),
        "attr" => (Field::Attribute, None),
        "edit" => (Field::Edit, None),
        "group" => (Field::Group, None),
        // A misspelt field would otherwise be searched for as text, and quietly match nothing.
        other => match FIELDS
            .iter()
            .find(|field| other.len() >= 4 && other != "role" && strsim::osa_distance(field, other) == 1)
        {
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
        None if field == Field::Text => vec![value.as_str()],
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
