//! What the first pass over a run's plans learns, so that the second looks only for what another root makes worth it.

use std::collections::BTreeSet;

use aho_corasick::AhoCorasick;
use foldhash::HashSet;
use terragucci_catalog::{Class, Kind, ResourceType, Role};
use terragucci_model::address::parts;
use terragucci_model::json::Node;

use super::{Opaque, Verb};

#[derive(Default)]
pub(crate) struct Survey {
    plans: usize,
    /// The ids that no object will have any more.
    destroyed_ids: BTreeSet<String>,
    deleted_types: HashSet<String>,
    created_types: HashSet<String>,
}

impl Survey {
    pub fn of(plan: Node<'_>) -> Self {
        let mut survey = Self { plans: 1, ..Self::default() };
        for entry in plan.items_of("resource_changes") {
            let [change, r#type, address] = entry.pick(["change", "type", "address"]);
            let Some(verb) = change.and_then(Verb::of).filter(|verb| !matches!(verb, Verb::NoOp | Verb::Update)) else {
                continue;
            };
            let address = address.map(Node::text).unwrap_or_default();
            let r#type = r#type.and_then(Node::as_str).unwrap_or_else(|| parts(&address).r#type.into());
            let before = change.and_then(|change| change.get("before"));
            let ids = before.into_iter().flat_map(|before| before.pick_all(Role::Id.paths())).flatten().map(Opaque::of);
            let destroyed = destroyed_ids(&ResourceType::of(&r#type), verb, ids);
            survey.destroyed_ids.extend(destroyed.into_iter().map(|id| id.0.into_owned()));
            match verb {
                Verb::Delete => survey.deleted_types.insert(r#type.into()),
                Verb::Create => survey.created_types.insert(r#type.into()),
                _ => continue,
            };
        }
        survey
    }

    pub fn merge(&mut self, other: Self) {
        self.plans += other.plans;
        self.destroyed_ids.extend(other.destroyed_ids);
        self.deleted_types.extend(other.deleted_types);
        self.created_types.extend(other.created_types);
    }

    pub fn finish(self) -> CrossRootIds {
        let has_several_roots = self.plans > 1;
        let destroyed = Vec::from_iter(self.destroyed_ids.into_iter().filter(|_| has_several_roots));
        let searcher =
            (!destroyed.is_empty()).then(|| AhoCorasick::new(destroyed.iter().map(|id| format!("\"{id}\""))).ok());
        let moving_types = &self.deleted_types & &self.created_types;
        CrossRootIds { has_several_roots, destroyed, searcher: searcher.flatten(), moving_types }
    }
}

/// What each root is searched for. The ids are not redacted, so its users know them only by number.
pub(crate) struct CrossRootIds {
    pub has_several_roots: bool,
    /// Sorted.
    destroyed: Vec<String>,
    /// Finds each of `destroyed` as a whole JSON string.
    searcher: Option<AhoCorasick>,
    /// The types that the run both destroys and creates.
    pub moving_types: HashSet<String>,
}

impl CrossRootIds {
    /// The number of an id that the run destroys.
    pub fn number_of(&self, id: &Opaque<'_>) -> Option<usize> {
        self.destroyed.binary_search_by(|known| known.as_str().cmp(&id.0)).ok()
    }

    /// The numbers of those that are among an object's values.
    pub fn named_in(&self, object: &Opaque<'_>) -> Vec<usize> {
        self.searcher
            .iter()
            .flat_map(|searcher| searcher.find_iter(&*object.0))
            .map(|hit| hit.pattern().as_usize())
            .collect()
    }
}

/// Such as `sg-0a1b2c3d`, or an ARN that ends in a generated id. A successor gets another.
fn is_generated(id: &str) -> bool {
    let last = id.rsplit(['-', '/']).next().unwrap_or_default();
    last.len() >= 8 && last.len() < id.len() && last.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Those of an object's ids that no other object in any account has.
pub(crate) fn unique_ids<'a>(r#type: &ResourceType, ids: impl Iterator<Item = Opaque<'a>>) -> Vec<Opaque<'a>> {
    if !r#type.is(Kind::Cloud) || r#type.is(Kind::BorrowsId) {
        return Vec::new();
    }
    let is_unique = |id: &str| {
        Class::GlobalIdStart.values().iter().any(|start| id.starts_with(start))
            || (r#type.is(Kind::GeneratesIds) && is_generated(id))
            || (r#type.is(Kind::IdIsGlobalName) && id.len() >= 8)
    };
    let mut ids = Vec::from_iter(ids.filter(|id| id.satisfies(is_unique)));
    ids.dedup();
    ids
}

/// Those of them that no object will have once `verb` is done to it.
pub(crate) fn destroyed_ids<'a>(
    r#type: &ResourceType,
    verb: Verb,
    ids: impl Iterator<Item = Opaque<'a>>,
) -> Vec<Opaque<'a>> {
    match verb {
        Verb::Delete => unique_ids(r#type, ids),
        Verb::DeleteThenCreate | Verb::CreateThenDelete => {
            unique_ids(r#type, ids.filter(|id| id.satisfies(is_generated)))
        }
        _ => Vec::new(),
    }
}
