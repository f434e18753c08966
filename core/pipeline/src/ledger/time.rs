//! Times in the ledger.

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// A time to the millisecond, with the text that it was written as. A seal signs that text, so it is never reformatted.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct EntryTime {
    instant: Timestamp,
    text: String,
}

fn to_milliseconds(time: Timestamp) -> Timestamp {
    Timestamp::from_millisecond(time.as_millisecond()).unwrap_or(time)
}

impl EntryTime {
    pub fn parse(text: &str) -> Option<Self> {
        Some(Self { instant: to_milliseconds(text.parse().ok()?), text: text.into() })
    }

    pub fn instant(&self) -> Timestamp {
        self.instant
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Reads a field that may hold a bad time without making its whole entry void.
    pub(super) fn if_readable<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Self>, D::Error> {
        Ok(Option::<String>::deserialize(deserializer)?.as_deref().and_then(Self::parse))
    }
}

impl From<Timestamp> for EntryTime {
    fn from(time: Timestamp) -> Self {
        let instant = to_milliseconds(time);
        Self { instant, text: format!("{instant:.3}") }
    }
}

impl Serialize for EntryTime {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text)
    }
}

impl<'de> Deserialize<'de> for EntryTime {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::if_readable(deserializer)?.ok_or_else(|| de::Error::custom("not a time"))
    }
}
