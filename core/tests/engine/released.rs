//! A report that the release with edits and findings wrote.

use serde_json::{Value, json};
use terragucci_core::{ForgeKind, Options, render};
use terragucci_model::Report;
use terragucci_view::compare;

use crate::support::*;

fn stored() -> String {
    std::fs::read_to_string(repository("tests/fixtures/reports/71241fa-fleet.json")).unwrap()
}

/// The same plans, reported today.
fn fresh() -> Run {
    let fleet = fixture("fleet/before");
    let files = walkdir::WalkDir::new(&fleet).into_iter().flatten().filter(|file| file.file_type().is_file());
    let files = files.map(|file| {
        (file.path().strip_prefix(&fleet).unwrap().to_str().unwrap().to_owned(), std::fs::read(file.path()).unwrap())
    });
    let team = |n: u8| {
        let after = json!({"tier": "gold", "account": format!("10000000000{n}")});
        (format!("team{n}/plan.json"), plan([create("x.a", after)]).to_string().into_bytes())
    };
    Run::of_files(files.chain((1..=4).map(team)), Options::default()).unwrap()
}

#[test]
fn it_opens_whole_and_gives_todays_items() {
    let mut released = Report::parse(&stored()).unwrap();
    let [written, expected] = [released.to_json(), stored()].map(|text| serde_json::from_str::<Value>(&text).unwrap());
    assert!(written == expected && written["families"].is_array());

    let fresh = fresh();
    released.run = fresh.report.run.clone();
    // Which values are quiet, and which types unknown, is stored with a report.
    let sentences = |note: String| {
        let open = open_part(&note);
        let lines = open.lines().filter(|line| !line.starts_with(['~', '-']));
        Vec::from_iter(lines.filter_map(|line| line.split(" Only partly judged").next()).map(String::from))
    };
    assert_eq!(sentences(render::note(&released, ForgeKind::GitHub)), sentences(fresh.note()));
}

/// How many findings are new, and how many gone.
fn moved(old: &Report, new: &Report) -> [usize; 2] {
    let comparison = compare(old, new);
    [comparison.new_findings.len(), comparison.gone_findings.len()]
}

#[test]
fn its_findings_are_todays_unless_their_circumstances_differ() {
    let (mut released, fresh) = (Report::parse(&stored()).unwrap(), fresh().report);
    assert_eq!((released.findings().len(), moved(&released, &fresh)), (11, [0, 0]));

    let findings = released.findings.iter_mut().flatten();
    let mut notes = findings.flat_map(|finding| &mut finding.notes);
    *notes.find(|note| *note == "with all its contents").unwrap() = "the apply fails unless it is empty".into();
    assert_eq!(moved(&released, &fresh), [1, 1]);
}

#[test]
fn a_finding_of_today_is_neither_new_nor_gone_however_it_is_worded() {
    let (mut reworded, fresh) = (fresh().report, fresh().report);
    for finding in reworded.findings.iter_mut().flatten() {
        finding.message.push('!');
        finding.notes.push("in other words".into());
    }
    assert_eq!(moved(&reworded, &fresh), [0, 0]);

    reworded.findings.as_mut().unwrap()[0].circumstances.clear();
    assert_eq!(moved(&reworded, &fresh), [1, 1]);
}
