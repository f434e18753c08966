//! Whether a pull request's text admits its destroys and replacements.

mod text;

use serde_json::{Value, json};
use terragucci_core::digest::lines_hash;
use terragucci_model::json::{compact, indented, quoted};
use terragucci_model::schema::{Action, Intent, Named, NamedAction, Report};
use terragucci_model::text::counted;
use terragucci_model::{Error, Result};

use self::text::{as_shown, has_verb, without_denials};
use super::settings::Decide;

const MAX_TEXT: usize = 4000;
const MAX_ENTRIES: usize = 50;
/// What `model` says when no service was asked.
const RULE: &str = "terragucci-matching-rule";

pub struct Question<'a> {
    report: &'a Report,
    /// The title and description as a reader sees them, in lower case, and without what denies a destroy.
    text: String,
    /// What the service is told, as JSON. It holds no value of a plan that the report does not show.
    state: String,
}

impl<'a> Question<'a> {
    pub fn new(report: &'a Report, title: &str, description: &str) -> Self {
        let cut = |text: &str| quoted(&text.chars().take(MAX_TEXT).collect::<String>());
        let entries = |action| {
            compact(&Vec::from_iter(
                report.named.iter().filter(|it| it.action == action).take(MAX_ENTRIES).map(Named::with_root),
            ))
        };
        let [add, change, destroy, replace] =
            [Action::Create, Action::Update, Action::Delete, Action::Replace].map(|it| report.total(&it));
        let groups = report.groups.iter().take(MAX_ENTRIES).map(|group| {
            let lines = group.changes.iter().take(10).map(|change| change.line.as_str());
            format!("{}: {}", counted(group.units.len(), report.unit.as_str()), Vec::from_iter(lines).join("; "))
        });
        let state = format!(
            r#"{{"title":{},"description":{},"plan":{{"counts":{{"add":{add},"change":{change},"destroy":{destroy},"replace":{replace}}},"destroys":{},"replacements":{},"groups":{}}}}}"#,
            cut(title),
            cut(description),
            entries(NamedAction::Delete),
            entries(NamedAction::Replace),
            compact(&Vec::from_iter(groups)),
        );
        Self { report, text: without_denials(&format!("{title} ; {}", as_shown(description)).to_lowercase()), state }
    }

    fn destroys(&self) -> impl Iterator<Item = &Named> {
        self.report.named.iter().filter(|named| named.destroys())
    }

    /// Whether the text has `name` as a whole. `db` is not in `db_replica`, `db-2`, `db[0]` or `module.a.db`, which
    /// name something else.
    fn has_name(&self, name: &str) -> bool {
        let name = as_shown(name).to_lowercase();
        let text = &self.text;
        let is_whole = |(at, _): (usize, _)| {
            let before = &text[..at];
            let after = &text[at + name.len()..];
            let is_part = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
            let follows_another =
                before.strip_suffix(['.', '/']).unwrap_or(before).ends_with(is_part) || before.ends_with("].");
            let goes_on =
                after.strip_prefix(['.', '/']).unwrap_or(after).starts_with(is_part) || after.starts_with('[');
            !follows_another && !goes_on
        };
        name.contains(char::is_alphanumeric) && text.match_indices(&name).any(is_whole)
    }

