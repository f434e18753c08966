use super::{Action, Counts, Hole, Leaf, Severity};

pub const VERDICT_SCHEMA: &str = "terragucci.verdict/v1";

record! {
    /// What a reviewer must know of a report, in short. With a query, the items and counts are of what that selects.
    pub struct Verdict {
        pub schema: String,
        /// The first sentence of the note.
        pub headline: String,
        /// Whether the default gate would hold a root, a root has failed, or a create or update has no values to judge.
        pub risky: bool,
        pub roots: u64,
        /// The changes by action. Zeros are left out.
        pub counts: Counts,
        /// The gravest first.
        pub items: Vec<VerdictItem>,
        pub not_judged: NotJudged,
    }
}

record! {
    /// One thing to check.
    pub struct VerdictItem {
        /// That of its gravest finding. A destroy or an outlier without one is `medium`.
        pub severity: Severity,
        /// As the note says it.
        pub text: String,
        /// Those of its findings.
        pub rules: Vec<String>,
        /// At most 10.
        pub places: Vec<VerdictPlace>,
        pub place_count: u64,
        /// At most 10 of the values that it is about, as its first place has them.
        pub values: Vec<Leaf>,
        pub cure: String,
    }
}

record! {
    /// One object of one root.
    pub struct VerdictPlace {
        pub root: String,
        pub address: String,
        /// Absent where the root lacks a change that its peers have.
        pub action: Option<Action> = default,
        /// The object's real name or id.
        pub name: Option<String> = default,
        /// `file:line`.
        pub source: Option<String> = default,
    }
}

record! {
    /// What the items say nothing of. It is of the whole report, whatever the query.
    pub struct NotJudged {
        pub failed: Vec<RootCause>,
        /// The roots whose plans are incomplete or have no values, or that have no plan yet.
        pub partial: Vec<RootCause>,
        /// The changes that could not be read.
        pub holes: Vec<Hole>,
        /// By type, the changes of a kind that the rules do not know.
        pub unknown_types: Counts,
    }
}

record! {
    /// A root, and why it is listed.
    pub struct RootCause {
        pub root: String,
        pub cause: String,
    }
}
