//! A root while it is being read, and what every reader is given.

mod storage;

use terragucci_model::Error;
use terragucci_model::json::code_unit_order;
use terragucci_model::schema::{Action, Change, Hole, Root, Stage, Status};

use crate::digest::Digests;
use crate::host::{Host, Workers};
use crate::redact::Scrubber;

pub use storage::{stored_files, stored_path};

/// What reading one root needs.
pub struct Context<'a> {
    pub stage: &'a Stage,
    pub scrubber: &'a Scrubber,
    pub digests: &'a Digests,
    pub show_unmarked: bool,
    pub workers: Workers<'a>,
    pub host: &'a dyn Host,
}

/// One root, before the report as a whole is known.
pub struct Draft {
    pub root: Root,
    pub holes: Vec<Hole>,
    /// In how many places of its plan a secret was replaced.
    pub hidden: u64,
}

impl Draft {
    pub fn new(path: &str) -> Self {
        let root = Root { path: path.to_owned(), ..Root::default() };
        Self { root, holes: Vec::new(), hidden: 0 }
    }

    pub fn failed(path: &str, error: &Error) -> Self {
        let mut draft = Self::new(path);
        draft.fail(error.to_string());
        draft
    }

    /// The root keeps what was read of it, but no approval can bind it. Of two errors, both are kept.
    pub fn fail(&mut self, error: impl Into<String>) {
        let (root, error) = (&mut self.root, error.into());
        root.error = Some(match root.error.take() {
            Some(earlier) if !error.contains(&earlier) => format!("{error}\n{earlier}"),
            _ => error,
        });
        root.status = Status::Failed;
        // An apply that failed had a whole plan, and its digest still names it.
        if root.applied_changes.is_none() {
            (root.plan_digest, root.exact_digest, root.changing) = (None, None, false);
        }
    }

    pub fn count(&mut self, action: &Action) {
        match self.root.counts.get_mut(action.as_str()) {
            Some(count) => *count += 1,
            None => _ = self.root.counts.insert(action.to_string(), 1),
        }
    }

    pub fn hole(&mut self, address: String, r#type: Option<String>, reason: impl Into<String>) {
        self.holes.push(Hole {
            root: self.root.path.clone(),
            address,
            r#type,
            reason: reason.into(),
            ..Hole::default()
        });
    }
}

/// In a report's order: by address, then by deposed key.
pub(crate) fn sorted(mut changes: Vec<Change>) -> Vec<Change> {
    changes.sort_by(|a, b| {
        let rest = || (&a.deposed, a.action.as_str()).cmp(&(&b.deposed, b.action.as_str()));
        code_unit_order(&a.address, &b.address).then_with(rest)
    });
    changes.shrink_to_fit();
    changes
}
