//! The ledger's files and lines, as upstream writes them, with the fields that we add.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use terragucci_model::compare::bare_digest;

use crate::time::{instant, time_text};

pub const BRANCH: &str = "chant/lifecycle";

/// One thing that can wait for a person.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GateName {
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

    pub fn copy(pull_request: u64) -> Self {
        Self { op: Self::EPHEMERAL, gate: format!("pr-{pull_request}") }
    }

    /// The file of its requests and approvals.
    pub fn path(&self) -> String {
        format!("_gates/{}.jsonl", self.op)
    }

    /// Where the report is kept that waits under this digest.
    pub fn report_path(&self, digest: &str) -> String {
        let plain = |text: &str| text.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
        // A root's path is no safe name for a folder, and the digest of its denial covers it.
        let folder = if self.op == Self::OVERRIDE { "reports".into() } else { plain(&self.gate) };
        format!("_gates/{}/{folder}/{}.json", self.op, plain(digest))
    }

    pub(crate) fn line(&self, kind: &str, at: i64) -> Line {
        let (op, gate) = (self.op.into(), self.gate.clone());
        Line { version: 1, kind: Some(kind.into()), op, gate, timestamp: time_text(at), ..Line::default() }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Member {
    pub member: String,
    pub plan_digest: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Seal {
    pub signer: String,
    /// The fingerprint, which is never trusted.
    pub key: String,
    pub signature: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Line {
    pub version: u32,
    pub kind: Option<String>,
    pub op: String,
    pub gate: String,
    pub timestamp: String,
    pub plan_digest: Option<String>,
    pub run_id: Option<String>,
    pub commit: Option<String>,

    pub expires_at: Option<String>,
    pub description: Option<String>,
    pub members: Option<Vec<Member>>,
    pub rules: Option<Vec<String>>,
    pub never_over_mcp: Option<bool>,

    pub resolved_by: Option<String>,
    pub note: Option<String>,
    pub relayed_by: Option<String>,
    pub environment: Option<String>,
    pub seal: Option<Seal>,
    pub via: Option<String>,
    pub pr: Option<u64>,
    pub head: Option<String>,
    pub reviewers: Option<Vec<String>>,

    pub approved_at: Option<String>,
    pub approved_by: Option<String>,

    // The rest is ours.
    pub exact_digest: Option<String>,
    pub exact_members: Option<BTreeMap<String, String>>,
    /// See [`ApprovalContext`](super::ApprovalContext).
    pub context_digest: Option<String>,
    pub holds: Option<BTreeSet<(String, String)>>,
    pub repository: Option<String>,
    /// Over what the seal leaves out.
    pub second_signature: Option<String>,
    /// On a request, the mode that will judge its answer.
    pub mode: Option<String>,
    /// On a finished share: which, and of how many.
    pub share: Option<(u32, u32)>,
}

impl Line {
    pub const PENDING: &str = "pending";
    pub const RESOLUTION: &str = "resolution";
    pub const USED: &str = "applied";
    pub const FINISHED: &str = "finished";
    /// The wave has since run without needing what was asked for.
    pub const CLOSED: &str = "closed";

    /// `None` for what is no line of a ledger.
    pub fn parse(text: &str) -> Option<Self> {
        let mut value: Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()?;
        value.get("planDigest").is_none_or(Value::is_string).then_some(())?;
        if let Some(id) = value.get_mut("runId").filter(|id| id.is_number()) {
            *id = id.to_string().into();
        }
        let line: Self = serde_json::from_value(value).ok()?;
        let is_whole = line.version == 1 && !line.op.is_empty() && !line.gate.is_empty() && line.at() > 0;
        is_whole.then_some(line)
    }

    pub fn to_json(&self) -> String {
        without_nulls(self)
    }

    /// The file that it belongs in. Upstream knows nothing of the last two kinds, so each has one of its own.
    pub fn path(&self) -> String {
        match self.kind.as_deref() {
            Some(kind @ (Self::USED | Self::FINISHED | Self::CLOSED)) => format!("_gates/{}/{kind}.jsonl", self.op),
            _ => format!("_gates/{}.jsonl", self.op),
        }
    }

    pub fn at(&self) -> i64 {
        instant(&self.timestamp)
    }

    pub fn is(&self, kind: &str) -> bool {
        let is_whole = match kind {
            Self::PENDING => self.expires_at.is_some(),
            Self::RESOLUTION => !self.by().trim().is_empty(),
            _ => true,
        };
        self.kind.as_deref().unwrap_or(Self::RESOLUTION) == kind && is_whole
    }

    pub fn by(&self) -> &str {
        self.resolved_by.as_deref().unwrap_or_default()
    }

    pub fn names(&self, digest: &str) -> bool {
        self.plan_digest.as_deref().is_some_and(|own| bare_digest(own) == bare_digest(digest))
    }
}

/// Upstream leaves out what has no value.
pub(crate) fn without_nulls(line: &impl Serialize) -> String {
    let mut value = serde_json::to_value(line).unwrap_or_default();
    value.as_object_mut().into_iter().for_each(|members| members.retain(|_, value| !value.is_null()));
    value.to_string()
}

/// The `.jsonl` files of the branch, by path.
#[derive(Debug, Clone, Default)]
pub struct Ledger(pub BTreeMap<String, String>);

impl Ledger {
    pub fn text(&self, path: &str) -> &str {
        self.0.get(path).map_or("", String::as_str)
    }

    /// The lines of one operation, each from the file that it belongs in.
    pub(super) fn lines(&self, op: &str) -> Vec<Line> {
        let files = self.0.iter().filter(|(path, _)| path.starts_with(&format!("_gates/{op}")));
        let lines =
            files.flat_map(|(path, text)| text.lines().filter_map(Line::parse).filter(|line| line.path() == *path));
        lines.filter(|line| line.op == op).collect()
    }
}
