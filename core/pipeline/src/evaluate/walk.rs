//! What a root reads and writes, found by going through each instance of its local modules.

use std::collections::BTreeSet;

use hcl::Value;
use hcl_edit::expr::{Expression, ForExpr, FuncCall};
use hcl_edit::structure::Body;
use hcl_edit::visit::{self, Visit};
use terragucci_core::decode_text;

use super::texts::{LISTED, listed_by};
use super::{Caller, Element, Loops, NO_LOOPS, Scope, UNKNOWN, functions};
use crate::Tree;
use crate::code::syntax::{members, outputs_used};
use crate::code::{
    Arguments, FileUse, FileWrite, HOSTED_READ, Literals, MAX_CODE_BYTES, Modules, Role, Source, Writes, reads_a_file,
};
use crate::paths::{is_within, parent};

/// Module calls can fan out, or go in a circle.
const MAX_INSTANCES: usize = 4000;
const MAX_CALL_DEPTH: usize = 24;

#[derive(Default)]
pub(crate) struct Reach {
    /// The files and folders that it reads, from the top.
    pub paths: BTreeSet<String>,
    /// For each file that it reads and that could be anywhere, what its path is known to end in.
    pub path_ends: BTreeSet<String>,
    pub reads: Vec<StateRead>,
    pub writes: Writes,
    /// It has more instances of modules, or more loops, than were followed.
    pub is_cut_short: bool,
}

/// One instance of a `terraform_remote_state` block.
pub(crate) struct StateRead {
    /// The block's label, behind `module.<name>.` for one inside a module.
    pub label: String,
    /// Why it cannot be planned on its upstream's planned outputs.
    pub fixed: Option<&'static str>,
    /// The outputs that its module uses; `None` for all.
    pub outputs: Option<BTreeSet<String>>,
    /// `backend`, `workspace`, and what is under `config`, with [`UNKNOWN`] for the parts that are not known.
    pub settings: Literals,
}

struct Walk<'a> {
    modules: &'a Modules,
    tree: Tree<'a>,
    instances: usize,
    reach: Reach,
}

pub(crate) fn reach(scope: &Scope<'_>, modules: &Modules, tree: Tree<'_>) -> Reach {
    let mut walk = Walk { modules, tree, instances: 0, reach: Reach::default() };
    walk.module(scope, "", 0);
    walk.reach
}

