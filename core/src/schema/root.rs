use super::{
    Action, AppliedChange, Change, Counts, Fold, Invocation, Output, Resource, RootPolicy, RootTimings, State, is_false,
};

words! {
    /// Whether a root has a plan that can apply.
    pub enum Status { Planned = "planned", Failed = "failed", }
}

words! {
    /// Why a root shows no values: its plan predates sensitivity marks, or only a UI stream was read.
    pub enum NoValues { Unmarked = "unmarked", Stream = "stream", }
}

record! {
    /// One Terraform root or Terragrunt unit.
    pub struct Root {
        /// Unique in the report.
        pub path: String,
        pub binary: Option<Binary>,
        pub terragrunt: Option<TerragruntUnit>,
        pub status: Status,
        pub error: Option<String>,
        /// Null when there is no plan that an approval could bind.
        #[serialize_always]
        pub plan_digest: Option<String>,
        /// Extension: the digest of what the plan would do, with exact numbers, moves and triggered actions.
        pub exact_digest: Option<String>,
        /// Extension: the root is a member of its wave's `review_digest`.
        #[serde(default, skip_serializing_if = "is_false")]
        pub changing: bool,
        /// Entries by action, no-ops too. Zeros are left out.
        pub counts: Counts,
        /// The id of its group.
        pub group: Option<String>,
        pub plan: PlanFiles,
        pub job_url: Option<String>,
        /// Sorted by address, then deposed key.
        pub changes: Vec<Change>,
        /// Extension: the outputs that change.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub outputs: Vec<Output>,
        /// Extension: every output after an apply, with action `no-op`.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub applied_outputs: Vec<Output>,
        /// Extension: the actions that applying would trigger.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub invocations: Vec<Invocation>,
        /// Extension: the checks that failed.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub checks: Vec<Check>,
        /// Extension: changes put off to a later plan, each with its `reason`.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub deferred_changes: Vec<Change>,
        /// Extension: what changed outside Terraform and may have shaped this plan.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub drift: Vec<Change>,
        /// Extension: the plan says that it leaves changes out, as after `-target`.
        #[serde(default, skip_serializing_if = "is_false")]
        pub incomplete: bool,
        /// Extension.
        pub no_values: Option<NoValues>,
        /// Extension: the errors and warnings of the binary, without their source snippets.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub diagnostics: Vec<Diagnostic>,
        /// Each change that has a `why`.
        pub highlights: Vec<Highlight>,
        pub fold: Fold,
        /// Why the root is open.
        pub why: Vec<String>,
        pub policy: Option<RootPolicy>,
        /// After an apply, every managed resource that the root holds.
        pub resources: Option<Vec<Resource>>,
        /// After an apply, what it did to each resource.
        pub applied_changes: Option<Vec<AppliedChange>>,
        pub state: Option<State>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub steps: Vec<StepRun>,
        /// The roots whose state it reads.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub reads: Vec<Read>,
        /// Its Terragrunt dependencies, or the roots configured to go before it.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub dependencies: Vec<String>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub unknown_reads: Vec<UnknownRead>,
        /// Why the place of its own state is not known.
        pub unaddressed: Option<String>,
        pub timings: Option<RootTimings>,
    }
}

impl Root {
    /// Whether the root has no plan that can apply, or its apply failed.
    pub fn is_failed(&self) -> bool {
        self.status == Status::Failed
    }

    /// Whether applying would change a resource or an output, move or import something, or trigger an action.
    pub fn is_changed(&self) -> bool {
        !self.outputs.is_empty()
            || !self.invocations.is_empty()
            || self.changes.iter().any(|change| change.action != Action::Read)
    }
}

record! {
    /// The binary that planned a root.
    pub struct Binary {
        /// `tofu`, `terraform` or `choudoufu`.
        pub name: String,
        pub version: Option<String>,
        /// Where the root pinned that version.
        pub pin: Option<String>,
        pub terragrunt: Option<TerragruntBinary>,
    }
}

record! {
    /// The Terragrunt that ran a unit.
    pub struct TerragruntBinary {
        pub version: String,
        pub pin: Option<String>,
    }
}

record! {
    /// What Terragrunt knows of a unit.
    pub struct TerragruntUnit {
        /// The folder of the stack that generates the unit, else its parent folder.
        pub stack: String,
        pub stack_file: Option<String>,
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
        pub text: Option<String>,
        pub json: Option<String>,
    }
}

record! {
    /// A change worth a second look.
    pub struct Highlight {
        pub address: String,
        pub r#type: String,
        pub action: Action,
        pub why: String,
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
        pub detail: Option<String>,
        pub address: Option<String>,
        /// `file:line`.
        pub location: Option<String>,
    }
}

words! {
    /// When a step runs.
    pub enum Moment {
        BeforeInit = "before-init", AfterInit = "after-init", BeforePlan = "before-plan", AfterPlan = "after-plan",
        BeforeApply = "before-apply", AfterApply = "after-apply", BeforeDrift = "before-drift",
        AfterDrift = "after-drift",
    }
}

words! {
    /// How a step ended. `approval` failed, and holds the wave instead of failing the root.
    pub enum StepStatus { Passed = "passed", Failed = "failed", Approval = "approval", }
}

record! {
    /// A configured command that ran for a root.
    pub struct StepRun {
        pub name: String,
        pub when: Moment,
        pub status: StepStatus,
        #[serialize_always]
        pub exit: Option<i64>,
        pub seconds: f64,
    }
}

words! {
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
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub unknown: Vec<String>,
        pub why: Option<String>,
    }
}

record! {
    /// A `terraform_remote_state` block whose target the code does not spell out.
    pub struct UnknownRead {
        pub data: String,
        pub why: String,
    }
}
