//! Values with their secrets removed. Diffs are built only from these, so no secret can reach the report through one.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashMap;
use terragucci_model::json::{self, Kind, Node, code_unit_order};
use terragucci_model::schema::{Json, MARKER};

use super::hidden::Hidden;
use super::rules::{Found, MAX_EMBEDDING, embedded_json, looks_like_json};
use super::{Mask, Scrubber, Side};

/// A counter that distinguishes the secrets of one attribute, so that a diff can tell that one changed. It reveals
/// nothing else.
type SecretId = u32;

/// A string with the marker in place of its secrets. Two are equal only if the real strings are.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Text {
    shown: String,
    /// Where each marker starts, and what it stands for.
    secrets: Vec<(usize, SecretId)>,
}

impl From<&'static str> for Text {
    fn from(own_words: &'static str) -> Self {
        Self { shown: own_words.into(), secrets: Vec::new() }
    }
}

impl Text {
    pub fn as_str(&self) -> &str {
        &self.shown
    }

    pub fn has_secret(&self) -> bool {
        !self.secrets.is_empty()
    }

    pub fn has_secrets_of(&self, other: &Self) -> bool {
        self.secrets.iter().map(|secret| secret.1).eq(other.secrets.iter().map(|secret| secret.1))
    }

    pub fn order(&self, other: &Self) -> std::cmp::Ordering {
        code_unit_order(&self.shown, &other.shown).then_with(|| self.secrets.cmp(&other.secrets))
    }

    pub fn lines(&self) -> Vec<Self> {
        let (mut start, mut secrets) = (0, self.secrets.iter().peekable());
        let line = |line: &str| {
            let end = start + line.len();
            let inside = std::iter::from_fn(|| secrets.next_if(|(at, _)| *at < end));
            let secrets = inside.map(|(at, id)| (at - start, *id)).collect();
            start = end + 1;
            Self { shown: line.to_owned(), secrets }
        };
        self.shown.split('\n').map(line).collect()
    }

