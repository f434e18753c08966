//! How one attribute makes another a secret.

use std::sync::LazyLock;

use foldhash::HashMap;
use strum::EnumString;

use crate::table::{Patterns, rows};

/// `data/secrets.txt` says what each means.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum RelationKind {
    Copies,
    Derives,
    LabelledBy,
    SecretByKind,
    ReferenceBeside,
}

pub struct Relation {
    pub kind: RelationKind,
    pub attributes: Vec<&'static str>,
    pub others: Vec<&'static str>,
    pub types: Patterns,
}

pub static RELATIONS: LazyLock<Vec<Relation>> = LazyLock::new(|| {
    rows(include_str!("../data/secrets.txt"), |row| Relation {
        kind: row.label(),
        attributes: row.list(),
        others: row.list(),
        types: row.patterns(),
    })
});

/// The row whose `others` decide whether the member `name` beside them is a secret.
#[inline]
pub fn deciding_siblings(name: &str) -> Option<&'static Relation> {
    static BY_NAME: LazyLock<HashMap<&str, &Relation>> = LazyLock::new(|| {
        let rows = RELATIONS.iter().filter(|row| !matches!(row.kind, RelationKind::Copies | RelationKind::Derives));
        rows.flat_map(|row| row.attributes.iter().map(move |name| (*name, row))).collect()
    });
    BY_NAME.get(name).copied()
}
