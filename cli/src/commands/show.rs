use terragucci_core::{Query, render};

use crate::args::ShowArgs;
use crate::{Exit, Result, console};

pub fn run(args: &ShowArgs) -> Result<Exit> {
    let query: Query = args.query.join(" ").parse()?;
    let report = super::read_report(&args.report)?;
    console::print(&render::summary(&report, &query, console::style())).map(|()| Exit::Done)
}
