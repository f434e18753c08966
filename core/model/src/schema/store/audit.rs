use std::collections::BTreeMap;

use serde_json::Value;

open_enum! {
    /// What happened.
    pub enum AuditKind {
        Apply = "apply", Refused = "refused", ApprovalRequested = "approval-requested", Approval = "approval",
        ApprovalRevoked = "approval-revoked", OverrideRequested = "override-requested", Override = "override",
        OverrideRevoked = "override-revoked", EphemeralApply = "ephemeral-apply", EphemeralDestroy = "ephemeral-destroy",
    }
}

record! {
    /// One line of the audit trail.
    pub struct AuditEntry {
        pub schema: String,
        pub id: String,
        pub kind: AuditKind,
        pub project: String,
        pub at: String,
        /// Null for a request, and for a wave that no one approved or overrode.
        pub who: Option<String>,
        /// The gate, or the root of an override.
        pub what: String,
        pub digest: Option<String>,
        pub result: String,
        pub evidence: Evidence,
        /// Its keys go by the kind.
        pub detail: BTreeMap<String, Value> = default,
        /// Extension: the SHA-256 of the line before, which chains the lines.
        pub previous: Option<String> = default,
    }
}

open_enum! {
    /// Where an entry was read.
    pub enum EvidenceSource { Ledger = "ledger", Report = "report", }
}

record! {
    /// The ledger's line or the report behind an entry.
    pub struct Evidence {
        pub source: EvidenceSource,
        pub branch: Option<String> = default,
        pub path: Option<String> = default,
        pub commit: Option<String> = default,
        pub bucket: Option<String> = default,
        /// Where the report was when the entry was made. A rerun moves it into `attempts`.
        pub key: Option<String> = default,
        pub job_url: Option<String> = default,
        /// On the page: the link to the report, where it is now.
        pub url: Option<String> = default,
    }
}

record! {
    /// The last run of `audit`.
    pub struct AuditSummary {
        pub schema: String,
        pub generated: String,
        pub record: String,
        pub entries: u64,
        pub added: u64,
        pub kinds: BTreeMap<String, u64>,
        pub projects: Vec<AuditedProject>,
        /// Extension: the SHA-256 of the record's last line.
        pub head: Option<String> = default,
        /// Extension: how the record was edited.
        pub edits: Vec<String> = default,
        /// Extension: edits that someone has looked into, and that no longer fail a run.
        pub accepted_edits: Vec<String> = default,
    }
}

open_enum! {
    /// Whether a project's ledger was read.
    pub enum LedgerStatus { None = "none", Read = "read", Error = "error", }
}

record! {
    /// What was read of one project.
    pub struct AuditedProject {
        pub project: String,
        pub ledger: LedgerStatus,
        /// How many reports this run opened.
        pub reports: u64,
        pub error: Option<String> = default,
    }
}
