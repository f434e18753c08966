//! Deriving a root's path from the name of an input file.

use super::Unsupported;

/// File names that say "this is a plan" without naming a root. The folder then names the root.
const GENERIC_STEMS: [&str; 6] = ["plan", "tfplan", "plan.tfplan", "tfplan.tfplan", "terraform.tfplan", "apply"];
const EXTENSIONS: [&str; 12] =
    ["json", "jsonl", "ndjson", "txt", "log", "out", "tfplan", "plan", "csv", "bin", "yaml", "yml"];

/// How a file became an input.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    /// The user named the file, so it is a failure if it cannot be read.
    Given,
    /// It was found by searching a folder, and may be unrelated to any plan.
    Found,
    /// It was found next to a given plan, and is used only as that plan's human-readable text.
    Beside,
}

/// One file of a run. The host reads it by its position among the inputs.
#[derive(Debug, Clone)]
pub struct Input {
    /// How messages name it.
    pub(crate) label: String,
    /// The file's folder, normalized as a root path.
    pub(crate) folder: String,
    pub(crate) file_name: String,
    pub(crate) root: String,
    pub(crate) origin: Origin,
}

impl Input {
    /// A file given by its path. The root is its folder if it has a generic name such as `plan.json`, and otherwise
    /// its path without the extension.
    pub fn file(path: &str) -> Self {
        let normal = root_path(path);
        let (folder, file_name) = normal.rsplit_once('/').unwrap_or((".", &normal));
        let root = if is_generic(file_name) { folder.to_owned() } else { joined(folder, stem(file_name)) };
        Self { label: path.into(), folder: folder.into(), file_name: file_name.into(), root, origin: Origin::Given }
    }

    /// A file given for the root `root`. `label` names it in messages.
    pub fn named(root: &str, label: &str) -> Self {
        let root = root_path(root);
        Self { label: label.into(), folder: root.clone(), file_name: "plan.json".into(), root, origin: Origin::Given }
    }

    /// A file found in a folder, by its path relative to that folder. It is skipped if it is clearly not a plan.
    pub fn found(relative_path: &str, label: &str) -> Self {
        Self { label: label.into(), origin: Origin::Found, ..Self::file(relative_path) }
    }

    /// A file that may be the human-readable text of this input's plan.
    #[must_use]
    pub fn text_beside(&self, label: &str) -> Self {
        Self { label: label.into(), origin: Origin::Beside, ..self.clone() }
    }

    /// Whether a file in a folder is worth reading, by its name.
    pub fn is_candidate(file_name: &str) -> bool {
        match extension(file_name) {
            Some("csv") => file_name.contains("report"),
            Some("bin") | None => says_plan(file_name) && stem(file_name).split('.').count() == 1,
            Some(_) => true,
        }
    }

    /// Whether a file name, such as `plan.json`, names no root, so that the file's folder does.
    pub fn is_generic_name(file_name: &str) -> bool {
        is_generic(file_name)
    }

    pub(crate) fn is_generic(&self) -> bool {
        is_generic(&self.file_name)
    }

    pub(crate) fn has_extension(&self, wanted: &str) -> bool {
        extension(&self.file_name) == Some(wanted)
    }

    /// Whether a file that holds no plan was probably meant to hold one. Such a file becomes a failed root; any other
    /// is skipped.
    pub(crate) fn was_meant_as_plan(&self, unsupported: &Unsupported) -> bool {
        let is_json = self.has_extension("json") || self.has_extension("jsonl");
        match (self.origin, unsupported) {
            (Origin::Given, _) | (Origin::Found, Unsupported::SavedPlan) => true,
            (Origin::Beside, _) | (_, Unsupported::Report) => false,
            // Puppet's `store` processor names each report by its time, as `YYYYMMDDHHMM.yaml`. Any other YAML is
            // unrelated.
            _ if self.has_extension("yaml") || self.has_extension("yml") => {
                stem(&self.file_name).parse::<u64>().is_ok_and(|minute| minute > 10u64.pow(11))
            }
            (_, Unsupported::PlanText) => !self.has_extension("log") || self.is_generic(),
            (_, Unsupported::ErrorText) => !self.has_extension("log") || says_plan(&self.file_name),
            (_, Unsupported::Empty | Unsupported::ShownState) if is_json => true,
            (_, Unsupported::OtherJson | Unsupported::Other) => self.is_generic() && says_plan(&self.file_name),
            _ => says_plan(&self.file_name),
        }
    }
}

/// Normalizes a path: `/` as the separator, and no empty or `.` segments. An empty path becomes `.`.
pub(crate) fn root_path(path: &str) -> String {
    let segments: Vec<_> = path.split(['/', '\\']).filter(|segment| !matches!(*segment, "" | ".")).collect();
    if segments.is_empty() { ".".into() } else { segments.join("/") }
}

pub(crate) fn joined(folder: &str, name: &str) -> String {
    root_path(&format!("{folder}/{name}"))
}

fn extension(file_name: &str) -> Option<&'static str> {
    let (_, extension) = file_name.strip_suffix(".gz").unwrap_or(file_name).rsplit_once('.')?;
    EXTENSIONS.into_iter().find(|known| known.eq_ignore_ascii_case(extension))
}

fn stem(file_name: &str) -> &str {
    let name = file_name.strip_suffix(".gz").unwrap_or(file_name);
    extension(file_name).map_or(name, |extension| &name[..name.len() - extension.len() - 1])
}

fn is_generic(file_name: &str) -> bool {
    GENERIC_STEMS.iter().any(|generic| generic.eq_ignore_ascii_case(stem(file_name)))
}

fn says_plan(file_name: &str) -> bool {
    let mut words = file_name.split(|c: char| !c.is_ascii_alphabetic());
    words.any(|word| word.eq_ignore_ascii_case("plan") || word.eq_ignore_ascii_case("tfplan"))
}

#[cfg(test)]
mod tests {
    use super::Input;

    #[test]
    fn a_generic_name_stands_for_its_folder() {
        let roots = [
            ("plan.json", "."),
            ("./envs//prod/tfplan.json", "envs/prod"),
            (r"envs\prod\plan.json.gz", "envs/prod"),
            ("envs/prod.json", "envs/prod"),
            ("eu.west.jsonl", "eu.west"),
            ("../up/tfplan", "../up"),
        ];
        for (path, root) in roots {
            assert_eq!(Input::file(path).root, root, "{path}");
        }
    }
}
