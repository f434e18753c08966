//! The blast radius: the changed roots by wave, and what follows them to the right.

use terragucci_model::schema::{Blast, Report, Root};
use terragucci_model::text::counted;
use terragucci_view::{Drawing, Figure, MAX_COLUMNS};
use yew::prelude::*;

use crate::model::Model;
use crate::widgets::{Cell, drawing, span, table};

/// The most roots in one column of the graph. The table below it lists them all.
const MAX_ROWS: usize = 16;

pub fn summary(report: &Report) -> Option<String> {
    report
        .blast
        .as_ref()
        .map(|blast| format!("{}, {} downstream", counted(blast.roots.len(), "changed root"), blast.downstream.len()))
}

pub fn view(model: &Model) -> Html {
    let Some(blast) = &model.report().blast else { return Html::default() };
    let downstream = blast.downstream.iter().map(|root| {
        let planned = if root.planned { Cell::Text("yes".into()) } else { Cell::Badge("near", "no".into()) };
        vec![
            Cell::Unit(root.root.clone()),
            Cell::Units(root.reads.clone()),
            Cell::text(Some(root.depth)),
            Cell::text(root.wave),
            planned,
        ]
    });
    let reached = blast.resources.iter().flat_map(|resource| {
        resource.reaches.iter().map(|reach| {
            let through =
                reach.through.as_ref().map(|through| format!("output {} of {}", through.output, through.root));
            let place = |root: &String, address: &String| {
                Cell::Several(vec![Cell::Unit(root.clone()), Cell::Code(address.clone())])
            };
            vec![
                place(&resource.root, &resource.address),
                Cell::Text(resource.actions.join(", ")),
                place(&reach.root, &reach.address),
                Cell::text(through),
            ]
        })
    });
    let parts = [
        graph(model.report(), blast),
        table(model, "Downstream roots", &["Root", "Follows", "Depth", "Wave", "Planned"], downstream.collect()),
        table(model, "What each change reaches", &["Changed", "Action", "Reaches", "Through"], reached.collect()),
    ];
    parts.into_iter().collect()
}

fn graph<'a>(report: &'a Report, blast: &'a Blast) -> Html {
    let is_read = |name: &&String| blast.downstream.iter().take(200).any(|root| root.reads.contains(name));
    let (read, unread): (Vec<_>, Vec<_>) = blast.roots.iter().partition(is_read);
    let changed: Vec<_> = read.into_iter().chain(unread).take(MAX_ROWS * MAX_COLUMNS).collect();
    let waves = report.waves.iter().filter(|wave| changed.iter().any(|name| wave.roots.contains(name)));
    let waves: Vec<_> = waves.collect();
    let changed = changed.into_iter().map(|name| {
        let upstreams =
            |root: &'a Root| root.reads.iter().map(|read| &read.upstream).chain(&root.dependencies).collect();
        let column = waves.iter().position(|wave| wave.roots.contains(name)).unwrap_or(0);
        Figure { column, name, class: "changed", reads: report.root(name).map(upstreams).unwrap_or_default() }
    });
    let following = blast.downstream.iter().map(|root| {
        let column = waves.len().saturating_sub(1) + root.depth as usize;
        let class = if root.planned { "planned" } else { "unplanned" };
        Figure { column, name: &root.root, class, reads: root.reads.iter().collect() }
    });
    let drawn = Drawing::new(changed.chain(following).collect(), MAX_ROWS);
    let left_out = blast.roots.len() + blast.downstream.len() - drawn.boxes.len();
    let rest = if left_out > 0 { format!(" {} did not fit.", counted(left_out, "root")) } else { String::new() };
    html! {
        <>
            {drawing(&drawn, "The changed roots and those that follow them; the table below lists the same")}
            {span("footnote", &format!("Changed roots come first, by wave. A dashed root was not planned in this run.{rest}"))}
        </>
    }
}
