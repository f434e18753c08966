use super::{Action, Leaf, Remark, Subject};

record! {
    /// One thing that a run changes, apart from where it lands: a changed value (it has `path`), or an action on a
    /// whole object (it has `address`). Texts have a placeholder such as `‹name›` where a place's own name stands.
    pub struct Edit {
        /// 12 hex digits. It depends on no secret, no wording and no order of input.
        pub id: String,
        pub subject: Subject,
        /// `update` for every changed value. The replacement of its object is an edit of its own.
        pub action: Action,
        /// The resource type, if all its places have the same.
        pub r#type as "type": Option<String> = default,
        /// The object's address within its module, without instance keys.
        pub address: Option<String> = default,
        /// The changed value's `label`, or else its `path`.
        pub path: Option<String> = default,
        pub quiet: Option<QuietReason> = default,
        /// The new value is each place's own, such as an id.
        pub varies: bool = default,
        /// Many values of each place change in the same way. `path` is the first of theirs.
        pub alike: bool = default,
        /// Those of most of its places.
        pub remarks: Vec<Remark> = default,
        /// The leaves that two or more of its places have, or all those of its only place.
        pub leaves: Vec<Leaf> = default,
        pub places: Vec<Place>,
    }
}

open_enum! {
    /// Why a changed value says little: null, empty and zero in place of each other; a computed value that is not yet
    /// known; another order; or the same JSON written differently.
    pub enum QuietReason {
        Empty = "empty",
        Computed = "computed",
        Order = "order",
        Formatting = "formatting",
    }
}

record! {
    /// Where an edit lands, and what it does there that it does not do everywhere.
    pub struct Place {
        pub root: String,
        pub address: String,
        pub deposed: Option<String> = default,
        /// In the place of the edit's own.
        pub remarks: Option<Vec<Remark>> = default,
        /// The positions of those of the edit's leaves that it has. Without this, it has all of them.
        pub shared: Option<Vec<u64>> = default,
        /// The leaves that only it has, without placeholders.
        pub leaves: Vec<Leaf> = default,
    }
}

open_enum! {
    /// How places depart from their peers: they get another `value`, they get a `rare` edit among widespread ones, or
    /// they are `missing` an edit.
    pub enum OutlierKind {
        Value = "value",
        Rare = "rare",
        Missing = "missing",
    }
}

record! {
    /// A few places that depart in one way from a clear majority.
    pub struct Outlier {
        pub kind: OutlierKind,
        /// The id of the edit that these places get, or that they are missing.
        pub edit: String,
        /// Only their roots and addresses. The address is empty for a root that has no changes at all.
        pub places: Vec<Place>,
        /// For `value`: what these places have. It is absent when a new object leaves the value unset.
        pub leaf: Option<Leaf> = default,
        /// For `value`: what the peers have, unless they leave it unset, and the id of their edit.
        pub usual: Option<Leaf> = default,
        pub usual_edit: Option<String> = default,
        /// The peers have values that all differ, and `usual` is one of them.
        pub varies: bool = default,
        /// How many places have the usual value, or have the edit. For `rare`, how many the widest edit has.
        pub peers: u64,
        /// For `value`, where only a part of it departs, such as an account: that part, and what the peers have there.
        pub part: Option<String> = default,
        pub usual_part: Option<String> = default,
        /// Each peer has there what its own root has in this dimension, such as `account`. `usual_part` is this root's.
        pub own: Option<String> = default,
        /// What the peers' roots have in common with these, such as `prod`.
        pub among: Option<String> = default,
        /// What the roots have in common for which this value or edit is the usual one, such as `staging`.
        pub like: Option<String> = default,
    }
}

impl Place {
    /// Those of its edit's leaves that it has, still with their placeholders.
    pub fn shared_leaves<'a>(&'a self, edit: &'a Edit) -> impl Iterator<Item = &'a Leaf> {
        let all = if self.shared.is_none() { &edit.leaves[..] } else { &[] };
        all.iter().chain(self.shared.iter().flatten().filter_map(|&position| edit.leaves.get(position as usize)))
    }
}