impl Walk<'_> {
    /// Whether there is room for one more instance of a module or round of a loop.
    fn has_room(&mut self) -> bool {
        self.instances += 1;
        self.reach.is_cut_short |= self.instances > MAX_INSTANCES;
        !self.reach.is_cut_short
    }

    fn module(&mut self, scope: &Scope<'_>, prefix: &str, depth: usize) {
        for file_use in &scope.module.file_uses {
            self.file_use(scope, file_use, &file_use.loops, &NO_LOOPS);
        }
        for write in &scope.module.file_writes {
            self.file_write(scope, write);
        }
        for (label, block) in &scope.module.remote_states {
            let names = scope.module.references.values().flatten();
            let is_hosted = label.starts_with(HOSTED_READ);
            let outputs = outputs_used(&format!("data.terraform_remote_state.{label}"), names).filter(|_| !is_hosted);
            let reasons = [
                (is_hosted, "it reads them with `tfe_outputs`"),
                (depth > 0, "the block is inside a module"),
                (block.contains_key("count") || block.contains_key("for_each"), "the block has count or for_each"),
            ];
            self.reach.reads.extend(scope.instances_of(block).iter().map(|loops| StateRead {
                label: format!("{prefix}{label}"),
                fixed: reasons.iter().find(|(holds, _)| *holds).map(|(_, why)| *why),
                outputs: outputs.clone(),
                settings: scope.settings_of_read(block, loops),
            }));
        }
        for (name, call) in &scope.module.calls {
            let local = call.local_folder(scope.folder).and_then(|folder| self.modules.get_key_value(&folder));
            let Some((folder, module)) = local else { continue };
            for loops in &scope.instances_of(&call.arguments) {
                self.reach.is_cut_short |= depth == MAX_CALL_DEPTH;
                if !self.has_room() {
                    return;
                }
                let caller = Some(Caller { scope, arguments: &call.arguments, loops });
                let inner = Scope { caller, ..scope.evaluation.scope(module, folder) };
                self.module(&inner, &format!("{prefix}module.{name}."), depth + 1);
            }
        }
    }

    /// `inner` are the loops around the use that `loops` has not entered yet.
    fn file_use(&mut self, scope: &Scope<'_>, file_use: &FileUse, inner: &[(String, Source)], loops: &Loops) {
        if let Some(((name, collection), inner)) = inner.split_first() {
            for loops in scope.instances(name, collection.parse(), loops) {
                if self.has_room() {
                    self.file_use(scope, file_use, inner, &loops);
                }
            }
            return;
        }
        let Some(expression) = file_use.value.parse() else {
            self.reach.path_ends.insert(String::new());
            return;
        };
        Reader { walk: self, scope, loops, is_in_template: false }.visit_expr(&expression);
        let texts = if file_use.role == Role::Other { BTreeSet::new() } else { scope.texts(&expression, loops) };
        for text in &texts {
            if file_use.role == Role::Path {
                self.add_path(scope, text);
                continue;
            }
            // A path that stays in the folder adds nothing, and one that is unknown may be no path at all.
            let words = text.split(|c: char| c.is_whitespace() || "=\"';".contains(c)).chain([text.as_str()]);
            for word in words {
                let known = word.split([UNKNOWN, LISTED]).next().unwrap_or_default();
                let leaves_folder = known.split('/').any(|step| step == "..") || is_within(known, self.tree.top);
                if leaves_folder && !word.ends_with(".tfstate") {
                    self.add_path(scope, word);
                }
            }
        }
    }

    fn file_write(&mut self, scope: &Scope<'_>, write: &FileWrite) {
        let instances = match &write.for_each {
            Some(collection) => scope.instances("each", collection.parse(), &NO_LOOPS),
            None => vec![Loops::new()],
        };
        let texts = match write.path.as_ref().and_then(Source::parse) {
            Some(path) => instances.iter().flat_map(|loops| scope.texts(&path, loops)).collect(),
            None => BTreeSet::from([UNKNOWN.to_string()]),
        };
        for text in &texts {
            let known = text.split_once([UNKNOWN, LISTED]).map_or(text.as_str(), |(start, _)| parent(start));
            self.reach.writes.add(self.tree.locate(scope.evaluation.folder, known), write.is_data);
            // It may be anywhere. The plan will say where, but no other root may write there meanwhile.
            if write.is_data && write.path.is_some() && text.starts_with(UNKNOWN) {
                self.reach.writes.add("/".into(), true);
            }
        }
    }

    /// Adds a path. If its end is not known, the folder before the unknown part is added instead.
    fn add_path(&mut self, scope: &Scope<'_>, path: &str) {
        let locate = |path| self.tree.locate(scope.evaluation.folder, path);
        let Some((start, rest)) = path.split_once([UNKNOWN, LISTED]) else {
            self.reach.paths.insert(locate(path));
            return;
        };
        let folder = locate(parent(start));
        // An unknown part may lead out of the folder before it.
        if path.contains(UNKNOWN) || rest.contains("../") {
            let end = rest.rsplit([UNKNOWN, LISTED, '/']).next().unwrap_or_default();
            self.reach.path_ends.insert(end.into());
        }
        self.reach.paths.insert(folder);
    }
}

/// Finds the calls of `file` and its like in one expression.
struct Reader<'a, 'w> {
    walk: &'a mut Walk<'w>,
    scope: &'a Scope<'a>,
    loops: &'a Loops,
    is_in_template: bool,
}

impl Reader<'_, '_> {
    /// A template may read files itself. It sees only the variables that it is given.
    fn follow_template(&mut self, path: &str, variables: Option<&Expression>) {
        let tree = self.walk.tree;
        let bytes = (tree.read)(&tree.locate(self.scope.evaluation.folder, path)).ok();
        let text = bytes.filter(|bytes| bytes.len() as u64 <= MAX_CODE_BYTES).and_then(|bytes| decode_text(bytes).ok());
        let template =
            text.filter(|text| text.contains("file")).and_then(|text| hcl_edit::parser::parse_template(&text).ok());
        let Some(template) = template else { return };
        let variable = |(name, value)| (name, Element::OneOf(self.scope.texts(value, self.loops)));
        let loops = &variables.into_iter().flat_map(members).map(variable).collect();
        Reader { walk: self.walk, scope: self.scope, loops, is_in_template: true }.visit_template(&template);
    }
}

