//! The roles of attributes.

use std::sync::LazyLock;

use strum::{EnumCount, EnumIter, EnumString, IntoEnumIterator};

use crate::table::{Patterns, by_label, rows};

/// `data/attributes.txt` and `data/type_attributes.txt` say what each means.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumCount, EnumIter, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Role {
    Name,
    Title,
    PartName,
    GlobalName,
    Id,
    Owner,
    GrantTarget,
    Namespace,
    DefaultNamespace,
    CopyOf,
    KeptOnDestroy,
    FinalSnapshot,
    NoFinalSnapshot,
    DestroysContents,
    MustBeEmpty,
    SoftProtection,
    LiftedByForce,
    OwnName,
    Link,
    OwnSwitch,
    OwnEnd,
    Environment,
    ForPerson,
    Person,
    AtOnce,
    Authority,
    PairName,
    ElementPurpose,
    Verdict,
    Source,
    Ports,
    PrivateNetwork,
    Narrowing,
    Tags,
    TagsCopy,
    Computed,
    ReadOnly,
    StatusBlock,
    Counter,
    Deadline,
    Contents,
    UsersKeys,
    FreeForm,
    EmptyMeansUnset,
    Prose,
    Account,
    Region,
    Project,
    Unordered,
    Rank,
    MirrorsElements,
    MirrorsWhole,
    MirroredMember,
    Alias,
    ElementTitle,
    ElementName,
    ElementPort,
    ElementNumber,
    ElementId,
    Hashed,
    HashWord,
    DigestIdentity,
    DigestTermsOfDestroy,
}

impl Role {
    /// The paths that have this role in any type.
    pub fn paths(self) -> &'static [&'static str] {
        static PATHS: LazyLock<Vec<Vec<&str>>> =
            LazyLock::new(|| by_label(include_str!("../data/attributes.txt"), Role::COUNT, |role: Role| role as usize));
        &PATHS[self as usize]
    }

    pub fn has(self, path: &str) -> bool {
        self.paths().contains(&path)
    }

    /// As [`Self::has`], for a role in whose names a `*` stands for any text.
    pub fn matches(self, name: &str) -> bool {
        static PATTERNS: LazyLock<Vec<Patterns>> =
            LazyLock::new(|| Role::iter().map(|role| Patterns::new(role.paths().into())).collect());
        PATTERNS[self as usize].matches(name)
    }
}

/// Whether the order of the list at a path is known to mean nothing.
pub fn is_unordered(list: &str) -> bool {
    Role::Unordered.paths().iter().any(|key| list.ends_with(key))
}

/// A member of a mirrored element, and the other names that it has in the resources which make such elements.
pub fn aliases(member: &str) -> Vec<&str> {
    let pairs = Role::Alias.paths().iter().filter_map(|pair| pair.split_once('='));
    [member].into_iter().chain(pairs.filter(|(name, _)| *name == member).map(|(_, alias)| alias)).collect()
}

/// Where an object of a type keeps its names, the best first.
pub fn name_paths(r#type: &str) -> impl Iterator<Item = String> {
    let noun = r#type.rsplit('_').next().unwrap_or_default();
    Role::Name.paths().iter().map(move |path| path.replace("{noun}", noun))
}

/// A role that some paths have only in some types.
pub struct TypeAttribute {
    pub role: Role,
    pub types: Patterns,
    pub paths: Vec<&'static str>,
    pub mirrored: Vec<Mirrored>,
}

/// A type whose objects another one reads back.
pub struct Mirrored {
    pub r#type: &'static str,
    /// The attribute that names the object which reads it back.
    pub link: &'static str,
    /// An attribute, and the value that it must have.
    pub condition: Option<(&'static str, &'static str)>,
}

impl Mirrored {
    fn parse(written: &'static str) -> Self {
        let (linked, condition) = written.split_once(" if ").unwrap_or((written, ""));
        let (r#type, link) = linked.split_once('.').unwrap_or((linked, ""));
        Self { r#type, link, condition: condition.split_once('=') }
    }
}

pub static TYPE_ATTRIBUTES: LazyLock<Vec<TypeAttribute>> = LazyLock::new(|| {
    rows(include_str!("../data/type_attributes.txt"), |row| TypeAttribute {
        role: row.label(),
        types: row.patterns(),
        paths: row.list(),
        mirrored: row.list().into_iter().map(Mirrored::parse).collect(),
    })
});

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_role_has_rows_and_every_title_is_a_name() {
        for role in Role::iter() {
            assert!(!role.paths().is_empty() || TYPE_ATTRIBUTES.iter().any(|row| row.role == role), "{role:?}");
        }
        assert!(Role::Title.paths().iter().all(|path| Role::Name.has(path)));
    }

    #[test]
    fn a_type_of_any_provider_is_named_after_its_noun() {
        assert!(name_paths("acme_edge_worker").any(|path| path == "worker_name"));
    }
}
