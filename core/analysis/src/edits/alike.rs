//! Many values of one object that change in the same way, and are not known to be quiet. They make one open edit.

use serde::Serialize;
use terragucci_catalog::Role;
use terragucci_model::json::{Index, Kind, Node};
use terragucci_model::path::{attribute, ends_in_brackets, last_name, without_last_position};
use terragucci_model::schema::{Json, Leaf, LeafNote, SetBy};

use super::quiet::is_blank;

/// How the values change. It is a part of their edit's id.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub(super) enum Likeness<'a> {
    Unknown {
        is_set_by_code: bool,
    },
    /// Between unset, empty, zero and `false`.
    Slight {
        old: &'a str,
        new: &'a str,
    },
    /// The elements of one list move.
    Moved {
        list: &'a str,
    },
    /// The same member of many elements gets the same value.
    Repeated {
        field: [&'a str; 2],
        old: Option<&'a Json>,
        new: Option<&'a Json>,
    },
}

impl<'a> Likeness<'a> {
    pub fn of(leaf: &'a Leaf) -> Option<Self> {
        let is_slight = |side: &'a Option<Json>| match side {
            Some(side) => (is_blank(side) || matches!(side.as_json(), "0" | "false")).then(|| side.as_json()),
            None => Some("null"),
        };
        if leaf.line.is_some() {
            None
        } else if is_move(leaf) {
            Some(Self::Moved { list: leaf.name().rsplit_once('[').map_or("", |(list, _)| list) })
        } else if leaf.unknown {
            Some(Self::Unknown { is_set_by_code: leaf.set_by == Some(SetBy::Code) })
        } else if leaf.sensitive || leaf.path == leaf.attribute() && is_slight(&leaf.after).is_none() {
            None
        } else if let Some((old, new)) = is_slight(&leaf.before).zip(is_slight(&leaf.after)) {
            Some(Self::Slight { old, new })
                .filter(|_| !ends_in_brackets(&leaf.path) && !crate::tags::is_tag(&leaf.path))
        } else {
            Some(Self::Repeated { field: field_of(leaf), old: leaf.before.as_ref(), new: leaf.after.as_ref() })
        }
    }

    /// Fewer values than this are edits of their own.
    pub fn fewest(&self) -> usize {
        match self {
            Self::Moved { .. } => 1,
            Self::Unknown { .. } | Self::Slight { .. } => 4,
            Self::Repeated { .. } => 6,
        }
    }
}

/// What the same member of any element or key of an attribute has in common: that attribute, and the member's name.
pub fn field_of(leaf: &Leaf) -> [&str; 2] {
    [attribute(&leaf.path), without_last_position(last_name(&leaf.path))]
}

/// Whether a leaf is an element that only goes to another position.
pub fn is_move(leaf: &Leaf) -> bool {
    leaf.note == Some(LeafNote::Order)
        && leaf.line.is_none()
        && leaf.before == leaf.after
        && ends_in_brackets(&leaf.path)
}

/// What each element of a list is called, if all of them are objects with a name of their own.
pub fn element_names(list: &Json) -> Option<Vec<String>> {
    let index = Index::new(list.as_json()).ok()?;
    let elements = Vec::from_iter(index.root(list.as_json()).items());
    let roles = [Role::ElementTitle, Role::ElementName, Role::Prose, Role::ElementNumber];
    let preferred = roles.into_iter().flat_map(Role::paths).map(|key| (*key).into());
    let names_by = |key: std::borrow::Cow<'_, str>| {
        let name = |element: &Node<'_>| {
            let name = element.get(&key).filter(|name| matches!(name.kind(), Kind::String | Kind::Number))?;
            Some(name.as_str().unwrap_or(name.raw().into()).into_owned())
        };
        let names = elements.iter().map(name).collect::<Option<Vec<_>>>()?;
        (foldhash::HashSet::from_iter(&names).len() == names.len()).then_some(names)
    };
    preferred.chain(elements.first()?.members().map(|(key, _)| key.text())).find_map(names_by)
}
