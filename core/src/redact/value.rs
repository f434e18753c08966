//! Values with their secrets removed. Diffs are built only from these, so no secret can reach the report through one.

use std::borrow::Cow;

use foldhash::HashMap;
use terragucci_model::json::{self, Kind, Node, code_unit_order};
use terragucci_model::schema::{Json, MARKER};

use super::cursor::Cursor;
use super::rules::{Found, MAX_EMBEDDING, embedded_json};
use super::{Mask, Scrubber};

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
    Document(Text, Box<Value>),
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

/// One side of an attribute or an output.
#[derive(Clone, Copy)]
pub(crate) struct Side<'a> {
    /// The object that holds it, for the rule on `{name, value}` pairs.
    pub holder: Option<Node<'a>>,
    pub value: Option<Node<'a>>,
    pub unknown: Option<&'a Mask>,
}

/// Turns the two sides of one attribute into values that can be compared and shown.
pub(crate) struct Redactor<'a> {
    scrubber: &'a Scrubber,
    secrets: HashMap<String, SecretId>,
    /// The strings that are hidden only for what their base64 holds.
    encoded: HashMap<SecretId, String>,
}

impl<'a> Redactor<'a> {
    pub fn new(scrubber: &'a Scrubber) -> Self {
        Self { scrubber, secrets: HashMap::default(), encoded: HashMap::default() }
    }

    /// `None` for a value that is absent or null, which are the same at the top.
    pub fn side(&mut self, name: &str, side: Side<'_>, mask: Option<&Mask>) -> Option<Value> {
        let Some(node) = side.value.filter(|node| !node.is_null()) else {
            return side.unknown.map(|_| self.unknown(mask));
        };
        let rules = &self.scrubber.rules;
        let mut cursor = match side.holder {
            Some(holder) => Cursor::new(holder, None).member(name, node, rules),
            None => Cursor::named(node, name, None, rules),
        };
        cursor.mask = mask;
        Some(self.value(cursor, side.unknown, 0))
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

    pub(super) fn value(&mut self, cursor: Cursor<'_>, unknown: Option<&Mask>, embedding: usize) -> Value {
        let node = cursor.node;
        if cursor.hidden().is_some() || (node.kind() == Kind::Number && self.scrubber.is_secret_number(node.raw())) {
            return Value::Hidden { id: self.id(node.exact()), unknown: unknown.is_some() };
        }
        if unknown.is_some_and(|unknown| unknown.is_all() || node.is_null()) {
            return self.unknown(cursor.mask);
        }
        match node.kind() {
            Kind::Null => Value::Null,
            Kind::Bool | Kind::Number => Value::Literal(node.raw().into()),
            Kind::String => self.string(&node.text(), embedding),
            Kind::Array => {
                let items = cursor.items(&self.scrubber.rules);
                let item = |(at, item)| self.value(item, unknown.and_then(|mask| mask.item(at)), embedding);
                let mut items: Vec<_> = items.enumerate().map(item).collect();
                let known = items.len();
                items.extend(
                    unknown.into_iter().flat_map(Mask::positions).filter(|at| *at >= known).map(|_| Value::Unknown),
                );
                Value::List(items)
            }
            Kind::Object => self.object(cursor, unknown, embedding),
        }
    }

    fn object(&mut self, cursor: Cursor<'_>, unknown: Option<&Mask>, embedding: usize) -> Value {
        let known = cursor.node.sorted_members();
        let mut members = Vec::with_capacity(known.len());
        for (name, node) in &known {
            let member = cursor.member(name, *node, &self.scrubber.rules);
            members.push((self.name(name), self.value(member, unknown.and_then(|mask| mask.key(name)), embedding)));
        }
        for name in unknown.into_iter().flat_map(Mask::key_names) {
            if known.binary_search_by(|(known, _)| code_unit_order(known, name)).is_err() {
                members.push((self.name(name), self.unknown(cursor.mask.and_then(|mask| mask.key(name)))));
            }
        }
        members.sort_by(|a, b| a.0.order(&b.0));
        Value::Object(members)
    }

    fn name(&mut self, name: &str) -> Text {
        self.text(name, &self.scrubber.find_in_name(name))
    }

    pub(super) fn string(&mut self, real: &str, embedding: usize) -> Value {
        let found = self.scrubber.find(real);
        match &found[..] {
            [only] if only.is_encoded && only.span.len() == real.trim_end().len() => {
                let text = self.text(real, &found);
                self.encoded.extend(text.secrets.iter().map(|(_, id)| (*id, real.to_owned())));
                return Value::Text(text);
            }
            [only] if only.span.len() == real.len() => {
                return Value::Hidden { id: self.id(json::quoted(real)), unknown: false };
            }
            _ => {}
        }
        let text = self.text(real, &found);
        // Diff the string as JSON only if each secret lies within one token. A secret that spans several would be split
        // by the walk, and its parts shown.
        let stays_whole = found.is_empty()
            || (found.iter().all(|found| !real[found.span.clone()].contains('"'))
                && embedded_json(&text.shown).is_some());
        match embedded_json(real).filter(|_| stays_whole && embedding < MAX_EMBEDDING) {
            Some(index) => {
                let document = self.value(Cursor::new(index.root(real), None), None, embedding + 1);
                Value::Document(text, Box::new(document))
            }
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