impl Visit for Reader<'_, '_> {
    fn visit_func_call(&mut self, call: &FuncCall) {
        let texts = |position| call.args.get(position).into_iter().flat_map(|it| self.scope.texts(it, self.loops));
        let paths: Vec<_> = match call.name.name.as_str() {
            _ if !reads_a_file(call) => Vec::new(),
            "fileset" => {
                let globs = Vec::from_iter(texts(1));
                texts(0)
                    .flat_map(|folder| globs.iter().map(move |glob| format!("{folder}/{}", listed_by(glob))))
                    .collect()
            }
            _ => texts(0).collect(),
        };
        for path in paths {
            self.walk.add_path(self.scope, &path);
            // `templatestring` can make a template of what `file` reads.
            if matches!(call.name.name.as_str(), "templatefile" | "file")
                && !self.is_in_template
                && !path.contains([UNKNOWN, LISTED])
            {
                self.follow_template(&path, call.args.get(1));
            }
        }
        visit::visit_func_call(self, call);
    }

    fn visit_for_expr(&mut self, for_expr: &ForExpr) {
        self.visit_expr(&for_expr.intro.collection_expr);
        for loops in &self.scope.rounds_of(for_expr, self.loops) {
            if !self.walk.has_room() {
                return;
            }
            let mut inner = Reader { walk: self.walk, loops, ..*self };
            let condition = for_expr.cond.iter().map(|condition| &condition.expr);
            for part in for_expr.key_expr.iter().chain([&for_expr.value_expr]).chain(condition) {
                inner.visit_expr(part);
            }
        }
    }
}

impl Scope<'_> {
    /// The loops of each instance of a block. One with a `count` of 0 has none, and any other count has one for all.
    fn instances_of(&self, block: &Arguments) -> Vec<Loops> {
        let count = block.get("count").and_then(|count| self.value(&count.parse()?, &NO_LOOPS));
        match block.get("for_each") {
            _ if count.and_then(|count| count.as_u64()) == Some(0) => Vec::new(),
            Some(collection) => self.instances("each", collection.parse(), &NO_LOOPS),
            None => vec![Loops::new()],
        }
    }

    fn settings_of_read(&self, block: &Arguments, loops: &Loops) -> Literals {
        let mut settings = Literals::new();
        for (name, source) in
            block.iter().filter(|(name, _)| ["backend", "workspace", "config"].contains(&name.as_str()))
        {
            match source.parse() {
                Some(expression) => self.add_setting(name.clone(), &expression, loops, &mut settings),
                None => _ = settings.insert(name.clone(), UNKNOWN.into()),
            }
        }
        settings
    }

    /// Every setting of a backend's block, those of its blocks and objects under dotted names.
    pub fn settings(&self, body: &Body) -> Literals {
        let mut settings = Literals::new();
        for attribute in body.attributes() {
            self.add_setting(attribute.key.to_string(), &attribute.value, &NO_LOOPS, &mut settings);
        }
        for block in body.blocks() {
            let inner = self.settings(&block.body).into_iter();
            settings.extend(inner.map(|(name, text)| (format!("{}.{name}", *block.ident), text)));
        }
        settings
    }

    fn add_setting(&self, name: String, expression: &Expression, loops: &Loops, settings: &mut Literals) {
        if let Some(value) = self.value(expression, loops) {
            return add_value(name, &value, settings);
        }
        for (key, member) in members(expression) {
            self.add_setting(format!("{name}.{key}"), member, loops, settings);
        }
        if !expression.is_object() {
            let pattern = if name == "config" { UNKNOWN.into() } else { self.pattern(expression, loops) };
            settings.insert(name, pattern);
        }
    }
}

fn add_value(name: String, value: &Value, settings: &mut Literals) {
    for (key, member) in value.as_object().into_iter().flatten() {
        add_value(format!("{name}.{key}"), member, settings);
    }
    settings.extend(functions::text(value).map(|text| (name, text)));
}
