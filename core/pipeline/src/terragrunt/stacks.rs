//! Explicit stacks: which units a `terragrunt.stack.hcl` generates, and from what.

use hcl_edit::structure::Block;
use terragucci_core::terraform::terragrunt::STACK_FOLDER;

use crate::code::syntax::{parse, text_of, value};
use crate::paths::{ancestors, parent, resolved};

/// A `unit` or `stack` block.
pub struct Template {
    pub stack_file: String,
    /// The folder that it is generated in.
    pub place: String,
    /// The folder that it is copied from. For a remote source this is the stack file itself, and for an expression it
    /// is `None`.
    pub source: Option<String>,
}

impl Template {
    /// Whether `path` lies in this template. Terragrunt lists a template as a unit, although it cannot be planned
    /// there.
    pub fn is_source_of(&self, path: &str) -> bool {
        self.source.as_ref().is_some_and(|source| source != "." && ancestors(path).any(|folder| folder == source))
    }
}

/// Whether `path` is under `catalog/`, where templates are kept by convention, or in a cache.
pub fn is_catalog(path: &str) -> bool {
    path.starts_with("catalog/") || path.split('/').any(|name| name == ".terragrunt-cache")
}

pub fn stack_templates(stack_file: &str, bytes: Vec<u8>) -> Vec<Template> {
    let folder = parent(stack_file);
    let body = parse(stack_file, bytes).unwrap_or_default();
    let template = |block: &Block| {
        let is_beside = text_of(&block.body, "no_dot_terragrunt_stack").is_some_and(|flag| flag == "true");
        let place = resolved(
            folder,
            &format!("{}{}", if is_beside { "" } else { STACK_FOLDER }, text_of(&block.body, "path")?),
        );
        let written = value(&block.body, "source")?.to_string();
        let starts =
            [("${get_repo_root()}/", "."), ("${get_path_to_repo_root()}/", "."), ("${get_terragrunt_dir()}/", folder)];
        let anchored = |(start, anchor): &(&str, &str)| {
            let rest = written.trim().trim_matches('"').strip_prefix(start).filter(|rest| !rest.contains("${"))?;
            Some(resolved(anchor, rest.trim_start_matches('/')))
        };
        let source = match text_of(&block.body, "source") {
            _ if written.contains("::") || written.contains("://") || written.contains(".com") => {
                Some(stack_file.into())
            }
            Some(source) => Some(resolved(folder, &source)),
            None => starts.iter().find_map(anchored),
        };
        Some(Template { stack_file: stack_file.into(), place, source })
    };
    body.blocks().filter_map(template).collect()
}
