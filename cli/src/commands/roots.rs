use serde_json::{Value, json};
use terragucci_model::schema::Stage;
use terragucci_model::text::{counted, visible};
use terragucci_pipeline::graph::Node;

use crate::args::RootsArgs;
use crate::stage::{self, Survey, Workplace};
use crate::{Exit, Result, console};

pub fn run(args: &RootsArgs) -> Result<Exit> {
    let place = Workplace::new(&args.repository)?;
    let survey = Survey::new(&args.repository, &place, Stage::Plan);
    drop(place);
    if let Some(exit) = stage::interruption("no report was written") {
        return Ok(exit);
    }
    let survey = survey?;
    survey.notices.iter().for_each(|notice| console::warning(notice));
    console::print(&if args.json { format!("{:#}\n", document(&survey)) } else { table(&survey) })?;
    Ok(Exit::Done)
}

fn by_wave(survey: &Survey) -> Vec<(&String, &Node)> {
    let mut roots: Vec<_> = survey.repository.graph.roots.iter().collect();
    roots.sort_by_key(|(_, node)| node.wave);
    roots
}

fn document(survey: &Survey) -> Value {
    let root = |(path, node): (&String, &Node)| {
        let selected = survey.selection.roots.get(path);
        json!({
            "path": path,
            "wave": node.wave,
            "follows": node.upstreams(),
            "selected": selected.is_some(),
            "why": selected.map_or(&[][..], |selected| &selected.reasons),
        })
    };
    let removed: Vec<_> =
        survey.selection.removed.iter().map(|root| json!({ "path": root.path, "moved_to": root.heir })).collect();
    let roots: Value = by_wave(survey).into_iter().map(root).collect();
    json!({ "base": survey.base.as_ref().map(|base| &base.name), "roots": roots, "removed": removed })
}

fn table(survey: &Survey) -> String {
    let (roots, selection) = (by_wave(survey), &survey.selection);
    let width = roots.iter().map(|(path, _)| visible(path).chars().count()).max().unwrap_or(0).min(60);
    let waves: Vec<_> = roots.chunk_by(|(_, a), (_, b)| a.wave == b.wave).collect();
    let against = survey.base.iter().map(|base| format!(" against {}", visible(&base.name))).collect::<String>();
    let (all, count) = (counted(roots.len(), "root"), counted(waves.len(), "wave"));
    let mut out = format!("{all} in {count}; {} selected{against}.\n", selection.roots.len());
    for wave in waves {
        out.push_str(&format!("\nWave {}\n", wave[0].1.wave));
        for (path, node) in wave {
            let (mark, why) =
                selection.roots.get(*path).map_or((' ', "not selected".into()), |root| ('*', root.reasons.join("; ")));
            out.push_str(&format!("  {mark} {:width$}  {}\n", visible(path), visible(&why)));
            let upstreams =
                Some(Vec::from_iter(node.upstreams()).join(", ")).filter(|all| !all.is_empty() && !why.ends_with(all));
            let unknown =
                node.unknown_reads.iter().map(|read| format!("reads an unknown state in {}: {}", read.data, read.why));
            for remark in upstreams.map(|all| format!("after {all}")).into_iter().chain(unknown) {
                out.push_str(&format!("    {:width$}  ({})\n", "", visible(&remark)));
            }
        }
    }
    out.extend((!selection.removed.is_empty()).then_some("\nRemoved\n"));
    for root in &selection.removed {
        let why = root
            .heir
            .as_ref()
            .map_or("a plan checks that its state is empty".into(), |heir| format!("{heir} has its state now"));
        out.push_str(&format!("  - {:width$}  {}\n", visible(&root.path), visible(&why)));
    }
    out
}
