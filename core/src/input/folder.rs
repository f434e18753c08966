//! Turning the files of a folder into inputs. The CLI and the npm package share these rules.

use super::Input;

/// Folders that are not searched: they hold many JSON files but no plan to report on. `.terragucci-partial` holds a
/// report that is still being written.
const PASSED_OVER: [&str; 5] = [".git", ".terraform", ".terragrunt-cache", "node_modules", ".terragucci-partial"];

/// A folder that was given as an input. It is not part of the stable interface.
#[derive(Debug, Clone, Copy)]
pub struct Folder<'a> {
    /// The `NAME` of `NAME=FOLDER`, which prefixes the path of each root.
    pub name: Option<&'a str>,
    /// The folder's own path, set when the run has other inputs too. It names the root of a top-level `plan.json`,
    /// which would otherwise be `.` in every folder.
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

    /// Whether the search skips subfolders with this name.
    pub fn is_passed_over(name: &str) -> bool {
        PASSED_OVER.contains(&name)
    }
}
