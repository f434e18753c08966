use super::{Difference, Edit, Finding, Named, Run};

/// The value of a comparison's `schema`.
pub const DIFF_SCHEMA: &str = "terragucci.diff/v1";

record! {
    /// What moved between two reports.
    pub struct Comparison {
        /// `terragucci.diff/v1`.
        pub schema: String,
        pub old: Run,
        pub new: Run,
        /// Every root is the same.
        pub same: bool,
        /// Hidden values may differ even in roots that are the same, as when the reports do not have the same digest key.
        pub uncertain: bool = default,
        /// The roots that fail in the new report and did not in the old. What they would do now is not known.
        pub now_failing: Vec<String> = default,
        /// The findings that only the new report has. Both lists are empty if either report was not judged.
        pub new_findings: Vec<Finding> = default,
        pub gone_findings: Vec<Finding> = default,
        /// Destroys, replacements and forgets that only the new report has.
        pub new_destroys: Vec<Named>,
        /// Those that only the old report has.
        pub gone_destroys: Vec<Named>,
        /// What only the new report does, each edit once. An altered value is in both lists.
        pub new_edits: Vec<Edit> = default,
        /// What only the old report does.
        pub gone_edits: Vec<Edit> = default,
        /// Every root of either report, sorted by path.
        pub roots: Vec<ComparedRoot>,
        /// The changed roots, those that differ alike together.
        pub groups: Vec<AlikeRoots>,
        pub waves: Vec<ComparedWave>,
        /// What limits the comparison, in words.
        pub caveats: Vec<String>,
    }
}

open_enum! {
    /// How a root of the new report relates to the old report.
    pub enum RootStatus { Same = "same", Changed = "changed", Added = "added", Removed = "removed", }
}

record! {
    /// One root in both reports, or in one.
    pub struct ComparedRoot {
        pub path: String,
        pub status: RootStatus,
        /// What differs besides its changes, in words.
        pub notes: Vec<String> = default,
        pub differences: Vec<Difference> = default,
        /// The digests differ, but nothing that the reports show does.
        pub hidden_only: bool = default,
    }
}

record! {
    /// Roots that differ in the same way, once their own names are taken out.
    pub struct AlikeRoots {
        pub status: RootStatus,
        pub roots: Vec<String>,
        pub notes: Vec<String>,
        /// With a placeholder such as `‹name›` where the roots' names stand.
        pub differences: Vec<Difference>,
    }
}

open_enum! {
    /// Whether an approval of the old wave covers the new one.
    pub enum ApprovalVerdict {
        Unknown = "unknown", Holds = "holds", Void = "void", NotNeeded = "not-needed",
    }
}

record! {
    /// One wave in both reports, or in one.
    pub struct ComparedWave {
        pub number: u32,
        pub approval: ApprovalVerdict,
        pub why: String,
    }
}
