use super::{Access, Fold, HighlightReason, Json, PropertyEvent, Remark, ResourceRun, Shared, Step};

open_enum! {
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

    /// Whether an object gets values, which must be known to judge it.
    pub fn sets_values(&self) -> bool {
        matches!(self, Self::Create | Self::Update | Self::Replace)
    }
}

open_enum! {
    /// A kind of update that is folded: it touches only tags, only a description, or only unknown values.
    pub enum ChangeKind { Tags = "tags", Description = "description", Unknown = "unknown", }
}

open_enum! {
    /// What became of a change in an apply. `interrupted` started and has no recorded end. `not-needed` turned
    /// out to change nothing, once its unknown values were known.
    /// `pending` is what a host's noop run would do, and `audited` what a run only saw.
    pub enum Outcome {
        Applied = "applied", Failed = "failed", Interrupted = "interrupted", NotStarted = "not-started",
        NotNeeded = "not-needed",
        Pending = "pending", Audited = "audited",
    }
}

record! {
    /// The change to one resource instance.
    pub struct Change {
        pub address: String,
        pub r#type as "type": String,
        pub action: Action,
        /// `in-place`; `destroy` when the old object goes first; `replace` when the new one comes first.
        pub disruption: Option<String> = default,
        /// The key of an object left by a failed replacement.
        pub deposed: Option<String> = default,
        pub module: Option<String> = default,
        pub index: Option<Step> = default,
        /// Extension: the real name or id of an object that is destroyed, replaced or forgotten.
        pub object_name: Option<String> = default in extensions,
        /// Extension: where the instance moves from.
        pub previous_address: Option<String> = default in extensions,
        /// Extension: a create that forgets the object it succeeds.
        pub forgets: bool = default in extensions,
        /// Extension: why the binary chose the action, in words.
        pub reason: Option<Remark> = default in extensions,
        /// Extension: for a replacement or an update that another change forces, or the destroy of a part with its
        /// owner, the address of the change that starts the chain.
        pub caused_by: Option<String> = default in extensions,
        /// Extension: a destroy or a replacement that happens in the course of things, and holds no wave under `on-risk`.
        pub routine: bool = default in extensions,
        /// Extension: the attributes in which it overwrites an edit that was made outside Terraform.
        pub undoes: Vec<String> = default in extensions,
        /// Extension: it creates again an object that was deleted outside Terraform.
        pub vanished: bool = default in extensions,
        /// Extension: for a policy, a binding or a firewall.
        pub access: Option<Access> = default in extensions,
        /// Extension: `file:line` of its block, from the top of the git repository.
        pub source: Option<String> = default in extensions,
        /// Extension.
        pub outcome: Option<Outcome> = default in extensions,
        /// The top-level attributes that change, by name. Only a create, update or replace has any.
        pub attributes: Vec<Attribute>,
        /// Extension: the known arguments of a data source that is read at apply.
        pub arguments: Vec<Attribute> = default in extensions,
        pub replace_paths: Vec<Vec<Step>> = default,
        /// The id that is imported; empty when there is none to show.
        pub importing: Option<String> = default,
        /// The changed attributes that version a write-only value.
        pub write_only: Vec<String> = default,
        pub kind: Option<ChangeKind> = default,
        pub fold: Fold,
        /// Why it is highlighted.
        pub why: Option<HighlightReason> = default,
        /// Extension.
        pub openvox: Option<Box<ResourceRun>> = default in extensions,
    }
}

impl Change {
    /// `deed` is an action, `import` or `move`.
    pub fn does(&self, deed: &str) -> bool {
        match deed {
            "import" => self.importing.is_some(),
            "move" => self.previous_address.is_some(),
            "forget" => self.forgets || self.action == Action::Forget,
            _ => self.action.as_str() == deed,
        }
    }

    /// What became of it, in an apply or in a host's run.
    pub fn result(&self) -> Option<&Outcome> {
        self.outcome.as_ref().or(self.openvox.as_ref().map(|run| &run.outcome))
    }
}

pub type Attribute = Shared<AttributeFields>;

