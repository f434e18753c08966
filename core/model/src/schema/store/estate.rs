//! The documents over all projects. A `report`, `page` or `index` is a link from the top of the store.

use std::collections::BTreeMap;

use super::{Environment, RowApproval, Totals, Via};
use crate::schema::{Action, AppliedAction, ReachedBy, RecordVersions, RefusalReason, Stage, Versioning};

record! {
    /// Every project, as of one moment.
    pub struct Estate {
        pub schema: String,
        pub generated: String,
        pub totals: EstateTotals,
        pub projects: Vec<Project>,
        /// The 20 newest runs.
        pub recent: Vec<BriefRun>,
        pub audit: Option<AuditLink> = default,
        pub history: Option<HistoryLink> = default,
        pub dora: Option<DoraLink> = default,
        pub graph: Option<RootGraph> = default,
        /// Extension: why the approvers and the metrics may be wrong.
        pub caveats: Vec<String> = default,
    }
}

record! {
    /// The sums over the projects.
    pub struct EstateTotals {
        pub projects: u64,
        /// Waves.
        pub waiting: u64,
        pub drifted_projects: u64,
        pub drifted_roots: u64,
        pub failed_roots: u64,
        /// Projects whose index cannot be read.
        pub unreadable: u64,
        pub overridden_roots: u64 = default,
        pub ephemeral: u64 = default,
        pub resources: Option<u64> = default,
    }
}

record! {
    /// The audit trail beside the page.
    pub struct AuditLink {
        pub page: String,
        pub entries: u64,
        pub generated: String,
    }
}

record! {
    /// The history beside the page.
    pub struct HistoryLink {
        pub page: String,
        pub resources: u64,
        pub generated: String,
    }
}

record! {
    /// The delivery metrics beside the page.
    pub struct DoraLink {
        pub file: String,
        pub generated: String,
        pub deployments: u64,
    }
}

record! {
    /// The roots of all projects, and the reads among them.
    pub struct RootGraph {
        pub nodes: Vec<GraphNode>,
        pub edges: Vec<GraphEdge>,
    }
}

record! {
    /// A root and its wave.
    pub struct GraphNode {
        pub project: String,
        pub root: String,
        pub wave: u32,
    }
}

record! {
    /// `to` reads `from`.
    pub struct GraphEdge {
        pub from: RootName,
        pub to: RootName,
    }
}

record! {
    /// A root of some project.
    pub struct RootName {
        pub project: String,
        pub root: String,
    }
}

record! {
    /// A row of an index, cut down.
    pub struct BriefRun {
        pub project: String,
        pub commit: String,
        pub stage: Stage,
        pub wave: Option<u32> = default,
        pub share: Option<u32> = default,
        pub finished: String,
        pub roots: u64,
        pub changed: Option<u64> = default,
        pub failed: Option<u64> = default,
        pub refused: u64,
        pub totals: Totals,
        pub destroys: u64,
        pub approval: Option<RowApproval> = default,
        pub waiting_since: Option<String> = default,
        /// Extension: why the wave applied nothing.
        pub refusal: Option<RefusalReason> = default,
        pub applied: Option<String> = default,
        pub overridden: u64 = default,
        pub report: Option<String> = default,
        pub pull_request: Option<String> = default,
        pub pull_request_url: Option<String> = default,
        pub job_url: Option<String> = default,
        /// Extension: the author of the commit, or else who started the job.
        pub author: Option<String> = default,

        /// Extension: `openvox` when the roots are hosts.
        pub source: Option<String> = default,
    }
}

open_enum! {
    /// Whether a project's index could be read.
    pub enum ProjectStatus { Ok = "ok", NoIndex = "no-index", Error = "error", }
}

record! {
    /// One repository.
    pub struct Project {
        pub project: String,
        pub status: ProjectStatus,
        /// What could not be read. With the status `ok`, that is another document than the index.
        pub error: Option<String> = default,
        pub index: Option<String> = default,
        pub plan: Option<BriefRun> = default,
        pub drift: Option<BriefRun> = default,
        pub apply: Option<AppliedCommit> = default,
        /// Extension: the newest report on hosts.
        pub fleet: Option<BriefRun> = default,
        pub waiting: Vec<WaitingWave>,
        /// Extension: waves that were approved, and whose job has not run since.
        pub approved: Vec<WaitingWave> = default,
        /// Extension: waves that waited until a later commit took their roots. At most the newest 20.
        pub superseded: Vec<WaitingWave> = default,
        pub drifted: u64,
        /// Extension: when the drift was first found, and at most 50 of its roots.
        pub drift_open: Option<super::EarlierDrift> = default,
        /// Extension: when each of those roots was first found to have drifted.
        pub drifted_since: BTreeMap<String, String> = default,
        /// Extension: how long no check for drift has covered some root, if none ever has or that is over 8 days.
        pub unchecked_seconds: Option<u64> = default,
        /// The roots and hosts that failed. A pull request's plan does not count.
        pub failed: u64,
        /// Extension: the failed waves of earlier runs that have not applied since. They count in `failed`.
        pub still_failed: Vec<BriefRun> = default,
        pub overridden: u64 = default,
        pub inventory: Option<ProjectInventory> = default,
        pub states: Vec<ProjectState> = default,
        pub edges: Vec<Edge> = default,
        pub run_view: Option<RunViewLink> = default,
        pub ephemeral: Vec<Environment> = default,
        /// Extension: the roots that left the repository, with how many resources each held then.
        pub removed_roots: BTreeMap<String, u64> = default,
        /// Extension.
        pub roots: Vec<RootStanding> = default,
    }
}

