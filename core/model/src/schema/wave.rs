use super::WaveCost;

open_enum! {
    /// Where a wave stands with its gate.
    pub enum Approval {
        NotRequested = "not-requested", Waiting = "waiting", Approved = "approved", NotRequired = "not-required",
    }
}

open_enum! {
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
        pub set_digest: Option<String>,
        /// Extension: the set digest over the exact digests of the roots that change.
        pub exact_digest: Option<String> = default in extensions,
        /// Extension: a memory-hard digest that also covers the hidden values which the wave would write or change.
        pub hidden_digest: Option<String> = default in extensions,
        pub approval: Approval,
        /// On a plan, the set digest over the changing roots, which a review binds. Null when there is none to bind.
        #[cfg_attr(feature = "json-schema", schemars(extend("x-nullable" = true)))]
        pub review_digest: Option<Option<String>> = default or null,
        /// On a plan, whether a gate will hold the wave.
        pub waits: Option<bool> = default,
        pub gate: Option<Gate> = default,
        pub waiting_since: Option<String> = default,
        pub refused: Option<Refusal> = default,
        pub review: Option<Review> = default,
        /// The roots with a step that asks for an approval.
        pub held_by_steps: Vec<String> = default,
        /// Extension: the roots that a commit last applied which is not in this commit's history. They hold the wave.
        pub held_by_history: Vec<String> = default in extensions,
        /// Extension: the changes that no note showed. Their roots wait under any gate but `never`.
        pub unshown: Vec<Unshown> = default in extensions,
        /// Extension: the roots that the query of an approval rule selects, and that so wait under any gate.
        pub held_by_rules: Vec<String> = default in extensions,
        /// Extension: who must approve the roots that wait.
        pub approval_rules: Vec<ApprovalNeed> = default in extensions,
        /// Extension: the values that differed between two plans of this commit, which an approver can leave open.
        pub varying: Vec<String> = default in extensions,
        /// Extension: the roots that are asked for out of turn, and so wait under any gate.
        pub out_of_turn: Vec<String> = default in extensions,
        /// Extension: the roots that those follow, and that have yet to apply.
        pub sent_past: Vec<String> = default in extensions,
        pub cost: Option<WaveCost> = default,
        pub state: Option<WaveState> = default,
        /// The waves whose state it reads.
        pub reads: Vec<u32> = default,
        /// The waves that must apply before its real plan exists.
        pub replans_after: Vec<u32> = default,
        pub preview: Option<Preview> = default,
    }
}

record! {
    /// The approvals that some roots need by one rule.
    pub struct ApprovalNeed {
        pub roots: Vec<String>,
        /// How many people must approve.
        pub count: u32,
        pub roles: Vec<String> = default,
        /// The people who can, by those roles or by CODEOWNERS. Absent if anyone can.
        pub among: Option<Vec<String>> = default,
        pub not_author: bool = default,
        /// Those who cannot, under `not_author`.
        pub authors: Vec<String> = default,
        /// Only a review, a comment or a seal counts.
        pub proven: bool = default,
        /// The config's `approval`.
        pub mode: String,
        /// Those who have.
        pub approvers: Vec<String>,
        pub met: bool,
    }
}

record! {
    /// A change that an apply would make, and that no note showed.
    pub struct Unshown {
        pub root: String,
        pub address: String,
        /// The values that are new. Empty if the change itself is.
        pub paths: Vec<String> = default,
    }
}

record! {
    /// Where a wave's approvals are recorded.
    pub struct Gate {
        pub branch: String,
        pub path: String,
        /// Extension: the id of the request that waits, which stands for all that an approval of it binds.
        pub request: Option<String> = default in extensions,
        /// Extension: the roots that the request is for, unless it is for all of the wave.
        pub roots: Vec<String> = default in extensions,
        /// Extension: who approved the wave.
        pub approved_by: Option<String> = default in extensions,
        /// Extension: the set digest that the approval names, if an untouched value has moved the wave's since.
        pub approved_digest: Option<String> = default in extensions,
    }
}

open_enum! {
    /// What the plans moved after, or `policy` for a denial.
    pub enum RefusalReason { Approval = "approval", Review = "review", Override = "override", Policy = "policy", }
}

record! {
    /// Why a wave planned and applied nothing.
    pub struct Refusal {
        pub reason: RefusalReason,
        /// The digest that was approved.
        pub approved: Option<String> = default,
        pub by: Option<String> = default,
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
        pub differences: Vec<String> = default,
    }
}

impl Wave {
    /// Whether a step, its cost, a rewritten history or the order asks for an approval, whatever the gate says.
    pub fn is_held(&self) -> bool {
        !self.held_by_steps.is_empty()
            || !self.held_by_history.is_empty()
            || !self.out_of_turn.is_empty()
            || !self.held_by_rules.is_empty()
            || self.cost.as_ref().is_some_and(|cost| cost.over == Some(true))
    }

    /// The flags of `approve` that name exactly what waits.
    pub fn approve_flags(&self) -> Option<String> {
        // The wave's digests are not those of a request for a part of it.
        if let Some(gate) = self.gate.as_ref().filter(|gate| !gate.roots.is_empty()) {
            return Some(format!("--request {}", gate.request.as_ref()?));
        }
        let mut flags = format!("--plan {}", self.set_digest.as_ref()?);
        flags.extend(self.exact_digest.iter().flat_map(|digest| [" --exact ", digest]));
        flags.extend(self.gate.iter().flat_map(|gate| &gate.request).flat_map(|id| [" --request ", id]));
        Some(flags)
    }
}
