use super::{Action, Fold, Leaf, Remark};

record! {
    /// The units that make the same change, once their own names are taken out.
    pub struct Group {
        /// 12 hex digits. It depends on no secret and on no order of input.
        pub id: String,
        /// For instances, their address without instance keys.
        pub resource: Option<String> = default,
        /// Root paths or instance addresses, sorted.
        pub units: Vec<String>,
        /// Its one unit changes as no other does.
        pub outlier: bool,
        pub no_changes as "noChanges": bool,
        pub changes: Vec<SummaryChange>,
        /// The baseline, if this group makes its every change and more. That is the first group with changes, of the
        /// report or for instances of the resource.
        pub extends: Option<String> = default,
        /// What it does beyond that group.
        pub plus: Vec<SummaryChange> = default,
        /// Destroys and replacements, over all its units.
        pub destroys: u64,
        /// The attributes whose values hold a unit's own name.
        pub varies: Vec<Varies>,
        /// Extension: it changes hidden values, which were not compared between its units.
        pub uncompared: bool = default in extensions,
        pub fold: Fold,
        /// Why the group is open.
        pub why: Vec<String>,
    }
}

record! {
    /// One line of a group, without values.
    pub struct SummaryChange {
        pub line: String,
        pub action: Action,
        /// How often one unit makes it.
        pub count: u64,
        /// The baseline, if it makes this change with other values.
        pub differs_from as "differsFrom": Option<String> = default,
        /// The attributes in which it differs.
        pub differs_in as "differsIn": Option<Vec<String>> = default,
    }
}

record! {
    /// Attributes of one address that differ between the units of a group.
    pub struct Varies {
        pub address: String,
        pub paths: Vec<String>,
    }
}

open_enum! {
    /// What an entry is about. On a host: an `event` of a resource, a `skip` of one, or how the `run` ended.
    pub enum Subject {
        Resource = "resource", Output = "output", Invocation = "invocation", Deferred = "deferred", Hole = "hole",
        Event = "event", Skip = "skip", Run = "run",
    }
}

record! {
    /// One thing that a unit does, in the one form that is grouped, compared and shown.
    #[derive(Eq, Hash)]
    pub struct Entry {
        pub subject: Subject,
        /// An output's is `output.<name>`.
        pub address: String,
        pub deposed: Option<String> = default,
        pub r#type as "type": String,
        pub action: Action,
        /// What else sets it apart, in words: a move, an import, a reason, a trigger, an outcome.
        pub remarks: Vec<Remark> = default,
        pub leaves: Vec<Leaf> = default,
    }
}

impl Entry {
    /// Whether it changes a resource, in a plan or on a host.
    pub fn is_resource(&self) -> bool {
        matches!(self.subject, Subject::Resource | Subject::Event)
    }

    /// Whether it destroys or replaces a resource.
    pub fn destroys(&self) -> bool {
        self.is_resource() && self.action.destroys()
    }
}

record! {
    /// How two sides treat one address. With only `new` the entry is added; with only `old` it is dropped.
    #[derive(Eq, Hash)]
    pub struct Difference {
        /// Where both sides have the entry, each holds only the leaves that the other lacks.
        pub old: Option<Entry> = default,
        pub new: Option<Entry> = default,
    }
}