    /// The destroys and replacements that the text does not name. With `allows_vague_names`, naming a resource type or
    /// a root counts for everything in it.
    fn unmentioned(&self, allows_vague_names: bool) -> Vec<String> {
        let is_mentioned = |named: &&Named| {
            let address = named.address.as_deref().unwrap_or_default();
            let vague = [named.r#type.as_deref().unwrap_or_default(), &named.root];
            self.has_name(address)
                || self.has_name(&terragucci_model::address::without_keys(address))
                || (allows_vague_names && vague.into_iter().any(|name| self.has_name(name)))
        };
        self.destroys().filter(|named| !is_mentioned(named)).map(Named::with_root).collect()
    }

    /// How many roots failed or have an unreadable change, so that what they would destroy is not fully known.
    fn unread_roots(&self) -> usize {
        let failed = self.report.roots.iter().filter(|root| root.is_failed() && root.plan_digest.is_none());
        let roots = failed.map(|root| &root.path).chain(self.report.holes.iter().map(|hole| &hole.root));
        roots.collect::<std::collections::BTreeSet<_>>().len()
    }

    fn intent(&self, status: &str, decision: String) -> Intent {
        let decision = match self.unread_roots() {
            0 => decision,
            unread => format!("{decision}; {} could not be checked", counted(unread, "root")),
        };
        let state_digest = format!("sha256:{}", lines_hash([self.state.as_str()]));
        Intent { status: status.into(), decision, state_digest, ..Intent::default() }
    }

    pub fn by_rule(&self) -> Intent {
        let unmentioned = self.unmentioned(has_verb(&self.text));
        let all = self.destroys().count();
        let unread = self.unread_roots();
        let found = match all {
            0 if unread > 0 => "no destroy or replacement was seen".into(),
            0 => "nothing is destroyed or replaced".into(),
            _ => format!(
                "the text names {} of {}",
                all - unmentioned.len(),
                counted(all, "destroyed or replaced object")
            ),
        };
        let intent = self.intent(
            if unread == 0 || !unmentioned.is_empty() { "confident" } else { "not-confident" },
            format!("by matching names, and not by a service: {found}"),
        );
        Intent { flagged: !unmentioned.is_empty(), unmentioned, model: Some(RULE.into()), ..intent }
    }

    /// The body for `/v1/systemone`.
    pub fn request(&self, decide: &Decide) -> String {
        let question = json!({ "description": {
            "type": "noul",
            "instructions": "Compare a pull request's title and description with its plan. Is a destroy or a replacement left out or misstated?",
            "criteria": {
                "true": "The plan destroys or replaces something that a reader of the text would not expect.",
                "false": "The text admits every destroy and replacement, or there is none.",
            },
        }});
        let model = decide.model.as_ref().map(|model| format!(r#""model":{},"#, quoted(model))).unwrap_or_default();
        format!(r#"{{{model}"state":{},"questions":{question}}}"#, self.state)
    }

    /// The verdict from the service's answer. `response` is its body, or why there is none.
    pub fn by_service(&self, decide: &Decide, response: Result<String>) -> Intent {
        let answer = response.and_then(|body| {
            let body: Value = serde_json::from_str(&body).map_err(|_| Error::input("its answer is not JSON"))?;
            let model = body["model"].as_str().map(|model| terragucci_model::text::clipped(model, 200).into_owned());
            if matches!(decide.backend, "laya" | "jev") && decide.model.is_some() && model != decide.model {
                return Err(Error::input("it answered as another model"));
            }
            let yes = body["answers"]["description"]["noul"].as_f64().filter(|yes| (0.0..=1.0).contains(yes));
            Ok((yes.ok_or_else(|| Error::input("its answer has no probability"))?, model.or(decide.model.clone())))
        });
        let (yes, model) = match answer {
            Ok(answer) => answer,
            Err(cause) => return self.intent("unavailable", format!("the service could not be asked: {cause}")),
        };
        let probability = (yes.max(1.0 - yes) * 1e9).round() / 1e9;
        let is_confident = probability >= decide.threshold;
        let flagged = probability >= decide.threshold && yes >= 0.5;
        let verdict = if yes >= 0.5 {
            "leaves out or misstates a destroy or a replacement"
        } else {
            "admits what the plans destroy or replace"
        };
        let sureness = if is_confident { "finds" } else { "is not confident, but leans to say" };
        let mut unmentioned = if flagged { self.unmentioned(true) } else { Vec::new() };
        if flagged && unmentioned.is_empty() {
            unmentioned.extend(self.destroys().map(Named::with_root));
        }
        let intent = self.intent(
            if is_confident { "confident" } else { "not-confident" },
            format!("the service {sureness} that the text {verdict}"),
        );
        Intent {
            flagged,
            probability: Some(probability),
            threshold: Some(decide.threshold),
            model,
            unmentioned,
            ..intent
        }
    }
}

/// The text of `intent.json`.
pub fn intent_json(intent: &Intent) -> String {
    #[derive(serde::Serialize)]
    struct Named<'a> {
        schema: &'static str,
        #[serde(flatten)]
        intent: &'a Intent,
    }
    indented(&Named { schema: "terragucci.intent/v1", intent })
}
