use std::collections::BTreeMap;

use super::{
    Action, Blast, Cost, Edit, Finding, Fleet, Group, NamedOutcome, Outlier, Policy, Root, Severity, Step, Timings,
    Wave,
};

/// The value of a report's `schema`.
pub const REPORT_SCHEMA: &str = "terragucci.report/v1";

/// What stands in the place of a hidden value.
pub const MARKER: &str = "(sensitive, redacted by terragucci)";

/// How many entries take each action.
pub type Counts = BTreeMap<String, u64>;

open_enum! {
    /// Whether digests are taken after redaction, before it as upstream takes them, or before it under a key.
    pub enum DigestKind { Redacted = "redacted", Upstream = "upstream", Keyed = "keyed", }
}

record! {
    /// One run over one or many roots.
    pub struct Report {
        /// `terragucci.report/v1`. A minor version only adds.
        pub schema: String,
        /// The minor version it was written with.
        pub minor: u32,
        /// The version of the extension fields. Without it they are not interpreted.
        pub extensions: Option<u32> = default in extensions,
        pub run: Run,
        /// Extension: how the digests were taken. Without it, the exact digests also cover untouched attributes.
        pub digests: Option<DigestKind> = default in extensions,
        /// Extension: tells one key of the digests from another.
        pub digest_key_id: Option<String> = default in extensions,
        /// The set digest over every root's plan digest.
        pub change_set: String,
        pub unit: Unit,
        /// How many members or instances there are.
        pub units: u64,
        /// Entries by action, over the roots whose plan can apply.
        pub totals: Counts,
        /// Extension: why changes deserve a person, the gravest first. Absent if the writer did not judge them.
        pub findings: Option<Vec<Finding>> = default in extensions,
        /// Extension: the types whose purpose is not known, each with the number of its changes.
        pub unknown_types: Counts = default in extensions,
        /// Extension: each edit once, the rare before the common, and the quiet ones last.
        pub edits: Option<Vec<Edit>> = default in extensions,
        /// Extension: the places that depart from their peers.
        pub outliers: Vec<Outlier> = default in extensions,
        pub groups: Vec<Group>,
        /// Sorted by path.
        pub roots: Vec<Root>,
        pub waves: Vec<Wave>,
        /// Every refusal, destroy, replacement, forget and import, in that order.
        pub named: Vec<Named>,
        /// What could not be read.
        pub holes: Vec<Hole>,
        pub redaction: Redaction,
        /// Terragrunt dependencies that would have read `mock_outputs`.
        pub mock_reads: Vec<MockRead> = default,
        /// Roots that can plan only after others have applied.
        pub deferred: Vec<Deferred> = default,
        pub policy: Option<Policy> = default,
        pub blast: Option<Blast> = default,
        /// Advice. Absent when tips are off.
        pub tips: Option<Vec<Tip>> = default,
        pub cost: Option<Cost> = default,
        pub timings: Option<Timings> = default,
        pub intent: Option<Intent> = default,
        /// Extension: what a reviewer must know of how the run was made, such as changed code that no plan covers.
        pub notices: Vec<String> = default in extensions,
        /// Extension: in a report on hosts, the fleet as a whole.
        pub openvox: Option<Fleet> = default in extensions,
        /// Extension: the redacted values that each changed object has before its change.
        pub objects: Vec<PackedObjects> = default in extensions,
    }
}

record! {
    /// The objects of the roots from `first` to `last`. One root's may be spread over several of these.
    pub struct PackedObjects {
        pub first: String,
        pub last: String,
        /// Base64 of zlib of lines of JSON, each `[root, address, deposed key or null, values]`.
        pub lines: String,
    }
}

open_enum! {
    /// What the groups count: roots, or the instances of a report's only root.
    pub enum Unit { Member = "member", Instance = "instance", }
}

open_enum! {
    /// The kind of run.
    pub enum Stage { Plan = "tf-plan", Apply = "tf-apply", Drift = "tf-drift", }
}

open_enum! {
    /// Whether a reader sees something without asking for it.
    pub enum Fold { Folded = "folded", Open = "open", }
}

record! {
    /// Where and when the run happened.
    pub struct Run {
        /// `host/path` of the repository, or the name of its folder.
        pub project: String,
        /// The full hash, or `unknown`.
        pub commit: String,
        /// The target branch.
        pub base: Option<String> = default,
        pub stage: Stage,
        /// The wave that a `tf-apply` report is for.
        pub wave: Option<u32> = default,
        /// Which job of a split wave this is, from 1.
        #[cfg_attr(feature = "json-schema", schemars(range(min = 1)))]
        pub share: Option<u32> = default,
        pub binary: String,
        pub runtime: String,
        /// UTC, with milliseconds.
        pub started: String,
        pub finished: String,
        /// The version of the writer.
        pub terragucci: Option<String> = default,
        pub job_url: Option<String> = default,
        pub commit_url: Option<String> = default,
        /// The number of the pull or merge request.
        pub pull_request: Option<String> = default,
        pub pull_request_url: Option<String> = default,
        /// Where this report's page is served.
        pub report_url: Option<String> = default,
        pub trace_id: Option<String> = default,
        pub trace_url: Option<String> = default,
        /// Extension: the author of the commit, as git has it.
        pub author: Option<String> = default in extensions,
        /// Extension: who started the job.
        pub started_by: Option<String> = default in extensions,
        /// Extension: in a check for drift that left roots out, the globs of those that it covers.
        pub only_roots: Vec<String> = default in extensions,
        /// Extension: `openvox` when the roots are hosts, and their changes what OpenVox or Puppet runs did.
        pub source: Option<String> = default in extensions,
    }
}

