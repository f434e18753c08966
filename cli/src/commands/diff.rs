//! `diff`: compares two reports.

use terragucci_analysis::compare::only_what_is_compared;
use terragucci_core::render;
use terragucci_view::compare;

use super::{VIEWER, read_report};
use crate::args::{DiffArgs, Format};
use crate::forge::CiEnvironment;
use crate::{Exit, Result, console};

pub fn run(args: &DiffArgs) -> Result<Exit> {
    let read = |path| match args.format {
        // The page holds both reports whole.
        Format::Html => read_report(path),
        Format::Text | Format::Markdown | Format::Json => read_report(path).map(only_what_is_compared),
    };
    let (old, new) = rayon::join(|| read(&args.old), || read(&args.new));
    let (old, new) = (old?, new?);
    let comparison = compare(&old, &new);
    console::print(&match args.format {
        Format::Text => render::comparison_text(&comparison, console::style()),
        Format::Markdown => render::comparison_note(&comparison, CiEnvironment::get().forge(None)),
        Format::Json => comparison.to_json(),
        Format::Html => render::comparison_page(&old, &new, &VIEWER),
    })?;
    let exit = if args.exit_code && (!comparison.same || comparison.uncertain) { Exit::Look } else { Exit::Done };
    super::abandon((old, new, comparison));
    Ok(exit)
}
