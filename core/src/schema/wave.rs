use super::{WaveCost, present};

words! {
    /// Where a wave stands with its gate.
    pub enum Approval {
        NotRequested = "not-requested", Waiting = "waiting", Approved = "approved", NotRequired = "not-required",
    }
}

words! {
    /// How far a wave got.
    pub enum WaveState {
        Planned = "planned", Waiting = "waiting", Applying = "applying", Applied = "applied", Refused = "refused",
        Failed = "failed",
    }
}

record! {
    /// Roots that are approved and applied together.
    pub struct Wave {
        /// From 1. Numbers can skip.
        pub number: u32,
        pub roots: Vec<String>,
        /// Null when a root has no plan digest.
        #[serialize_always]
        pub set_digest: Option<String>,
        /// Extension: the set digest over the exact digests of the roots that change.
        pub exact_digest: Option<String>,
        pub approval: Approval,
        /// On a plan, the set digest over the changing roots, which a review binds. Null when there is none to bind.
        #[serde(default, deserialize_with = "present")]
        #[cfg_attr(feature = "engine", schemars(extend("x-nullable" = true)))]
        pub review_digest: Option<Option<String>>,
        /// On a plan, whether a gate will hold the wave.
        pub waits: Option<bool>,
        pub gate: Option<Gate>,
        pub waiting_since: Option<String>,
        pub refused: Option<Refusal>,
        pub review: Option<Review>,
        /// The roots with a step that asks for an approval.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub held_by_steps: Vec<String>,
        pub cost: Option<WaveCost>,
        pub state: Option<WaveState>,
        /// The waves whose state it reads.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub reads: Vec<u32>,
        /// The waves that must apply before its real plan exists.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub replans_after: Vec<u32>,
        pub preview: Option<Preview>,
    }
}

record! {
    /// Where a wave's approvals are recorded.
    pub struct Gate {
        pub branch: String,
        pub path: String,
    }
}

words! {
    /// What the plans moved after, or `policy` for a denial.
    pub enum RefusalReason { Approval = "approval", Review = "review", Override = "override", Policy = "policy", }
}

record! {
    /// Why a wave planned and applied nothing.
    pub struct Refusal {
        pub reason: RefusalReason,
        /// The digest that was approved.
        pub approved: Option<String>,
        pub by: Option<String>,
        /// The roots that moved or were denied.
        pub roots: Vec<String>,
    }
}

record! {
    /// The review that would approve a waiting wave.
    pub struct Review {
        pub pull_request: u64,
        pub url: String,
    }
}

record! {
    /// How applied Terragrunt units depart from a pull request's preview.
    pub struct Preview {
        pub pull_request: u64,
        pub units: Vec<PreviewUnit>,
    }
}

record! {
    /// One previewed unit.
    pub struct PreviewUnit {
        pub unit: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub differences: Vec<String>,
    }
}