    /// XML that is written on one line, with each element on an indented line of its own.
    pub fn xml_lines(&self) -> Option<Vec<Self>> {
        const MAX_INDENT: usize = 32;
        let xml = self.shown.trim_end();
        if !xml.starts_with('<') || !xml.ends_with('>') || !xml.contains("><") || xml.lines().count() > 2 {
            return None;
        }
        let ends = self.shown.match_indices("><").map(|(at, _)| at + 1).chain([self.shown.len()]);
        let (mut lines, mut start, mut depth, mut secrets) = (Vec::new(), 0, 0usize, self.secrets.iter().peekable());
        for end in ends {
            let piece = &self.shown[start..end];
            depth = depth.saturating_sub(usize::from(piece.starts_with("</")));
            let indent = 2 * depth.min(MAX_INDENT);
            let inside = std::iter::from_fn(|| secrets.next_if(|(at, _)| *at < end));
            let secrets = inside.map(|(at, id)| (at - start + indent, *id)).collect();
            lines.push(Self { shown: " ".repeat(indent) + piece, secrets });
            depth += usize::from(
                !piece.contains("</") && !piece.ends_with("/>") && !piece.starts_with("<?") && !piece.starts_with("<!"),
            );
            start = end;
        }
        Some(lines)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Value {
    Null,
    /// A number or a boolean, as written.
    Literal(Box<str>),
    Text(Text),
    /// A string that holds JSON, and that JSON.
    Document(Text, Arc<Value>),
    List(Vec<Value>),
    /// In the order of [`Text::order`].
    Object(Vec<(Text, Value)>),
    Unknown,
    Hidden {
        id: SecretId,
        unknown: bool,
    },
}

impl Value {
    fn any(&self, test: fn(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::List(items) => items.iter().any(|item| item.any(test)),
                Self::Object(members) => members.iter().any(|(_, member)| member.any(test)),
                _ => false,
            }
    }

    pub fn has_unknown(&self) -> bool {
        self.any(|value| matches!(value, Self::Unknown | Self::Hidden { unknown: true, .. }))
    }

    /// Whether some value in it is hidden whole.
    pub fn has_hidden(&self) -> bool {
        self.any(|value| matches!(value, Self::Hidden { .. }))
    }

    /// Whether the marker stands anywhere in it.
    pub fn has_secret(&self) -> bool {
        self.any(|value| match value {
            Self::Text(text) | Self::Document(text, _) => text.has_secret(),
            Self::Object(members) => members.iter().any(|(name, _)| name.has_secret()),
            other => matches!(other, Self::Hidden { .. }),
        })
    }

    pub fn to_json(&self) -> Json {
        let mut out = String::new();
        self.write(&mut out);
        Json::from_compact(out)
    }

    fn write(&self, out: &mut String) {
        match self {
            Self::Null => out.push_str("null"),
            Self::Literal(literal) => out.push_str(literal),
            Self::Text(text) | Self::Document(text, _) => json::push_quoted(out, &text.shown),
            Self::Unknown => out.push_str("\"(known after apply)\""),
            Self::Hidden { .. } => json::push_quoted(out, MARKER),
            Self::List(items) => {
                out.push('[');
                for (position, item) in items.iter().enumerate() {
                    out.push_str(if position == 0 { "" } else { "," });
                    item.write(out);
                }
                out.push(']');
            }
            Self::Object(members) => {
                out.push('{');
                for (position, (name, member)) in members.iter().enumerate() {
                    out.push_str(if position == 0 { "" } else { "," });
                    // Two hidden keys would otherwise be written as the same member name.
                    let repeats = position > 0 && members[position - 1].0.shown == name.shown;
                    let name =
                        if repeats { format!("{} {position}", name.shown).into() } else { Cow::from(&name.shown) };
                    json::push_quoted(out, &name);
                    out.push(':');
                    member.write(out);
                }
                out.push('}');
            }
        }
    }
}

/// What is known of the part of a text that is being read.
#[derive(Clone, Copy)]
struct Within<'a> {
    hidden: &'a Hidden,
    unknown: Option<&'a Mask>,
    sensitive: Option<&'a Mask>,
    /// How many strings that hold JSON it is in.
    embedding: usize,
}

impl<'a> Within<'a> {
    fn at(self, step: impl Fn(&'a Mask) -> Option<&'a Mask>) -> Self {
        Self { unknown: self.unknown.and_then(&step), sensitive: self.sensitive.and_then(&step), ..self }
    }
}

/// Turns the two sides of one attribute into values that can be compared and shown.
pub(crate) struct Redactor<'a> {
    pub(super) scrubber: &'a Scrubber,
    secrets: HashMap<String, SecretId>,
    /// The strings that are hidden only for what their base64 holds.
    encoded: HashMap<SecretId, String>,
}

impl<'a> Redactor<'a> {
    pub(super) fn new(scrubber: &'a Scrubber) -> Self {
        Self { scrubber, secrets: HashMap::default(), encoded: HashMap::default() }
    }

    /// `None` for a value that is absent or null, which are the same at the top.
    pub(super) fn side(&mut self, side: Side<'_>) -> Option<Value> {
        let (unknown, sensitive) = (Mask::of(side.unknown), side.sensitive);
        let Some(value) = side.redacted() else { return unknown.map(|_| self.unknown(sensitive)) };
        Some(self.value(
            value.node,
            Within { hidden: &side.view.hidden, unknown: unknown.as_ref(), sensitive, embedding: 0 },
        ))
    }

    pub(super) fn document(&mut self, document: Node<'_>, embedding: usize) -> Value {
        let hidden = &self.scrubber.hide_in_document(document);
        self.value(document, Within { hidden, unknown: None, sensitive: None, embedding })
    }

    fn id(&mut self, secret: String) -> SecretId {
        let next = self.secrets.len() as SecretId;
        *self.secrets.entry(secret).or_insert(next)
    }

    fn unknown(&mut self, mask: Option<&Mask>) -> Value {
        match mask {
            Some(mask) if mask.is_all() => Value::Hidden { id: self.id(String::new()), unknown: true },
            _ => Value::Unknown,
        }
    }

