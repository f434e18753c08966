use super::{Outcome, Root};

/// The value of `run.source` in a report on OpenVox or Puppet runs.
pub const OPENVOX_SOURCE: &str = "openvox";

open_enum! {
    /// What a host's run came to. Of several that apply, the first in this list. `missing` sent no report.
    pub enum HostOutcome {
        Missing = "missing", CompileFailed = "compile-failed", Failed = "failed", Silent = "silent", CachedCatalog = "cached-catalog",
        Corrective = "corrective", Changed = "changed", Pending = "pending", Skipped = "skipped",
        Unchanged = "unchanged",
    }
}

record! {
    /// A fleet's runs as a whole.
    pub struct Fleet {
        /// How many hosts had each outcome, in the order of the outcomes.
        pub hosts: Vec<HostCount>,
        /// The sums of the hosts' own metrics, which count the unchanged resources that a run's report leaves out.
        pub resources: ResourceCounts,
        /// What each declaration in the manifests did, by class.
        pub events: Vec<DeclaredEvents>,
        /// Seconds for each phase and resource type, summed over the hosts, the longest first. They overlap.
        pub times: Vec<TimeSpent>,
        /// The start of the window of runs that were taken in, in UTC. Without it, each host's newest.
        pub since: Option<String> = default,
        /// The hosts that have no run in that window, and so are no roots.
        pub left_out: Vec<String> = default,
    }
}

record! {
    /// How many hosts had an outcome.
    pub struct HostCount {
        pub outcome: HostOutcome,
        pub count: u64,
    }
}

record! {
    /// A run's `resources` metric. The counts overlap.
    pub struct ResourceCounts {
        pub total: u64,
        pub changed: u64,
        pub failed: u64,
        pub skipped: u64,
        pub out_of_sync: u64,
        pub restarted: u64,
        pub corrective: u64,
    }
}

record! {
    /// The hosts on which one resource had one outcome.
    pub struct DeclaredEvents {
        pub class: Option<String> = default,
        /// With `‹host›` where the hosts' names stand.
        pub address: String,
        pub file: Option<String> = default,
        pub line: Option<u64> = default,
        pub outcome: Outcome,
        pub hosts: u64,
    }
}

record! {
    /// One of a run's `time` metrics.
    pub struct TimeSpent {
        pub name: String,
        pub seconds: f64,
    }
}

record! {
    /// A host's newest run.
    pub struct HostRun {
        pub outcome: HostOutcome,
        /// As the run's report has it: `failed`, `changed` or `unchanged`.
        pub status: Option<String> = default,
        pub noop: bool,
        pub noop_pending: bool,
        pub corrective: bool,
        pub environment: Option<String> = default,
        /// When it started, in UTC.
        pub time: Option<String> = default,
        pub transaction_uuid: Option<String> = default,
        pub configuration_version: Option<String> = default,
        pub cached_catalog_status: Option<String> = default,
        pub server_used: Option<String> = default,
        pub report_format: Option<u64> = default,
        /// How many earlier runs of the host were among the inputs.
        pub earlier_runs: u64,
        /// How many of those lie in the window of `--since`, and so add their changes.
        pub merged_runs: u64 = default,
        /// How many of those failed.
        pub merged_failures: u64 = default,
        /// The resources that were not evaluated.
        pub skipped: Vec<String>,
        pub resources: ResourceCounts,
        pub seconds: Option<f64> = default,
    }
}

record! {
    /// What a run did with a resource.
    pub struct ResourceRun {
        pub outcome: Outcome,
        /// It undid a change that was made by hand.
        pub corrective: bool,
        pub refreshed: bool,
        /// In how many runs in a row it changed, up to the newest, if that is 3 or more.
        pub repeats: Option<u64> = default,
        /// Where it is declared.
        pub file: Option<String> = default,
        pub line: Option<u64> = default,
    }
}

record! {
    /// The event behind an attribute.
    #[derive(Eq, Hash)]
    pub struct PropertyEvent {
        /// `success`, `failure`, `noop` or `audit`.
        pub status: String,
        pub corrective: bool,
    }
}

record! {
    /// Whether a named removal happened.
    pub struct NamedOutcome {
        pub outcome: Outcome,
    }
}

impl HostOutcome {
    const KNOWN: [Self; 10] = [
        Self::Missing,
        Self::CompileFailed,
        Self::Failed,
        Self::Silent,
        Self::CachedCatalog,
        Self::Corrective,
        Self::Changed,
        Self::Pending,
        Self::Skipped,
        Self::Unchanged,
    ];

    /// How a report spells it as the `address` of an entry whose subject is `run`.
    pub fn phrase(&self) -> &'static str {
        match self {
            Self::Missing => "with no readable report",
            Self::CompileFailed => "failed to compile",
            Self::Failed => "failed",
            Self::Silent => "silent for over a day",
            Self::CachedCatalog => "ran on a cached catalog",
            Self::Corrective => "corrected drift",
            Self::Changed => "changed",
            Self::Pending => "with changes pending (noop)",
            Self::Skipped => "only skipped resources",
            Self::Unchanged => "unchanged",
            Self::Other(_) => "with another outcome",
        }
    }

    pub fn of_phrase(phrase: &str) -> Option<Self> {
        Self::KNOWN.into_iter().find(|outcome| outcome.phrase() == phrase)
    }
}

impl Root {
    /// What a host's run came to. A root without a run counts as missing.
    pub fn host_outcome(&self) -> HostOutcome {
        self.openvox.as_ref().map_or(HostOutcome::Missing, |run| run.outcome.clone())
    }
}
