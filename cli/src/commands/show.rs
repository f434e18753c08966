//! `show`: prints the review of some plans or of a report, and writes nothing.

use std::cell::LazyCell;
use std::ffi::OsString;
use std::path::Path;

use terragucci_analysis::Query;
use terragucci_analysis::index::ReportIndex;
use terragucci_analysis::query::Selection;
use terragucci_core::{build, decode_text, render};
use terragucci_model::{Error, ErrorKind, Report};

use crate::args::ShowArgs;
use crate::host::{self, Files};
use crate::{Exit, Result, conditions, console, discover};

pub fn run(args: &ShowArgs) -> Result<Exit> {
    let piped = (args.input == "-").then(|| host::read_all(std::io::stdin().lock(), 0)).transpose()?;
    let stored = stored_report(Path::new(&args.input), piped.as_ref())?;
    let more = args.rest.iter().take_while(|word| stored.is_none() && discover::is_input(word)).count();
    let (more, terms) = args.rest.split_at(more);
    let query: Query = Vec::from_iter(terms.iter().map(|term| term.to_string_lossy())).join(" ").parse()?;
    // Looking at a report is no judgement of it, unless one is asked for.
    let judges = stored.is_none() || !args.failing.fail_on.is_empty();
    let report = match stored {
        Some(report) => report,
        None => {
            let report = built_report(&[std::slice::from_ref(&args.input), more].concat(), piped, args)?;
            check_for_missing_input(terms, &report, args)?;
            report
        }
    };
    let text =
        if args.json { render::verdict(&report, &query) } else { render::summary(&report, &query, console::style()) };
    console::print(&text)?;
    let exit = if judges { conditions::exit(&report, &args.failing.fail_on) } else { Exit::Done };
    super::abandon(report);
    Ok(exit)
}

/// A bare word after the plans may be a mistyped input. It passes for a search only if it finds something, and no
/// condition depends on the plans being all there.
fn check_for_missing_input(terms: &[OsString], report: &Report, args: &ShowArgs) -> Result<()> {
    let index = LazyCell::new(|| ReportIndex::new(report));
    let words = terms.iter().map(|term| term.to_string_lossy());
    for word in words.filter(|word| !word.contains([':', '"']) && !word.starts_with('-')) {
        let finds_nothing = Selection::new(word.parse()?, &index).roots.is_empty();
        if finds_nothing || !args.failing.fail_on.is_empty() {
            let hint = "mend the path, or put a text to search for in double quotes, as in '\"text\"'";
            return Err(Error::input("there is no such file or folder").with_hint(hint).about(word));
        }
    }
    Ok(())
}

/// `None` unless the input is a report, its page or its folder.
fn stored_report(input: &Path, piped: Option<&Vec<u8>>) -> Result<Option<Report>> {
    let path = super::report_file(input);
    let bytes = match piped {
        Some(bytes) => bytes.clone(),
        None if path.is_file() => host::read_file(&path).map_err(|error| error.about(path.display()))?,
        None => return Ok(None),
    };
    let Ok(text) = decode_text(bytes) else { return Ok(None) };
    if !text.contains("terragucci.report/") {
        return Ok(None);
    }
    match Report::parse(&text) {
        // A plan may merely quote the name.
        Err(error) if error.kind() == ErrorKind::NotAReport && text.contains("\"format_version\"") => Ok(None),
        parsed => parsed.map(Some).map_err(|error| error.about(path.display())),
    }
}

fn built_report(inputs: &[OsString], piped: Option<Vec<u8>>, args: &ShowArgs) -> Result<Report> {
    let (options, found) = rayon::join(|| super::report::options(&args.reading), || discover::discover(inputs, piped));
    let (options, found) = (options?, found?);
    let built = build(&found.inputs, options.clone(), &Files::unstored(&found.sources, options.config.binary))?;
    for warning in &built.warnings {
        console::warning(warning);
    }
    Ok(built.report)
}
