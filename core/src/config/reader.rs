//! Reading a config into types that derive `Deserialize`.
//!
//! This deserializer takes the place of serde_json's for two reasons. Its errors name the key and never quote the
//! value, which may be a secret. And it is as lenient as a hand-written file needs, for every key alike:
//!
//! - a key with an empty value counts as not set, unless it is a glob;
//! - one text stands for a list of one;
//! - a number stands for a text, exactly as it is written;
//! - the case of a choice does not matter.

use std::fmt;

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, Deserialize, Deserializer, IntoDeserializer, Visitor};
use terragucci_model::json::{Index, Kind, Node};
use terragucci_model::text::clipped;
use terragucci_model::{Error, Result};

use crate::input::decode_text;
use crate::yaml;

const MAX_KEY_SHOWN: usize = 40;
/// A key with an empty value is skipped, unless the type asks for its mapping as a newtype of this name.
pub(super) const LINES: &str = "lines of globs";

/// A config as JSON, whichever way it was written.
pub struct ConfigText {
    json: String,
    index: Index,
}

impl ConfigText {
    pub fn new(bytes: Vec<u8>) -> Result<Self> {
        let text = decode_text(bytes)?;
        let invalid = |error: Error| {
            Error::config(error.message()).with_hint("indent with spaces, and quote text that holds `:` or `#`")
        };
        let json = if Index::new(&text).is_ok() { text } else { yaml::to_json(&text).map_err(invalid)? };
        let index = Index::new(&json).map_err(|_| Error::config("the config nests too deeply"))?;
        Ok(Self { json, index })
    }

    pub fn root(&self) -> Node<'_> {
        self.index.root(&self.json)
    }
}

/// The keys of a mapping that are set, with their values.
pub type Section<'a> = Vec<(String, Node<'a>)>;

/// `name` is what an error calls the mapping.
pub fn section<'a>(node: Node<'a>, name: &str) -> Result<Section<'a>> {
    set_keys(node).map_err(|problem| problem.describe(name, ""))
}

/// Reads some keys at the top of a config.
pub fn read<'a, T: Deserialize<'a>>(keys: &[(String, Node<'a>)]) -> Result<T> {
    T::deserialize(de::value::MapAccessDeserializer::new(Keys::new(keys.to_vec()))).map_err(|error| error.describe())
}

fn set_keys(node: Node<'_>) -> std::result::Result<Section<'_>, Problem> {
    Ok(all_keys(node)?.into_iter().filter(|(_, value)| !value.is_null()).collect())
}

fn all_keys(node: Node<'_>) -> std::result::Result<Section<'_>, Problem> {
    if !matches!(node.kind(), Kind::Object | Kind::Null) {
        return Err(Problem::NotAMapping);
    }
    let mut seen = foldhash::HashSet::default();
    if let Some((key, _)) = node.members().find(|(key, _)| !seen.insert(key.text())) {
        return Err(Problem::RepeatedKey(key.text().into()));
    }
    Ok(node.members().map(|(key, value)| (key.text().into(), value)).collect())
}

/// Reads a text or a number through `parse`. `wanted` completes the hint "give …".
pub fn parsed<'de, D: Deserializer<'de>, T>(
    deserializer: D,
    wanted: &str,
    parse: impl FnOnce(&str) -> Option<T>,
) -> std::result::Result<T, D::Error> {
    String::deserialize(deserializer).ok().and_then(|text| parse(&text)).ok_or_else(|| de::Error::custom(wanted))
}

/// Reads one of some names, for a type that has a table of them.
pub fn choice<'de, D: Deserializer<'de>, T: Copy>(
    deserializer: D,
    choices: &[(&str, T)],
) -> std::result::Result<T, D::Error> {
    let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
    parsed(deserializer, &format!("one of {}", names.join(", ")), |text| {
        choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text.trim())).map(|(_, choice)| *choice)
    })
}

/// `prefix` is the path to the key's mapping, with a final dot. `accepted` keys are suggested, but not listed.
pub(super) fn unknown_key(prefix: &str, key: &str, known: &[&str], accepted: &[&str]) -> Error {
    let key = clipped(key, MAX_KEY_SHOWN);
    let distance = |known: &str| strsim::damerau_levenshtein(known, &key.to_lowercase());
    let hint = match known.iter().chain(accepted).min_by_key(|known| distance(known)) {
        Some(closest) if distance(closest) <= 2 => format!("did you mean `{prefix}{closest}`?"),
        _ => format!("the keys here are {}", known.join(", ")),
    };
    Error::config(format!("`{prefix}{key}` is not a known key")).with_hint(hint)
}

#[derive(Debug)]
enum Problem {
    NotAMapping,
    RepeatedKey(String),
    UnknownKey { key: String, known: &'static [&'static str] },
    WrongValue { wanted: String },
}

impl Problem {
    fn describe(&self, name: &str, prefix: &str) -> Error {
        match self {
            Self::NotAMapping => {
                Error::config(format!("{name} is not a mapping")).with_hint("write it as lines of `key: value`")
            }
            Self::RepeatedKey(key) => {
                Error::config(format!("{name} has the key `{}` twice", clipped(key, MAX_KEY_SHOWN)))
                    .with_hint("merge the two")
            }
            Self::UnknownKey { key, known } => unknown_key(prefix, key, known, &[]),
            Self::WrongValue { wanted } => {
                Error::config(format!("{name} has a value that it cannot take")).with_hint(format!("give {wanted}"))
            }
        }
    }
}

#[derive(Debug, derive_more::Display, derive_more::Error)]
#[display("{}", self.describe())]
struct ReadError {
    /// The keys that lead to the problem, outermost first.
    path: Vec<String>,
    problem: Problem,
}

impl From<Problem> for ReadError {
    fn from(problem: Problem) -> Self {
        Self { path: Vec::new(), problem }
    }
}

impl ReadError {
    fn describe(&self) -> Error {
        if self.path.is_empty() {
            return self.problem.describe("the config", "");
        }
        let path = self.path.join(".");
        self.problem.describe(&format!("`{path}`"), &format!("{path}."))
    }
}

/// serde's own versions of these methods would quote the value.
impl de::Error for ReadError {
    /// The message completes the hint "give …".
    fn custom<T: fmt::Display>(wanted: T) -> Self {
        Problem::WrongValue { wanted: wanted.to_string() }.into()
    }

    fn invalid_type(_: de::Unexpected<'_>, expected: &dyn de::Expected) -> Self {
        Self::custom(expected)
    }

    fn invalid_value(_: de::Unexpected<'_>, expected: &dyn de::Expected) -> Self {
        Self::custom(expected)
    }

    fn unknown_variant(_: &str, names: &'static [&'static str]) -> Self {
        Self::custom(format!("one of {}", names.join(", ")))
    }

    fn unknown_field(key: &str, known: &'static [&'static str]) -> Self {
        Problem::UnknownKey { key: key.into(), known }.into()
    }
}

