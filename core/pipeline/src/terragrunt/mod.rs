//! Terragrunt units: their graph, from what `find` and `render` print and what their files say.

mod mocks;
mod reads;
mod rendered;
mod stacks;

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use terragucci_core::terraform::terragrunt::{RunReport, unit_at};
use terragucci_model::schema::TerragruntUnit;
use terragucci_model::{Error, Result};

use super::Tree;
use super::code::Modules;
use super::code::syntax::{literals, names_in_body, outputs_used, parse, text_of};
use super::evaluate::{Evaluation, Inputs};
use super::graph::{Graph, Link, Node, Order};
use super::paths::{is_within, parent, resolved};
use super::pins::{Pin, release};

pub use mocks::{logged_mock_reads, mock_read};
pub use rendered::{Dependency, Rendered};
pub use stacks::{Template, is_catalog, stack_templates};

pub const UNIT_FILE: &str = "terragrunt.hcl";
/// Terragrunt generates it in a stack's unit, and includes it without being told to.
const AUTOINCLUDE_FILE: &str = "terragrunt.autoinclude.hcl";
pub const STACK_FILE: &str = "terragrunt.stack.hcl";

/// An entry of `terragrunt find --json`, and what is learned of it afterwards.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Unit {
    r#type: String,
    pub path: String,
    dependencies: Vec<String>,
    include: BTreeMap<String, String>,
    reading: Vec<String>,
    #[serde(skip)]
    pub rendered: Option<Rendered>,
    /// Its `exclude` block keeps it from every apply.
    #[serde(skip)]
    pub is_never_applied: bool,
    /// Its own exact `terragrunt_version_constraint`.
    #[serde(skip)]
    pub pin: Option<Pin>,
    /// Each constant in its files, with the name that it stands under.
    #[serde(skip)]
    pub written_texts: Vec<(String, String)>,
    /// By the folder of each stack that it depends on, the units of that stack.
    #[serde(skip)]
    stacks: BTreeMap<String, Vec<String>>,
    /// The references in its files; `None` when one of those could not be read.
    #[serde(skip)]
    references: Option<BTreeSet<String>>,
}

impl Unit {
    pub fn all_in(found: &str) -> Result<Vec<Self>> {
        let entries: Vec<Self> = serde_json::from_str(crate::output::json_in(found)).map_err(|_| {
            Error::input("`terragrunt find --json` printed no list of units").with_hint("use Terragrunt 1.0 or later")
        })?;
        let units = entries.into_iter().filter(|entry| entry.r#type == "unit");
        Ok(units.map(|unit| Self { path: resolved(".", &unit.path), ..unit }).collect())
    }

    /// Takes out each `terragrunt.hcl` that others include, unless it has code beside it. Terragrunt lists it as a unit.
    pub fn drop_parents(units: &mut Vec<Self>, modules: &Modules) {
        let included =
            BTreeSet::from_iter(units.iter().flat_map(|unit| unit.include.values()).map(|path| resolved(".", path)));
        units.retain(|unit| modules.contains_key(&unit.path) || !included.contains(&resolved(&unit.path, UNIT_FILE)));
    }

    /// Its own file first, then those that it includes or reads.
    pub fn files(&self) -> impl Iterator<Item = String> {
        let others = self.include.values().chain(&self.reading).filter(|path| !path.is_empty());
        std::iter::once(resolved(&self.path, UNIT_FILE)).chain(others.map(|path| resolved(".", path)))
    }

    /// Its own folder and those of its dependencies, in each of which Terragrunt may write.
    pub fn folders(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.path).chain(&self.dependencies).map(String::as_str)
    }

    pub fn read_files(&mut self, read: impl Fn(&str) -> Option<Vec<u8>>) {
        let files = self.files().filter(|path| path.ends_with(".hcl"));
        let mut bodies: Vec<_> = files.map(|path| parse(&path, read(&path)?).ok()).collect();
        bodies.extend(read(&resolved(&self.path, AUTOINCLUDE_FILE)).map(|bytes| parse(AUTOINCLUDE_FILE, bytes).ok()));
        let constraint = bodies.first().and_then(|own| text_of(own.as_ref()?, "terragrunt_version_constraint"));
        let pin = |version| Pin { version, source: "terragrunt_version_constraint".into() };
        self.pin = constraint.as_deref().and_then(release).map(pin);
        let written = bodies.iter().flatten().flat_map(literals);
        let last_name = |name: String| name.rsplit('.').next().unwrap_or_default().to_owned();
        self.written_texts = written.map(|(name, text)| (last_name(name), text)).collect();
        let names: Option<Vec<_>> = bodies.iter().map(|body| body.as_ref().map(names_in_body)).collect();
        self.references = names.map(|names| names.into_iter().flatten().collect());
    }

