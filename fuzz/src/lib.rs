//! What must hold for any input, beyond that nothing panics.

mod mutate;

pub use mutate::mutate_json;

use std::sync::Mutex;

use terragucci_core::digest::Digests;
use terragucci_core::host::{WriteParts, joined_parts};
use terragucci_core::render::{self, Viewer};
use terragucci_core::{Error, ForgeKind, Host, Input, Options, Query, Report, Style, build, compare, verify_report};

struct Memory<'a> {
    files: &'a [(&'a str, &'a [u8])],
    stored: Mutex<Vec<String>>,
}

impl Host for Memory<'_> {
    fn read(&self, input: usize) -> Result<Vec<u8>, Error> {
        Ok(self.files[input].1.to_vec())
    }

    fn store(&self, path: &str, write: &mut WriteParts<'_>) -> Result<(), Error> {
        let contents = &joined_parts(write);
        assert!(path.starts_with("roots/") && !path.split('/').any(|segment| segment == ".."), "{path}");
        assert!(!path.ends_with(".json") || serde_json::from_str::<&serde_json::value::RawValue>(contents).is_ok());
        self.stored.lock().expect("there is one thread").push(contents.into());
        Ok(())
    }
}

/// The report on some files, by their paths, and the plans that it stored.
pub fn report_on(files: &[(&str, &[u8])], options: Options) -> Option<(Report, Vec<String>)> {
    let inputs: Vec<_> = files.iter().map(|(path, _)| Input::found(path, path)).collect();
    let host = Memory { files, stored: Mutex::default() };
    let report = build(&inputs, options, &host).ok()?.report;
    Some((report, host.stored.into_inner().ok()?))
}

/// If there is a report on the files, it reads back from its page unchanged, and passes its own check.
pub fn check_files(files: &[(&str, &[u8])]) {
    let Some((report, _)) = report_on(files, Options::default()) else { return };
    let page = check_views(&report);
    assert!(Report::parse(&page).expect("our page opens").to_json() == report.to_json());
    let verification = verify_report(&page, &Digests::default()).expect("our page is a report");
    assert!(verification.holds(), "{verification:?}");
    assert!(compare(&report, &report).new_destroys.is_empty());
}

/// Checks that no text from the input becomes markup or a control character in any output. Returns the page.
pub fn check_views(report: &Report) -> String {
    let summary = render::summary(report, &Query::default(), Style::FILE);
    assert!(!summary.contains(|c: char| c.is_control() && c != '\n'));
    assert!(render::note(report, ForgeKind::GitHub).chars().count() <= 65_536);
    let page = render::report_page(report, &Viewer::new("", "", ""));
    assert_eq!(page.matches("<script").count(), 3);
    page
}
