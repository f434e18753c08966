//! The page of the estate: what needs attention in all projects, and what they hold.

use std::collections::BTreeMap;

use terragucci_model::buckets::bucketed;
use terragucci_model::schema::store::*;

use super::words::*;
use super::{Dashboard, Panel};
use crate::cell::Cell;
use crate::outline::Tone;
use crate::words::joined;

pub(crate) fn dashboard(estate: &Estate) -> Dashboard {
    let totals = &estate.totals;
    let edges = || estate.projects.iter().flat_map(|project| project.edges.iter().map(move |edge| (project, edge)));
    let stale = || edges().filter(|(_, edge)| edge.status == EdgeStatus::Stale);
    let unreadable = estate.projects.iter().filter(|project| project.error.is_some()).count() as u64;
    let hosts =
        estate.projects.iter().filter_map(|project| project.fleet.as_ref()?.failed).fold(0, u64::saturating_add);
    let undestroyed = estate.projects.iter().flat_map(|project| &project.ephemeral);
    let undestroyed =
        undestroyed.filter(|environment| environment.status == EnvironmentStatus::DestroyFailed).count() as u64;
    let sum = |count: fn(&Project) -> usize| estate.projects.iter().map(count).sum::<usize>() as u64;
    let findings = [
        (Tone::Danger, unreadable, "unreadable project"),
        (Tone::Danger, totals.failed_roots.saturating_sub(hosts), "failed root"),
        (Tone::Danger, hosts, "failed host"),
        (Tone::Danger, undestroyed, "failed teardown"),
        (Tone::Caution, totals.waiting, "waiting wave"),
        (Tone::Caution, sum(|it| it.approved.len()), "unapplied approval"),
        (Tone::Caution, sum(|it| standing(it, Standing::Due).count()), "due root"),
        (Tone::Caution, totals.drifted_roots, "drifted root"),
        (Tone::Caution, stale().count() as u64, "stale read"),
        (Tone::Caution, sum(|it| it.unchecked_seconds.iter().count()), "unchecked project"),
    ];
    let findings = || findings.iter().filter(|(_, found, _)| *found > 0);
    let headline = joined(findings().map(|(_, found, noun)| count(*found, noun)).collect());
    let resources = totals.resources.map(|all| format!(", {}", count(all, "resource"))).unwrap_or_default();
    let environments =
        (totals.ephemeral > 0).then(|| format!(", {}", count(totals.ephemeral, "ephemeral environment")));
    let edge = |(project, edge): (&Project, &Edge)| {
        let run = |run: &Option<EdgeRun>| {
            run.as_ref().map_or(Cell::Empty, |run| linked(&time(&run.finished).words(), run.report.as_ref()))
        };
        vec![
            name(project),
            code(&edge.consumer),
            code(&edge.producer),
            state(edge.status.as_str()),
            run(&edge.producer_applied),
            run(&edge.consumer_planned),
        ]
    };
    let edge_heads = &["Project", "Root", "Reads", "Status", "That last changed", "This last planned"];
    let mut panels = attention(estate);
    let note = "An output of what these roots read has changed since they last applied, or planned with nothing to do.";
    panels.push(Panel::new("stale", "Stale reads", edge_heads, stale().map(edge)).open(Tone::Caution).noting(note));
    panels.push(projects(estate));
    panels.push(roots_panel(estate));
    panels.push(environments_panel(estate));
    if let Some(roots) = &estate.graph {
        panels.push(super::graph::panel(roots, estate));
    }
    panels.extend(holdings(estate));
    panels.push(Panel::new("reads", "Reads of state", edge_heads, edges().map(edge)));
    panels.push(Panel::new("recent", "Recent runs", RUN_HEADS, estate.recent.iter().map(run)));
    Dashboard {
        title: "Estate".into(),
        facts: vec![
            as_of(&estate.generated),
            Cell::link("all runs", (!estate.recent.is_empty()).then(|| "index.html".into()).as_ref()),
            Cell::link("history", estate.history.as_ref().map(|it| &it.page)),
            Cell::link("audit trail", estate.audit.as_ref().map(|it| &it.page)),
            Cell::link("delivery metrics", estate.dora.as_ref().map(|_| "dora.html".into()).as_ref()),
        ],
        tone: findings().map(|(tone, ..)| *tone).max().unwrap_or(Tone::Good),
        headline: if headline.is_empty() { "Nothing waits, has drifted or has failed".into() } else { headline },
        scope: count(totals.projects, "project") + &resources + &environments.unwrap_or_default(),
        caveats: estate.caveats.clone(),
        panels,
    }
}

