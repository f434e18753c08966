//! `layouts` in the config.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use terragucci_model::buckets::{OrderedMap, each_once};
use terragucci_model::glob::Glob;
use terragucci_model::{Error, Result};

use super::conventions::is_backend_file;
use super::names::names_in;
use super::{BACKEND_WORKSPACES, Origin, SEPARATORS, Setup};
use crate::code::{is_loaded_tfvars, is_var_file};
use crate::config_values::{OneOrMore, Text};
use crate::paths::{file_name, parent, relative, resolved};
use crate::{Globs, Tree};

/// `{name}` and its like, and `${VARIABLE}`.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(\$?)\{(\w+)\}").expect("the pattern is valid"));
/// What `env` cannot set, since it would change which program runs, or what a step or the binary is asked to do.
const RESERVED: [&str; 9] =
    ["BASH_ENV", "DYLD_*", "ENV", "LD_*", "PATH", "TF_CLI_ARGS*", "TF_DATA_DIR", "TF_WORKSPACE", "TG_*"];

/// What a folder's backend said of its workspaces, if it was asked.
type Listed<'a> = Option<&'a Result<Vec<String>>>;

/// Globs of folders, each with the roots that such a folder is.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Layouts(Vec<(Globs, Vec<Layout>)>);

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Layout {
    /// Names, patterns for files whose `*` gives the name, `FILE#KEYS`, or the backend's workspaces.
    each: Vec<String>,
    workspace: Option<String>,
    var_files: Vec<String>,
    vars: BTreeMap<String, Text>,
    backend_config: Vec<String>,
    env: BTreeMap<String, Text>,
}

impl<'de> Deserialize<'de> for Layouts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let lines = OrderedMap::<String, OneOrMore<Layout>>::deserialize(deserializer)?;
        if let Some(wanted) = lines.iter().flat_map(|(_, all)| &all.0).find_map(Layout::fault) {
            return Err(D::Error::custom(wanted));
        }
        Ok(Self(lines.into_iter().map(|(glob, all)| (Globs::new([glob]), all.0)).collect()))
    }
}

pub(super) fn is_reserved(variable: &str) -> bool {
    RESERVED.iter().any(|pattern| Glob::new(pattern).matches(variable))
}

impl Layouts {
    pub(crate) fn folders(&self) -> impl Iterator<Item = &Globs> {
        self.0.iter().map(|(globs, _)| globs)
    }

    pub(super) fn names(&self, path: &str) -> bool {
        self.0.iter().any(|(globs, _)| globs.matches(path))
    }

    /// Whether the backend of a folder has to be asked for its workspaces.
    pub fn lists_workspaces(&self, path: &str) -> bool {
        let mut all = self.0.iter().filter(|(globs, _)| globs.matches(path)).flat_map(|(_, all)| all);
        all.any(|layout| layout.each.iter().any(|each| each == BACKEND_WORKSPACES))
    }

    /// Those of the first line that matches `path` and gives a root.
    pub(super) fn setups(&self, path: &str, folder: &str, workspaces: Listed<'_>, tree: Tree<'_>) -> Vec<Setup> {
        let setups = |all: &[Layout]| {
            Vec::from_iter(all.iter().flat_map(|layout| layout.setups(path, folder, workspaces, tree)))
        };
        let matching = self.0.iter().filter(|(globs, _)| globs.matches(path));
        matching.map(|(_, all)| setups(all)).find(|setups| !setups.is_empty()).unwrap_or_default()
    }
}

impl Layout {
    /// What should have been given, if something is wrong.
    fn fault(&self) -> Option<String> {
        let values = self.vars.values().chain(self.env.values()).map(|text| &text.0);
        let texts = self
            .each
            .iter()
            .filter(|each| *each != BACKEND_WORKSPACES)
            .chain(&self.workspace)
            .chain(&self.var_files)
            .chain(&self.backend_config)
            .chain(values);
        let is_known = |name: &str| match name {
            "name" => !self.each.is_empty(),
            _ => ["folder", "top"].contains(&name) || name.parse::<usize>().is_ok_and(|number| number > 0),
        };
        if texts
            .flat_map(|text| PLACEHOLDER.captures_iter(text))
            .any(|found| found[1].is_empty() && !is_known(&found[2]))
        {
            return Some("no placeholder but {folder}, {top}, {1}, {2} and so on, and with `each` {name}".into());
        }
        let is_valid = |each: &String| match each.matches('*').count() {
            0 => each.contains('#') || (!each.is_empty() && !each.contains(SEPARATORS)),
            count => count == 1,
        };
        if !self.each.iter().all(is_valid) {
            return Some("`each` as names such as prod, or as paths with one `*`".into());
        }
        self.env.keys().find(|name| is_reserved(name)).map(|name| format!("no {name} under `env`"))
    }

