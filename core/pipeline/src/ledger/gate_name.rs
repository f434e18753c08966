//! The names of gates, and where the ledger keeps their files.

/// One thing that can wait for a person: a wave, a root that policy denied, or an ephemeral environment.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GateName {
    /// The operation, which is one of the constants below.
    pub op: &'static str,
    pub gate: String,
}

impl GateName {
    pub const APPLY: &str = "tf-apply";
    pub const OVERRIDE: &str = "policy-override";
    pub const EPHEMERAL: &str = "tf-ephemeral";

    pub fn wave(number: u32) -> Self {
        Self { op: Self::APPLY, gate: format!("wave-{number}") }
    }

    pub fn denial(root: &str) -> Self {
        Self { op: Self::OVERRIDE, gate: root.into() }
    }

    pub fn ephemeral(pull_request: u64) -> Self {
        Self { op: Self::EPHEMERAL, gate: format!("pr-{pull_request}") }
    }

    /// The file that holds this gate's requests and approvals.
    pub fn path(&self) -> String {
        format!("_gates/{}.jsonl", self.op)
    }

    /// The file that holds the report on the plans with this digest, for whoever is asked to approve them.
    pub fn report_path(&self, digest: &str) -> String {
        let safe = |text: &str| text.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
        // The digest of a denial covers its root's path, so all denials can share one folder.
        let folder = if self.op == Self::OVERRIDE { "reports".into() } else { safe(&self.gate) };
        format!("_gates/{}/{folder}/{}.json", self.op, safe(digest))
    }
}
