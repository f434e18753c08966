//! The first pass: what each input is, and which secrets it holds.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicUsize, Ordering};

use foldhash::HashSet;
use terragucci_model::json::Index;
use terragucci_model::text::counted;
use terragucci_model::{Error, Result};

use super::Options;
use crate::detect::{Content, detect};
use crate::host::{Host, Phase, Workers};
use crate::input::{Input, Origin, Unsupported};
use crate::plan::{CrossRootIds, Plan, Survey};
use crate::redact::{PlanSecrets, Rules, Scrubber, Secrets, collect_secrets};
use crate::terraform::stream::Stream;

/// Plans stay in memory until they have this many bytes in all. Past that, reading and indexing them again takes less
/// time than the system does to hand out new memory.
const KEPT_BYTES: usize = 4 << 20;

pub(super) type Scanned = Result<Content<ScannedPlan>>;

/// A plan whose secrets are known.
pub(super) struct ScannedPlan {
    text: Text,
    plan_secrets: Box<PlanSecrets>,
    /// In RFC 3339 and UTC, so that the later time is the greater text.
    pub time: Option<Box<str>>,
}

enum Text {
    Kept(Plan),
    /// Dropped to save memory. The fingerprint detects a file that has changed when it is read again.
    Dropped(u64),
}

impl ScannedPlan {
    pub fn into_plan(self, input: usize, host: &dyn Host) -> Result<(Plan, PlanSecrets)> {
        let expected = match self.text {
            Text::Kept(plan) => return Ok((plan, *self.plan_secrets)),
            Text::Dropped(expected) => expected,
        };
        let plan = match detect(host.read(input)?)? {
            Content::Plans(plans) => plans.into_iter().next().transpose()?,
            _ => None,
        };
        // If the file has changed, it could hold secrets that the first pass never collected.
        plan.filter(|plan| fingerprint(plan) == expected).map(|plan| (plan, *self.plan_secrets)).ok_or_else(|| {
            Error::io("the file changed while it was being read")
                .with_hint("wait for the command that writes it to end")
        })
    }
}

fn fingerprint(plan: &Plan) -> u64 {
    foldhash::quality::FixedState::default().hash_one(plan.text())
}

/// Gathers the secrets of all inputs.
pub(super) struct SecretsPass<'a> {
    rules: Rules,
    secrets: Secrets,
    survey: Survey,
    /// How many of the secrets that the host gave are too short or too common to be hidden.
    too_plain: usize,
    host: &'a dyn Host,
}

impl<'a> SecretsPass<'a> {
    pub fn new(options: &Options, host: &'a dyn Host) -> Result<Self> {
        let mut secrets = Secrets::default();
        for secret in &options.secrets {
            secrets.add(secret);
        }
        for output in &options.public_outputs {
            if let Ok(index) = Index::new(output) {
                secrets.mark_public(index.root(output));
            }
        }
        let too_plain = options.secrets.iter().filter(|secret| !secrets.holds(secret)).count();
        Ok(Self { rules: Rules::new(&options.config.redact)?, secrets, survey: Survey::default(), too_plain, host })
    }

    /// What each of the host's `inputs` holds.
    pub fn scan(&mut self, inputs: &[usize]) -> Vec<Scanned> {
        let kept = AtomicUsize::new(0);
        let keep = |plan: &Plan| {
            let take = |kept: usize| (kept < KEPT_BYTES).then(|| kept.saturating_add(plan.text().len()));
            kept.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take).is_ok()
        };
        let results = Workers::of(self.host).map(inputs, |&input| {
            let result = self.scan_one(self.host.read(input), keep);
            self.host.progress(Phase::Reading, inputs.len());
            result
        });
        results.into_iter().map(|result| self.learn(result)).collect()
    }

    /// Has the host convert each saved binary plan whose JSON is not among the inputs already.
    pub fn convert_saved_plans(&mut self, inputs: &[Input], scanned: &mut [Scanned]) {
        let with_plan = inputs.iter().zip(&*scanned).filter(|(_, content)| matches!(content, Ok(Content::Plans(_))));
        let planned: HashSet<_> = with_plan.map(|(input, _)| &input.folder).collect();
        let is_wanted = |&at: &usize| {
            matches!(scanned[at], Ok(Content::Unsupported(Unsupported::SavedPlan)))
                && (inputs[at].origin == Origin::Given || !planned.contains(&inputs[at].folder))
        };
        let convert = |at| Some((at, self.scan_one(self.host.convert(at)?, |_| true)));
        let converted = Workers::of(self.host).map((0..inputs.len()).filter(is_wanted), convert);
        for (at, result) in converted.into_iter().flatten() {
            scanned[at] = self.learn(result);
        }
    }

    fn scan_one(&self, bytes: Result<Vec<u8>>, keep: impl Fn(&Plan) -> bool) -> (Scanned, Secrets, Survey) {
        let (mut secrets, mut survey) = (Secrets::default(), Survey::default());
        let content = bytes.and_then(detect).map(|content| {
            if let Content::Streams(streams) = &content {
                streams.iter().for_each(|stream| secrets.merge(stream.collect_secrets(&self.rules)));
            }
            content.map_plans(|plan, is_alone| {
                let workers = Workers::of(self.host).only_if(plan.is_large());
                let (found, plan_secrets) = collect_secrets(plan.root(), &self.rules, workers);
                secrets.merge(found);
                survey.merge(Survey::of(plan.root()));
                let time = plan.root().get("timestamp").map(|time| time.text().into());
                let text = if is_alone && !keep(&plan) { Text::Dropped(fingerprint(&plan)) } else { Text::Kept(plan) };
                ScannedPlan { text, plan_secrets: plan_secrets.into(), time }
            })
        });
        (content, secrets, survey)
    }

    fn learn(&mut self, (content, secrets, survey): (Scanned, Secrets, Survey)) -> Scanned {
        self.secrets.merge(secrets);
        self.survey.merge(survey);
        content
    }

    pub fn add_stream(&mut self, stream: &Stream) {
        self.secrets.merge(stream.collect_secrets(&self.rules));
    }

    pub fn add_state(&mut self, state: &str) {
        let plan = format!(r#"{{"prior_state":{state}}}"#);
        if let Ok(index) = Index::new(&plan) {
            self.secrets.merge(collect_secrets(index.root(&plan), &self.rules, Workers::NONE).0);
        }
    }

    pub fn add_if_named(&mut self, name: &str, value: &str) {
        self.secrets.add_if_named(name, value, &self.rules);
    }

    pub fn warning(&self) -> Option<String> {
        let cause = "cannot be hidden: under 4 characters, or an everyday word";
        (self.too_plain > 0).then(|| format!("{} {cause}", counted(self.too_plain, "given secret")))
    }

    pub fn finish(mut self, options: &Options) -> Result<(Scrubber, CrossRootIds)> {
        self.secrets.settle(&options.config.redact.public, &self.rules);
        Ok((Scrubber::new(self.rules, self.secrets)?, self.survey.finish()))
    }
}