    fn setups(&self, path: &str, folder: &str, workspaces: Listed<'_>, tree: Tree<'_>) -> Vec<Setup> {
        let filler = |name| Filler { path, name, tree, unset: None };
        if self.each.is_empty() {
            return vec![self.setup(folder, None, filler(None))];
        }
        // A file that every root is given is no root of its own, though a pattern matches it.
        let shared = self.var_files.iter().chain(&self.backend_config).filter(|file| !file.contains("{name}"));
        let shared =
            Vec::from_iter(shared.map(|file| tree.locate(folder, filler(None).fill(file).trim_end_matches('?'))));
        let is_for_all =
            |file: &String| shared.contains(file) || (parent(file) == folder && is_loaded_tfvars(file_name(file)));
        let mut setups = Vec::new();
        for each in &self.each {
            let data = each.rsplit_once('#').map(|(file, keys)| (tree.locate(folder, &filler(None).fill(file)), keys));
            let names = match &data {
                Some((file, _)) if !tree.files.contains(file) => continue,
                Some((file, keys)) => {
                    Some((tree.read)(file).and_then(|bytes| names_in(bytes, keys)).map_err(|it| it.about(file)))
                }
                None if each == BACKEND_WORKSPACES => {
                    Some(workspaces.cloned().unwrap_or_else(|| Err(Error::config("its workspaces were not listed"))))
                }
                None => None,
            };
            if let Some(names) = names {
                let mut listed = match names.and_then(checked) {
                    Ok(names) => names.into_iter().map(|name| self.setup(folder, None, filler(Some(name)))).collect(),
                    Err(error) => vec![Setup { origin: Origin::Config, refusal: Some(error), ..Setup::default() }],
                };
                listed.iter_mut().for_each(|setup| setup.watched.extend(data.iter().map(|(file, _)| file.clone())));
                setups.extend(listed);
                continue;
            }
            let each = filler(None).fill(each);
            let Some((start, end)) =
                tree.locate(folder, &each).split_once('*').map(|(a, b)| (a.to_owned(), b.to_owned()))
            else {
                setups.push(self.setup(folder, None, filler(Some(each))));
                continue;
            };
            let above = parent(&start);
            for file in tree.under(above).map(|file| resolved(above, file)).filter(|file| !is_for_all(file)) {
                let name = file.strip_prefix(&start).and_then(|rest| rest.strip_suffix(&end));
                if let Some(name) = name.filter(|name| !name.is_empty() && !name.contains('/')) {
                    setups.push(self.setup(folder, Some(&file), filler(Some(name.into()))));
                }
            }
        }
        setups
    }

    /// `matched` is the file that gave the root its name.
    fn setup(&self, folder: &str, matched: Option<&str>, mut filler: Filler<'_>) -> Setup {
        let tree = filler.tree;
        let mut setup = Setup { origin: Origin::Config, variant: filler.name.clone(), ..Setup::default() };
        setup.workspace = self.workspace.as_ref().map(|name| filler.fill(name));
        for file in &self.var_files {
            let path = tree.locate(folder, &filler.fill(file.trim_end_matches('?')));
            if file.ends_with('?') && (tree.read)(&path).is_err() {
                setup.watched.push(path);
            } else {
                setup.var_files.push(path);
            }
        }
        for value in &self.backend_config {
            setup.add_backend_config(&filler.fill(value), folder, tree);
        }
        setup.vars = self.vars.iter().map(|(name, text)| (name.clone(), filler.fill(&text.0))).collect();
        setup.env = self.env.iter().map(|(name, text)| (name.clone(), filler.fill(&text.0))).collect();
        if let Some(file) = matched.map(String::from) {
            let is_listed = setup.var_files.contains(&file) || setup.backend_files.contains(&file);
            if !is_listed && is_backend_file(&relative(folder, &file)) {
                setup.backend_files.insert(0, file);
            } else if !is_listed && is_var_file(&file) {
                setup.var_files.push(file);
            }
        }
        setup.refusal = filler.unset.map(|placeholder| {
            Error::config(format!("its layout has {placeholder}, which has no value here"))
                .with_hint("set that variable in the job, or mend `layouts` in the config")
        });
        setup
    }
}

fn checked(names: Vec<String>) -> Result<Vec<String>> {
    match names.iter().find(|name| name.is_empty() || name.contains(SEPARATORS)) {
        Some(name) => {
            Err(Error::config(format!("`{name}` cannot name a root, since it is empty or has one of / @ , ;")))
        }
        None => Ok(each_once(names)),
    }
}

struct Filler<'a> {
    path: &'a str,
    name: Option<String>,
    tree: Tree<'a>,
    /// A placeholder that could not be filled.
    unset: Option<String>,
}

impl Filler<'_> {
    fn fill(&mut self, text: &str) -> String {
        let value = |found: &Captures<'_>| {
            let value = match (&found[1], &found[2]) {
                ("$", variable) => self.tree.variable(variable),
                (_, "name") => self.name.as_deref(),
                (_, "folder") => Some(self.path),
                (_, "top") => Some(self.tree.top),
                (_, number) => number.parse().ok().and_then(|number: usize| self.path.split('/').nth(number - 1)),
            };
            let value = value.map(String::from);
            self.unset = self.unset.take().or(value.is_none().then(|| found[0].into()));
            value.unwrap_or_default()
        };
        PLACEHOLDER.replace_all(text, value).into()
    }
}
