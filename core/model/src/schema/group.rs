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
        /// The group whose every change this one makes too.
        pub extends: Option<String> = default,
        /// What it does beyond that group.
        pub plus: Vec<SummaryChange> = default,
        /// Destroys and replacements, over all its units.
        pub destroys: u64,
        /// The attributes whose values hold a unit's own name.
        pub varies: Vec<Varies>,
        /// Extension: the change of two or more units, with a placeholder such as `‹name›` where their names stand.
        /// The change of a single unit is found on its root.
        pub diff: Vec<Entry> = default in extensions,
        /// Extension: how it differs from the group that it most resembles.
        pub near: Option<NearMiss> = default in extensions,
        /// Extension: the position of its family in `families`.
        pub family: Option<u64> = default in extensions,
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
        /// The group that makes this change with other values.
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
    /// How a group differs from a larger one.
    pub struct NearMiss {
        /// The id of the larger group.
        pub group: String,
        /// `old` is the larger group's side and `new` this group's, both with this group's names.
        pub differences: Vec<Difference>,
        /// How many more differences there are than are listed.
        pub unlisted: u64 = default,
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

record! {
    /// Groups that change the same leaves to different values.
    pub struct Family {
        /// The change that they share. A leaf that is a column has no values here.
        pub diff: Vec<Entry>,
        /// The leaves whose values differ.
        pub columns: Vec<Column>,
        /// One per group, rare values first.
        pub rows: Vec<FamilyRow>,
    }
}

record! {
    /// A leaf that differs within a family.
    pub struct Column {
        pub address: String,
        pub path: String,
        /// The position of the entry in the family's diff.
        pub entry: u64,
        /// The position of the leaf in that entry. Without it, the column holds the entry's remarks.
        pub leaf: Option<u64> = default,
    }
}

record! {
    /// The values of one group of a family.
    pub struct FamilyRow {
        pub group: String,
        /// The change in each column, in words.
        pub values: Vec<String>,
        /// The columns in which most units have another value.
        pub rare: Vec<u64> = default,
    }
}
