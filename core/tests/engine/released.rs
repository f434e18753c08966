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
fn it_opens_whole_and_gives_todays_note() {
    let mut released = Report::parse(&stored()).unwrap();
    let [written, expected] = [released.to_json(), stored()].map(|text| serde_json::from_str::<Value>(&text).unwrap());
    assert!(written == expected && written["families"].is_array());

    let fresh = fresh();
    released.run = fresh.report.run.clone();
    assert_eq!(render::note(&released, ForgeKind::GitHub), fresh.note());
}

#[test]
fn its_findings_are_neither_new_nor_gone_however_they_were_worded() {
    let (mut released, fresh) = (Report::parse(&stored()).unwrap(), fresh().report);
    let moved = |old: &Report| {
        let comparison = compare(old, &fresh);
        (comparison.same, comparison.new_findings.len(), comparison.gone_findings.len())
    };
    assert_eq!((released.findings().len(), moved(&released)), (11, (true, 0, 0)));

    let findings = released.findings.as_mut().unwrap();
    let notes: Vec<_> = findings.iter_mut().flat_map(|finding| &mut finding.notes).collect();
    assert!(!notes.is_empty());
    notes.into_iter().for_each(|note| note.insert_str(0, "In other words, "));
    assert_eq!(moved(&released), (true, 0, 0));

    released.findings.as_mut().unwrap().pop();
    assert_eq!(moved(&released).1, 1);
}