    /// Its reads, one for each unit that a `dependency` block takes outputs from.
    pub fn links(&self, rendered: &Rendered) -> Vec<Link> {
        let mut links = Vec::new();
        for block in rendered.dependencies.iter().filter(|block| block.takes_outputs()) {
            let link = |upstream: &String, outputs| Link {
                upstream: upstream.clone(),
                label: block.label.clone(),
                fixed: None,
                outputs,
            };
            let object = format!("dependency.{}", block.label);
            match self.stacks.get(&block.upstream) {
                Some(members) => links.extend(members.iter().map(|member| link(member, None))),
                None => links.push(link(
                    &block.upstream,
                    self.references.as_ref().and_then(|names| outputs_used(&object, names.iter())),
                )),
            }
        }
        links.sort();
        links
    }

    /// Finds the units of each stack's folder that it depends on. Such a dependency gives the outputs of all of them.
    pub fn add_stacks(&mut self, units: &BTreeSet<String>) {
        let blocks =
            self.rendered.iter().flat_map(|rendered| &rendered.dependencies).map(|block| block.upstream.clone());
        for folder in
            self.dependencies.iter().map(|path| resolved(".", path)).chain(blocks).filter(|it| !units.contains(it))
        {
            let members =
                Vec::from_iter(units.iter().filter(|unit| is_within(unit, &folder) && **unit != self.path).cloned());
            if !members.is_empty() {
                self.stacks.insert(folder, members);
            }
        }
    }
}

/// What the report says of a unit.
pub fn unit_facts(path: &str, selection: String, provisional: bool, run_result: &str) -> TerragruntUnit {
    TerragruntUnit { selection, provisional, run_result: run_result.into(), ..unit_at(path) }
}

/// The result, the cause of a failure and the seconds of the one unit in a run report.
pub fn run_result(report: &[u8]) -> Option<(String, Option<String>, Option<f64>)> {
    let text = std::str::from_utf8(report).ok()?;
    let unit = RunReport::from_json(terragucci_model::json::Index::new(text).ok()?.root(text))?.units.pop()?;
    Some((unit.result.clone(), unit.plain_cause(), unit.seconds))
}

/// The graph of `units`, without its waves. `templates` are those of every stack file, including generated ones. `repository` is the
/// absolute path of the git repository.
pub fn unit_graph(
    units: &[Unit],
    templates: &[Template],
    modules: &Modules,
    repository: &str,
    tree: Tree<'_>,
    order: &Order<'_>,
) -> Result<Graph> {
    let mut graph = Graph::default();
    for unit in units {
        let named =
            unit.dependencies.iter().map(|path| resolved(".", path)).filter(|path| !unit.stacks.contains_key(path));
        let mut node = Node {
            folder: unit.path.clone(),
            dependencies: named.chain(unit.stacks.values().flatten().cloned()).collect(),
            state: unit.rendered.as_ref().and_then(|rendered| rendered.state.clone()),
            is_never_applied: unit.is_never_applied,
            ..Node::default()
        };
        node.sources.extend(unit.files().skip(1).map(|path| (path, "its config")));
        let inputs = unit.rendered.as_ref().map_or(Inputs { is_open: true, ..Inputs::default() }, Rendered::inputs);
        let evaluation = Evaluation::new(tree.top, &unit.path, "default", &inputs);
        let source = unit.rendered.as_ref().and_then(|rendered| rendered.local_source.as_ref());
        node.sources.extend(source.map(|folder| (folder.clone(), "its module")));
        for (folder, module) in [&unit.path].into_iter().chain(source).filter_map(|it| modules.get_key_value(it)) {
            for read in node.add_code(&evaluation.scope(module, folder), modules, tree) {
                node.add_read_of_unit(read, tree);
            }
        }
        let in_own_folder = |file: String| (file.clone(), parent(&file).to_owned());
        let mut configs = Vec::from_iter(unit.files().filter(|file| file.ends_with(".hcl")).map(in_own_folder));
        configs.extend(unit.include.values().map(|file| (resolved(".", file), unit.path.clone())));
        match &unit.rendered {
            Some(rendered) => {
                node.reads = unit.links(rendered);

                node.sources.extend(rendered.var_files.iter().map(|path| (path.clone(), "its variables file")));
            }
            None => node.fault = Some("its config could not be rendered".into()),
        }
        let is_within = |place: &str| super::paths::ancestors(&unit.path).any(|folder| folder == place);
        for Template { stack_file, source, .. } in templates.iter().filter(|template| is_within(&template.place)) {
            node.sources.insert(stack_file.clone(), "its stack");
            configs.push(in_own_folder(stack_file.clone()));
            match source {
                Some(source) => {
                    node.sources.entry(source.clone()).or_insert("its stack template");
                }
                None => node.fault = Some("its stack template is not a literal path".into()),
            }
        }
        reads::add_reads(&mut node, configs, repository, tree);
        graph.roots.insert(unit.path.clone(), node);
    }
    for (path, node) in graph.roots.iter().filter(|(path, _)| order.canary.matches(path)) {
        let is_ordinary = |upstream: &&str| graph.roots.contains_key(*upstream) && !order.canary.matches(upstream);
        if let Some(upstream) = node.upstreams().into_iter().find(is_ordinary) {
            return Err(Error::config(format!("the canary {path} depends on {upstream}, which is not one"))
                .with_hint("add that unit to `waves.canary`, or take the other out"));
        }
    }
    Ok(graph)
}
