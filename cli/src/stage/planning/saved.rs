//! A saved plan that waits for its apply.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use terragucci_model::Error;
use terragucci_pipeline::Backend;
use terragucci_pipeline::layout::PlainRoot;

use crate::Result;
use crate::environment::variable;
use crate::stage::Checkout;
use crate::stage::tools::copy_hashed;
use crate::stage::tools::wrapper::Orders;

pub struct Saved {
    pub folder: PathBuf,
    /// The hash of the plan file when it was read for the report, which is before any step could touch it.
    hash: String,
    /// For a unit, what its plan was run with.
    pub orders: Orders,
    pub backend: Backend,
    /// Set for a root that the change deletes.
    pub exported: Option<Exported>,
}

/// Where the code of a deleted root is, as an earlier commit had it.
pub enum Exported {
    Plain(Box<PlainRoot>),
    /// The top of the export.
    Unit(PathBuf),
}

fn hash(folder: &Path) -> io::Result<String> {
    copy_hashed(File::open(folder.join("tfplan"))?, io::sink())
}

impl Saved {
    pub fn new(folder: &Path, backend: Backend) -> Result<Self> {
        let hash = hash(folder).map_err(|_| Error::io("the binary saved no plan"))?;
        Ok(Self { folder: folder.into(), hash, orders: Orders::default(), backend, exported: None })
    }

    pub fn file(&self) -> PathBuf {
        self.folder.join("tfplan")
    }

    pub fn is_intact(&self) -> bool {
        hash(&self.folder).is_ok_and(|now| now == self.hash)
    }
}

/// What `init` recorded in `data`, when it ran in `folder`.
pub fn backend_in(checkout: &Checkout, root: Option<&PlainRoot>, folder: &Path, data: &Path) -> Backend {
    let own = root.and_then(|root| root.setup.workspace.clone());
    let workspace =
        own.or_else(|| variable("TF_WORKSPACE")).or_else(|| fs::read_to_string(data.join("environment")).ok());
    let folder = folder.strip_prefix(&checkout.top).unwrap_or(folder).to_string_lossy();
    Backend::new(fs::read(data.join("terraform.tfstate")).ok().as_deref(), &workspace.unwrap_or_default(), &folder)
}
