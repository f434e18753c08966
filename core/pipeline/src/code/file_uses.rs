//! The places in a module's code that may name a file.

use hcl_edit::expr::{Expression, FuncCall};
use hcl_edit::structure::{Attribute, Block, Body};
use hcl_edit::visit::{self, Visit};

use super::Source;
use super::syntax::{label, literal, value};

/// An attribute with one of these words in its name may be a path that a provider reads.
const PATH_WORDS: [&str; 13] = [
    "chart",
    "context",
    "dir",
    "directory",
    "dockerfile",
    "file",
    "filename",
    "files",
    "folder",
    "path",
    "paths",
    "script",
    "source",
];
/// The attributes that are known to be read as paths, by type.
const PATH_ATTRIBUTES: [(&str, &str); 6] = [
    ("archive_file", "source_dir"),
    ("archive_file", "source_file"),
    ("local_file", "source"),
    ("data.local_file", "filename"),
    ("data.local_sensitive_file", "filename"),
    ("data.sops_file", "source_file"),
];

#[derive(Debug, Clone)]
pub(crate) struct FileUse {
    pub value: Source,
    pub role: Role,
    /// The `for_each` of each block around it, outermost first, with the name that it declares.
    pub loops: Vec<(String, Source)>,
}

/// What an attribute's own value is. Any attribute may also call functions that read files.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Other,
    /// It may be a path, or a command with one.
    PossiblePath,
    Path,
}

pub(crate) fn reads_a_file(call: &FuncCall) -> bool {
    let name = call.name.name.as_str();
    // `core::file` is the function's full name.
    call.name.namespace.iter().all(|part| part.as_str() == "core")
        && (name.starts_with("file") || name == "templatefile")
}

pub(super) fn file_uses(block: &Block) -> Vec<FileUse> {
    let mut uses = Vec::new();
    if !block.has_ident("terraform") && label(block, 0) != "terraform_remote_state" {
        add_body(block, &block.body, "each", Vec::new(), &mut uses);
    }
    uses
}

/// The same for a Terragrunt config, whose commands and generated code may name files too.
pub(super) fn config_file_uses(body: Body) -> Vec<FileUse> {
    struct Commands(Vec<FileUse>);

    impl Commands {
        fn add(&mut self, value: &Expression) {
            self.0.push(FileUse { value: Source::new(value), role: Role::PossiblePath, loops: Vec::new() });
        }
    }

    impl Visit for Commands {
        fn visit_attr(&mut self, attribute: &Attribute) {
            if attribute.has_key("execute") || attribute.has_key("contents") {
                self.add(&attribute.value);
            }
            visit::visit_attr(self, attribute);
        }

        fn visit_func_call(&mut self, call: &FuncCall) {
            for argument in call.args.iter().filter(|_| call.name.name.as_str() == "run_cmd") {
                self.add(argument);
            }
            visit::visit_func_call(self, call);
        }
    }

    let mut whole = Block::new(hcl_edit::Ident::new("config"));
    whole.body = body;
    let mut commands = Commands(file_uses(&whole));
    commands.visit_body(&whole.body);
    commands.0
}

fn add_body(top: &Block, body: &Body, iterator: &str, mut loops: Vec<(String, Source)>, uses: &mut Vec<FileUse>) {
    let outer = loops.clone();
    loops.extend(value(body, "for_each").map(|collection| (iterator.to_owned(), Source::new(collection))));
    for attribute in body.attributes() {
        let role = role_of(top, &attribute.key, &attribute.value);
        if role != Role::Other || calls_a_reader(&attribute.value) {
            let loops = if attribute.has_key("for_each") { &outer } else { &loops };
            uses.push(FileUse { value: Source::new(&attribute.value), role, loops: loops.clone() });
        }
    }
    for block in body.blocks() {
        let named = value(&block.body, "iterator").and_then(Expression::as_variable);
        add_body(top, &block.body, named.map_or(label(block, 0), |name| name.as_str()), loops.clone(), uses);
    }
}

fn role_of(top: &Block, name: &str, value: &Expression) -> Role {
    let kind = label(top, 0);
    let is_this =
        |listed: &str| listed == kind || (top.has_ident("data") && listed.strip_prefix("data.") == Some(kind));
    let is_used = match top.ident.as_str() {
        "resource" | "data" | "ephemeral" | "provider" | "check" => true,
        // What a local module does with its arguments is in its own code.
        "module" => !super::syntax::text_of(&top.body, "source").is_some_and(|source| source.starts_with('.')),
        _ => false,
    };
    let is_named_so = name.split('_').any(|word| PATH_WORDS.contains(&word)) || ["program", "command"].contains(&name);
    let is_plain = || literal(value).is_some_and(|text| !text.contains(".."));
    if !is_used || name == "for_each" || is_plain() {
        Role::Other
    } else if PATH_ATTRIBUTES.iter().any(|(listed, attribute)| *attribute == name && is_this(listed)) {
        Role::Path
    } else if is_named_so || value.to_string().contains("../") {
        Role::PossiblePath
    } else {
        Role::Other
    }
}

fn calls_a_reader(expression: &Expression) -> bool {
    struct Finder(bool);

    impl Visit for Finder {
        fn visit_func_call(&mut self, call: &FuncCall) {
            self.0 |= reads_a_file(call);
            visit::visit_func_call(self, call);
        }
    }

    let mut finder = Finder(false);
    finder.visit_expr(expression);
    finder.0
}
