//! The page that lists each applied change to each resource.

use terragucci_model::schema::store::{History, PastApply, ResourceHistory};

use super::words::*;
use super::{Dashboard, Panel};
use crate::cell::Cell;
use crate::outline::Tone;

pub(crate) fn dashboard(history: &History) -> Dashboard {
    let mut applies: Vec<_> =
        history.resources.iter().flat_map(|it| it.applies.iter().map(move |apply| (it, apply))).collect();
    applies.sort_by(|a, b| b.1.finished.cmp(&a.1.finished));
    let row = |(resource, apply): &(&ResourceHistory, &PastApply)| {
        let actions = apply.actions.iter().map(|action| state(action.as_str()));
        let from = apply.previous_address.iter().map(|address| text(&format!("from {address}")));
        vec![
            linked(&time(&apply.finished).words(), apply.report.as_ref()),
            Cell::Link(resource.address.clone(), format!("#{}", resource.id)),
            Cell::Several(vec![text(&resource.project), code(&resource.root)]),
            Cell::Several(actions.chain(from).chain([Cell::Units(apply.attributes.clone())]).collect()),
            origin(&apply.commit, None, apply.pull_request.as_ref(), None),
            Cell::text(apply.author.as_ref()),
            text(apply.approver.as_ref().map_or("not audited yet", |name| name.as_deref().unwrap_or("no gate"))),
        ]
    };
    let heads = &["Applied", "Resource", "Root", "What", "Commit", "By", "Approved by"];
    let anchors = applies.iter().map(|(resource, _)| resource.id.clone()).collect();
    let left_out = history.left_out.iter().map(|(project, newest)| {
        format!("Changes in {project} up to {} are left out. Its reports still have them.", time(newest).words())
    });
    Dashboard {
        title: "History".into(),
        facts: vec![as_of(&history.generated), Cell::Link("estate".into(), "estate.html".into())],
        headline: count(applies.len() as u64, "change"),
        scope: format!("to {}", count(history.resources.len() as u64, "resource")),
        caveats: left_out.chain(history.caveats.clone()).collect(),
        panels: vec![Panel {
            anchors,
            ..Panel::new("changes", "Changes, newest first", heads, applies.iter().map(row)).open(Tone::Plain)
        }],
        ..Dashboard::default()
    }
}
