//! Where each root of one project stands.

use super::{Mark, RootList};

record! {
    /// What the runs have said of each root. The estate's verdict follows from it.
    pub struct Roots {
        pub schema: String,
        pub roots: Vec<RootRuns>,
        /// The roots that the repository no longer has.
        pub removed: Vec<RootRuns> = default,
        pub repository: Option<RootList> = default,
        /// The roots that had yet to apply, when a job last read the ledger.
        pub due: Option<RootList> = default,
        /// The times of the newest runs that were merged into this, newest first.
        pub merged: Vec<String> = default,
    }
}

record! {
    /// The newest run of each kind that a root took part in. No plan of a pull request counts.
    pub struct RootRuns {
        pub root: String,
        /// An apply that left it nothing to do.
        pub applied: Option<Mark> = default,
        /// An apply that left changes undone, and did not fail for it.
        pub stopped: Option<Stop> = default,
        pub failed: Option<Stop> = default,
        /// When any run last planned it without an error.
        pub planned: Option<String> = default,
        /// A plan or a check for drift that failed for it.
        pub plan_failed: Option<Mark> = default,
        /// When a check last found no drift.
        pub clean: Option<String> = default,
        /// When checks found drift after that: the first time, and the last few.
        pub drifted: Vec<String> = default,
    }
}

record! {
    /// An apply that did not get a root through.
    pub struct Stop {
        pub run: Mark,
        /// It waited for an approval.
        pub at_gate: bool = default,
        /// The ledger had the root as due. A revert can then end the stop.
        pub was_due: bool = default,
        /// A revert has ended it.
        pub reverted: bool = default,
    }
}