fn name(project: &Project) -> Cell {
    linked(&project.project, project.index.as_ref())
}

const RUN_HEADS: &[&str] = &["Finished", "Project", "Run", "Commit", "Commit by", "Result", "Changes"];

fn run(run: &BriefRun) -> Vec<Cell> {
    let origin = origin(&run.commit, None, run.pull_request.as_ref(), run.pull_request_url.as_ref());
    vec![
        time(&run.finished),
        text(&run.project),
        linked(&run_name(run), run.report.as_ref()),
        origin,
        Cell::text(run.author.as_ref()),
        result(run),
        changes(run),
    ]
}

fn applies(project: &Project) -> impl Iterator<Item = &BriefRun> {
    project.apply.iter().flat_map(|apply| &apply.waves)
}

fn waits<'a>(waves: impl Iterator<Item = &'a WaitingWave>) -> Vec<Vec<Cell>> {
    let mut waves: Vec<_> = waves.collect();
    waves.sort_by_key(|wave| std::cmp::Reverse(wave.age_seconds));
    let row = |it: &WaitingWave| {
        let wave = linked(&format!("wave {}", it.wave), it.report.as_ref());
        vec![
            text(&it.project),
            wave,
            Cell::Units(it.roots.clone()),
            hash(&it.commit),
            Cell::Badge("caution", duration(it.age_seconds)),
            time(&it.since),
            Cell::text(it.approved_by.as_ref()),
        ]
    };
    waves.into_iter().map(row).collect()
}

/// The panels of what failed, waits or has drifted.
fn attention(estate: &Estate) -> Vec<Panel> {
    let all = || estate.projects.iter();
    let unreadable = all().filter_map(|project| Some(vec![name(project), text(project.error.as_ref()?)]));
    let unchecked = all().filter_map(|project| {
        let roots = || project.roots.iter().filter(|root| root.unchecked);
        let last = roots().map(|root| root.checked.as_ref()).min().flatten().map_or(text("never"), |at| time(at));
        let which = if roots().next().is_some() { names(roots()) } else { text("those that no check named") };
        Some(vec![name(project), which, last, Cell::Badge("caution", duration(project.unchecked_seconds?))])
    });
    let due = all().filter(|project| standing(project, Standing::Due).next().is_some());
    let due = due.map(|project| {
        let view = project.run_view.as_ref().map(|view| linked(&short(&view.commit), view.page.as_ref()));
        vec![name(project), names(standing(project, Standing::Due)), view.unwrap_or_default()]
    });
    let removed =
        all().flat_map(|it| it.removed_roots.iter().map(move |(root, left)| (it, root, *left))).filter(|it| it.2 > 0);
    let wait_heads = &["Project", "Wave", "Roots", "Commit", "For", "Since", "Approved by"];
    vec![
        Panel::new("unreadable", "Could not be read", &["Project", "Cause"], unreadable).open(Tone::Danger),
        Panel::new("waiting", "Waiting for an approval", wait_heads, waits(all().flat_map(|it| &it.waiting)))
            .open(Tone::Caution)
            .noting("Run “terragucci approve” in the project's checkout, and then its job again."),
        Panel::new("approved", "Approved, and not applied yet", wait_heads, waits(all().flat_map(|it| &it.approved)))
            .open(Tone::Caution)
            .noting("Run the wave's job again."),
        Panel::new("failed", "Failed", &["Project", "Which", "Run"], all().flat_map(failure_rows)).open(Tone::Danger),
        Panel::new("due", "Due, and not applied yet", &["Project", "Roots", "Last apply"], due)
            .open(Tone::Caution)
            .noting("They follow a root that failed or waits, no job has taken them, or they applied with uncommitted edits. Run the apply job of the newest commit."),
        Panel::new(
            "drift",
            "Drifted",
            &["Project", "Roots", "Which", "Since", "Last checked"],
            all().flat_map(drift_rows),
        )
        .open(Tone::Caution),
        Panel::new("unchecked", "Not checked for drift", &["Project", "Roots", "Last checked", "Unchecked for"], unchecked)
            .open(Tone::Caution)
            .noting("Run “terragucci stage tf-drift” on a schedule."),
        Panel::new(
            "removed",
            "Deleted roots that still held resources",
            &["Project", "Root", "Resources"],
            removed.map(|it| vec![name(it.0), code(it.1), number(it.2)]),
        ),
        Panel::new(
            "superseded",
            "Overtaken by a later commit while they waited",
            wait_heads,
            waits(all().flat_map(|it| &it.superseded)),
        ),
    ]
}

