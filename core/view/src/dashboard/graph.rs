//! The estate's graph of which root reads which.

use std::collections::{BTreeMap, BTreeSet};

use terragucci_model::schema::store::{Estate, RootGraph, RootName};

use super::Panel;
use super::words::*;
use crate::drawing::{Drawing, Figure, MAX_COLUMNS};
use crate::outline::Tone;

/// With more roots than this, the arrows of several projects cannot be told apart, so each project is one box.
const MAX_ROOTS: usize = 24;

pub(super) fn panel(graph: &RootGraph, estate: &Estate) -> Panel {
    let project = |it: &RootName| match it.project.rsplit('/').next() {
        Some(last) if estate.projects.iter().filter(|other| other.project.ends_with(last)).count() == 1 => last.into(),
        _ => it.project.clone(),
    };
    let is_alone = estate.projects.len() == 1;
    let root = |it: &RootName| if is_alone { it.root.clone() } else { format!("{}: {}", project(it), it.root) };
    let pairs = |label: &dyn Fn(&RootName) -> String| {
        let all = graph.edges.iter().map(|edge| [label(&edge.from), label(&edge.to)]);
        BTreeSet::from_iter(all.filter(|[from, to]| from != to))
    };
    let (of_roots, of_projects) = (pairs(&root), pairs(&project));
    let (drawn, note) = if of_projects.is_empty() || BTreeSet::from_iter(of_roots.iter().flatten()).len() <= MAX_ROOTS {
        (of_roots.clone(), "An arrow leads from a root to one that reads its state or follows it.")
    } else {
        (
            of_projects,
            "An arrow leads from a project to one that reads a state of it. A project's last apply draws its own roots.",
        )
    };
    let (drawing, left_out) = draw(&drawn);
    let left_out = if left_out > 0 { format!(" {left_out} did not fit.") } else { String::new() };
    let rows = of_roots.iter().map(|[from, to]| vec![code(to), code(from)]);
    let panel = Panel::new("graph", "Dependency graph", &["Root", "Reads"], rows).open(Tone::Plain);
    Panel { drawing: Some(drawing), ..panel.noting(&format!("{note}{left_out}")) }
}

/// Also gives the number of boxes that did not fit.
fn draw(pairs: &BTreeSet<[String; 2]>) -> (Drawing, usize) {
    let mut nodes = BTreeMap::<&String, (usize, Vec<&String>)>::new();
    for [from, to] in pairs {
        nodes.entry(from).or_default();
        nodes.entry(to).or_default().1.push(from);
    }
    // Each round moves readers one column to the right. Projects can read each other in a cycle, so the number of
    // rounds is fixed.
    for [from, to] in (0..MAX_COLUMNS).flat_map(|_| pairs) {
        let column = nodes[from].0 + 1;
        nodes.entry(to).and_modify(|node| node.0 = node.0.max(column.min(MAX_COLUMNS - 1)));
    }
    let total = nodes.len();
    let figures = nodes.into_iter().map(|(name, (column, reads))| Figure { column, name, class: "planned", reads });
    let mut figures = Vec::from_iter(figures);
    // The readers of one box stand together, so that fewer arrows cross.
    figures.sort_by_key(|figure| figure.reads.first().copied());
    let drawing = Drawing::new(figures, 40);
    let left_out = total - drawing.boxes.len();
    (drawing, left_out)
}
