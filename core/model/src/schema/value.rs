use std::borrow::Cow;
use std::hash::{Hash, Hasher};

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use crate::json::{self, Index, MAX_REPORT_DEPTH};

/// Any JSON value, held as compact text so that numbers stay exactly as the plan wrote them.
#[derive(Clone, Serialize, derive_more::Debug)]
#[debug("{_0}")]
pub struct Json(Box<RawValue>);

impl Json {
    /// `text` must be compact JSON with the escapes of RFC 8785.
    pub fn from_compact(text: String) -> Self {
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

impl<'de> Deserialize<'de> for Json {
    /// One value has one text, whether it comes from the indented file or from the escaped copy in a page.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = Box::<RawValue>::deserialize(deserializer)?;
        let text = raw.get();
        // What walks a value relies on this limit.
        if text.len() > 2 * MAX_REPORT_DEPTH
            && text.starts_with(['{', '['])
            && Index::with_depth(text, MAX_REPORT_DEPTH).is_err()
        {
            return Err(serde::de::Error::custom("a value is out of bounds"));
        }
        let is_spaced = text.starts_with(['{', '[']) && text.bytes().any(|byte| byte.is_ascii_whitespace());
        let is_escaped = memchr::memchr_iter(b'\\', text.as_bytes())
            .any(|at| matches!(text.as_bytes().get(at + 1), Some(b'u' | b'/')));
        if !is_spaced && !is_escaped {
            return Ok(Self(raw));
        }
        let (mut compact, mut respelled) = (String::new(), String::new());
        json::push_compact(&mut compact, text);
        json::push_respelled(&mut respelled, &compact);
        Ok(Self::from_compact(respelled))
    }
}

#[cfg(feature = "json-schema")]
impl schemars::JsonSchema for Json {
    fn schema_name() -> Cow<'static, str> {
        "Json".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "description": "Any JSON value. A number is written as the plan wrote it." })
    }
}
