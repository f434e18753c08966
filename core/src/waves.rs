//! A wave's digests, and the one rule for whether it waits for an approval.

use foldhash::HashSet;
use terragucci_model::schema::{Approval, Change, Report, Root, Stage, Wave, WaveState};

use crate::config::{GateRule, Gates};
use crate::digest::{Binding, Digests, SecretDigests};

/// Each thing that the gate `on-risk` holds and `--fail-on risk` fails on: its root, and a noun for it.
pub fn risks(report: &Report) -> impl Iterator<Item = (&str, &'static str)> {
    let findings = report.high_findings().map(|finding| (finding.root.as_str(), "high finding"));
    let is_risky = |change: &&Change| (change.action.destroys() && !change.routine) || change.does("forget");
    let changes = report.roots.iter().flat_map(move |root| {
        root.changes.iter().filter(is_risky).map(|_| (root.path.as_str(), "destroyed, replaced or forgotten object"))
    });
    findings.chain(changes).chain(report.holes.iter().map(|hole| (hole.root.as_str(), "unreadable change")))
}

/// The roots of a wave that may apply only once they are approved. A plan's `waits` and an apply's gate both ask this.
pub fn waiting_roots<'a>(wave: &Wave, report: &'a Report, gates: &Gates) -> Vec<&'a str> {
    // A change that could not be read may be a destroy.
    let with_holes: HashSet<_> = report.holes.iter().map(|hole| &hole.root).collect();
    let destroys =
        |root: &Root| with_holes.contains(&root.path) || root.changes.iter().any(|change| change.action.destroys());
    let at_risk: HashSet<_> = risks(report).map(|(root, _)| root).collect();
    let unshown: HashSet<_> = wave.unshown.iter().map(|change| &change.root).collect();
    let held: HashSet<_> = wave
        .held_by_steps
        .iter()
        .chain(&wave.held_by_history)
        .chain(&wave.out_of_turn)
        .chain(&wave.held_by_rules)
        .collect();
    // The step of a root that changes nothing can only be meant to hold the others.
    let holds_all = wave.cost.as_ref().is_some_and(|cost| cost.over == Some(true))
        || wave.held_by_steps.iter().any(|path| report.root(path).is_none_or(|root| !root.would_act()));
    let is_gated = |root: &Root| match gates.of_root(&root.path) {
        GateRule::Always => true,
        GateRule::OnRisk => at_risk.contains(root.path.as_str()) || unshown.contains(&root.path),
        GateRule::OnDestroy => destroys(root) || unshown.contains(&root.path),
        GateRule::Never => false,
    };
    let acting = members(wave, report).into_iter().filter(|root| root.would_act());
    acting
        .filter(|root| holds_all || held.contains(&root.path) || is_gated(root))
        .map(|root| root.path.as_str())
        .collect()
}

pub fn needs_approval(wave: &Wave, report: &Report, gates: &Gates) -> bool {
    !waiting_roots(wave, report, gates).is_empty()
}

fn members<'a>(wave: &Wave, report: &'a Report) -> Vec<&'a Root> {
    wave.roots.iter().filter_map(|path| report.root(path)).collect()
}

/// Gives a planned wave its digests, and says whether its apply will wait.
pub fn plan_wave(wave: &mut Wave, report: &Report, gates: &Gates, digests: &Digests, secrets: &SecretDigests) {
    let taken = digests.of_wave(wave, &members(wave, report), secrets, |root| root.changing);
    wave.set_digest = taken.all;
    bind(wave, taken.binding);
    wave.review_digest = Some(taken.changing.filter(|_| wave.replans_after.is_empty()));
    wave.state = Some(WaveState::Planned);
    wave.waits = Some(needs_approval(wave, report, gates));
}

/// Gives a wave that is to apply its digests.
pub fn apply_wave(wave: &mut Wave, report: &Report, digests: &Digests, secrets: &SecretDigests) {
    let taken = digests.of_wave(wave, &members(wave, report), secrets, |root| root.changing);
    wave.set_digest = taken.changing.or(taken.all);
    bind(wave, taken.binding);
    wave.approval = Approval::NotRequired;
}

