//! `show`: prints what a query selects of a report.

use terragucci_analysis::Query;
use terragucci_core::render;
use terragucci_model::Error;

use crate::args::ShowArgs;
use crate::{Exit, Result, console};

pub fn run(args: &ShowArgs) -> Result<Exit> {
    if let Some(flag) = args.query.iter().find(|word| word.starts_with("--")) {
        return Err(Error::usage(format!("`show` has no flag {flag}")).with_hint("see `terragucci show --help`"));
    }
    let query: Query = args.query.join(" ").parse()?;
    let report = super::read_report(&args.report)?;
    let summary = render::summary(&report, &query, console::style());
    super::abandon(report);
    console::print(&summary).map(|()| Exit::Done)
}