fn standing(project: &Project, standing: Standing) -> impl Iterator<Item = &RootStanding> {
    project.roots.iter().filter(move |root| root.standing == standing)
}

fn names<'a>(roots: impl IntoIterator<Item = &'a RootStanding>) -> Cell {
    Cell::Units(roots.into_iter().map(|root| root.root.clone()).collect())
}

/// One row for each run whose failure still stands.
fn failure_rows(project: &Project) -> Vec<Vec<Cell>> {
    let by_run = bucketed(standing(project, Standing::Failed).map(|root| ((&root.since, &root.report), root)));
    let row = |which, at: &str, report: &Option<String>| {
        vec![name(project), which, linked(&time(at).words(), report.as_ref())]
    };
    let roots = by_run.into_iter().map(|((at, report), roots)| row(names(roots), at.as_deref().unwrap_or(""), report));
    let hosts = project.fleet.iter().filter(|run| run.failed > Some(0));
    roots
        .chain(hosts.map(|run| row(text(&count(run.failed.unwrap_or(0), "host")), &run.finished, &run.report)))
        .collect()
}

/// One row for the roots that were first found at one time, the oldest first.
fn drift_rows(project: &Project) -> Vec<Vec<Cell>> {
    let drifted = project.roots.iter().filter_map(|root| Some((project.drifted_since.get(&root.root)?, root)));
    let row = |(since, roots): (&String, Vec<&RootStanding>)| {
        let checked = roots.iter().filter_map(|root| root.checked.as_ref()).min().map_or("", String::as_str);
        let check = project.drift.as_ref().filter(|check| check.finished == checked);
        let checked = linked(&time(checked).words(), check.and_then(|check| check.report.as_ref()));
        vec![name(project), number(roots.len() as u64), names(roots), time(since), checked]
    };
    BTreeMap::from_iter(bucketed(drifted)).into_iter().map(row).collect()
}

fn roots_panel(estate: &Estate) -> Panel {
    let row = |project, it: &RootStanding| {
        let since = it.since.as_ref().map(|since| linked(&time(since).words(), it.report.as_ref()));
        let checked = it.checked.as_ref().map_or(text("never"), |at| time(at));
        vec![name(project), code(&it.root), state(it.standing.as_str()), since.unwrap_or_default(), checked]
    };
    let rows = estate.projects.iter().flat_map(|project| project.roots.iter().map(move |it| row(project, it)));
    Panel::new("roots", "Roots", &["Project", "Root", "Stands", "Since", "Checked"], rows)
}

/// Why a project needs a person, the gravest first.
fn needs(project: &Project) -> Vec<Cell> {
    let all = [
        (project.error.is_some(), "danger", "unreadable"),
        (project.failed > 0, "danger", "failed"),
        (!project.waiting.is_empty(), "caution", "waiting"),
        (!project.approved.is_empty() || standing(project, Standing::Due).next().is_some(), "caution", "not applied"),
        (project.drifted > 0, "caution", "drifted"),
        (project.edges.iter().any(|edge| edge.status == EdgeStatus::Stale), "caution", "stale"),
        (project.unchecked_seconds.is_some(), "caution", "no drift check"),
        (project.status == ProjectStatus::NoIndex, "plain", "no index"),
    ];
    all.into_iter().filter(|(holds, ..)| *holds).map(|(_, class, words)| Cell::Badge(class, words.into())).collect()
}

