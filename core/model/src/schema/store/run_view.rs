use crate::schema::Approval;

record! {
    /// How far the waves of one commit have got.
    pub struct RunView {
        pub schema: String,
        pub project: String,
        pub commit: String,
        pub updated: String,
        pub roots: Vec<ViewRoot>,
        pub waves: Vec<ViewWave>,
        /// Extension: `roots` has every root of the repository.
        pub is_whole: bool = default,
        /// Extension: in a job's own view, the roots that the ledger still had as due.
        pub due: Option<super::RootList> = default,
    }
}

record! {
    /// The name of a state in its backend.
    pub struct StateName {
        pub bucket: Option<String> = default,
        pub key: String,
    }
}

record! {
    /// A read of a state that no root of the project holds.
    pub struct ExternalRead {
        pub data: String,
        pub bucket: Option<String> = default,
        pub key: String,
    }
}

record! {
    /// A root, and what it reads.
    pub struct ViewRoot {
        pub root: String,
        pub wave: u32,
        pub reads: Vec<String>,
        pub state: Option<StateName> = default,
        pub external: Vec<ExternalRead> = default,
    }
}

open_enum! {
    /// How far a wave has got.
    pub enum Progress {
        NotStarted = "not-started", Planned = "planned", Waiting = "waiting", Applying = "applying",
        Applied = "applied", Refused = "refused", Failed = "failed",
    }
}

record! {
    /// One wave.
    pub struct ViewWave {
        pub number: u32,
        pub roots: Vec<String>,
        pub reads: Vec<u32>,
        pub state: Progress,
        pub gate: String,
        /// The `gate` setting.
        pub policy: Option<String> = default,
        pub approval: Option<Approval> = default,
        pub digest: Option<String> = default,
        /// While it waits, the command that approves it.
        pub command: Option<String> = default,
        /// The folder of its newest report.
        pub report: Option<String> = default,
        pub shares: Option<u32> = default,
        pub shares_applied: Vec<u32> = default,
        /// The roots whose plans changed something.
        pub changed: Vec<String> = default,
        /// The last 24.
        pub spans: Vec<PhaseSpan> = default,
        /// Extension: there were more spans.
        pub spans_left_out: bool = default,
        pub updated: Option<String> = default,
        /// Extension: the newest job of the wave, or of each share. The wave's state follows from these.
        pub jobs: Vec<WaveJob> = default,
    }
}

record! {
    /// What one job said of its wave.
    pub struct WaveJob {
        pub share: Option<u32> = default,
        /// How many shares the wave was split into.
        pub shares: Option<u32> = default,
        pub state: Progress,
        pub approval: Option<Approval> = default,
        pub digest: Option<String> = default,
        /// While it waits, the flags of `approve` that name its request.
        pub approve_flags: Option<String> = default,
        pub report: Option<String> = default,
        pub updated: String,
    }
}

open_enum! {
    /// A part of a wave's time.
    pub enum Phase { Plan = "plan", Gate = "gate", Apply = "apply", }
}

record! {
    /// When a phase began, and when it ended.
    pub struct PhaseSpan {
        pub phase: Phase,
        pub start: String,
        pub end: Option<String> = default,
        pub share: Option<u32> = default,
    }
}
