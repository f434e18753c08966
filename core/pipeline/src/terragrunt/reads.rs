//! The files that a unit's or a stack's config reads. Terragrunt itself lists only some, and none that is gone.

use std::collections::BTreeSet;

use hcl_edit::Ident;
use hcl_edit::expr::{Expression, FuncCall};
use hcl_edit::visit_mut::{self, VisitMut};

use super::UNIT_FILE;
use crate::Tree;
use crate::code::syntax::{literal, parse};
use crate::code::{Module, Modules};
use crate::evaluate::{Evaluation, Inputs, reach};
use crate::graph::Node;
use crate::paths::{ancestors, parent, relative, resolved};

/// Terragrunt's functions whose first argument is a path that they read.
const READERS: [&str; 4] = ["mark_glob_as_read", "read_terragrunt_config", "read_tfvars_file", "sops_decrypt_file"];
/// Configs that read each other may go in a circle.
const MAX_CONFIGS: usize = 64;

/// One config, as it is evaluated for the folder of a unit or a stack.
struct Config<'a> {
    file: &'a str,
    folder: &'a str,
    /// The absolute path of the git repository.
    repository: &'a str,
    tree: Tree<'a>,
    /// Where `find_in_parent_folders` found nothing. A file that was there until now was read.
    tried: Vec<String>,
}

/// Adds what `configs` read to a unit's sources. Each is a file with the folder that it is evaluated for.
pub(super) fn add_reads(node: &mut Node, mut configs: Vec<(String, String)>, repository: &str, tree: Tree<'_>) {
    let mut seen = BTreeSet::new();
    while let Some((file, folder)) = configs.pop().filter(|_| seen.len() < MAX_CONFIGS) {
        let body = seen.insert(file.clone()).then(|| parse(&file, (tree.read)(&file).ok()?).ok());
        let Some(mut body) = body.flatten() else { continue };
        let mut config = Config { file: &file, folder: &folder, repository, tree, tried: Vec::new() };
        config.visit_body_mut(&mut body);
        let (module, inputs, mut paths) = (Module::of_config(body), Inputs::default(), config.tried);
        // A relative path starts at the file for some functions, and at the unit for others.
        for start in BTreeSet::from([parent(&file), &folder]) {
            let evaluation = Evaluation::new(tree.top, start, "default", &inputs);
            let read = reach(&evaluation.scope(&module, start), &Modules::new(), tree);
            let read_configs = read.paths.iter().filter(|path| path.ends_with(".hcl"));
            configs.splice(0..0, read_configs.map(|path| (path.clone(), parent(path).to_owned())));
            // What is left of a path that is wholly unknown is its start, which is no more likely than any other.
            paths.extend(read.paths.into_iter().filter(|path| read.path_ends.is_empty() || path != start));
            node.path_ends.extend(read.path_ends);
        }
        for path in paths {
            let fixed = path.split_once(['*', '?', '[', '{']).map_or(path.as_str(), |(start, _)| parent(start));
            if fixed != node.folder {
                node.sources.entry(fixed.into()).or_insert("what it reads from");
            }
        }
    }
}

impl Config<'_> {
    /// The value of one of Terragrunt's own functions, where the config's place alone decides it.
    fn value_of(&mut self, call: &FuncCall) -> Option<Expression> {
        let absolute = |path: &str| resolved(self.tree.top, path);
        let text = match call.name.name.as_str() {
            "get_terragrunt_dir" => absolute(self.folder),
            "get_parent_terragrunt_dir" if self.file != resolved(self.folder, UNIT_FILE) => absolute(parent(self.file)),
            "get_repo_root" | "get_path_to_repo_root" => self.repository.into(),
            "path_relative_to_include" => relative(parent(self.file), self.folder),
            "path_relative_from_include" => relative(self.folder, parent(self.file)),
            "mark_as_read" => return call.args.get(0).cloned(),
            "find_in_parent_folders" => {
                let name = call.args.get(0).map_or(Some(UNIT_FILE.into()), literal)?;
                for path in ancestors(parent(self.folder)).map(|folder| resolved(folder, &name)) {
                    if self.tree.under(&path).next().is_some() || (self.tree.read)(&path).is_ok() {
                        return Some(absolute(&path).into());
                    }
                    self.tried.push(path);
                }
                return call.args.get(1).cloned();
            }
            _ => return None,
        };
        Some(text.into())
    }
}

impl VisitMut for Config<'_> {
    fn visit_expr_mut(&mut self, expression: &mut Expression) {
        visit_mut::visit_expr_mut(self, expression);
        let Expression::FuncCall(call) = expression else { return };
        if READERS.contains(&call.name.name.as_str()) {
            call.name.name = Ident::new("file").into();
        } else if let Some(value) = self.value_of(call) {
            *expression = value;
        }
    }
}