type Read<T> = std::result::Result<T, ReadError>;

/// Walks a mapping, and adds each key to the path of an error in its value.
struct Keys<'a> {
    entries: MapDeserializer<'a, std::vec::IntoIter<(String, Value<'a>)>, ReadError>,
    key: String,
}

impl<'a> Keys<'a> {
    fn new(section: Section<'a>) -> Self {
        let entries: Vec<_> = section.into_iter().map(|(key, node)| (key, Value(node))).collect();
        Self { entries: MapDeserializer::new(entries.into_iter()), key: String::new() }
    }
}

impl<'a> de::MapAccess<'a> for Keys<'a> {
    type Error = ReadError;

    fn next_key_seed<K: de::DeserializeSeed<'a>>(&mut self, seed: K) -> Read<Option<K::Value>> {
        let Some(key) = self.entries.next_key()? else { return Ok(None) };
        self.key = key;
        seed.deserialize(self.key.as_str().into_deserializer()).map(Some)
    }

    fn next_value_seed<V: de::DeserializeSeed<'a>>(&mut self, seed: V) -> Read<V::Value> {
        self.entries.next_value_seed(seed).map_err(|mut error| {
            error.path.insert(0, clipped(&self.key, MAX_KEY_SHOWN).into());
            error
        })
    }
}

struct Value<'a>(Node<'a>);

impl<'a> IntoDeserializer<'a, ReadError> for Value<'a> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'a> Deserializer<'a> for Value<'a> {
    type Error = ReadError;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Read<V::Value> {
        match self.0.kind() {
            Kind::Null => visitor.visit_unit(),
            Kind::Bool => visitor.visit_bool(self.0.is_true()),
            Kind::Number | Kind::String => match self.0.as_f64() {
                Some(number) => visitor.visit_f64(number),
                None => self.deserialize_str(visitor),
            },
            Kind::Array => self.deserialize_seq(visitor),
            Kind::Object => self.deserialize_map(visitor),
        }
    }

    fn deserialize_bool<V: Visitor<'a>>(self, visitor: V) -> Read<V::Value> {
        match self.0.kind() {
            Kind::Bool => visitor.visit_bool(self.0.is_true()),
            _ => Err(de::Error::custom("true or false")),
        }
    }

    fn deserialize_f64<V: Visitor<'a>>(self, visitor: V) -> Read<V::Value> {
        visitor.visit_f64(self.0.as_f64().ok_or_else(|| <ReadError as de::Error>::custom("a number"))?)
    }

    fn deserialize_str<V: Visitor<'a>>(self, visitor: V) -> Read<V::Value> {
        match self.0.kind() {
            Kind::String => visitor.visit_str(&self.0.text()),
            Kind::Number => visitor.visit_str(self.0.raw()),
            // Whether `true` can be a text is up to the key: it can be a command, but not a name to redact.
            Kind::Bool => visitor.visit_bool(self.0.is_true()),
            _ => Err(de::Error::custom("a text, in quotes if it starts with `[`, `{` or `*`")),
        }
    }

    fn deserialize_string<V: Visitor<'a>>(self, visitor: V) -> Read<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Read<V::Value> {
        if self.0.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, name: &'static str, visitor: V) -> Read<V::Value> {
        match (name, self.0.kind()) {
            (LINES, Kind::Object) => visitor.visit_map(Keys::new(all_keys(self.0)?)),
            (LINES, _) => self.deserialize_any(visitor),
            _ => visitor.visit_newtype_struct(self),
        }
    }

    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Read<V::Value> {
        let items = match self.0.kind() {
            Kind::Array => self.0.items().collect(),
            Kind::String | Kind::Number => vec![self.0],
            _ => return Err(de::Error::custom("a list, with each text in quotes if it starts with `[`, `{` or `*`")),
        };
        visitor.visit_seq(SeqDeserializer::new(items.into_iter().map(Value)))
    }

    fn deserialize_map<V: Visitor<'a>>(self, visitor: V) -> Read<V::Value> {
        visitor.visit_map(Keys::new(set_keys(self.0)?))
    }

    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Read<V::Value> {
        self.deserialize_map(visitor)
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        _: &'static str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Read<V::Value> {
        let choices: Vec<_> = names.iter().map(|name| (*name, *name)).collect();
        visitor.visit_enum(choice(self, &choices)?.into_deserializer())
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Read<V::Value> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        <V: Visitor<'a>>
        i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 char bytes byte_buf unit unit_struct tuple tuple_struct identifier
    }
}
