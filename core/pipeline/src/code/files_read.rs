//! The files that a module's functions read.

use std::collections::BTreeSet;

use hcl_edit::expr::{Expression, FuncCall};
use hcl_edit::structure::{Attribute, Body};
use hcl_edit::template::Element;
use hcl_edit::visit::{self, Visit};

use super::syntax::{dotted, literal};
use crate::paths::resolved;

/// Stands in a path for a part that an expression gives.
const UNKNOWN: char = '\0';

struct Reader<'a> {
    folder: &'a str,
    paths: &'a mut BTreeSet<String>,
}

pub(super) fn add_files_read(body: &Body, folder: &str, paths: &mut BTreeSet<String>) {
    Reader { folder, paths }.visit_body(body);
}

impl Reader<'_> {
    /// Adds a path. If its end is not known, the folder before the unknown part is added instead.
    fn add(&mut self, path: &str) {
        let known = match path.split_once(UNKNOWN) {
            Some((start, _)) => start.rsplit_once('/').map_or("", |(folder, _)| folder),
            None => path,
        };
        let path = match known.split_once('/').unwrap_or((known, "")) {
            ("path.module", rest) => resolved(self.folder, rest),
            ("path.cwd", rest) if !rest.is_empty() => resolved(".", rest),
            ("path.root", rest) => format!("@{rest}"),
            ("" | "path.cwd", _) => return,
            _ => format!("@{known}"),
        };
        self.paths.insert(path);
    }
}

impl Visit for Reader<'_> {
    fn visit_func_call(&mut self, call: &FuncCall) {
        let mut paths = call.args.iter().map(spelled);
        match call.name.name.as_str() {
            "fileset" => self.add(&paths.collect::<Vec<_>>().join("/").replace(['*', '?', '{', '['], "\0")),
            name if name.starts_with("file") || name == "templatefile" => {
                for path in paths.next().iter() {
                    self.add(path);
                }
            }
            _ => {}
        }
        visit::visit_func_call(self, call);
    }

    /// Providers read files too, such as the `source_dir` of an archive, and a local may hold a path.
    fn visit_attr(&mut self, attribute: &Attribute) {
        let path = spelled(&attribute.value);
        if path.starts_with("path.") && path.contains("/../") && !path.ends_with(".tfstate") {
            self.add(&path);
        }
        visit::visit_attr(self, attribute);
    }
}

fn spelled(expression: &Expression) -> String {
    let part = |element: &Element| match element {
        Element::Literal(text) => text.to_string(),
        Element::Interpolation(inner) => spelled(&inner.expr),
        Element::Directive(_) => UNKNOWN.into(),
    };
    let known = match expression {
        Expression::StringTemplate(template) => Some(template.iter().map(part).collect()),
        Expression::Traversal(traversal) => dotted(traversal).filter(|name| name.starts_with("path.")),
        Expression::FuncCall(call) if call.name.name.as_str() == "abspath" => call.args.get(0).map(spelled),
        _ => literal(expression),
    };
    known.unwrap_or_else(|| UNKNOWN.into())
}
