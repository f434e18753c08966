//! A changed object as rules see it: whole, and redacted.

use jiff::civil::Date;
use terragucci_catalog::{Kind, Purpose, Role};
use terragucci_model::Rule;
use terragucci_model::schema::{Action, Change, Circumstance, Finding, Json, Severity};

use crate::redact::{RedactedChange, Side, Value};

/// Stands for a value that is unknown or hidden, in a finding's `grants`.
pub(super) const UNKNOWN: &str = "(not known)";

/// How rules read an object before or after its change.
impl Side<'_> {
    pub fn attribute(&self, name: &str) -> Option<Value> {
        self.redacted().and_then(|_| self.member(name).value())
    }

    /// Whether it has one of the `NAME=VALUE` settings of a role.
    pub fn has_setting(&self, role: Role) -> bool {
        let mut settings = role.paths().iter().filter_map(|setting| setting.split_once('='));
        settings.any(|(name, value)| self.text(name).as_deref() == Some(value))
    }

    /// The values at a dotted path, as [`values_at`] finds them.
    pub fn at(&self, path: &str) -> Vec<Value> {
        let (name, rest) = path.split_once('.').unwrap_or((path, ""));
        self.attribute(name).iter().flat_map(|value| values_at(value, rest)).cloned().collect()
    }

    /// The one known text at a path.
    pub fn text(&self, path: &str) -> Option<String> {
        self.at(path).first().and_then(text_of).map(String::from)
    }

    /// The whole object, with only these attributes.
    pub fn with_only(&self, names: &[&'static str]) -> Option<Value> {
        let member = |name: &&'static str| Some(((*name).into(), self.attribute(name)?));
        self.redacted().map(|_| Value::Object(names.iter().filter_map(member).collect()))
    }
}

/// Steps through lists and JSON strings, and leaves out nulls and empty texts. A part that is unknown or hidden stands
/// for all below it.
pub(super) fn values_at<'v>(value: &'v Value, path: &str) -> Vec<&'v Value> {
    let (name, rest) = path.split_once('.').unwrap_or((path, ""));
    match value {
        Value::Null => Vec::new(),
        Value::List(items) => items.iter().flat_map(|item| values_at(item, path)).collect(),
        Value::Unknown | Value::Hidden { .. } => vec![value],
        _ if path.is_empty() => Vec::from_iter((text_of(value) != Some("")).then_some(value)),
        Value::Document(_, document) => values_at(document, path),
        Value::Object(members) => {
            members.iter().filter(|(key, _)| key.as_str() == name).flat_map(|(_, it)| values_at(it, rest)).collect()
        }
        Value::Literal(_) | Value::Text(_) => Vec::new(),
    }
}

/// A text, a number or a boolean that is known, and has no hidden part.
pub(super) fn text_of(value: &Value) -> Option<&str> {
    match value {
        Value::Literal(literal) => Some(literal),
        Value::Text(text) | Value::Document(text, _) => Some(text.as_str()).filter(|_| !text.has_secret()),
        _ => None,
    }
}

/// The texts at a path, with [`UNKNOWN`] for each that is not known.
pub(super) fn texts_at<'v>(value: &'v Value, path: &str) -> Vec<&'v str> {
    values_at(value, path).into_iter().map(|value| text_of(value).unwrap_or(UNKNOWN)).collect()
}

/// The JSON that a finding shows for the values at a path: the value if there is one, or else a list of them.
pub(super) fn shown(values: &[Value]) -> Option<Json> {
    match values {
        [] => None,
        [only] => Some(only.to_json()),
        all => Some(Value::List(all.to_vec()).to_json()),
    }
}

/// What holds for all objects of a root.
#[derive(Clone, Copy)]
pub(super) struct RootContext {
    /// When its plan was made, if that says so.
    pub today: Option<Date>,
    /// Its path says so.
    pub is_production: bool,
}

pub(super) struct Object<'a, 'c> {
    pub entry: &'a RedactedChange<'a>,
    pub change: &'c Change,
    pub before: Side<'a>,
    pub after: Side<'a>,
    pub root: RootContext,
}

impl<'a, 'c> Object<'a, 'c> {
    pub fn new(entry: &'a RedactedChange<'a>, change: &'c Change, root: RootContext) -> Self {
        let (before, after) = (entry.object.before, entry.object.after);
        let before = if change.action == Action::Create { before.absent() } else { before };
        let after = if change.action == Action::Delete { after.absent() } else { after };
        Self { entry, change, before, after, root }
    }

    /// Treats this new object as an update of `earlier`, which is destroyed only because its address changes.
    pub fn succeeding(&self, earlier: &Self) -> Self {
        Self { before: earlier.before, ..*self }
    }

    pub fn r#type(&self) -> &'c str {
        &self.change.r#type
    }

    pub fn is(&self, kind: Kind) -> bool {
        self.entry.catalog.is(kind)
    }

    pub fn purpose(&self) -> Purpose {
        self.entry.catalog.purpose()
    }

    /// Whether it is only a part or a setting of another object, and so may bear that one's name.
    pub fn is_part(&self) -> bool {
        self.is(Kind::BorrowsId)
            || self.purpose() == Purpose::Setting
            || self.entry.catalog.binding.is_some_and(|row| !row.members.is_empty())
    }

    pub fn is_new(&self) -> bool {
        self.before.redacted().is_none()
    }

    /// Whether it will have a name that is known now.
    pub fn has_name(&self) -> bool {
        self.after.redacted().is_some_and(|after| self.entry.name_in(after).is_some())
    }

    /// Whether the top-level attribute of a path may differ.
    pub fn changes(&self, path: &str) -> bool {
        let name = path.split('.').next().unwrap_or(path);
        let (before, after) = (self.before.member(name), self.after.member(name));
        after.has_unknown()
            || match (before.redacted(), after.redacted()) {
                (Some(old), Some(new)) => !old.same_as(new),
                (old, new) => old.or(new).is_some(),
            }
    }

    pub fn finding(&self, rule: Rule) -> Finding {
        Finding { deposed: self.change.deposed.clone(), ..finding_at(&self.change.address, rule) }
    }
}

pub(super) fn finding_at(address: &str, rule: Rule) -> Finding {
    Finding { rule: rule.id().into(), severity: rule.severity(), address: address.into(), ..Finding::default() }
}

/// A finding that may not hold. It is never high, so that the high ones can be believed.
pub(super) fn doubted(mut finding: Finding, doubt: Circumstance) -> Finding {
    finding.severity = finding.severity.max(Severity::Medium);
    finding.circumstances.push(doubt);
    finding
}
