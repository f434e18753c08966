//! Whether a `dependency` block would hand a plan made-up values.

use serde_json::Value;
use terragucci_core::terraform::terragrunt::RunLog;
use terragucci_model::schema::{MockRead, MockReason};

use super::{Dependency, Rendered};
use crate::linking::Outputs;
use crate::paths::resolved;

/// Whether a `dependency` block would give `unit` mock outputs, and why. `outputs` are the upstream's, if they could be
/// read.
pub fn mock_read(unit: &str, block: &Dependency, outputs: Option<&Outputs>) -> Option<MockRead> {
    let mut keys = Vec::new();
    let reason = match outputs {
        _ if block.is_disabled => block.mocks.as_ref().map(|_| MockReason::Disabled)?,
        _ if block.skips_outputs => block.mocks.as_ref().map(|_| MockReason::SkipOutputs)?,
        Some(outputs) if !outputs.any_existed => MockReason::NoOutputs,
        Some(outputs) if block.mocks_allowed("plan") && block.merge_strategy != "no_merge" => {
            for (name, mock) in block.mocks.as_ref()?.as_object()? {
                let real = outputs.value(name).map(|value| serde_json::from_str(value).unwrap_or_default());
                add_missing(name, mock, real.as_ref(), block.merge_strategy.starts_with("deep"), &mut keys);
            }
            (!keys.is_empty()).then_some(MockReason::Partial)?
        }
        _ => return None,
    };
    let dependency = block.label.clone();
    let upstream = block.upstream.clone();
    Some(MockRead { unit: unit.into(), dependency, upstream, reason, keys, ..MockRead::default() })
}

/// The mock reads that Terragrunt's log reports. This catches upstreams whose outputs could not be read beforehand.
pub fn logged_mock_reads(log: &str, unit: &str, rendered: &Rendered, top: &str) -> Vec<MockRead> {
    let logged = RunLog::from_text(log).map(|log| log.mock_reads).unwrap_or_default();
    let is_folder = |logged: &str, path: &str| format!("/{logged}") == resolved(top, path);
    let is_logged = |block: &&Dependency| {
        logged.iter().any(|(reader, upstream)| is_folder(reader, unit) && is_folder(upstream, &block.upstream))
    };
    let blocks = rendered.dependencies.iter().filter(is_logged);
    blocks.filter_map(|block| mock_read(unit, block, Some(&Outputs::default()))).collect()
}

fn add_missing(path: &str, mock: &Value, real: Option<&Value>, is_deep: bool, keys: &mut Vec<String>) {
    match (mock, real) {
        (_, None) => keys.push(path.into()),
        (Value::Object(mocks), Some(Value::Object(real))) if is_deep => {
            for (name, mock) in mocks.iter() {
                add_missing(&format!("{path}.{name}"), mock, real.get(name), true, keys);
            }
        }
        _ => {}
    }
}
