//! The lines of `layouts` that an error suggests.

use terragucci_model::json::quoted;
use terragucci_model::text::{ends_word, starts_word};

use super::{BACKEND_WORKSPACES, Setup};
use crate::paths::{file_name, relative};

const NAME: &str = "{name}";

/// One entry under `layouts`. Such an entry replaces all that was inferred, so a suggestion starts from that.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Suggestion {
    pub each: Vec<String>,
    pub workspace: Option<String>,
    pub var_files: Vec<String>,
    pub backend_config: Vec<String>,
}

impl Suggestion {
    /// The entry that gives this root, and each root whose files differ from its own only in the name.
    pub fn keeping(setup: &Setup, folder: &str) -> Self {
        let name = setup.variant.as_deref();
        let general = |text: &str| name.map_or(text.into(), |name| with_placeholder(text, name, NAME));
        let paths = |files: &[String]| Vec::from_iter(files.iter().map(|file| general(&relative(folder, file))));
        let (mut var_files, mut backend_config) = (paths(&setup.var_files), paths(&setup.backend_files));
        let is_pattern = |file: &mut String| file.matches(NAME).count() == 1;
        let matched = var_files.pop_if(is_pattern).or_else(|| backend_config.pop_if(is_pattern));
        let each = matched.map(|file| file.replace(NAME, "*")).or(name.map(String::from));
        // Not every root has a file such as `env/prod/common.tfvars`.
        for file in var_files.iter_mut().filter(|file| file.contains(NAME)) {
            file.push('?');
        }
        Self {
            each: Vec::from_iter(each),
            workspace: setup.workspace.as_deref().map(general),
            var_files,
            backend_config,
        }
    }

    /// The entry for a root that is given only what all of these roots share.
    pub fn shared_part(&self) -> Self {
        let shared = |files: &[String]| files.iter().filter(|file| !file.contains(NAME)).cloned().collect();
        Self { var_files: shared(&self.var_files), backend_config: shared(&self.backend_config), ..Self::default() }
    }

    /// The entry with a placeholder for the last step of `folder`.
    pub(super) fn for_siblings_of(&self, folder: &str) -> Self {
        let step = format!("{{{}}}", folder.split('/').count());
        let general = |text: &String| with_placeholder(text, file_name(folder), &step);
        let all = |texts: &[String]| texts.iter().map(general).collect();
        Self {
            each: all(&self.each),
            workspace: self.workspace.as_ref().map(general),
            var_files: all(&self.var_files),
            backend_config: all(&self.backend_config),
        }
    }

    pub(super) fn may_match_nothing(&self) -> bool {
        !self.each.is_empty() && self.each.iter().all(|each| each.contains('*') || each == BACKEND_WORKSPACES)
    }

    /// The key `layouts` with these entries.
    pub(super) fn config(entries: &[(String, Self)]) -> String {
        let entry = |(glob, layout): &(String, Self)| match &layout.lines()[..] {
            [] => format!("  {}: {{}}\n", quoted(glob)),
            lines => format!("  {}:\n    {}\n", quoted(glob), lines.join("\n    ")),
        };
        format!("layouts:\n{}", String::from_iter(entries.iter().map(entry)))
    }

    /// The hint for the folder that is known as `path`.
    pub fn hint(&self, path: &str) -> String {
        hint_with(path, &self.lines())
    }

    /// The same for a folder that needs several entries.
    pub fn hint_for_all(all: &[Self], path: &str) -> String {
        hint_with(path, &Vec::from_iter(all.iter().map(|entry| format!("- {{{}}}", entry.lines().join(", ")))))
    }

    fn lines(&self) -> Vec<String> {
        let line = |key: &str, values: &[String], is_list: bool| {
            let values = Vec::from_iter(values.iter().map(|value| quoted(value)));
            match &values[..] {
                [] => None,
                [only] if !is_list => Some(format!("{key}: {only}")),
                _ => Some(format!("{key}: [{}]", values.join(", "))),
            }
        };
        let lines = [
            line("each", &self.each, false),
            line("workspace", self.workspace.as_slice(), false),
            line("var_files", &self.var_files, true),
            line("backend_config", &self.backend_config, true),
        ];
        lines.into_iter().flatten().collect()
    }
}

fn hint_with(path: &str, lines: &[String]) -> String {
    let lines: String = lines.iter().map(|line| format!("\n    {line}")).collect();
    format!("say how it is planned in terragucci.yml, such as\nlayouts:\n  {}:{lines}", quoted(path))
}

/// The text with a placeholder wherever `name` stands as a whole word.
fn with_placeholder(text: &str, name: &str, placeholder: &str) -> String {
    let is_whole = |&(at, _): &(usize, &str)| starts_word(text, at) && ends_word(text, at + name.len());
    let (mut general, mut copied) = (String::new(), 0);
    for (at, _) in text.match_indices(name).filter(is_whole) {
        general.extend([&text[copied..at], placeholder]);
        copied = at + name.len();
    }
    general + &text[copied..]
}
