//! The page of one commit's apply, wave by wave.

use terragucci_model::schema::store::{PhaseSpan, Progress, RunView, ViewRoot, ViewWave};
use terragucci_model::store_keys::encoded;

use super::words::*;
use super::{Dashboard, Panel};
use crate::cell::Cell;
use crate::drawing::{Drawing, Figure};
use crate::outline::Tone;

pub(crate) fn dashboard(view: &RunView) -> Dashboard {
    let report = |path: &Option<String>| path.as_ref().map(|path| encoded(&format!("../../{path}/report.html")));
    let wave = |it: &ViewWave| {
        let shares = it
            .jobs
            .iter()
            .filter_map(|job| Some(linked(&format!("{}: {}", job.share?, job.state), report(&job.report).as_ref())));
        let shares = it
            .shares
            .map(|all| text(&format!("{} of {all} applied", it.shares_applied.len())))
            .into_iter()
            .chain(shares);
        vec![
            linked(&format!("wave {}", it.number), report(&it.report).as_ref()),
            state(it.state.as_str()),
            Cell::text(it.approval.as_ref().map(|approval| approval.as_str().replace('-', " "))),
            number(it.roots.len() as u64),
            Cell::Units(it.changed.clone()),
            Cell::Several(shares.collect()),
        ]
    };
    let commands = view.waves.iter().filter_map(|it| Some(vec![Cell::Digest(it.command.clone()?)]));
    let second = |time: &str| Cell::Number(time.get(..19).unwrap_or(time).replace('T', " "));
    let span = |wave: &ViewWave, it: &PhaseSpan| {
        let end = it.end.as_deref().map_or_else(|| text("not yet"), second);
        vec![number(wave.number.into()), Cell::text(it.share), text(it.phase.as_str()), second(&it.start), end]
    };
    let spans = view.waves.iter().flat_map(|wave| wave.spans.iter().map(move |it| span(wave, it)));
    let changed: foldhash::HashSet<_> = view.waves.iter().flat_map(|wave| &wave.changed).collect();
    let figures = view.roots.iter().map(|root| {
        let column = view.waves.iter().position(|wave| wave.number == root.wave).unwrap_or(0);
        let class = match view.waves.get(column).map(|wave| &wave.state) {
            _ if changed.contains(&root.root) => "changed",
            Some(Progress::NotStarted) => "unplanned",
            _ => "planned",
        };
        Figure { column, name: &root.root, class, reads: root.reads.iter().collect() }
    });
    let drawing = Drawing::new(figures.collect(), 30);
    let note = format!(
        "A column is a wave. A filled root's plan has changes, and a dashed one has not started. {} of {} are drawn.",
        drawing.boxes.len(),
        view.roots.len()
    );
    let root = |it: &ViewRoot| {
        let outside = Cell::Units(it.external.iter().map(|read| read.key.clone()).collect());
        vec![
            code(&it.root),
            number(it.wave.into()),
            Cell::Units(it.reads.clone()),
            outside,
            Cell::code(it.state.as_ref().map(|state| &state.key)),
        ]
    };
    let applied = view.waves.iter().filter(|wave| wave.state == Progress::Applied).count() as u64;
    let stopped = view.waves.iter().find(|wave| !matches!(wave.state, Progress::Applied | Progress::NotStarted));
    let (tone, headline) = match stopped.map(|wave| (wave.number, &wave.state)) {
        Some((number, Progress::Waiting)) => (Tone::Caution, format!("Wave {number} stopped for an approval")),
        Some((number, Progress::Failed)) => (Tone::Danger, format!("Wave {number} failed")),
        Some((number, Progress::Refused)) => (Tone::Danger, format!("Wave {number} was refused")),
        Some((number, state)) => (Tone::Plain, format!("Wave {number} is {state}")),
        None if applied == view.waves.len() as u64 => (Tone::Good, "Every wave has applied".into()),
        None => (Tone::Plain, "Some waves have not started".into()),
    };
    Dashboard {
        title: format!("Apply of {} at {}", view.project, short(&view.commit)),
        facts: [as_of(&view.updated), Cell::Link("the project's runs".into(), "../../index.html".into())]
            .into_iter()
            .chain(links_up(&view.project, 2))
            .collect(),
        tone,
        headline,
        scope: format!("{applied} of {} applied", count(view.waves.len() as u64, "wave")),
        caveats: view
            .waves
            .iter()
            .filter(|it| it.spans_left_out)
            .map(|it| format!("The earlier times of wave {} are left out.", it.number))
            .collect(),
        panels: vec![
            Panel::new("approve", "To approve", &["Command"], commands)
                .open(Tone::Caution)
                .noting("This is how its job ended. The estate says whether it was approved since."),
            Panel::new(
                "waves",
                "Waves",
                &["Wave", "State", "Approval", "Roots", "With changes", "Shares"],
                view.waves.iter().map(wave),
            )
            .open(Tone::Plain),
            Panel {
                drawing: Some(drawing),
                ..Panel::new(
                    "roots",
                    "Roots",
                    &["Root", "Wave", "Reads", "Reads outside the project", "State"],
                    view.roots.iter().map(root),
                )
                .open(Tone::Plain)
                .noting(&note)
            },
            Panel::new("times", "Times", &["Wave", "Share", "Phase", "Began", "Ended"], spans),
        ],
    }
}
