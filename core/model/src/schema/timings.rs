open_enum! {
    /// Who measured a root's time.
    pub enum TimingSource { Binary = "binary", Terragrunt = "terragrunt", }
}

open_enum! {
    /// How fine a root's timings are.
    pub enum TimingDetail { None = "none", Resources = "resources", Aggregate = "aggregate", }
}

record! {
    /// Where a run's time went, slowest first.
    pub struct Timings {
        pub roots: Vec<TimedRoot>,
        pub resources: Vec<SlowResource>,
        pub note: Option<String> = default,
    }
}

record! {
    /// The wall time of one root.
    pub struct TimedRoot {
        pub root: String,
        pub seconds: f64,
        pub plan_seconds: Option<f64> = default,
        pub apply_seconds: Option<f64> = default,
        pub source: Option<TimingSource> = default,
        pub detail: TimingDetail,
    }
}

record! {
    /// One of the slowest resources of a run.
    pub struct SlowResource {
        pub root: String,
        pub address: String,
        pub r#type as "type": Option<String> = default,
        pub ms: f64,
    }
}

record! {
    /// Where one root's time went. Each list has its slowest entries, slowest first.
    pub struct RootTimings {
        pub seconds: f64,
        pub plan_seconds: Option<f64> = default,
        pub apply_seconds: Option<f64> = default,
        pub source: Option<TimingSource> = default,
        /// How many spans the binary sent.
        pub spans: u64,
        pub detail: TimingDetail,
        /// Why the lists are empty or partial.
        pub note: Option<String> = default,
        pub resources: Vec<TimedResource>,
        pub provider_calls: Vec<ProviderCall>,
        pub provider_init: Vec<ProviderInit>,
        pub lock_waits: Vec<LockWait>,
        pub aggregates: Vec<Aggregate>,
    }
}

record! {
    /// The time spent on one resource instance.
    pub struct TimedResource {
        pub address: String,
        pub r#type as "type": Option<String> = default,
        pub action: Option<String> = default,
        pub provider: Option<String> = default,
        pub ms: f64,
        pub refresh_ms: Option<f64> = default,
    }
}

record! {
    /// One call to a provider.
    pub struct ProviderCall {
        pub method: String,
        pub provider: Option<String> = default,
        pub r#type as "type": Option<String> = default,
        pub address: Option<String> = default,
        pub ms: f64,
    }
}

record! {
    /// The starts of one provider.
    pub struct ProviderInit {
        pub provider: String,
        pub count: u64,
        pub ms: f64,
        pub max_ms: f64,
    }
}

record! {
    /// A wait for the state lock.
    pub struct LockWait {
        pub backend: Option<String> = default,
        pub operation: Option<String> = default,
        pub attempts: Option<u64> = default,
        pub ms: f64,
    }
}

record! {
    /// Spans that the binary summed instead of sending each.
    pub struct Aggregate {
        pub of: String,
        pub kind: Option<String> = default,
        pub r#type as "type": Option<String> = default,
        pub provider: Option<String> = default,
        pub method: Option<String> = default,
        pub count: u64,
        /// How many of them were also sent singly.
        pub detailed: u64,
        pub ms: f64,
        pub max_ms: f64,
        pub slowest: Option<String> = default,
        pub groups: Option<u64> = default,
    }
}
