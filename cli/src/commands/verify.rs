//! `verify`: checks a report against its schema and its digests.

use terragucci_core::{Verdict, verify_report};
use terragucci_model::text::{counted, visible};

use crate::args::VerifyArgs;
use crate::{Exit, Result, console, environment, settings};

const PROBLEMS_SHOWN: usize = 20;

pub fn run(args: &VerifyArgs) -> Result<Exit> {
    let found = super::with_report_text(&args.report, |text| verify_report(text, &settings::digests()))?;
    let problems = &found.schema_problems;
    let mut lines = match problems.len() {
        0 => vec!["ok         schema".to_owned()],
        count => vec![format!("FAILED     schema: {}", counted(count, "problem"))],
    };
    lines.extend(problems.iter().take(PROBLEMS_SHOWN).map(|problem| format!("             {}", visible(problem))));
    let other_key = if found.is_keyed { ", or the key is not the one that wrote the report" } else { "" };
    lines.extend(found.checks.iter().map(|check| match check.verdict {
        Verdict::Matches => format!("ok         {}", check.field),
        Verdict::Unchecked(why) => format!("unchecked  {}: {why}", check.field),
        Verdict::NeedsKey => {
            format!("FAILED     {}: set {} to the key that wrote the report", check.field, environment::DIGEST_KEY)
        }
        _ => format!("FAILED     {}: it does not follow from the roots{other_key}", check.field),
    }));
    console::print(&(lines.join("\n") + "\n"))?;
    Ok(if found.holds() { Exit::Done } else { Exit::Failed })
}
