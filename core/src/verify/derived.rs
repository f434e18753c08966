//! Recomputing a report's derived fields (digests, totals, named destroys) from its roots, and comparing them.

use foldhash::HashMap;
use terragucci_model::schema::{Action, Named, Report, Root, Stage, Wave};

use crate::build::{named, totals};
use crate::digest::{Digests, KEYED_PREFIX, SecretDigests};

/// What recomputing one field showed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Verdict {
    Matches,
    Differs,
    /// The report's digests are keyed, and no key was given.
    NeedsKey,
    /// It cannot be recomputed from the report, for this reason.
    Unchecked(&'static str),
}

/// One field of a report, and whether it follows from the roots.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Recomputed {
    /// Such as `waves[0].set_digest`.
    pub field: String,
    pub verdict: Verdict,
}

/// Recomputes every set digest, the named destroys and the totals from the roots.
/// A keyed report needs the keyed `digests` that wrote it.
pub fn check_report(report: &Report, digests: &Digests) -> Vec<Recomputed> {
    let check = |field: &str, verdict| Recomputed { field: field.into(), verdict };
    let is_keyed = report.change_set.starts_with(KEYED_PREFIX);
    if is_keyed && !digests.is_keyed() {
        return vec![check("the digests are keyed", Verdict::NeedsKey)];
    }
    let digests = if is_keyed { digests } else { &Digests::default() };
    let is_ours = report.extensions.is_some();
    let mut checks = vec![check(
        "change_set",
        match same(Some(&report.change_set), Some(&digests.change_set(&report.roots))) {
            Verdict::Differs if !is_ours => {
                Verdict::Unchecked("upstream takes it over entries that a report does not list")
            }
            verdict => verdict,
        },
    )];
    let by_path: HashMap<_, _> = report.roots.iter().map(|root| (root.path.as_str(), root)).collect();
    if by_path.len() < report.roots.len() {
        checks.push(check("roots (a path is there twice)", Verdict::Differs));
    }
    for (position, wave) in report.waves.iter().enumerate() {
        let roots: Option<Vec<_>> = wave.roots.iter().map(|path| by_path.get(path.as_str()).copied()).collect();
        let verdicts = match roots {
            _ if report.run.share.is_some() => vec![("set_digest", Verdict::Unchecked("it covers other shares too"))],
            None => vec![("roots", Verdict::Differs)],
            Some(roots) => check_wave(wave, &roots, report, digests),
        };
        checks
            .extend(verdicts.into_iter().map(|(field, verdict)| check(&format!("waves[{position}].{field}"), verdict)));
    }
    let destroys = |named: &[Named]| {
        let destroys = named.iter().filter(|named| named.destroys());
        let mut destroys: Vec<_> =
            destroys.map(|named| (named.root.clone(), named.address.clone(), named.action.clone())).collect();
        destroys.sort();
        destroys
    };
    let agrees = |agrees| if agrees { Verdict::Matches } else { Verdict::Differs };
    checks.push(check("named", agrees(destroys(&report.named) == destroys(&named(&report.roots)))));
    if is_ours {
        checks.push(check("totals", agrees(report.totals == totals(&report.roots))));
    }
    checks
}

fn check_wave(wave: &Wave, roots: &[&Root], report: &Report, digests: &Digests) -> Vec<(&'static str, Verdict)> {
    let is_ours = report.extensions.is_some();
    let changes_resources =
        |root: &Root| root.changes.iter().any(|change| !matches!(change.action, Action::NoOp | Action::Read));
    let computed = digests.of_wave(wave, roots, &SecretDigests::default(), |root| {
        if is_ours { root.changing } else { changes_resources(root) }
    });
    // Upstream counts a root that changes only outputs as changing, but its reports do not list outputs. A mismatch in
    // such a report therefore proves nothing.
    let is_certain = is_ours || roots.iter().all(|root| changes_resources(root));
    let over_changing = |written: Option<&String>, computed: Option<&String>| match same(written, computed) {
        Verdict::Differs if !is_certain => Verdict::Unchecked("the report does not say which roots change an output"),
        verdict => verdict,
    };
    let mut verdicts = vec![match report.run.stage {
        Stage::Apply => (
            "set_digest",
            over_changing(wave.set_digest.as_ref(), computed.changing.as_ref().or(computed.all.as_ref())),
        ),
        _ => ("set_digest", same(wave.set_digest.as_ref(), computed.all.as_ref())),
    }];
    if let Some(written) = &wave.review_digest {
        let computed = computed.changing.as_ref().filter(|_| wave.replans_after.is_empty());
        verdicts.push(("review_digest", over_changing(written.as_ref(), computed)));
    }
    if is_ours {
        let exact = computed.binding.map(|binding| binding.exact);
        verdicts.push(("exact_digest", same(wave.exact_digest.as_ref(), exact.as_ref())));
    }
    if wave.hidden_digest.is_some() {
        verdicts.push(("hidden_digest", Verdict::Unchecked("it covers values that the report hides")));
    }
    verdicts
}

fn same(written: Option<&String>, computed: Option<&String>) -> Verdict {
    let [written, computed] =
        [written, computed].map(|digest| digest.map(|digest| terragucci_analysis::compare::bare_digest(digest)));
    if written == computed { Verdict::Matches } else { Verdict::Differs }
}
