//! The kinds of value that several keys of the config take.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use terragucci_core::config::{Either, parsed};
use terragucci_model::buckets::OrderedMap;

/// One of a fixed list of words. serde would try to borrow a field that is spelt `&str` from the input.
pub type Word = &'static str;

/// A text that is not blank. YAML reads `run: true` as a boolean, so that counts as a text too.
#[derive(Debug, Clone, PartialEq)]
pub struct Text(pub String);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        text_or_empty(deserializer)?.map(Self).ok_or_else(|| Error::custom("a text"))
    }
}

/// Reads a [`Text`] for a key that may be left out.
pub fn text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    Text::deserialize(deserializer).map(|text| Some(text.0))
}

/// Reads a [`Text`], or the empty text as `None`.
pub fn text_or_empty<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    struct TextVisitor;

    impl Visitor<'_> for TextVisitor {
        type Value = Option<String>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a text")
        }

        fn visit_bool<E: Error>(self, value: bool) -> Result<Self::Value, E> {
            Ok(Some(value.to_string()))
        }

        fn visit_str<E: Error>(self, text: &str) -> Result<Self::Value, E> {
            match text {
                "" => Ok(None),
                _ if text.trim().is_empty() => Err(E::custom("a text")),
                _ => Ok(Some(text.into())),
            }
        }
    }

    deserializer.deserialize_str(TextVisitor)
}

/// A whole number from 1.
pub struct Count(pub usize);

impl<'de> Deserialize<'de> for Count {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        parsed(deserializer, "a whole number from 1", |text| text.parse().ok().filter(|count| *count > 0).map(Self))
    }
}

/// One exact version of a program.
pub struct Release(pub String);

impl Release {
    const WANTED: &str = "an exact release, such as 1.9.1";
}

impl<'de> Deserialize<'de> for Release {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        parsed(deserializer, Self::WANTED, crate::pins::release).map(Self)
    }
}

/// One mapping, or a list of them.
pub struct OneOrMore<T>(pub Vec<T>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for OneOrMore<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct OneOrMoreVisitor<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for OneOrMoreVisitor<T> {
            type Value = Vec<T>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("lines of `key: value`, or a list of such")
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Vec<T>, A::Error> {
                T::deserialize(MapAccessDeserializer::new(map)).map(|one| vec![one])
            }

            fn visit_seq<A: serde::de::SeqAccess<'de>>(self, items: A) -> Result<Vec<T>, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(items))
            }
        }

        deserializer.deserialize_any(OneOrMoreVisitor(PhantomData)).map(Self)
    }
}

/// Reads a section that `true` turns on with its defaults, and `false` turns off.
pub fn switchable<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    match Either::deserialize(deserializer)? {
        Either::Bool(is_on) => Ok(is_on.then(T::default)),
        Either::Mapping(section) => Ok(Some(section)),
        _ => Err(Error::custom("true, false, or lines of `key: value`")),
    }
}

/// Reads one release for every root, or a mapping from globs to releases. The empty glob stands for every root.
pub fn versions<'de, D: Deserializer<'de>>(deserializer: D) -> Result<OrderedMap<String, Release>, D::Error> {
    let versions = match Either::lines(deserializer)? {
        Either::Text(text) => {
            crate::pins::release(&text).map(|it| OrderedMap::from_iter([(String::new(), Release(it))]))
        }
        Either::Mapping(entries) => Some(entries),
        _ => None,
    };
    versions.ok_or_else(|| Error::custom(Release::WANTED))
}
