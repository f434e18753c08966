//! Where a root's redacted plan is kept.

use std::fmt::Write;

use serde::Deserialize;

use terragucci_model::Result;
use terragucci_model::schema::PlanFiles;

use super::Context;
use crate::digest::short_name;
use crate::host::WriteParts;

const FILE_NAMES: [&str; 3] = ["plan.json", "plan.txt", "cost.json"];

impl Context<'_> {
    /// Has the host store one of [`FILE_NAMES`] for a root, and returns its path.
    pub fn store(&self, root: &str, name: &str, write: &mut WriteParts<'_>) -> Result<String> {
        let path = stored_path(root, name);
        self.host.store(&path, write).map(|()| path)
    }
}

pub fn stored_path(root: &str, name: &str) -> String {
    folder(root) + name
}

/// A root's folder, `roots/<root>/`. Characters that could escape the folder, or that a file system or an artifact
/// store refuses, are written as `~XX`. A path that is too long is replaced by its hash.
fn folder(root: &str) -> String {
    if root.len() > 700 || root.split('/').any(|segment| segment.len() > 200) {
        return format!("roots/~long-{}/", short_name(root));
    }
    let mut folder = String::from("roots/");
    for segment in root.split('/').filter(|segment| *segment != ".") {
        let is_taken = FILE_NAMES.iter().any(|name| name.eq_ignore_ascii_case(segment));
        let start = folder.len();
        for (at, c) in segment.char_indices() {
            let is_last = at + c.len_utf8() == segment.len();
            // Windows drops a final dot or space.
            let is_unsafe = c.is_ascii_control()
                || "~<>:\"|?*".contains(c)
                || (c == '.' && (segment == ".." || is_taken))
                || (is_last && ". ".contains(c));
            _ = if is_unsafe { write!(folder, "~{:02X}", u32::from(c)) } else { folder.write_char(c) };
        }
        if folder.len() - start > 240 {
            return format!("roots/~long-{}/", short_name(root));
        }
        folder.push('/');
    }
    folder
}

/// The files under `roots/` that a `report.json` names, so that a rerun can remove those and no others.
/// `None` when the text is not a report.
pub fn stored_files(report_json: &str) -> Option<Vec<String>> {
    // Only these members are read, which takes a fraction of the time and memory of the whole report.
    #[derive(Deserialize)]
    struct Report {
        schema: String,
        roots: Option<Vec<Root>>,
        cost: Option<Cost>,
    }
    #[derive(Deserialize)]
    struct Root {
        plan: Option<PlanFiles>,
    }
    #[derive(Deserialize)]
    struct Cost {
        roots: Option<Vec<RootCost>>,
    }
    #[derive(Deserialize)]
    struct RootCost {
        output: Option<String>,
    }

    let report: Report = serde_json::from_str(report_json).ok()?;
    let plans = report.roots.into_iter().flatten().filter_map(|root| root.plan).flat_map(|plan| [plan.text, plan.json]);
    let costs = report.cost.and_then(|cost| cost.roots).into_iter().flatten().map(|root| root.output);
    report.schema.starts_with("terragucci.report/").then(|| plans.chain(costs).flatten().collect())
}

#[cfg(test)]
mod tests {
    use super::folder;

    #[test]
    fn a_folder_stays_inside_and_apart() {
        assert_eq!(folder("."), "roots/");
        assert_eq!(folder("envs/a b#%é"), "roots/envs/a b#%é/");
        assert_eq!(folder("../C:/~2E/plan.json"), "roots/~2E~2E/C~3A/~7E2E/plan~2Ejson/");
        assert_ne!(folder(&"x".repeat(300)), folder(&"x".repeat(301)));
    }
}
