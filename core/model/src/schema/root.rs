use super::{
    Action, AppliedChange, Change, Counts, Fold, HighlightReason, HostRun, Invocation, Outcome, Output, Resource,
    RootPolicy, RootTimings, State,
};

open_enum! {
    /// Whether a root has a plan that can apply.
    pub enum Status { Planned = "planned", Failed = "failed", }
}

open_enum! {
    /// Why a root shows no values: its plan predates sensitivity marks, only a UI stream was read, or a missing share
    /// may have marked one as secret.
    pub enum NoValues { Unmarked = "unmarked", Stream = "stream", Withheld = "withheld", }
}

record! {
    /// One Terraform root, Terragrunt unit or host.
    pub struct Root {
        /// Unique in the report.
        pub path: String,
        pub binary: Option<Binary> = default,
        pub terragrunt: Option<TerragruntUnit> = default,
        /// Extension.
        pub scope: Option<Scope> = default in extensions,
        pub status: Status,
        pub error: Option<String> = default,
        /// Null when there is no plan that an approval could bind.
        pub plan_digest: Option<String>,
        /// Extension: the digest of what the plan would do, with exact numbers, moves and triggered actions.
        pub exact_digest: Option<String> = default in extensions,
        /// Extension: its digests are those of its redacted plan, and not upstream's.
        pub redacted_digests: bool = default in extensions,
        /// Extension: the root is a member of its wave's `review_digest`.
        pub changing: bool = default in extensions,
        /// Entries by action, no-ops too. Zeros are left out.
        pub counts: Counts,
        /// The id of its group.
        pub group: Option<String> = default,
        pub plan: PlanFiles,
        pub job_url: Option<String> = default,
        /// Sorted by address, then deposed key.
        pub changes: Vec<Change>,
        /// Extension: the outputs that change.
        pub outputs: Vec<Output> = default in extensions,
        /// Extension: every output after an apply, with action `no-op`.
        pub applied_outputs: Vec<Output> = default in extensions,
        /// Extension: the actions that applying would trigger.
        pub invocations: Vec<Invocation> = default in extensions,
        /// Extension: the checks that failed.
        pub checks: Vec<Check> = default in extensions,
        /// Extension: changes put off to a later plan, each with its `reason`.
        pub deferred_changes: Vec<Change> = default in extensions,
        /// Extension: what changed outside Terraform and may have shaped this plan.
        pub drift: Vec<Change> = default in extensions,
        /// Extension: the plan says that it leaves changes out, as after `-target`.
        pub incomplete: bool = default in extensions,
        /// Extension.
        pub no_values: Option<NoValues> = default in extensions,
        /// Extension: the errors and warnings of the binary, without their source snippets.
        pub diagnostics: Vec<Diagnostic> = default in extensions,
        /// Each change that has a `why`.
        pub highlights: Vec<Highlight>,
        pub fold: Fold,
        /// Why the root is open.
        pub why: Vec<String>,
        pub policy: Option<RootPolicy> = default,
        /// After an apply, every managed resource that the root holds.
        pub resources: Option<Vec<Resource>> = default,
        /// After an apply, what it did to each resource.
        pub applied_changes: Option<Vec<AppliedChange>> = default,
        pub state: Option<State> = default,
        pub steps: Vec<StepRun> = default,
        /// Extension: for each block that changes and has provisioners, its address and a short hash of them, redacted.
        pub provisioners: Vec<String> = default in extensions,
        /// The roots whose state it reads.
        pub reads: Vec<Read> = default,
        /// Its Terragrunt dependencies, or the roots configured to go before it.
        pub dependencies: Vec<String> = default,
        pub unknown_reads: Vec<UnknownRead> = default,
        /// Why the place of its own state is not known.
        pub unaddressed: Option<String> = default,
        pub timings: Option<RootTimings> = default,
        /// Extension: on an apply, what has reached the root since its last one.
        pub reached_by: Option<ReachedBy> = default in extensions,
        /// Extension: its plan was taken from an earlier report.
        pub reused: Option<Reused> = default in extensions,
        /// Extension: the run of a host.
        pub openvox: Option<HostRun> = default in extensions,
    }
}

record! {
    /// The commits that changed what a root is made of. Merge commits are not among them.
    pub struct ReachedBy {
        /// The newest 10.
        pub commits: Vec<String>,
        /// Of all those commits, as git has them.
        pub authors: Vec<String>,
        /// By their numbers.
        pub pull_requests: Vec<String> = default,
    }
}

record! {
    /// The run that made a plan.
    pub struct Reused {
        pub commit: String,
        /// When the plan began. UTC, with milliseconds.
        pub planned: String,
    }
}

impl Root {
    /// Whether the root has no plan that can apply, or its apply failed.
    pub fn is_failed(&self) -> bool {
        self.status == Status::Failed
    }

    /// Whether its changes will never happen, because its plan or its apply failed.
    pub fn is_cut_short(&self) -> bool {
        self.is_failed() && self.openvox.is_none()
    }

    /// Whether its plan is a preview, which no approval covers.
    pub fn is_provisional(&self) -> bool {
        self.terragrunt.as_ref().is_some_and(|unit| unit.provisional)
    }

