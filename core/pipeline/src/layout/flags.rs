//! The flags of the binary that say which variables and which state a root has.

use super::Setup;
use super::root::variables_in;
use crate::Tree;

/// The `-var` and `-var-file` flags among the arguments of a command, with their values.
pub fn variable_flags_in(words: impl IntoIterator<Item = String>) -> Vec<String> {
    let (mut words, mut flags) = (words.into_iter(), Vec::new());
    while let Some(word) = words.next() {
        let flag = word.strip_prefix('-').map_or("", |flag| flag.trim_start_matches('-'));
        let has_value = flag.starts_with("var=") || flag.starts_with("var-file=");
        if has_value || ["var", "var-file"].contains(&flag) {
            flags.push(word);
            flags.extend(words.by_ref().take(usize::from(!has_value)));
        }
    }
    flags
}

/// The same for the text of a variable such as `TF_CLI_ARGS_plan`.
pub fn variable_flags_of(text: &str) -> Vec<String> {
    variable_flags_in(shlex::split(text).unwrap_or_default())
}

impl Setup {
    /// Takes in `-var-file`, `-var` and `-backend-config` among `words`, as the binary would in `folder`. Returns the other words.
    pub(super) fn add_flags(&mut self, words: Vec<String>, folder: &str, tree: Tree<'_>) -> Vec<String> {
        let (mut words, mut rest) = (words.into_iter(), Vec::new());
        while let Some(word) = words.next() {
            let flag = word.strip_prefix('-').map_or("", |flag| flag.trim_start_matches('-'));
            let (name, value) =
                flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value.to_owned())));
            if !["var-file", "var", "backend-config"].contains(&name) {
                rest.push(word);
                continue;
            }
            let Some(value) = value.or_else(|| words.next()) else { break };
            match name {
                "var-file" => self.add_var_file(tree.locate(folder, &value), tree),
                "var" => self.vars.extend(value.split_once('=').map(|(name, text)| (name.into(), text.into()))),
                _ => self.add_backend_config(&value, folder, tree),
            }
        }
        rest
    }

    /// The binary gets every `-var` after the files, so those that this file overrules are dropped.
    pub(super) fn add_var_file(&mut self, file: String, tree: Tree<'_>) {
        let overruled = if self.vars.is_empty() { Vec::new() } else { variables_in(&file, tree) };
        self.vars.retain(|(name, _)| !overruled.contains(name));
        self.var_files.retain(|earlier| *earlier != file);
        self.var_files.push(file);
    }

    /// `value` is `name=value`, or a file.
    pub(super) fn add_backend_config(&mut self, value: &str, folder: &str, tree: Tree<'_>) {
        match value.split_once('=') {
            Some((name, text)) => self.backend_values.push((name.trim().into(), text.into())),
            None => self.backend_files.push(tree.locate(folder, value)),
        }
    }

    /// What the job gives every root through `TF_CLI_ARGS` and its like.
    pub(super) fn of_job(folder: &str, tree: Tree<'_>) -> Self {
        let mut setup = Self::default();
        for flags in ["TF_CLI_ARGS", "TF_CLI_ARGS_init", "TF_CLI_ARGS_plan"].iter().filter_map(|it| tree.variable(it)) {
            setup.add_flags(shlex::split(flags).unwrap_or_default(), folder, tree);
        }
        setup
    }
}
