//! `roots`: the roots of a repository by wave, and which of them a change selects.

use serde_json::{Value, json};
use terragucci_model::text::{counted, visible};
use terragucci_pipeline::RunMode;
use terragucci_pipeline::graph::Node;
use terragucci_pipeline::layout::{Origin, PlainRoot};
use terragucci_pipeline::paths::relative;

use crate::args::RootsArgs;
use crate::stage::{self, Checkout, RunContext};
use crate::{Exit, Result, console};

pub fn run(args: &RootsArgs) -> Result<Exit> {
    let checkout = Checkout::new(&args.repository)?;
    let context = RunContext::new(&args.repository, &checkout, RunMode::Plan);
    drop(checkout);
    if let Some(exit) = stage::interruption("no report was written") {
        return Ok(exit);
    }
    let context = context?;
    for notice in &context.notices {
        console::warning(notice);
    }
    console::print(&if args.json { format!("{:#}\n", document(&context)) } else { table(&context) })?;
    Ok(Exit::Done)
}

fn by_wave(context: &RunContext) -> Vec<(&String, &Node)> {
    let mut roots: Vec<_> = context.repository.graph.roots.iter().collect();
    roots.sort_by_key(|(_, node)| node.wave);
    roots
}

fn document(context: &RunContext) -> Value {
    let root = |(path, node): (&String, &Node)| {
        let selected = context.selection.roots.get(path);
        let setup = context.repository.plain.get(path).map(|root| &root.setup);
        json!({
            "path": path,
            "folder": node.folder,
            "workspace": setup.and_then(|setup| setup.workspace.as_ref()),
            "var_files": setup.map_or(&[][..], |setup| &setup.var_files),
            "backend_files": setup.map_or(&[][..], |setup| &setup.backend_files),
            "refused": node.refusal.as_ref().map(ToString::to_string),
            "wave": node.wave,
            "follows": node.upstreams(),
            "selected": selected.is_some(),
            "why": selected.map_or(&[][..], |selected| &selected.reasons),
        })
    };
    let removed: Vec<_> =
        context.selection.removed.iter().map(|root| json!({ "path": root.path, "moved_to": root.heir })).collect();
    let roots: Value = by_wave(context).into_iter().map(root).collect();
    json!({ "base": context.base.as_ref().map(|base| &base.name), "roots": roots, "removed": removed })
}

fn table(context: &RunContext) -> String {
    let roots = by_wave(context);
    let selection = &context.selection;
    let width = roots.iter().map(|(path, _)| visible(path).chars().count()).max().unwrap_or(0).min(60);
    let waves: Vec<_> = roots.chunk_by(|(_, a), (_, b)| a.wave == b.wave).collect();
    let against = context.base.iter().map(|base| format!(" against {}", visible(&base.name))).collect::<String>();
    let all = counted(roots.len(), "root");
    let count = counted(waves.len(), "wave");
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
            let layout = context.repository.plain.get(*path).and_then(layout);
            for remark in layout.into_iter().chain(upstreams.map(|all| format!("after {all}"))).chain(unknown) {
                out.push_str(&format!("    {:width$}  ({})\n", "", visible(&remark)));
            }
            for line in
                node.refusal.iter().map(|refusal| format!("cannot be planned: {refusal}")).collect::<String>().lines()
            {
                out.push_str(&format!("      {}\n", visible(line)));
            }
        }
    }
    if !selection.removed.is_empty() {
        out.push_str("\nRemoved\n");
    }
    for root in &selection.removed {
        let why = root
            .heir
            .as_ref()
            .map_or("a plan checks that its state is empty".into(), |heir| format!("{heir} has its state now"));
        out.push_str(&format!("  - {:width$}  {}\n", visible(&root.path), visible(&why)));
    }
    out
}

/// A root's workspace, var files and backend settings, and where they are configured. Values are left out,
/// since they may be secrets.
fn layout(root: &PlainRoot) -> Option<String> {
    let setup = &root.setup;
    let files = |all: &[String]| Vec::from_iter(all.iter().map(|file| relative(&root.folder, file)));
    let names = |all: &[(String, String)]| Vec::from_iter(all.iter().map(|(name, _)| name.clone()));
    let parts = [
        ("workspace", Vec::from_iter(setup.workspace.clone())),
        ("variables", [files(&setup.var_files), names(&setup.vars)].concat()),
        ("backend", [files(&setup.backend_files), names(&setup.backend_values)].concat()),
        ("env", names(&setup.env)),
    ];
    let parts = Vec::from_iter(
        parts.iter().filter(|(_, all)| !all.is_empty()).map(|(what, all)| format!("{what} {}", all.join(", "))),
    );
    let origin = match setup.origin {
        Origin::Inferred => "inferred",
        Origin::Config => "from `layouts`",
        Origin::Atlantis => "from atlantis.yaml",
    };
    (!parts.is_empty()).then(|| format!("{origin}: {}", parts.join("; ")))
}
