//! A changed object as rules see it: whole, and redacted.

use terragucci_model::json::Node;
use terragucci_model::schema::{Action, Change, Finding, Json, Severity};

use crate::plan::ResourceChange;
use crate::redact::{Mask, Reader, Redactor, Scrubber, Side, Value};
use crate::rules::Rule;

/// Stands for a value that is unknown or hidden, in a finding's `items`.
pub(super) const UNTOLD: &str = "(not known)";

/// Resource types. One may have a `*`, which stands for any text.
pub(super) type Types = &'static [&'static str];

pub(super) fn has_type(types: Types, r#type: &str) -> bool {
    types.iter().any(|pattern| match pattern.split_once('*') {
        Some((start, end)) => r#type.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => *pattern == r#type,
    })
}

/// Whether the rules know its provider.
pub(super) fn is_cloud_type(r#type: &str) -> bool {
    ["aws_", "azurerm_", "google_", "kubernetes_"].iter().any(|provider| r#type.starts_with(provider))
}

/// An object before or after its change.
#[derive(Clone, Copy)]
pub(super) struct State<'a> {
    /// Not redacted, and so only for comparing. `None` where the object does not exist.
    pub raw: Option<Node<'a>>,
    unknown: Option<Node<'a>>,
    mask: Option<&'a Mask>,
    scrubber: &'a Scrubber,
}

impl<'a> State<'a> {
    /// Before and after.
    pub fn both(entry: &ResourceChange<'a>, reader: Reader<'a>) -> [Self; 2] {
        let parts = entry.change.map(|change| change.pick(["before", "after", "after_unknown"]));
        let [before, after, unknown] = parts.unwrap_or_default().map(|part| part.filter(|part| !part.is_null()));
        let (mask, scrubber) = (reader.mask_of(&entry.address), reader.scrubber);
        [Self { raw: before, unknown: None, mask, scrubber }, Self { raw: after, unknown, mask, scrubber }]
    }

    /// The object as it would be without these values.
    pub fn absent(self) -> Self {
        Self { raw: None, unknown: None, ..self }
    }

    pub fn attribute(&self, name: &str) -> Option<Value> {
        let unknown = Mask::of(self.unknown.and_then(|unknown| unknown.get(name)));
        let side = Side { holder: self.raw, value: self.raw?.get(name), unknown: unknown.as_ref() };
        Redactor::new(self.scrubber).side(name, side, self.mask.and_then(|mask| mask.key(name)))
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
        self.raw.map(|_| Value::Object(names.iter().filter_map(member).collect()))
    }

    pub fn is_unknown(&self, name: &str) -> bool {
        self.unknown.and_then(|unknown| unknown.get(name)).is_some_and(Node::holds_true)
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

/// The texts at a path, with [`UNTOLD`] for each that is not known.
pub(super) fn texts_at<'v>(value: &'v Value, path: &str) -> Vec<&'v str> {
    values_at(value, path).into_iter().map(|value| text_of(value).unwrap_or(UNTOLD)).collect()
}

/// One value as itself, and several as a list.
pub(super) fn shown(values: &[Value]) -> Option<Json> {
    match values {
        [] => None,
        [only] => Some(only.to_json()),
        all => Some(Value::List(all.to_vec()).to_json()),
    }
}

pub(super) struct Object<'a, 'c> {
    pub entry: &'a ResourceChange<'a>,
    pub change: &'c Change,
    pub before: State<'a>,
    pub after: State<'a>,
}

impl<'a, 'c> Object<'a, 'c> {
    pub fn new(entry: &'a ResourceChange<'a>, change: &'c Change, reader: Reader<'a>) -> Self {
        let [before, after] = State::both(entry, reader);
        let before = if change.action == Action::Create { before.absent() } else { before };
        let after = if change.action == Action::Delete { after.absent() } else { after };
        Self { entry, change, before, after }
    }

    /// This new object, with the values of the one that it stands in for as its old ones.
    pub fn succeeding(&self, earlier: &Self) -> Self {
        Self { before: earlier.before, ..*self }
    }

    pub fn r#type(&self) -> &'c str {
        &self.change.r#type
    }

    pub fn is_new(&self) -> bool {
        self.before.raw.is_none()
    }

    /// Whether it will have a name that is known now.
    pub fn has_name(&self) -> bool {
        let own = ["name", "identifier"]
            .map(|suffix| format!("{}_{suffix}", self.r#type().rsplit('_').next().unwrap_or_default()));
        let mut paths = ["name", "bucket", "identifier", "metadata.name", "tags.Name"]
            .into_iter()
            .chain(own.iter().map(String::as_str));
        paths.any(|path| self.after.text(path).is_some())
    }

    /// Whether the top-level attribute of a path may differ.
    pub fn changes(&self, path: &str) -> bool {
        let name = path.split('.').next().unwrap_or(path);
        let [before, after] = [self.before, self.after].map(|state| state.raw?.get(name).filter(|it| !it.is_null()));
        self.after.is_unknown(name)
            || before.zip(after).map_or(before.or(after).is_some(), |(old, new)| !old.same_as(new))
    }

    pub fn finding(&self, rule: &Rule) -> Finding {
        Finding { deposed: self.change.deposed.clone(), ..finding_at(&self.change.address, rule) }
    }
}

pub(super) fn finding_at(address: &str, rule: &Rule) -> Finding {
    let Rule { id, severity, title, .. } = rule;
    Finding {
        rule: (*id).into(),
        severity: severity.clone(),
        message: (*title).into(),
        address: address.into(),
        ..Finding::default()
    }
}

/// A finding that may not hold. It is never high, so that the high ones can be believed.
pub(super) fn doubted(mut finding: Finding, doubt: &str) -> Finding {
    finding.severity = finding.severity.max(Severity::Medium);
    finding.notes.push(doubt.into());
    finding
}
