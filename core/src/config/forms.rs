//! The keys that have a short form and a long one.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, IntoDeserializer, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use terragucci_model::buckets::OrderedMap;
use terragucci_model::glob::RootGlob;

use super::reader::LINES;

/// `#[serde(untagged)]` would lose the path and the cause of an error.
pub enum Either<T> {
    Bool(bool),
    Text(String),
    Mapping(T),
    /// A number or a list, which no such key takes.
    Other,
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Either<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(EitherVisitor(PhantomData))
    }
}

impl<T> Either<OrderedMap<String, T>> {
    /// Reads a long form that is lines of `glob: value`. A line without a value is an error, since its roots would
    /// otherwise take the value of a later line.
    pub fn lines<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error>
    where
        T: Deserialize<'de>,
    {
        deserializer.deserialize_newtype_struct(LINES, EitherVisitor(PhantomData))
    }
}

struct EitherVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for EitherVisitor<T> {
    type Value = Either<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_bool<E: Error>(self, value: bool) -> Result<Self::Value, E> {
        Ok(Either::Bool(value))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Either::Text(text.into()))
    }

    fn visit_f64<E: Error>(self, _: f64) -> Result<Self::Value, E> {
        Ok(Either::Other)
    }

    fn visit_seq<A: serde::de::SeqAccess<'de>>(self, _: A) -> Result<Self::Value, A::Error> {
        Ok(Either::Other)
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<Self::Value, D::Error> {
        inner.deserialize_any(self)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        T::deserialize(MapAccessDeserializer::new(map)).map(Either::Mapping)
    }
}

/// A value for each root, which is that of the first glob that matches it.
pub(super) type ByRoot<T> = Vec<(RootGlob, T)>;

pub(super) fn for_every_root<T>(value: T) -> (RootGlob, T) {
    (RootGlob::new("**"), value)
}

pub(super) fn of_root<'a, T>(lines: &'a ByRoot<T>, root: &str) -> Option<&'a T> {
    lines.iter().find(|(glob, _)| glob.matches(root)).map(|(_, value)| value)
}

/// Reads one word for every root, or lines of `glob: word`. `wanted` completes the hint "give …".
pub(super) fn by_root<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
    wanted: &str,
) -> Result<ByRoot<T>, D::Error> {
    match Either::<OrderedMap<String, T>>::lines(deserializer)? {
        Either::Text(word) => T::deserialize(word.into_deserializer()).map(|value| vec![for_every_root(value)]),
        Either::Mapping(lines) => Ok(lines.into_iter().map(|(glob, value)| (RootGlob::new(&glob), value)).collect()),
        _ => Err(D::Error::custom(wanted)),
    }
}