    fn value(&mut self, node: Node<'_>, within: Within<'_>) -> Value {
        let unknown = within.unknown;
        if within.hidden.hides_whole(node) {
            return Value::Hidden { id: self.id(node.exact()), unknown: unknown.is_some() };
        }
        if unknown.is_some_and(|unknown| unknown.is_all() || node.is_null()) {
            return self.unknown(within.sensitive);
        }
        match node.kind() {
            Kind::Null => Value::Null,
            Kind::Bool | Kind::Number => Value::Literal(node.raw().into()),
            Kind::String => self.string(&node.text(), within.hidden.found_in(node), within.embedding),
            Kind::Array => {
                let item = |(position, item)| self.value(item, within.at(|mask| mask.item(position)));
                let mut items: Vec<_> = node.items().enumerate().map(item).collect();
                let known = items.len();
                items.extend(
                    unknown.into_iter().flat_map(Mask::positions).filter(|at| *at >= known).map(|_| Value::Unknown),
                );
                Value::List(items)
            }
            Kind::Object => self.object(node, within),
        }
    }

    fn object(&mut self, object: Node<'_>, within: Within<'_>) -> Value {
        let known = Vec::from_iter(object.members_in_order().map(|(key, member)| (key.text(), key, member)));
        let mut members = Vec::with_capacity(known.len());
        for (name, key, member) in &known {
            members.push((
                self.text(name, within.hidden.found_in(*key)),
                self.value(*member, within.at(|mask| mask.key(name))),
            ));
        }
        for name in within.unknown.into_iter().flat_map(Mask::key_names) {
            if known.binary_search_by(|(known, ..)| code_unit_order(known, name)).is_err() {
                let value = self.unknown(within.sensitive.and_then(|mask| mask.key(name)));
                members.push((self.text(name, &self.scrubber.find_in_name(name)), value));
            }
        }
        members.sort_by(|a, b| a.0.order(&b.0));
        Value::Object(members)
    }

    /// `found` has the secrets in it.
    pub(super) fn string(&mut self, real: &str, found: &[Found], embedding: usize) -> Value {
        match found {
            [only] if only.is_encoded && only.span.len() == real.trim_end().len() => {
                let text = self.text(real, found);
                self.encoded.extend(text.secrets.iter().map(|(_, id)| (*id, real.to_owned())));
                return Value::Text(text);
            }
            [only] if only.span.len() == real.len() => {
                return Value::Hidden { id: self.id(json::quoted(real)), unknown: false };
            }
            _ => {}
        }
        let text = self.text(real, found);
        // Diff the string as JSON only if each secret lies within one token. A secret that spans several would be split
        // by the walk, and its parts shown.
        let stays_whole = found.is_empty()
            || (found.iter().all(|found| !real[found.span.clone()].contains('"'))
                && embedded_json(&text.shown).is_some());
        if !stays_whole || embedding >= MAX_EMBEDDING || !looks_like_json(real) {
            return Value::Text(text);
        }
        let read =
            |redactor: &mut Self| Some(Arc::new(redactor.document(embedded_json(real)?.root(real), embedding + 1)));
        // The diff and the rules both read a policy. Its secrets have ids that are each redactor's own, so only one
        // without any is kept.
        let scrubber = self.scrubber;
        let read_alone = || {
            let mut alone = Self::new(scrubber);
            read(&mut alone).filter(|_| alone.secrets.is_empty())
        };
        let kept = (embedding == 0 && found.is_empty()).then(|| scrubber.documents.get_or(real, read_alone)).flatten();
        match kept.or_else(|| read(self)) {
            Some(document) => Value::Document(text, document),
            None => Value::Text(text),
        }
    }

    /// The real string behind a text, if that hides nothing or is hidden only for what it encodes.
    pub(super) fn encoded<'t>(&'t self, text: &'t Text) -> Option<&'t str> {
        match text.secrets[..] {
            [] => Some(&text.shown),
            [(_, id)] if text.shown.trim_end() == MARKER => self.encoded.get(&id).map(String::as_str),
            _ => None,
        }
    }

    fn text(&mut self, real: &str, found: &[Found]) -> Text {
        let mut text = Text::default();
        let mut copied = 0;
        for Found { span, .. } in found {
            text.shown.push_str(&real[copied..span.start]);
            text.secrets.push((text.shown.len(), self.id(json::quoted(&real[span.clone()]))));
            text.shown.push_str(MARKER);
            copied = span.end;
        }
        text.shown.push_str(&real[copied..]);
        text
    }
}
