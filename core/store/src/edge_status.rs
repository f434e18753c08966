//! Whether each root has applied since the roots that it reads last changed an output.

use std::collections::BTreeMap;

use jiff::Timestamp;
use terragucci_model::schema::Stage;
use terragucci_model::schema::store::{Edge, EdgeRun, EdgeStatus, Edges, Mark, RootEdges};

use crate::merge::later;
use crate::time;

/// `link` gives the link to the report in a run's folder.
pub fn edge_statuses(edges: &Edges, link: &dyn Fn(&str) -> Option<String>) -> Vec<Edge> {
    let by_root: BTreeMap<_, _> = edges.roots.iter().map(|root| (&root.root, root)).collect();
    let run = |mark: &Mark| EdgeRun {
        stage: mark.stage.clone(),
        commit: mark.commit.clone(),
        finished: mark.finished.clone(),
        wave: mark.wave,
        pull_request: mark.pull_request.clone(),
        version_id: mark.version_id.clone(),
        report: link(&mark.path),
        ..EdgeRun::default()
    };
    let mut statuses = Vec::new();
    for consumer in &edges.roots {
        for read in &consumer.reads {
            let producer = by_root.get(&read.root);
            let applied = producer.and_then(|producer| {
                later(producer.outputs_changed.as_ref(), producer.applied.as_ref(), |mark| finished(*mark))
            });
            // Upstream's terragucci records neither `settled` nor which applies changed an output.
            let outputs_changed =
                producer.and_then(|it| it.outputs_changed.as_ref().or(applied.filter(|_| it.settled.is_none())));
            statuses.push(Edge {
                consumer: consumer.root.clone(),
                producer: read.root.clone(),
                via: read.via.clone(),
                consumer_planned: consumer.planned.as_ref().map(run),
                producer_applied: applied.map(run),
                status: match outputs_changed {
                    Some(changed) => status(edges, consumer, changed),
                    None if applied.is_some() => EdgeStatus::Current,
                    None => EdgeStatus::Unknown,
                },
                ..Edge::default()
            });
        }
    }
    statuses.sort_by(|a, b| (&a.consumer, &a.producer).cmp(&(&b.consumer, &b.producer)));
    statuses
}

fn finished(mark: Option<&Mark>) -> Option<Timestamp> {
    time::parse(&mark?.finished)
}

/// Only a run that applied the consumer, or found nothing to do, makes an edge current. A pull request's plan, a drift
/// check and a wave that waits do not.
fn status(edges: &Edges, consumer: &RootEdges, outputs_changed: &Mark) -> EdgeStatus {
    let Some(changed) = finished(Some(outputs_changed)) else { return EdgeStatus::Unknown };
    let planned = consumer.planned.as_ref();
    // Upstream's terragucci records only plans. One that an apply made was nearly always applied.
    let planned_by_upstream = planned.filter(|mark| mark.stage == Stage::Apply && edges.repository.is_none());
    match finished(consumer.settled.as_ref().or(planned_by_upstream)) {
        Some(settled) if changed <= settled => EdgeStatus::Current,
        Some(_) => EdgeStatus::Stale,
        None if finished(planned).is_some_and(|planned| changed > planned) => EdgeStatus::Stale,
        None => EdgeStatus::Unknown,
    }
}
