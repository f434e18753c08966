//! The roles of attributes.

use std::sync::LazyLock;

use strum::{EnumCount, EnumIter, EnumString};

use crate::table::{Patterns, by_label, rows};

/// `data/attributes.txt` and `data/type_attributes.txt` say what each means.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumCount, EnumIter, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Role {
    Name,
    Title,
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
    PrivateNetwork,
    Tags,
    TagsCopy,
    Computed,
    ReadOnly,
    Unordered,
    MirrorsElements,
    MirrorsWhole,
    MirroredMember,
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
    pub mirrored_types: Vec<&'static str>,
}

pub static TYPE_ATTRIBUTES: LazyLock<Vec<TypeAttribute>> = LazyLock::new(|| {
    rows(include_str!("../data/type_attributes.txt"), |row| TypeAttribute {
        role: row.label(),
        types: row.patterns(),
        paths: row.list(),
        mirrored_types: row.list(),
    })
});

#[cfg(test)]
mod tests {
    use strum::IntoEnumIterator;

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