    /// Whether an apply has anything to do, also where that could not be read.
    pub fn would_act(&self) -> bool {
        self.changing || self.is_changed()
    }

    /// Whether it has changes that can apply, and no record of an apply.
    pub fn is_only_planned(&self) -> bool {
        self.is_changed() && !self.is_failed() && self.applied_changes.is_none()
    }

    /// Whether its apply changed a resource, even if it then failed.
    pub fn has_applied_changes(&self) -> bool {
        self.applied_changes.as_ref().is_some_and(|changes| !changes.is_empty())
    }

    /// Whether its apply did `deed`, such as `delete` or `import`, in one of its changes. A replacement that got half
    /// way did a delete or a create.
    pub fn did(&self, change: &Change, deed: &str) -> bool {
        match &change.outcome {
            Some(Outcome::Applied) => change.does(deed),
            Some(Outcome::Failed | Outcome::Interrupted) if change.action == Action::Replace => {
                let mut own = self.applied_changes.iter().flatten().filter(|applied| applied.address == change.address);
                own.any(|applied| applied.actions.iter().any(|action| action.as_str() == deed))
            }
            _ => false,
        }
    }

    /// Whether applying would change a resource or an output, move or import something, or trigger an action.
    pub fn is_changed(&self) -> bool {
        !self.outputs.is_empty()
            || !self.invocations.is_empty()
            || self.changes.iter().any(|change| change.action != Action::Read)
    }
}

record! {
    /// Where most of a root's own objects are.
    pub struct Scope {
        /// An account or a subscription.
        pub account: Option<String> = default,
        pub region: Option<String> = default,
        pub project: Option<String> = default,
    }
}

record! {
    /// The binary that planned a root.
    pub struct Binary {
        /// `tofu`, `terraform` or `choudoufu`.
        pub name: String,
        pub version: Option<String> = default,
        /// Where the root pinned that version.
        pub pin: Option<String> = default,
        pub terragrunt: Option<TerragruntBinary> = default,
    }
}

record! {
    /// The Terragrunt that ran a unit.
    pub struct TerragruntBinary {
        pub version: String,
        pub pin: Option<String> = default,
    }
}

record! {
    /// What Terragrunt knows of a unit.
    pub struct TerragruntUnit {
        /// The folder of the stack that generates the unit, else its parent folder.
        pub stack: String,
        pub stack_file: Option<String> = default,
        /// Why it was planned.
        pub selection: String,
        /// A preview, which no approval covers.
        pub provisional: bool,
        /// Its result in Terragrunt's run report.
        pub run_result: String,
    }
}

record! {
    /// The redacted plan, as file paths relative to the report.
    pub struct PlanFiles {
        pub text: Option<String> = default,
        pub json: Option<String> = default,
    }
}

record! {
    /// A change worth a second look.
    pub struct Highlight {
        pub address: String,
        pub r#type as "type": String,
        pub action: Action,
        pub why: HighlightReason,
    }
}

record! {
    /// A check, condition or validation that did not pass.
    pub struct Check {
        pub address: String,
        /// `fail` or `error`.
        pub status: String,
        pub problems: Vec<String>,
    }
}

record! {
    /// An error or a warning of the binary.
    pub struct Diagnostic {
        /// `error` or `warning`.
        pub severity: String,
        pub summary: String,
        pub detail: Option<String> = default,
        pub address: Option<String> = default,
        /// `file:line`.
        pub location: Option<String> = default,
    }
}

open_enum! {
    /// When a step runs.
    pub enum Moment {
        BeforeInit = "before-init", AfterInit = "after-init", BeforePlan = "before-plan", AfterPlan = "after-plan",
        BeforeApply = "before-apply", AfterApply = "after-apply", BeforeDrift = "before-drift",
        AfterDrift = "after-drift",
    }
}

open_enum! {
    /// How a step ended. `approval` failed, and holds the wave instead of failing the root.
    pub enum StepStatus { Passed = "passed", Failed = "failed", Approval = "approval", }
}

record! {
    /// A configured command that ran for a root.
    pub struct StepRun {
        pub name: String,
        pub when: Moment,
        pub status: StepStatus,
        pub exit: Option<i64>,
        pub seconds: f64,
    }
}

open_enum! {
    /// Whether a read saw the stored state, or the outputs planned in the same run.
    pub enum ReadOutputs { Applied = "applied", Planned = "planned", }
}

record! {
    /// A read of another root's state.
    pub struct Read {
        pub upstream: String,
        /// The label of the block that reads.
        pub data: String,
        pub outputs: ReadOutputs,
        /// The outputs known only once the upstream applies.
        pub unknown: Vec<String> = default,
        pub why: Option<String> = default,
    }
}

record! {
    /// A `terraform_remote_state` block whose target the code does not spell out.
    pub struct UnknownRead {
        pub data: String,
        pub why: String,
    }
}

impl Read {
    /// Whether the plan saw the applied values of outputs that the upstream is about to change.
    pub fn is_on_old_values(&self) -> bool {
        self.outputs == ReadOutputs::Applied && !self.unknown.is_empty()
    }
}
