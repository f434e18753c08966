use super::{Fold, Json, Step, is_false, present};

words! {
    /// What happens to a resource or an output.
    pub enum Action {
        NoOp = "no-op", Create = "create", Update = "update", Replace = "replace", Delete = "delete", Read = "read",
        Forget = "forget",
    }
}

impl Action {
    /// Whether an existing object is destroyed.
    pub fn destroys(&self) -> bool {
        matches!(self, Self::Delete | Self::Replace)
    }
}

words! {
    /// A kind of update that is folded: it touches only tags, only a description, or only unknown values.
    pub enum ChangeKind { Tags = "tags", Description = "description", Unknown = "unknown", }
}

words! {
    /// What became of a change in an apply. `interrupted` started and has no recorded end.
    pub enum Outcome {
        Applied = "applied", Failed = "failed", Interrupted = "interrupted", NotStarted = "not-started",
    }
}

record! {
    /// The change to one resource instance.
    pub struct Change {
        pub address: String,
        pub r#type: String,
        pub action: Action,
        /// `in-place`; `destroy` when the old object goes first; `replace` when the new one comes first.
        pub disruption: Option<String>,
        /// The key of an object left by a failed replacement.
        pub deposed: Option<String>,
        pub module: Option<String>,
        pub index: Option<Step>,
        /// Extension: where the instance moves from.
        pub previous_address: Option<String>,
        /// Extension: a create that forgets the object it succeeds.
        #[serde(default, skip_serializing_if = "is_false")]
        pub forgets: bool,
        /// Extension: why the binary chose the action, in words.
        pub reason: Option<String>,
        /// Extension.
        pub outcome: Option<Outcome>,
        /// The top-level attributes that change, by name. Only a create, update or replace has any.
        pub attributes: Vec<Attribute>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub replace_paths: Vec<Vec<Step>>,
        /// The id that is imported; empty when there is none to show.
        pub importing: Option<String>,
        /// The changed attributes that version a write-only value.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub write_only: Vec<String>,
        pub kind: Option<ChangeKind>,
        pub fold: Fold,
        /// Why it is highlighted.
        pub why: Option<String>,
    }
}

record! {
    /// A top-level attribute that changes.
    pub struct Attribute {
        /// Its name.
        pub path: String,
        /// Absent when null or sensitive.
        pub before: Option<Json>,
        /// Absent when null, sensitive or unknown.
        pub after: Option<Json>,
        /// Some part is known only after apply.
        #[serde(default, skip_serializing_if = "is_false")]
        pub unknown: bool,
        /// Some part is hidden.
        #[serde(default, skip_serializing_if = "is_false")]
        pub sensitive: bool,
        #[serde(default, rename = "forcesReplacement", skip_serializing_if = "is_false")]
        pub forces_replacement: bool,
        /// Extension: each place inside it that changes.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub leaves: Vec<Leaf>,
    }
}

words! {
    /// What happens to a leaf.
    pub enum Op { Change = "change", Add = "add", Remove = "remove", }
}

words! {
    /// What alone changed in a leaf; or `too-large`: the value was not aligned, and is shown whole.
    pub enum LeafNote {
        Order = "order", Whitespace = "whitespace", LineEnds = "line-ends", Formatting = "formatting",
        Marking = "marking", TooLarge = "too-large",
    }
}

record! {
    /// One changed place in a value.
    #[derive(Eq, Hash)]
    pub struct Leaf {
        /// From the attribute down, as in `ingress[0].cidr_blocks` or `tags["a.b"]`. A position is the new one,
        /// or for a removal the old one.
        pub path: String,
        /// The path runs through a string that holds JSON.
        #[serde(default, skip_serializing_if = "is_false")]
        pub in_json: bool,
        /// The leaf is this line, from 1, of a string.
        pub line: Option<u64>,
        pub op: Op,
        #[serde(default, deserialize_with = "present")]
        pub before: Option<Json>,
        #[serde(default, deserialize_with = "present")]
        pub after: Option<Json>,
        /// The new value is known only after apply.
        #[serde(default, skip_serializing_if = "is_false")]
        pub unknown: bool,
        /// The value is hidden, whole (no `before` or `after`) or in part (the marker stands in them).
        #[serde(default, skip_serializing_if = "is_false")]
        pub sensitive: bool,
        #[serde(default, rename = "forcesReplacement", skip_serializing_if = "is_false")]
        pub forces_replacement: bool,
        pub note: Option<LeafNote>,
    }
}

record! {
    /// A root module output that changes.
    pub struct Output {
        pub name: String,
        pub action: Action,
        /// Absent when null or sensitive.
        pub before: Option<Json>,
        /// Absent when null, sensitive or unknown.
        pub after: Option<Json>,
        #[serde(default, skip_serializing_if = "is_false")]
        pub unknown: bool,
        #[serde(default, skip_serializing_if = "is_false")]
        pub sensitive: bool,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub leaves: Vec<Leaf>,
    }
}

record! {
    /// An action that an apply triggers.
    pub struct Invocation {
        pub address: String,
        pub r#type: String,
        /// The resource whose change triggers it. Absent when it is invoked directly.
        pub trigger: Option<String>,
        /// Such as `AfterUpdate`.
        pub event: Option<String>,
        /// Why it is put off to a later plan.
        pub deferred: Option<String>,
        /// Its configuration.
        pub attributes: Vec<Attribute>,
    }
}
