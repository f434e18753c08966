use super::{Json, Place};

open_enum! {
    /// How much a finding matters. `high` means that a careful engineer would stop the merge to ask.
    pub enum Severity { High = "high", Medium = "medium", Low = "low", }
}

open_enum! {
    /// Whether a changed policy, binding or firewall allows something new, only less, or the same.
    pub enum Access { Unknown = "unknown", Wider = "wider", Narrower = "narrower", Same = "same", }
}

record! {
    /// Why one change deserves a person.
    pub struct Finding {
        /// The id of a built-in rule, or the name of one in the config.
        pub rule: String,
        pub severity: Severity,
        /// The rule's title.
        pub message: String,
        pub root: String,
        pub address: String,
        pub deposed: Option<String> = default,
        /// The value that it is about, as attribute names with dots between them.
        pub path: Option<String> = default,
        pub before: Option<Json> = default,
        pub after: Option<Json> = default,
        pub access: Option<Access> = default,
        /// What it names: each thing that is newly allowed, or the name or id of the object.
        pub items: Vec<String> = default,
        /// Its circumstances, in words.
        pub notes: Vec<String> = default,
        pub moved: Option<MovedBlock> = default,
        /// The objects of other roots that it concerns. The address is empty for one that does not change.
        pub related: Vec<Place> = default,
    }
}

record! {
    /// The arguments of a `moved` block for the root module.
    pub struct MovedBlock {
        pub from: String,
        pub to: String,
    }
}