record! {
    /// A top-level attribute that changes.
    #[derive(Eq, Hash)]
    pub struct AttributeFields {
        /// Its name.
        pub path: String,
        /// Absent when null or sensitive.
        pub before: Option<Json> = default,
        /// Absent when null, sensitive or unknown.
        pub after: Option<Json> = default,
        /// Some part is known only after apply.
        pub unknown: bool = default,
        /// Some part is hidden.
        pub sensitive: bool = default,
        pub forces_replacement as "forcesReplacement": bool = default,
        /// Extension: each place inside it that changes.
        pub leaves: Vec<Leaf> = default in extensions,
        /// Extension.
        pub openvox: Option<Box<PropertyEvent>> = default in extensions,
    }
}

open_enum! {
    /// What happens to a leaf.
    pub enum Op { Change = "change", Add = "add", Remove = "remove", }
}

open_enum! {
    /// What alone changed in a leaf; `too-large`: the value was not aligned, and is shown whole; or `derived`: an id
    /// that the provider looks up from a name beside it.
    pub enum LeafNote {
        Order = "order", Whitespace = "whitespace", LineEnds = "line-ends", Formatting = "formatting",
        Marking = "marking", TooLarge = "too-large",
        Case = "case",
        Derived = "derived",
    }
}

open_enum! {
    /// How a string was opened to find the leaves in it.
    pub enum Encoding {
        Yaml = "yaml",
        Xml = "xml",
        Base64 = "base64",
        Gzip = "gzip",
    }
}

open_enum! {
    /// Who is behind a new value that is unknown or empty.
    pub enum SetBy { Code = "code", Provider = "provider", }
}

pub type Leaf = Shared<LeafFields>;

record! {
    /// One changed place in a value.
    #[derive(Eq, Hash)]
    pub struct LeafFields {
        /// From the attribute down, as in `ingress[0].cidr_blocks` or `tags["a.b"]`. A position is the new one,
        /// or for a removal the old one.
        pub path: String,
        /// The path with list elements by their names, as in `ingress[tcp 5432].cidr_blocks[]`. `[]` is a plain value
        /// that is added or removed. Absent when it would equal `path`.
        pub label: Option<String> = default,
        pub decoded: Option<Encoding> = default,
        /// For a line: the lines that enclose it, or else the one before it.
        pub context: Option<String> = default,
        /// The path runs through a string that holds JSON.
        pub in_json: bool = default,
        /// The leaf is this line, from 1, of a string.
        pub line: Option<u64> = default,
        pub op: Op,
        pub before: Option<Json> = default or null,
        pub after: Option<Json> = default or null,
        /// The new value is known only after apply.
        pub unknown: bool = default,
        /// The value is hidden, whole (no `before` or `after`) or in part (the marker stands in them).
        pub sensitive: bool = default,
        pub forces_replacement as "forcesReplacement": bool = default,
        pub note: Option<LeafNote> = default,
        /// Absent where the plan's configuration does not say.
        pub set_by: Option<SetBy> = default,
    }
}

record! {
    /// A root module output that changes.
    pub struct Output {
        pub name: String,
        pub action: Action,
        /// Absent when null or sensitive.
        pub before: Option<Json> = default,
        /// Absent when null, sensitive or unknown.
        pub after: Option<Json> = default,
        pub unknown: bool = default,
        pub sensitive: bool = default,
        pub leaves: Vec<Leaf> = default,
    }
}

record! {
    /// An action that an apply triggers.
    pub struct Invocation {
        pub address: String,
        pub r#type as "type": String,
        /// The resource whose change triggers it. Absent when it is invoked directly.
        pub trigger: Option<String> = default,
        /// Such as `AfterUpdate`.
        pub event: Option<String> = default,
        /// Why it is put off to a later plan.
        pub deferred: Option<String> = default,
        /// Its configuration.
        pub attributes: Vec<Attribute>,
    }
}

impl LeafFields {
    /// Its path as people read it.
    pub fn name(&self) -> &str {
        self.label.as_deref().unwrap_or(&self.path)
    }

    /// The top-level attribute that it belongs to.
    pub fn attribute(&self) -> &str {
        crate::path::attribute(&self.path)
    }
}
