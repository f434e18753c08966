//! Reading the objects that `record!` declares.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{DeserializeSeed, Error, MapAccess, Visitor};
use serde::{Deserializer, Serialize, Serializer};

use super::Json;

pub struct Member {
    pub name: &'static str,
    pub is_required: bool,
}

pub trait Record: Default {
    /// At most 64.
    const MEMBERS: &[Member];

    /// Reads the value of the member at this position of [`Self::MEMBERS`].
    fn read<'de, A: MapAccess<'de>>(&mut self, position: usize, map: &mut A) -> Result<(), A::Error>;

    fn unknown_members(&mut self) -> &mut UnknownMembers;
}

/// The members of an object that this version does not know, kept so that rewriting loses nothing.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct UnknownMembers(Vec<(String, Json)>);

impl UnknownMembers {
    /// Put before a member's name, this makes a reader treat it as unknown. It is not written back.
    pub const SET_ASIDE: &str = "terragucci-set-aside:";

    /// Adds those that it has none of the same name for.
    pub fn add(&mut self, mut others: Self) {
        others.0.retain(|(name, _)| !self.0.iter().any(|(own, _)| own == name));
        self.0.extend(others.0);
    }
}

impl Serialize for UnknownMembers {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name.trim_start_matches(Self::SET_ASIDE), value)))
    }
}

pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

pub fn deserialize<'de, T: Record, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    const { assert!(T::MEMBERS.len() <= 64) };
    deserializer.deserialize_map(RecordVisitor(PhantomData))
}

struct RecordVisitor<T>(PhantomData<T>);

impl<'de, T: Record> Visitor<'de> for RecordVisitor<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<T, A::Error> {
        let (mut record, mut progress) = (T::default(), Progress { members: T::MEMBERS, seen: 0 });
        while let Some(position) = progress.next_known(&mut map, record.unknown_members())? {
            record.read(position, &mut map)?;
        }
        Ok(record)
    }
}

/// Which members have been read.
struct Progress {
    members: &'static [Member],
    seen: u64,
}

impl Progress {
    fn next_known<'de, A: MapAccess<'de>>(
        &mut self,
        map: &mut A,
        unknown: &mut UnknownMembers,
    ) -> Result<Option<usize>, A::Error> {
        while let Some(name) = map.next_key_seed(Name(self.members))? {
            match name {
                Ok(position) => {
                    self.seen |= 1 << position;
                    return Ok(Some(position));
                }
                Err(name) => unknown.0.push((name, map.next_value()?)),
            }
        }
        let mut unseen = self.members.iter().enumerate().filter(|(position, _)| self.seen & (1 << position) == 0);
        unseen
            .find(|(_, member)| member.is_required)
            .map_or(Ok(None), |(_, member)| Err(A::Error::missing_field(member.name)))
    }
}

/// Reads a member's name as its position, or as text when it is not known.
struct Name(&'static [Member]);

impl<'de> DeserializeSeed<'de> for Name {
    type Value = Result<usize, String>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl Visitor<'_> for Name {
    type Value = Result<usize, String>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a name")
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<Self::Value, E> {
        Ok(self.0.iter().position(|member| member.name == name).ok_or_else(|| name.to_owned()))
    }
}
