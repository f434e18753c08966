//! Checking a report against its schema, and then against its own roots.

mod derived;
mod shape;

pub use derived::{Recomputed, Verdict, check_report};
pub use terragucci_model::document::readable_json as report_json;

use terragucci_model::Error;
use terragucci_model::json::Index;
use terragucci_model::schema::Report;

use crate::digest::{Digests, KEYED_PREFIX};
use crate::input::json_error;

/// What [`verify_report`] found.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Verification {
    /// The report's violations of the schema. No message quotes a value, which could be a secret.
    pub schema_problems: Vec<String>,
    /// Empty when the report is too broken to be read.
    pub checks: Vec<Recomputed>,
    /// Whether the report's digests are keyed. If so, a mismatch may only mean that another key was given.
    pub is_keyed: bool,
}

impl Verification {
    pub fn holds(&self) -> bool {
        self.schema_problems.is_empty()
            && self.checks.iter().all(|check| matches!(check.verdict, Verdict::Matches | Verdict::Unchecked(_)))
    }
}

/// Checks the text of a `report.json` or a `report.html`. It is an error only if that is no report at all.
pub fn verify_report(text: &str, digests: &Digests) -> Result<Verification, Error> {
    let schema_problems = schema_problems(&report_json(text)?)?;
    let report = match Report::parse(text) {
        Err(error) if schema_problems.is_empty() => return Err(error),
        report => report.ok(),
    };
    let is_keyed = report.as_ref().is_some_and(|report| report.change_set.starts_with(KEYED_PREFIX));
    let checks = report.map(|report| check_report(&report, digests)).unwrap_or_default();
    Ok(Verification { schema_problems, checks, is_keyed })
}

fn schema_problems(json: &str) -> Result<Vec<String>, Error> {
    // `report_json` has bounded the depth already.
    let index = Index::with_depth(json, usize::MAX).map_err(|fault| json_error(json, fault))?;
    Ok(shape::problems(index.root(json)))
}