open_enum! {
    /// Where a root stands. It is `due` if it has yet to apply, and nothing is known to hold it.
    pub enum Standing {
        Unknown = "unknown", Applied = "applied", Due = "due", Approved = "approved", Waiting = "waiting",
        Failed = "failed",
    }
}

record! {
    /// One root of a project.
    pub struct RootStanding {
        pub root: String,
        pub standing: Standing,
        /// The time of the run that left it so, and its report.
        pub since: Option<String> = default,
        pub report: Option<String> = default,
        /// When it was last checked for drift.
        pub checked: Option<String> = default,
        /// No check has covered it, or the last is over 8 days old.
        pub unchecked: bool = default,
    }
}

record! {
    /// The newest commit that began to apply.
    pub struct AppliedCommit {
        pub commit: String,
        pub waves: Vec<BriefRun>,
    }
}

record! {
    /// A wave that waits for an approval.
    pub struct WaitingWave {
        pub project: String,
        pub wave: u32,
        pub commit: String,
        pub since: String,
        pub age_seconds: u64,
        pub report: Option<String> = default,
        /// Extension.
        pub approved_by: Option<String> = default,
        /// Extension: the roots that wait.
        pub roots: Vec<String> = default,
    }
}

record! {
    /// The view of that commit's waves.
    pub struct RunViewLink {
        pub commit: String,
        pub updated: String,
        pub page: Option<String> = default,
    }
}

record! {
    /// What a project manages.
    pub struct ProjectInventory {
        pub resources: u64,
        /// The most common first.
        pub types: Vec<TypeCount>,
        pub roots: Vec<ListedRoot>,
    }
}

record! {
    /// How many resources have one type.
    pub struct TypeCount {
        pub r#type as "type": String,
        pub count: u64,
    }
}

record! {
    /// One root's resources, and the wave that recorded them.
    pub struct ListedRoot {
        pub root: String,
        pub commit: String,
        pub finished: String,
        pub wave: Option<u32> = default,
        pub report: Option<String> = default,
        pub resources: Vec<ListedResource>,
    }
}

record! {
    /// A managed resource.
    pub struct ListedResource {
        pub address: String,
        pub r#type as "type": String,
        pub provider: String,
        pub history: Option<String> = default,
    }
}

record! {
    /// One root's state.
    pub struct ProjectState {
        pub root: String,
        pub backend: String,
        pub location: Option<String> = default,
        pub versioning: Versioning,
        pub note: Option<String> = default,
        pub checked: String,
        pub versions: Vec<ListedVersion>,
        /// Extension: there were more versions.
        pub versions_left_out: bool = default,
    }
}

record! {
    /// A version of a state, and the wave that left it.
    pub struct ListedVersion {
        pub version_id: String,
        pub commit: String,
        pub finished: String,
        pub wave: Option<u32> = default,
        pub report: Option<String> = default,
    }
}

open_enum! {
    /// Whether a consumer has taken in its producer's last apply.
    pub enum EdgeStatus { Unknown = "unknown", Current = "current", Stale = "stale", }
}

record! {
    /// A root that reads another's state.
    pub struct Edge {
        pub consumer: String,
        pub producer: String,
        pub via: Via,
        pub consumer_planned: Option<EdgeRun> = default,
        pub producer_applied: Option<EdgeRun> = default,
        pub status: EdgeStatus,
    }
}

record! {
    /// A run at one end of an edge.
    pub struct EdgeRun {
        pub stage: Stage,
        pub commit: String,
        pub finished: String,
        pub wave: Option<u32> = default,
        pub pull_request: Option<String> = default,
        pub version_id: Option<String> = default,
        pub report: Option<String> = default,
    }
}

record! {
    /// Every apply that changed each resource.
    pub struct History {
        pub schema: String,
        pub generated: String,
        /// Whether the audit trail was read for the approvers.
        pub audit: bool,
        pub resources: Vec<ResourceHistory>,
        /// Extension: by project, the time up to which changes may be missing.
        pub left_out: BTreeMap<String, String> = default,
        /// Extension: why the approvers may be wrong.
        pub caveats: Vec<String> = default,
    }
}

record! {
    /// One address.
    pub struct ResourceHistory {
        /// Its anchor on the page.
        pub id: String,
        pub project: String,
        pub root: String,
        pub address: String,
        pub r#type as "type": String,
        pub record_versions: Option<RecordVersions> = default,
        /// Oldest first.
        pub applies: Vec<PastApply>,
    }
}

record! {
    /// What one apply did to it.
    pub struct PastApply {
        pub actions: Vec<AppliedAction>,
        pub attributes: Vec<String>,
        pub previous_address: Option<String> = default,
        pub commit: String,
        pub wave: Option<u32> = default,
        pub finished: String,
        pub plan_digest: Option<String>,
        pub set_digest: Option<String>,
        pub pull_request: Option<String> = default,
        pub report: Option<String> = default,
        /// Extension: the author of the commit, or else who started the job.
        pub author: Option<String> = default,
        /// Extension: who started the job.
        pub started_by: Option<String> = default,
        /// Extension.
        pub reached_by: Option<ReachedBy> = default,
        /// Extension: what failed or was cut off. It is not in `actions`, but may have left a tainted object.
        pub failed: Option<Action> = default,
        /// Null when no gate held the wave, and absent when the audit trail has no entry for it.
        #[cfg_attr(feature = "json-schema", schemars(extend("x-nullable" = true)))]
        pub approver: Option<Option<String>> = default or null,
        /// The id of the approval's entry.
        pub approval: Option<String> = default,
    }
}
