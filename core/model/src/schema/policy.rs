open_enum! {
    /// The program that checks policy.
    pub enum PolicyEngine { Conftest = "conftest", Opa = "opa", }
}

open_enum! {
    /// What a policy is given: the plan, or the plan and the run as HCP Terraform shapes them.
    pub enum PolicyInput { Plan = "plan", Hcp = "hcp", }
}

open_enum! {
    /// Where the policy was read.
    pub enum PolicySource { Checkout = "checkout", Base = "base", }
}

open_enum! {
    /// A policy's verdict on a root.
    pub enum PolicyResult { Passed = "passed", Denied = "denied", Error = "error", }
}

record! {
    /// The policy check of a run.
    pub struct Policy {
        pub engine: PolicyEngine,
        pub input: PolicyInput,
        pub namespace: Option<String> = default,
        pub from: PolicySource,
        /// The roots that were denied or could not be checked, overridden ones too.
        pub denied: Vec<String>,
        pub warnings: u64,
        pub overridden: Option<Vec<String>> = default,
        /// Who may override.
        pub overriders: Option<Vec<String>> = default,
    }
}

record! {
    /// The policy check of one root.
    pub struct RootPolicy {
        pub result: PolicyResult,
        pub denials: Vec<String>,
        /// The ids of the rules that denied.
        pub rules: Option<Vec<String>> = default,
        pub warnings: Vec<String>,
        pub error: Option<String> = default,
        pub r#override as "override": Option<Override> = default,
    }
}

record! {
    /// A recorded decision to let one denied plan through.
    pub struct Override {
        pub by: String,
        pub at: String,
        pub rules: Vec<String>,
        pub reason: String,
        pub plan_digest: String,
        /// The digest on its ledger line.
        pub digest: String,
        /// It carries a signature that verified.
        pub sealed: bool,
    }
}
