//! The places in a module's code that write files beside it.

use std::collections::BTreeSet;

use hcl_edit::structure::Block;

use super::Source;
use super::syntax::{label, value};

/// The attribute that names the file which a block writes, by type.
const WRITTEN_PATHS: [(&str, &str, &str); 4] = [
    ("data", "archive_file", "output_path"),
    ("resource", "archive_file", "output_path"),
    ("resource", "local_file", "filename"),
    ("resource", "local_sensitive_file", "filename"),
];

#[derive(Debug, Clone)]
pub(crate) struct FileWrite {
    /// `None` for a program, which may write anything in the folder that it runs in.
    pub path: Option<Source>,
    pub for_each: Option<Source>,
    /// A data source writes while it is planned, and a resource only while it is applied.
    pub is_data: bool,
}

pub(super) fn file_writes(block: &Block) -> Vec<FileWrite> {
    let (mode, kind) = (block.ident.as_str(), label(block, 0));
    let write =
        |path| FileWrite { path, for_each: value(&block.body, "for_each").map(Source::new), is_data: mode == "data" };
    let named = WRITTEN_PATHS.iter().filter(|listed| (listed.0, listed.1) == (mode, kind));
    let paths = named.filter_map(|(_, _, attribute)| value(&block.body, attribute));
    let runs_program = (mode, kind) == ("data", "external")
        || block.body.get_blocks("provisioner").any(|provisioner| label(provisioner, 0) == "local-exec");
    paths.map(|path| write(Some(Source::new(path)))).chain(runs_program.then(|| write(None))).collect()
}

/// The files and folders that a root may write, from the top.
#[derive(Debug, Clone, Default)]
pub struct Writes {
    pub planning: BTreeSet<String>,
    pub applying: BTreeSet<String>,
}

impl Writes {
    pub fn add(&mut self, path: String, is_planning: bool) {
        let paths = if is_planning { &mut self.planning } else { &mut self.applying };
        paths.insert(path);
    }
}
