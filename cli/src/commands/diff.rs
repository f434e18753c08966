//! `diff`: compares two reports.

use terragucci_analysis::compare::only_what_is_compared;
use terragucci_core::render;
use terragucci_view::compare;

use super::{VIEWER, read_report, report_file};
use crate::args::{DiffArgs, Format};
use crate::forge::CiEnvironment;
use crate::{Exit, Result, console};

/// Past this, the two reports are read in turn, so that only one text is in memory at a time.
const MAX_BYTES_SIDE_BY_SIDE: u64 = 64 << 20;

pub fn run(args: &DiffArgs) -> Result<Exit> {
    let read = |path| match args.format {
        // The page holds both reports whole.
        Format::Html => read_report(path),
        Format::Text | Format::Markdown | Format::Json => read_report(path).map(only_what_is_compared),
    };
    let is_large = report_file(&args.new).metadata().is_ok_and(|file| file.len() > MAX_BYTES_SIDE_BY_SIDE);
    let (old, new) = (|| read(&args.old), || read(&args.new));
    let (old, new) = if is_large { (old(), new()) } else { rayon::join(old, new) };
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
