//! What the applies of one project have left.

use super::LeftOut;
use crate::schema::{Action, AppliedAction, ReachedBy, RecordVersions, Resource, Stage, Versioning};

record! {
    /// Roots of the repository, as an apply found them.
    pub struct RootList {
        pub finished: String,
        pub roots: Vec<String>,
    }
}

record! {
    /// The resources that each root manages.
    pub struct Inventory {
        pub schema: String,
        pub roots: Vec<RootInventory>,
        /// Extension: the roots that the repository no longer has.
        pub removed: Vec<RootInventory> = default,
        /// Extension.
        pub repository: Option<RootList> = default,
    }
}

record! {
    /// One root's resources, and the wave that recorded them.
    pub struct RootInventory {
        pub root: String,
        pub commit: String,
        pub finished: String,
        pub wave: Option<u32> = default,
        pub path: String,
        pub resources: Vec<Resource>,
    }
}

record! {
    /// What applies did to each resource.
    pub struct Changes {
        pub schema: String,
        /// Newest first, and at most 20,000.
        pub changes: Vec<ChangeRow>,
        /// Extension.
        pub left_out: Option<LeftOut> = default,
    }
}

record! {
    /// What one apply did to one resource.
    pub struct ChangeRow {
        pub address: String,
        pub r#type as "type": String,
        pub actions: Vec<AppliedAction>,
        pub attributes: Vec<String>,
        pub previous_address: Option<String> = default,
        pub record_versions: Option<RecordVersions> = default,
        pub root: String,
        pub commit: String,
        pub wave: Option<u32> = default,
        pub finished: String,
        pub path: String,
        pub plan_digest: Option<String>,
        pub set_digest: Option<String>,
        pub pull_request: Option<String> = default,
        /// Extension: the author of the commit, or else who started the job.
        pub author: Option<String> = default,
        /// Extension: who started the job.
        pub started_by: Option<String> = default,
        /// Extension.
        pub reached_by: Option<ReachedBy> = default,
        /// Extension: what failed or was cut off. It is not in `actions`, but may have left a tainted object.
        pub failed: Option<Action> = default,
    }
}

record! {
    /// The versions of each root's state.
    pub struct States {
        pub schema: String,
        pub roots: Vec<RootStates>,
        /// Extension: the roots that the repository no longer has.
        pub removed: Vec<RootStates> = default,
        /// Extension.
        pub repository: Option<RootList> = default,
    }
}

record! {
    /// One root's state, as its newest apply found it.
    pub struct RootStates {
        pub root: String,
        pub backend: String,
        pub location: Option<String> = default,
        pub versioning: Versioning,
        pub note: Option<String> = default,
        pub checked: String,
        /// Newest first, and at most 20.
        pub versions: Vec<StateVersion>,
        /// Extension.
        pub left_out: Option<LeftOut> = default,
    }
}

record! {
    /// A version, and the wave that first recorded it.
    pub struct StateVersion {
        pub version_id: String,
        pub commit: String,
        pub finished: String,
        pub wave: Option<u32> = default,
        pub path: String,
    }
}

record! {
    /// Which roots read which, and when each last planned and applied.
    pub struct Edges {
        pub schema: String,
        pub roots: Vec<RootEdges>,
        /// Extension: the roots that the repository no longer has.
        pub removed: Vec<RootEdges> = default,
        /// Extension.
        pub repository: Option<RootList> = default,
    }
}

open_enum! {
    /// How one root follows another.
    pub enum Via { RemoteState = "terraform_remote_state", Dependency = "dependency", }
}

record! {
    /// A root that another follows.
    pub struct Followed {
        pub root: String,
        pub via: Via,
    }
}

record! {
    /// One root's reads and runs.
    pub struct RootEdges {
        pub root: String,
        pub reads: Vec<Followed>,
        pub reads_seen: Option<String> = default,
        /// The newest run that planned it.
        pub planned: Option<Mark> = default,
        /// The newest apply that changed a resource of it.
        pub applied: Option<Mark> = default,
        /// Extension: the newest run after which it had nothing left to apply.
        pub settled: Option<Mark> = default,
        /// Extension: the newest apply that changed one of its outputs.
        pub outputs_changed: Option<Mark> = default,
    }
}

record! {
    /// A run that a root took part in.
    pub struct Mark {
        pub stage: Stage,
        pub commit: String,
        pub finished: String,
        pub wave: Option<u32> = default,
        pub path: String,
        pub pull_request: Option<String> = default,
        /// Of the state that an apply left.
        pub version_id: Option<String> = default,
    }
}

record! {
    /// The live copies that pull requests have.
    pub struct Environments {
        pub schema: String,
        pub project: String,
        pub updated: String,
        pub environments: Vec<Environment>,
    }
}

open_enum! {
    /// Whether a copy is in use, or its destroy failed.
    pub enum EnvironmentStatus { Live = "live", DestroyFailed = "destroy-failed", }
}

record! {
    /// The copy of one pull request.
    pub struct Environment {
        pub pull_request: u64,
        pub pull_request_url: Option<String> = default,
        pub suffix: String,
        pub roots: Vec<EphemeralRoot>,
        pub commit: String,
        pub applied: String,
        pub expires: String,
        pub approved_by: Option<String> = default,
        pub status: EnvironmentStatus,
    }
}

record! {
    /// A root of a copy, and where its state is.
    pub struct EphemeralRoot {
        pub root: String,
        pub location: String,
    }
}
