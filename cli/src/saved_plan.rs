//! Saved binary plans: when one was made, and its JSON from the binary that wrote it.

use std::fs;
use std::io::Read;
use std::path::Path;

use prost::Message;
use terragucci_core::MAX_INPUT_BYTES;
use terragucci_model::Error;

use crate::{Result, child};

/// The part of `planfile.proto`'s `Plan` that is read here. OpenTofu and Terraform number it alike.
#[derive(Message)]
struct PlanFile {
    #[prost(string, optional, tag = "21")]
    timestamp: Option<String>,
}

/// `None` before Terraform 1.5, and for a file that cannot be read.
pub fn time(plan: &Path) -> Option<String> {
    let mut archive = zip::ZipArchive::new(fs::File::open(plan).ok()?).ok()?;
    let mut bytes = Vec::new();
    archive.by_name("tfplan").ok()?.take(MAX_INPUT_BYTES).read_to_end(&mut bytes).ok()?;
    PlanFile::decode(&bytes[..]).ok()?.timestamp
}

/// `None` when the plan does not lie in a root, or no binary is on `PATH`.
pub fn convert(plan: &Path, configured: Option<&str>) -> Option<Result<Vec<u8>>> {
    let plan = std::path::absolute(plan).ok()?;
    let root = plan.parent().filter(|folder| is_root(folder))?;
    let lock = fs::read_to_string(root.join(".terraform.lock.hcl")).unwrap_or_default();
    // A plan can be read only by the binary that wrote it, so the other is tried as well.
    let binaries = match configured {
        Some(binary) => vec![binary],
        None if lock.contains("\"terraform init\"") => vec!["terraform", "tofu"],
        None => vec!["tofu", "terraform"],
    };
    let mut refused = Vec::new();
    for binary in binaries {
        match child::command(binary).args(["show", "-json", "-no-color"]).arg(&plan).current_dir(root).output() {
            Ok(output) if output.status.success() => return Some(Ok(output.stdout)),
            Ok(_) => refused.push(binary),
            Err(_) => {}
        }
    }
    // What the binary printed may quote the configuration, so it is not repeated.
    let error = Error::input(format!("this is a saved binary plan, and {} could not read it", refused.join(" and ")));
    let hint = "in its root, run `init` and then `show -json` on it with the version that wrote it, and give that JSON";
    (!refused.is_empty()).then(|| Err(error.with_hint(hint)))
}

/// A root that needs no provider and no module is initialized without a `.terraform` folder.
fn is_root(folder: &Path) -> bool {
    let is_code = |name: &str| [".tf", ".tofu", ".tf.json", ".tofu.json"].iter().any(|ending| name.ends_with(ending));
    let mut names = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name());
    names.any(|name| name == ".terraform" || is_code(&name.to_string_lossy()))
}
