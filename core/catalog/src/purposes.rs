//! What a resource type is for.

use std::sync::LazyLock;

use strum::{EnumString, IntoStaticStr};

use crate::table::rows;
use crate::words::{Phrases, Words};

/// `data/purposes.txt` says what each means.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, EnumString, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Purpose {
    Data,
    Contents,
    Traffic,
    Work,
    Access,
    Watch,
    Mute,
    Revision,
    Renewed,
    Metadata,
    Setting,
    Value,
    Unknown,
}

static BY_WORDS: LazyLock<Vec<(Purpose, Phrases)>> =
    LazyLock::new(|| rows(include_str!("../data/purposes.txt"), |row| (row.label(), Phrases::new(row.list()))));

/// The types that their words get wrong: a purpose, the start of the names, and their ends.
pub static CORRECTIONS: LazyLock<Vec<(Purpose, &str, Vec<&str>)>> =
    LazyLock::new(|| rows(include_str!("../data/type_purposes.txt"), |row| (row.label(), row.text(), row.list())));

impl Purpose {
    pub fn of(r#type: &str) -> Self {
        let names_it = |(_, start, ends): &&(Self, &str, Vec<&str>)| {
            r#type.strip_prefix(start).is_some_and(|end| ends.contains(&end))
        };
        if let Some((purpose, ..)) = CORRECTIONS.iter().find(names_it) {
            return *purpose;
        }
        let words = type_words(r#type);
        let found = BY_WORDS.iter().filter_map(|(purpose, phrases)| Some((phrases.last_in(&words)?, *purpose)));
        found.max_by_key(|(place, _)| *place).map_or(Self::Unknown, |(_, purpose)| purpose)
    }
}

/// Without its provider's name, and without the version of its API.
pub(crate) fn type_words(r#type: &str) -> Words {
    let name = r#type.split_once('_').map_or(r#type, |(_, name)| name);
    Words::of(["_v1", "_v2", "_v1beta1"].iter().find_map(|version| name.strip_suffix(version)).unwrap_or(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_telling_words_of_a_type_serve_any_provider() {
        for (r#type, purpose) in [
            ("acme_database_dashboard", Purpose::Metadata),
            ("acme_dashboard_database", Purpose::Data),
            ("acme_monitor_downtime", Purpose::Mute),
            ("acme_edge_route_v2", Purpose::Traffic),
            ("acme_frobnicator", Purpose::Unknown),
        ] {
            assert_eq!(Purpose::of(r#type), purpose, "{type}");
        }
    }
}
