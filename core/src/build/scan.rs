//! The first pass: what each input is, and which secrets it holds.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicUsize, Ordering};

use foldhash::HashSet;
use terragucci_model::{Error, Result};

use crate::detect::{Content, detect};
use crate::host::{Host, Phase, Workers};
use crate::input::{Input, Origin, Unsupported};
use crate::plan::{Plan, Survey};
use crate::redact::{PlanSecrets, Rules, Secrets, collect_secrets};

/// Plans stay in memory until they have this many bytes in all. Past that, reading and indexing them again takes less
/// time than the system does to hand out new memory.
const KEPT_BYTES: usize = 4 << 20;

pub(super) type Scanned = Result<Content<ScannedPlan>>;

/// What the first pass learns from all inputs together.
#[derive(Default)]
pub(super) struct Learned {
    pub secrets: Secrets,
    pub survey: Survey,
}

impl Learned {
    fn merge(&mut self, other: Self) {
        self.secrets.merge(other.secrets);
        self.survey.merge(other.survey);
    }
}

/// A plan whose secrets are known.
pub(super) struct ScannedPlan {
    text: Text,
    plan_secrets: PlanSecrets,
}

enum Text {
    Kept(Plan),
    /// Dropped to save memory. The fingerprint detects a file that has changed when it is read again.
    Dropped(u64),
}

impl ScannedPlan {
    pub fn into_plan(self, input: usize, host: &dyn Host) -> Result<(Plan, PlanSecrets)> {
        let expected = match self.text {
            Text::Kept(plan) => return Ok((plan, self.plan_secrets)),
            Text::Dropped(expected) => expected,
        };
        let plan = match detect(host.read(input)?)? {
            Content::Plans(plans) => plans.into_iter().next().transpose()?,
            _ => None,
        };
        // If the file has changed, it could hold secrets that the first pass never collected.
        plan.filter(|plan| fingerprint(plan) == expected).map(|plan| (plan, self.plan_secrets)).ok_or_else(|| {
            Error::io("the file changed while it was being read")
                .with_hint("wait for the command that writes it to end")
        })
    }
}

fn fingerprint(plan: &Plan) -> u64 {
    foldhash::quality::FixedState::default().hash_one(plan.text())
}

fn scan_one(
    bytes: Result<Vec<u8>>,
    rules: &Rules,
    host: &dyn Host,
    keep: impl Fn(&Plan) -> bool,
) -> (Scanned, Learned) {
    let mut learned = Learned::default();
    let content = bytes.and_then(detect).map(|content| {
        if let Content::Streams(streams) = &content {
            for stream in streams {
                learned.secrets.merge(stream.collect_secrets(rules));
            }
        }
        content.map_plans(|plan, is_alone| {
            let (found, plan_secrets) = collect_secrets(plan.root(), rules, Workers::of(host).only_if(plan.is_large()));
            learned.merge(Learned { secrets: found, survey: Survey::of(plan.root()) });
            let text = if is_alone && !keep(&plan) { Text::Dropped(fingerprint(&plan)) } else { Text::Kept(plan) };
            ScannedPlan { text, plan_secrets }
        })
    });
    (content, learned)
}

pub(super) fn scan_all(inputs: &[usize], rules: &Rules, host: &dyn Host, learned: &mut Learned) -> Vec<Scanned> {
    let kept = AtomicUsize::new(0);
    let keep = |plan: &Plan| {
        let size = plan.text().len();
        let take = |kept: usize| (kept < KEPT_BYTES).then(|| kept.saturating_add(size));
        kept.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take).is_ok()
    };
    let results = Workers::of(host).map(inputs, |&input| {
        let result = scan_one(host.read(input), rules, host, keep);
        host.progress(Phase::Reading, inputs.len());
        result
    });
    let merge = |(scanned, found)| {
        learned.merge(found);
        scanned
    };
    results.into_iter().map(merge).collect()
}

/// Has the host convert each saved binary plan whose JSON is not among the inputs already.
pub(super) fn convert_saved_plans(
    inputs: &[Input],
    scanned: &mut [Scanned],
    rules: &Rules,
    host: &dyn Host,
    learned: &mut Learned,
) {
    let with_plan = inputs.iter().zip(&*scanned).filter(|(_, content)| matches!(content, Ok(Content::Plans(_))));
    let planned: HashSet<_> = with_plan.map(|(input, _)| &input.folder).collect();
    let is_wanted = |&at: &usize| {
        matches!(scanned[at], Ok(Content::Unsupported(Unsupported::SavedPlan)))
            && (inputs[at].origin == Origin::Given || !planned.contains(&inputs[at].folder))
    };
    let wanted: Vec<_> = (0..inputs.len()).filter(is_wanted).collect();
    let converted = Workers::of(host).map(wanted, |at| Some((at, scan_one(host.convert(at)?, rules, host, |_| true))));
    for (at, (content, found)) in converted.into_iter().flatten() {
        scanned[at] = content;
        learned.merge(found);
    }
}
