//! How the files of a folder become inputs, wherever the folder is.

use super::Input;

/// Folders that hold no plan to report on, but many other JSON files. The last is that of an unfinished report.
const PASSED_OVER: [&str; 5] = [".git", ".terraform", ".terragrunt-cache", "node_modules", ".terragucci-partial"];

/// A folder that was given as an input. It is not part of the stable interface.
#[derive(Debug, Clone, Copy)]
pub struct Folder<'a> {
    /// What the user put before the name of each root.
    pub name: Option<&'a str>,
    /// Its own path, if there are other inputs. Several folders with a `plan.json` each cannot all be the root `.`.
    pub among_others: Option<&'a str>,
}

impl Folder<'_> {
    /// `relative` is the file's path inside the folder, and `label` names it in messages.
    pub fn input(&self, relative: &str, label: &str) -> Input {
        let relative = super::root_path(relative);
        let is_at_top = !relative.contains('/') && Input::is_generic_name(&relative);
        let prefix = self.name.or(self.among_others.filter(|_| is_at_top)).unwrap_or_default();
        Input::found(&format!("{prefix}/{relative}"), label)
    }

    /// Whether a folder of this name is left out when the one above it is searched.
    pub fn is_passed_over(name: &str) -> bool {
        PASSED_OVER.contains(&name)
    }
}
