use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::hash::{Hash, Hasher};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use crate::json::Index;

/// Any JSON value, held as compact text so that numbers stay exactly as the plan wrote them.
#[derive(Clone)]
pub struct Json(Box<RawValue>);

impl Json {
    /// `text` must be compact JSON with the escapes of RFC 8785.
    pub(crate) fn from_compact(text: String) -> Self {
        let parsed = RawValue::from_string(text);
        debug_assert!(parsed.is_ok(), "built a value that is not JSON");
        Self(parsed.unwrap_or_default())
    }

    /// The value as JSON text.
    pub fn as_json(&self) -> &str {
        self.0.get()
    }

    /// The text of a string.
    pub fn as_string(&self) -> Option<Cow<'_, str>> {
        let body = self.as_json().strip_prefix('"')?.strip_suffix('"')?;
        if !body.contains('\\') {
            return Some(body.into());
        }
        let index = Index::new(self.as_json()).ok()?;
        Some(index.root(self.as_json()).text().into_owned().into())
    }
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        self.as_json() == other.as_json()
    }
}

impl Eq for Json {}

impl Hash for Json {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_json().hash(state);
    }
}

impl fmt::Debug for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_json())
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Json {
    /// One value has one text, whether it comes from the indented file or from the escaped copy in a page.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = Box::<RawValue>::deserialize(deserializer)?;
        let text = raw.get();
        let respell = text.starts_with(['{', '[']) || text.contains("\\u") || text.contains("\\/");
        match respell.then(|| Index::new(text).ok()).flatten() {
            Some(index) => Ok(Self::from_compact(index.root(text).exact())),
            None => Ok(Self(raw)),
        }
    }
}

#[cfg(feature = "engine")]
impl schemars::JsonSchema for Json {
    fn schema_name() -> Cow<'static, str> {
        "Json".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "description": "Any JSON value. A number is written as the plan wrote it." })
    }
}

/// An instance key, or one step of a path into a value.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "engine", derive(schemars::JsonSchema))]
#[serde(untagged)]
pub enum Step {
    /// A name or a key.
    Key(String),
    /// A position.
    Index(i64),
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Key(key) => f.write_str(key),
            Self::Index(index) => index.fmt(f),
        }
    }
}

/// The members of an object that this version does not know, kept so that rewriting loses nothing.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct UnknownMembers(BTreeMap<String, Json>);

impl UnknownMembers {
    /// Put before a member's name, this makes a reader treat it as unknown. It is not written back.
    pub const SET_ASIDE: &str = "terragucci-set-aside:";
}

impl Serialize for UnknownMembers {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name.trim_start_matches(Self::SET_ASIDE), value)))
    }
}

impl<'de> Deserialize<'de> for UnknownMembers {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let members = BTreeMap::<String, serde_json::Value>::deserialize(deserializer)?;
        let mut kept = BTreeMap::new();
        for (name, value) in members {
            kept.insert(name, Json::from_compact(value.to_string()));
        }
        Ok(Self(kept))
    }
}

/// Reads a member that is there as `Some`, even when it is `null`.
pub(crate) fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

pub(crate) fn is_false(flag: &bool) -> bool {
    !flag
}

pub(crate) fn is_zero(count: &u64) -> bool {
    *count == 0
}
