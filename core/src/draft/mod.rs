//! A root while it is being read, and what every reader is given.

mod storage;

use terragucci_analysis::edits::Holdings;
use terragucci_model::Error;
use terragucci_model::json::code_unit_order;
use terragucci_model::schema::{Action, Change, Hole, Root, Stage, Status};

use crate::config::DriftConfig;
use crate::digest::{Digests, SecretDigests};
use crate::findings::Reviewed;
use crate::host::{Host, Workers};
use crate::plan::CrossRootIds;
use crate::redact::Scrubber;

pub use storage::{stored_files, stored_path};

/// What reading one root needs.
pub struct Context<'a> {
    pub stage: &'a Stage,
    pub scrubber: &'a Scrubber,
    pub digests: &'a Digests,
    /// Whether digests are taken after redaction.
    pub redacts_digests: bool,
    pub show_unmarked: bool,
    pub withholds_values: bool,
    pub drift_config: &'a DriftConfig,
    pub(crate) cross_root_ids: &'a CrossRootIds,
    pub workers: Workers<'a>,
    pub host: &'a dyn Host,
}

/// One root, before the report as a whole is known.
#[derive(Default)]
pub struct Draft {
    pub root: Root,
    pub holes: Vec<Hole>,
    /// The number of secrets that were replaced in its plan.
    pub hidden: u64,
    /// The attributes that the change under review hides with rules of its own.
    pub(crate) hidden_by_change: Vec<String>,
    /// The exact digest over the real values, if that is not the published one.
    pub(crate) secret_digest: Option<String>,
    pub(crate) reviewed: Reviewed,
    /// The lines of its changed objects, still to be packed.
    pub(crate) objects: String,
    pub(crate) untouched: Holdings,
}

impl Draft {
    pub fn new(path: &str) -> Self {
        Self { root: Root { path: path.to_owned(), ..Root::default() }, ..Self::default() }
    }

    pub fn failed(path: &str, error: &Error) -> Self {
        let mut draft = Self::new(path);
        draft.fail(error.to_string());
        draft
    }

    /// Marks the root as failed. It keeps the changes that were read, but loses its digests, so that it cannot be
    /// approved. An earlier error is kept too.
    pub fn fail(&mut self, error: impl Into<String>) {
        let root = &mut self.root;
        let error = error.into();
        root.error = Some(match root.error.take() {
            Some(earlier) if !error.contains(&earlier) => format!("{error}\n{earlier}"),
            _ => error,
        });
        root.status = Status::Failed;
        // A failed apply keeps its digests: its plan was complete, and they identify that plan.
        if root.applied_changes.is_none() {
            root.plan_digest = None;
            root.exact_digest = None;
            root.redacted_digests = false;
            root.changing = false;
        }
    }

    pub fn count(&mut self, action: &Action) {
        match self.root.counts.get_mut(action.as_str()) {
            Some(count) => *count += 1,
            None => _ = self.root.counts.insert(action.to_string(), 1),
        }
    }

    /// Records a hole: a part of the input that could not be read, so that the report may be missing a change.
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

pub fn secret_digests(drafts: &[Draft]) -> SecretDigests {
    SecretDigests(drafts.iter().filter_map(|it| Some((it.root.path.clone(), it.secret_digest.clone()?))).collect())
}

/// Takes out what each root's untouched objects hold, in the order of the roots.
pub fn take_untouched(drafts: &mut [Draft]) -> Vec<Holdings> {
    drafts.iter_mut().map(|draft| std::mem::take(&mut draft.untouched)).collect()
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
