use super::{Json, Place};

open_enum! {
    /// How much a finding matters. `high` means that a careful engineer would stop the merge to ask.
    pub enum Severity { High = "high", Medium = "medium", Low = "low", }
}

open_enum! {
    /// Whether a changed policy, binding or firewall allows something new, only less, or the same.
    pub enum Access { Unknown = "unknown", Wider = "wider", Narrower = "narrower", Same = "same", }
}

open_enum! {
    /// What makes a finding graver, lighter or doubtful.
    pub enum Circumstance {
        GuardDestroyed = "guard-destroyed", DeletedOutside = "deleted-outside",
        DestroyedFirst = "destroyed-first", SuccessorEmpty = "successor-empty",
        FinalSnapshot = "final-snapshot", NoFinalSnapshot = "no-final-snapshot",
        WithContents = "with-contents", MustBeEmpty = "must-be-empty",
        MaybeSameObject = "maybe-same-object", MovedToOtherRoot = "moved-to-other-root",
        ValueUnknown = "value-unknown", PortsUnknown = "ports-unknown", AccountUnknown = "account-unknown",
        ProbablyNoWider = "probably-no-wider", NotInProduction = "not-in-production",
    }
}

open_enum! {
    /// What a grant allows: a policy's actions, a binding's role, or a firewall's traffic.
    pub enum GrantKind { Actions = "actions", Role = "role", Inbound = "inbound", Outbound = "outbound", }
}

record! {
    /// One thing that a policy, a binding or a firewall allows.
    #[derive(Eq, Hash)]
    pub struct Grant {
        pub kind: GrantKind,
        /// The actions, the role or the protocol.
        pub allows: Vec<String>,
        /// A port or a range. Absent for all.
        pub ports: Option<String> = default,
        /// A policy's resource, a binding's scope, or the machines at a firewall's own end.
        pub resource: Option<String> = default,
        /// Who is allowed, or a firewall's other end.
        pub principal: Option<String> = default,
        pub conditional: bool = default,
    }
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
        /// What it names: the name or id of the object, or each of `grants` in words.
        pub items: Vec<String> = default,
        /// Its `circumstances` and `unlisted`, in words.
        pub notes: Vec<String> = default,
        pub circumstances: Vec<Circumstance> = default,
        /// What is newly allowed, or where `access` is `narrower`, what is taken away or denied.
        pub grants: Vec<Grant> = default,
        /// How many more grants there are than are listed.
        pub unlisted: u64 = default,
        pub moved: Option<MovedBlock> = default,
        /// For a shifted `count`: the blocks that keep each object, once a `for_each` has their names as its keys.
        pub moves: Vec<MovedBlock> = default,
        /// The other objects that it concerns. The address is empty for one that does not change.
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