open_enum! {
    /// Why something is named.
    pub enum NamedAction {
        Refused = "refused", Delete = "delete", Replace = "replace", Forget = "forget", Import = "import",
    }
}

record! {
    /// A failed root, or a change that is never folded.
    pub struct Named {
        pub root: String,
        pub address: Option<String> = default,
        pub r#type as "type": Option<String> = default,
        pub action: NamedAction,
        pub deposed: Option<String> = default,
        /// Extension: the object's real name or id.
        pub object_name: Option<String> = default in extensions,
        /// Extension: the address of the change that this one follows from.
        pub caused_by: Option<String> = default in extensions,
        /// Extension: as in its change.
        pub routine: bool = default in extensions,
        /// The attributes that force a replacement.
        pub replace_paths: Vec<Vec<Step>> = default,
        /// A failed root's error, or why the binary chose the action.
        pub reason: Option<String> = default,
        /// Extension.
        pub openvox: Option<NamedOutcome> = default in extensions,
    }
}

record! {
    /// Something in a root whose change could not be read.
    pub struct Hole {
        pub root: String,
        pub address: String,
        pub r#type as "type": Option<String> = default,
        pub reason: String,
    }
}

record! {
    /// What redaction did.
    pub struct Redaction {
        #[cfg_attr(feature = "json-schema", schemars(extend("const" = MARKER)))]
        pub marker: String,
        /// In how many places of the stored plans a secret was replaced.
        pub values: u64,
    }
}

open_enum! {
    /// Why a dependency would have given mock outputs.
    pub enum MockReason {
        NoOutputs = "no-outputs", Partial = "partial", SkipOutputs = "skip-outputs", Disabled = "disabled",
    }
}

record! {
    /// A Terragrunt dependency that would have read `mock_outputs`.
    pub struct MockRead {
        pub unit: String,
        pub dependency: String,
        pub upstream: String,
        pub reason: MockReason,
        /// For `partial`, the outputs that are missing.
        pub keys: Vec<String> = default,
    }
}

record! {
    /// A root that waits for others to apply.
    pub struct Deferred {
        pub unit: String,
        pub after: Vec<String>,
        pub why: String,
        /// Whether `roots` holds a provisional plan of it.
        pub previewed: bool,
    }
}

record! {
    /// A piece of advice.
    pub struct Tip {
        pub rule: String,
        pub root: Option<String> = default,
        pub message: String,
        /// The rule's documentation.
        pub url: String,
    }
}

record! {
    /// Whether the pull request's text admits its destroys and replacements.
    pub struct Intent {
        /// `confident`, `not-confident` or `unavailable`.
        pub status: String,
        pub flagged: bool,
        pub decision: String,
        pub probability: Option<f64> = default,
        pub threshold: Option<f64> = default,
        pub model: Option<String> = default,
        pub state_digest: String,
        /// What the text leaves out.
        pub unmentioned: Vec<String>,
    }
}

impl Report {
    /// The root with this path.
    pub fn root(&self, path: &str) -> Option<&Root> {
        let sorted = self.roots.binary_search_by(|root| crate::json::code_unit_order(&root.path, path));
        sorted.ok().map(|at| &self.roots[at]).or_else(|| self.roots.iter().find(|root| root.path == path))
    }

    pub fn findings(&self) -> &[Finding] {
        self.findings.as_deref().unwrap_or_default()
    }

    pub fn high_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings().iter().filter(|finding| finding.severity == Severity::High)
    }

    /// Whether it says of any change what an apply did with it.
    pub fn has_outcomes(&self) -> bool {
        self.roots.iter().flat_map(|root| &root.changes).any(|change| change.outcome.is_some())
    }

    /// The total for one action.
    pub fn total(&self, action: &Action) -> u64 {
        self.totals.get(action.as_str()).copied().unwrap_or(0)
    }
}

impl Run {
    /// The project, unless the writer did not know it.
    pub fn known_project(&self) -> Option<&str> {
        Some(self.project.as_str()).filter(|project| !matches!(*project, "" | "unknown"))
    }
}

impl Named {
    pub fn destroys(&self) -> bool {
        matches!(self.action, NamedAction::Delete | NamedAction::Replace)
    }

    /// `root: address`, as an index row and the check of a pull request's description list it.
    pub fn with_root(&self) -> String {
        format!("{}: {}", self.root, self.address.as_deref().unwrap_or_default())
    }
}