fn projects(estate: &Estate) -> Panel {
    let brief = |run: &Option<BriefRun>| {
        run.as_ref().map_or(Cell::Empty, |run| {
            let request =
                run.pull_request.as_ref().map(|number| linked(&format!("#{number}"), run.pull_request_url.as_ref()));
            Cell::Several(vec![
                linked(&time(&run.finished).words(), run.report.as_ref()),
                request.unwrap_or_default(),
                result(run),
            ])
        })
    };
    let row = |it: &Project| {
        let view = it.run_view.as_ref().and_then(|view| view.page.as_ref());
        let last = applies(it).max_by_key(|run| &run.finished);
        let apply = last.map(|run| {
            Cell::Several(vec![linked(&time(&run.finished).words(), view.or(run.report.as_ref())), result(run)])
        });

        let resources = it.inventory.as_ref().map(|inventory| number(inventory.resources));
        vec![
            name(it),
            Cell::Several(needs(it)),
            brief(&it.plan),
            apply.unwrap_or_default(),
            brief(&it.drift),
            brief(&it.fleet),
            resources.unwrap_or_default(),
        ]
    };
    let heads = &["Project", "Needs a person", "Last plan", "Last apply", "Last drift check", "Hosts", "Resources"];
    let mut all = Vec::from_iter(&estate.projects);
    all.sort_by_key(|it| {
        (it.error.is_none(), it.failed == 0, it.waiting.is_empty(), it.drifted == 0, needs(it).is_empty())
    });
    let urgent_rows = all.iter().filter(|it| !needs(it).is_empty()).count();
    Panel { urgent_rows, ..Panel::new("projects", "Projects", heads, all.into_iter().map(row)).open(Tone::Plain) }
}

fn environments_panel(estate: &Estate) -> Panel {
    let row = |project, it: &Environment| {
        let request = linked(&format!("#{}", it.pull_request), it.pull_request_url.as_ref());
        let roots = Cell::Units(it.roots.iter().map(|root| root.root.clone()).collect());
        vec![
            name(project),
            request,
            state(it.status.as_str()),
            roots,
            hash(&it.commit),
            time(&it.expires),
            Cell::text(it.approved_by.as_ref()),
        ]
    };
    let rows = estate.projects.iter().flat_map(|project| project.ephemeral.iter().map(move |it| row(project, it)));
    Panel::new(
        "ephemeral",
        "Ephemeral environments",
        &["Project", "Pull request", "Status", "Roots", "Commit", "Expires", "Approved by"],
        rows,
    )
    .open(Tone::Plain)
}

/// The panels of resources and state versions.
fn holdings(estate: &Estate) -> [Panel; 3] {
    let inventories = || estate.projects.iter().filter_map(|project| Some((project, project.inventory.as_ref()?)));
    let mut types = BTreeMap::<_, u64>::new();
    for entry in inventories().flat_map(|(_, inventory)| &inventory.types) {
        *types.entry(&entry.r#type).or_default() += entry.count;
    }
    let mut types: Vec<_> = types.into_iter().collect();
    types.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    let most = types.first().map_or(1, |(_, count)| *count) as f64;
    let types =
        types.into_iter().map(|(name, count)| vec![code(name), Cell::Bar(count as f64 / most, number(count).words())]);
    let roots = inventories().flat_map(|(project, it)| it.roots.iter().map(move |root| (project, root)));
    let resources = roots.flat_map(|(project, root)| {
        root.resources.iter().map(|it| {
            vec![
                text(&project.project),
                code(&root.root),
                code(&it.address),
                Cell::link("history", it.history.as_ref()),
            ]
        })
    });
    let states = estate
        .projects
        .iter()
        .flat_map(|project| project.states.iter().map(move |state| (project, state)))
        .map(|(project, it)| {
            let versions = it
                .versions
                .iter()
                .map(|it| linked(&format!("{} ({})", it.version_id, time(&it.finished).words()), it.report.as_ref()));
            let versions = versions
                .chain([Cell::text(it.versions_left_out.then_some("and earlier ones")), Cell::text(it.note.as_ref())]);
            vec![
                text(&project.project),
                code(&it.root),
                Cell::code(it.location.as_ref()),
                Cell::Several(versions.collect()),
            ]
        });
    [
        Panel::new("types", "Resources by type", &["Type", "Count"], types).open(Tone::Plain),
        Panel::new("resources", "Resources", &["Project", "Root", "Address", "Changes"], resources),
        Panel::new("states", "State versions", &["Project", "Root", "State", "Versions, newest first"], states),
    ]
}
