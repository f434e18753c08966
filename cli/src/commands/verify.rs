use jsonschema::error::ValidationErrorKind;
use serde::Deserialize;
use serde_json::Value;
use terragucci_core::schema::json_schema;
use terragucci_core::view::{counted, visible};
use terragucci_core::{Error, Report, Verdict, check_report, report_json};

use crate::args::VerifyArgs;
use crate::{Exit, Result, console, settings};

/// A later minor may use words that this version's schema does not list.
const KNOWN_MINOR: u64 = 32;
const PROBLEMS_SHOWN: usize = 20;

pub fn run(args: &VerifyArgs) -> Result<Exit> {
    let (problems, report) = super::with_report_text(&args.report, |text| {
        let problems = schema_problems(&report_json(text)?)?;
        let report = Report::parse(text);
        if problems.is_empty() { report.map(|report| (problems, Some(report))) } else { Ok((problems, report.ok())) }
    })?;
    let mut lines = match problems.len() {
        0 => vec!["ok         schema".to_owned()],
        count => vec![format!("FAILED     schema: {}", counted(count, "problem"))],
    };
    lines.extend(problems.iter().take(PROBLEMS_SHOWN).map(|problem| format!("             {}", visible(problem))));
    let is_keyed = report.as_ref().is_some_and(|report| report.change_set.contains("hmac"));
    let other_key = if is_keyed { ", or the key is not the one that wrote the report" } else { "" };
    let checks = report.map(|report| check_report(&report, &settings::digests())).unwrap_or_default();
    lines.extend(checks.iter().map(|check| match check.verdict {
        Verdict::Matches => format!("ok         {}", check.field),
        Verdict::Unchecked(why) => format!("unchecked  {}: {why}", check.field),
        Verdict::NeedsKey => {
            format!("FAILED     {}: set {} to the key that wrote the report", check.field, settings::DIGEST_KEY)
        }
        _ => format!("FAILED     {}: it does not follow from the roots{other_key}", check.field),
    }));
    console::print(&(lines.join("\n") + "\n"))?;
    let holds = problems.is_empty()
        && checks.iter().all(|check| matches!(check.verdict, Verdict::Matches | Verdict::Unchecked(_)));
    Ok(if holds { Exit::Done } else { Exit::Failed })
}

fn schema_problems(json: &str) -> Result<Vec<String>> {
    let mut reader = serde_json::Deserializer::from_str(json);
    // `report_json` has bounded the depth already, above serde's own limit.
    reader.disable_recursion_limit();
    let report = Value::deserialize(&mut reader)
        .map_err(|error| Error::io(format!("the JSON cannot be read at line {}", error.line())))?;
    let schema: Value =
        serde_json::from_str(&json_schema("report").unwrap_or_default()).expect("the generated schema is JSON");
    let validator = jsonschema::validator_for(&schema).expect("the generated schema is valid");
    let is_later = report["minor"].as_u64().is_some_and(|minor| minor > KNOWN_MINOR);
    let errors = validator
        .iter_errors(&report)
        .filter(|error| !(is_later && matches!(error.kind(), ValidationErrorKind::Enum { .. })));
    Ok(errors
        .map(|error| format!("at /{}: {}", error.instance_path().as_str().trim_start_matches('/'), error.masked()))
        .collect())
}
