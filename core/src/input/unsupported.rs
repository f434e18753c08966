//! Recognizing the files that people give by mistake for a plan, so that the error can say what to do instead.

use terragucci_model::json::{Fault, FaultKind, MAX_DEPTH, MAX_REPEATS, Node};
use terragucci_model::text::without_colour;
use terragucci_model::{Error, ErrorKind};

const SHOW: &str =
    "run `terraform plan -out=tfplan`, then `terraform show -json tfplan > plan.json` (or the same with `tofu`)";

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Unsupported {
    Empty,
    SavedPlan,
    Archive,
    PlanText,
    ErrorText,
    State,
    ShownState,
    Validation,
    Report,
    RunSummary,
    OtherJson,
    BrokenJson(Error),
    Other,
}

impl Unsupported {
    pub(crate) fn of_bytes(bytes: &[u8]) -> Option<Self> {
        let is_zip = bytes.starts_with(b"PK\x03\x04");
        is_zip.then(|| if memchr::memmem::find(bytes, b"tfplan").is_some() { Self::SavedPlan } else { Self::Archive })
    }

    /// A tar file must be refused: it would parse as a log that contains plans, but the names of the roots, and any
    /// root that failed, would be lost.
    pub(crate) fn is_tar(text: &str) -> bool {
        let header = &text.as_bytes()[..text.len().min(1024)];
        [&b"\0ustar\0"[..], b"\0ustar  \0"].iter().any(|magic| memchr::memmem::find(header, magic).is_some())
    }

    pub(crate) fn of_json(document: Node<'_>) -> Self {
        let has = |name| document.get(name).is_some();
        if document.str_of("schema").is_some_and(|schema| schema.starts_with("terragucci.")) {
            Self::Report
        } else if has("lineage") && has("serial") {
            Self::State
        } else if has("format_version") && has("valid") {
            Self::Validation
        } else if has("format_version") && (has("values") || document.members().count() == 1) {
            Self::ShownState
        } else {
            Self::OtherJson
        }
    }

    pub(crate) fn of_text(text: &str) -> Self {
        const PLAN_PHRASES: [&str; 7] = [
            " will perform the following actions",
            " used the selected providers to generate",
            "No changes. ",
            "Changes to Outputs:",
            "Objects have changed outside of ",
            "Planning failed. ",
            " to destroy.",
        ];
        let text = without_colour(text);
        if text.trim().is_empty() {
            Self::Empty
        } else if text.contains("version:") && text.contains("  puppet: ") && text.contains("resources:") {
            Self::RunSummary
        } else if PLAN_PHRASES.iter().any(|phrase| text.contains(phrase)) {
            Self::PlanText
        } else if text.trim_start_matches(|c: char| !c.is_alphabetic()).starts_with("Error: ") {
            Self::ErrorText
        } else {
            Self::Other
        }
    }

    pub fn error(&self) -> Error {
        let (cause, hint) = match self {
            Self::BrokenJson(error) => return error.clone(),
            Self::Empty => ("this file is empty; the command that wrote it probably failed", SHOW),
            Self::SavedPlan => (
                "this is a saved binary plan, which only its own binary can read",
                "in the initialized root, run `terraform show -json tfplan > plan.json` (or the same with `tofu`)",
            ),
            Self::Archive => ("this is an archive", "unpack it, and give the folder"),
            Self::PlanText => ("this is a plan's human-readable text, not its JSON", SHOW),
            Self::ErrorText => ("this is an error message that Terraform printed, not a plan", SHOW),
            Self::State => ("this is a state file, not a plan", SHOW),
            Self::ShownState => ("this is `show -json` of the state: the command was given no plan file", SHOW),
            Self::Validation => ("this is the output of `validate -json`, not a plan", SHOW),
            Self::Report => {
                ("this is a terragucci report, not a plan", "give it by itself; `terragucci show` reads it")
            }
            Self::RunSummary => (
                "this is Puppet's last_run_summary.yaml, which has only counts",
                "give last_run_report.yaml, which lies beside it",
            ),
            Self::OtherJson => ("this JSON is not a plan: it has no `resource_changes` or `planned_values`", SHOW),
            Self::Other => ("this file holds no plan", SHOW),
        };
        Error::new(ErrorKind::Input, cause).with_hint(hint)
    }
}

pub(crate) fn json_error(text: &str, fault: Fault) -> Error {
    let before = &text.as_bytes()[..fault.offset.min(text.len())];
    let line = memchr::memchr_iter(b'\n', before).count() + 1;
    let column = before.len() - memchr::memrchr(b'\n', before).map_or(0, |at| at + 1) + 1;
    // A truncated file that an editor saved again ends in a line break. Inside a string that is a syntax error, but the
    // real cause is the truncation.
    let is_at_end = text.as_bytes()[before.len()..].trim_ascii().is_empty();
    match fault.kind {
        FaultKind::TooDeep => {
            Error::new(ErrorKind::Limit, format!("the JSON nests deeper than the limit of {MAX_DEPTH} levels"))
                .with_hint("flatten the value, or pass it as a string with `jsonencode`")
        }
        FaultKind::Repetitive => Error::new(
            ErrorKind::Limit,
            format!("an object in the JSON repeats its names more often than the limit of {MAX_REPEATS}"),
        )
        .with_hint("give the output of `terraform show -json PLANFILE` unedited"),
        _ if is_at_end => {
            Error::new(ErrorKind::Input, format!("the JSON is cut short at line {line}, column {column}")).with_hint(
                "write it again with `terraform show -json tfplan > plan.json`, and check that the command ends",
            )
        }
        _ => Error::new(ErrorKind::Input, format!("the JSON is malformed at line {line}, column {column}")).with_hint(
            "write it again with `terraform show -json tfplan > plan.json`, keeping standard error out of it",
        ),
    }
}

pub(crate) fn bad_encoding() -> Error {
    Error::new(
        ErrorKind::Input,
        "the plan holds bytes that are neither UTF-8 nor UTF-16, so its values cannot be trusted",
    )
    .with_hint("write it again with `terraform show -json tfplan > plan.json`, and keep it as UTF-8")
}

/// The error for a redacted plan that an earlier report stored. It is public so that a host can refuse one by its
/// location.
pub fn stored_plan_error() -> Error {
    Error::new(ErrorKind::Input, "this is the redacted copy of a plan that an earlier report stored")
        .with_hint("give the plan that the binary wrote")
}