fn bind(wave: &mut Wave, binding: Option<Binding>) {
    wave.hidden_digest = binding.as_ref().and_then(Binding::hidden);
    wave.exact_digest = binding.map(|binding| binding.exact);
}

/// Files say nothing of the order of their roots, so all are one wave. A check for drift has none, and nor have hosts.
pub(crate) fn only_wave(report: &Report, gates: &Gates, digests: &Digests, secrets: &SecretDigests) -> Option<Wave> {
    let roots = report.roots.iter().map(|root| root.path.clone()).collect();
    let mut wave = Wave { number: 1, roots, ..Wave::default() };
    match report.run.stage {
        _ if !report.format().has_plans() => return None,
        Stage::Drift => return None,
        Stage::Apply => {
            apply_wave(&mut wave, report, digests, secrets);
            wave.state = Some(if report.roots.iter().any(Root::is_failed) {
                WaveState::Failed
            } else if report.roots.iter().any(Root::is_only_planned) {
                WaveState::Planned
            } else {
                WaveState::Applied
            });
        }
        _ => plan_wave(&mut wave, report, gates, digests, secrets),
    }
    Some(wave)
}

#[cfg(test)]
mod tests {
    use terragucci_model::schema::{Action, Hole, WaveCost};

    use super::*;

    /// A wave of the root `a`, in a report whose root `b` is in another wave and has a destroy and a hole.
    fn wave_with(action: Option<Action>, has_hole: bool) -> (Wave, Report) {
        let root = |path: &str, action: Option<Action>, has_hole| Root {
            path: path.into(),
            changing: has_hole || action.is_some(),
            changes: action.into_iter().map(|action| Change { action, ..Change::default() }).collect(),
            ..Root::default()
        };
        let with_holes = if has_hole { &["a", "b"][..] } else { &["b"] };
        let report = Report {
            roots: vec![root("a", action, has_hole), root("b", Some(Action::Delete), true)],
            holes: with_holes.iter().map(|&root| Hole { root: root.into(), ..Hole::default() }).collect(),
            ..Report::default()
        };
        (Wave { roots: vec!["a".into()], ..Wave::default() }, report)
    }

    #[test]
    fn a_wave_waits_by_its_own_roots_and_the_gate() {
        // Under `always`, `on-risk`, `on-destroy` and `never`.
        let cases = [
            (None, false, [false, false, false, false]),
            (Some(Action::Create), false, [true, false, false, false]),
            (Some(Action::Update), false, [true, false, false, false]),
            (Some(Action::Forget), false, [true, true, false, false]),
            (Some(Action::Replace), false, [true, true, true, false]),
            (Some(Action::Delete), false, [true, true, true, false]),
            (None, true, [true, true, true, false]),
            (Some(Action::Update), true, [true, true, true, false]),
        ];
        for (action, has_hole, expected) in cases {
            let (wave, report) = wave_with(action.clone(), has_hole);
            let gates = [GateRule::Always, GateRule::OnRisk, GateRule::OnDestroy, GateRule::Never];
            assert_eq!(
                gates.map(|gate| needs_approval(&wave, &report, &gate.into())),
                expected,
                "{action:?}, hole: {has_hole}"
            );
        }
    }

    #[test]
    fn a_step_or_a_cost_holds_a_wave_under_any_gate_unless_it_does_nothing() {
        let over = Some(WaveCost { over: Some(true), ..WaveCost::default() });
        for (action, expected) in [(Some(Action::Update), true), (None, false)] {
            let (wave, report) = wave_with(action, false);
            for held in [Wave { held_by_steps: vec!["a".into()], ..wave.clone() }, Wave { cost: over.clone(), ..wave }]
            {
                assert_eq!(needs_approval(&held, &report, &GateRule::Never.into()), expected);
            }
        }
    }
}
