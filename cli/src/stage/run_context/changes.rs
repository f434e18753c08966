//! The files that differ from a commit.

use std::path::Path;

use terragucci_pipeline::Repository;
use terragucci_pipeline::changes::{Versions, is_source, is_written_by_run};

use crate::Result;
use crate::stage::Checkout;
use crate::stage::git::Base;

pub struct Changes {
    /// The commit that the checkout is compared with.
    pub(super) fork: Base,
    pub files: Vec<String>,
}

impl Changes {
    /// What the checkout has changed since it left `base`.
    pub fn since(base: &Base) -> Result<Self> {
        Self::against(base.at_fork()?)
    }

    /// The edits that are in no commit, other than those that a run makes itself.
    pub fn uncommitted(repository: &Repository, top: &Path) -> Result<Self> {
        let mut changes = Self::against(Base::new("HEAD".into(), top))?;
        changes.files.retain(|path| !is_written_by_run(path, repository));
        Ok(changes)
    }

    /// It is the working tree that gets planned, so edits count before they are committed.
    pub fn against(fork: Base) -> Result<Self> {
        let (mut files, untracked) = fork.changed_files()?;
        files.extend(untracked.into_iter().filter(|path| is_source(path)));
        Ok(Self { fork, files })
    }
}

pub struct CheckoutAndFork<'a>(pub &'a Checkout, pub &'a Base);

impl Versions for CheckoutAndFork<'_> {
    fn exists(&self, path: &str) -> bool {
        self.0.path(path).exists()
    }

    fn read(&self, path: &str) -> Option<Vec<u8>> {
        self.0.read(path).ok()
    }

    fn earlier_files(&self) -> Vec<String> {
        self.1.files().unwrap_or_default()
    }

    fn read_earlier(&self, path: &str) -> Option<Vec<u8>> {
        self.1.file(path).ok()?
    }
}
