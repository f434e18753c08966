//! The page that lists each applied change to each resource.

use std::collections::BTreeMap;

use terragucci_model::schema::store::{History, PastApply, ResourceHistory};

use super::words::*;
use super::{Dashboard, Panel};
use crate::cell::Cell;
use crate::outline::Tone;

pub(crate) fn dashboard(history: &History) -> Dashboard {
    let mut applies: Vec<_> =
        history.resources.iter().flat_map(|it| it.applies.iter().map(move |apply| (it, apply))).collect();
    applies.sort_by(|a, b| b.1.finished.cmp(&a.1.finished));
    let heads = &["Applied", "Resource", "Root", "What", "Commits", "Written by", "Run by", "Approved by"];
    let anchors = anchors(&applies);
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

fn row((resource, apply): &(&ResourceHistory, &PastApply)) -> Vec<Cell> {
    let actions = apply.actions.iter().map(|action| state(action.as_str()));
    let failed = apply.failed.iter().map(|action| Cell::Badge("danger", format!("{action} failed, perhaps half done")));
    let from = apply.previous_address.iter().map(|address| text(&format!("from {address}")));
    let (commits, authors) = match &apply.reached_by {
        Some(it) if it.commits.is_empty() => (text("no commit touched its files"), Cell::Empty),
        Some(it) => {
            let requests = it.pull_requests.iter().map(|number| text(&format!("#{number}")));
            (
                Cell::Several(it.commits.iter().map(|id| hash(id)).chain(requests).collect()),
                text(&it.authors.join(", ")),
            )
        }
        // Its report names only the commit that was applied, which another may have written.
        None => (
            origin(&apply.commit, None, apply.pull_request.as_ref(), None),
            Cell::text(apply.author.as_ref().map(|name| format!("not known; the last commit is by {name}"))),
        ),
    };
    vec![
        linked(&time(&apply.finished).words(), apply.report.as_ref()),
        Cell::Link(resource.address.clone(), format!("#{}", resource.id)),
        Cell::Several(vec![text(&resource.project), code(&resource.root)]),
        Cell::Several(actions.chain(failed).chain(from).chain([Cell::Units(apply.attributes.clone())]).collect()),
        commits,
        authors,
        Cell::text(apply.started_by.as_ref()),
        text(apply.approver.as_ref().map_or("not audited yet", |name| name.as_deref().unwrap_or("no gate"))),
    ]
}

/// A change belongs to the history of its own address, and of each that the object moved to later. `applies` are newest first.
fn anchors(applies: &[(&ResourceHistory, &PastApply)]) -> Vec<Vec<String>> {
    let mut later_ids = BTreeMap::<_, Vec<String>>::new();
    let mut all = Vec::new();
    for (resource, apply) in applies {
        let mut ids =
            later_ids.get(&(&resource.project, &resource.root, &resource.address)).cloned().unwrap_or_default();
        ids.push(resource.id.clone());
        if let Some(previous) = &apply.previous_address {
            later_ids.insert((&resource.project, &resource.root, previous), ids.clone());
        }
        all.push(ids);
    }
    all
}
