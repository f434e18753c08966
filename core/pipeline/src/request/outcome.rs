//! What became of a pull request's roots after its merge, and what has drifted since.

use std::collections::{BTreeMap, BTreeSet};

use terragucci_analysis::index::ReportIndex;
use terragucci_core::digest::short_name;
use terragucci_model::schema::{Root, Wave};
use terragucci_model::text::{clipped, counted, safe_url};
use terragucci_model::{Comparison, Report};
use terragucci_view::note::{fit, line, link_to};
use terragucci_view::{Outline, Rich, comparison_outline, report_outline};

use super::State;
use super::approvals::{mentions, need_list};
use crate::gate::{ApprovalContext, Mode, Request, SHORT_ID, counted_for, marker, marker_line};

/// For the plans that wait, and for how they moved.
const MAX_PLAN_CHARACTERS: usize = 5_000;
const MAX_SAID: usize = 3;

/// A wave's request for an approval.
pub struct Asked<'a> {
    pub wave: &'a Wave,
    /// On the roots that wait.
    pub report: &'a Report,
    pub moved: Option<&'a Comparison>,
    pub context: &'a ApprovalContext,
}

pub enum Fate<'a> {
    /// By this job or an earlier one, or there was nothing to do.
    Applied,
    Failed(&'a Root),
    /// For the request of the wave with this number.
    Waits(u32),
    /// It follows a root that has not applied, or no job has taken it yet.
    Due,
}

/// How one pull request stands.
pub struct Outcome<'a> {
    pub fates: BTreeMap<&'a str, Fate<'a>>,
    pub asked: &'a [Asked<'a>],
    /// Who approved the waves in which this job applied those roots.
    pub approvers: BTreeSet<&'a str>,
    /// Why the job stopped, if it did.
    pub error: Option<&'a str>,
    pub job_url: Option<&'a str>,
}

fn how_to_approve(id: &str, mode: Option<&str>) -> String {
    let id = id.get(..SHORT_ID).unwrap_or(id);
    if mode == Some(Mode::Sealed.name()) {
        format!("To approve, run `terragucci approve --request {id}`, and then comment `/terragucci apply`.")
    } else {
        format!("To approve and apply, comment `/terragucci approve {id}`.")
    }
}

fn one_line(text: &str, width: usize) -> String {
    clipped(&Vec::from_iter(text.split_whitespace()).join(" "), width).into()
}

/// The sections of an outline, under a title of ours.
fn sections(title: &str, outline: Outline, limit: usize) -> String {
    let outline = Outline { title: Rich::default().words(title), lead: Vec::new(), ..outline };
    fit(&outline, "#", None, limit).replace("\n### ", "\n#### ")
}

impl Asked<'_> {
    fn id(&self) -> &str {
        self.wave.gate.as_ref().and_then(|gate| gate.request.as_deref()).unwrap_or_default()
    }

    fn how(&self) -> String {
        let how = how_to_approve(self.id(), self.wave.approval_rules.first().map(|need| need.mode.as_str()));
        let varying = Rich::default()
            .words(" Add `--leave-open` if these differ in every plan: ")
            .units(self.wave.varying.iter().take(5));
        if self.wave.varying.is_empty() { how } else { how + &line(&varying) }
    }

    fn text(&self, limit: usize) -> String {
        let moved = self.moved.map(|moved| sections("Moved since the approval", comparison_outline(moved), limit / 2));
        let room = limit.saturating_sub(moved.as_ref().map_or(0, String::len));
        let plans = sections("What waits", report_outline(&ReportIndex::new(self.report)), room);
        let shown = self
            .context
            .shown
            .iter()
            .filter(|(root, _)| self.report.root(root).is_some_and(|root| !root.provisioners.is_empty()));
        let provisioners = shown.flat_map(|(root, context)| context.provisioners.iter().map(move |text| (root, text)));
        let said = |(root, text): (&String, &String)| {
            line(&Rich::default().words("- In ").code(root).words(": ").code(one_line(text, 250))) + "\n"
        };
        let provisioners = String::from_iter(provisioners.take(MAX_SAID).map(said));
        let plans =
            if provisioners.is_empty() { plans } else { format!("{plans}\n#### Provisioners\n\n{provisioners}") };
        format!("{}\n\n{}\n{}{plans}\n", self.how(), need_list(&self.wave.approval_rules), moved.unwrap_or_default())
    }
}

impl Outcome<'_> {
    fn roots(&self, test: impl Fn(&Fate<'_>) -> bool) -> Vec<&str> {
        self.fates.iter().filter(|(_, fate)| test(fate)).map(|(root, _)| *root).collect()
    }

    fn failures(&self) -> Vec<&Root> {
        self.fates.values().filter_map(|fate| if let Fate::Failed(root) = fate { Some(*root) } else { None }).collect()
    }

    fn own_requests(&self) -> Vec<&Asked<'_>> {
        self.asked
            .iter()
            .filter(|asked| {
                !self.roots(|fate| matches!(fate, Fate::Waits(wave) if *wave == asked.wave.number)).is_empty()
            })
            .collect()
    }

    pub fn waits(&self) -> bool {
        !self.own_requests().is_empty()
    }

    /// The status `terragucci/apply`, and its description.
    pub fn status(&self) -> (State, String) {
        let count = |test: fn(&Fate<'_>) -> bool| counted(self.roots(test).len(), "root");
        match self.error {
            _ if !self.failures().is_empty() => {
                (State::Failure, format!("Failed in {}", count(|fate| matches!(fate, Fate::Failed(_)))))
            }
            Some(_) => (State::Failure, "The apply stopped".into()),
            None if self.own_requests().iter().any(|asked| asked.wave.refused.is_some()) => {
                (State::Pending, "The plans moved after their approval, and need a new one".into())
            }
            None if self.waits() => {
                (State::Pending, format!("Waits for an approval of {}", count(|fate| matches!(fate, Fate::Waits(_)))))
            }
            None if self.fates.values().any(|fate| matches!(fate, Fate::Due)) => {
                (State::Pending, format!("Not yet applied in {}", count(|fate| matches!(fate, Fate::Due))))
            }
            None if self.fates.is_empty() => (State::Success, "Nothing to apply".into()),
            None => (State::Success, format!("Applied in {}", count(|_| true))),
        }
    }

    /// What stands at the top of the pull request's comment.
    pub fn part(&self) -> String {
        let said = |title: &str, roots: Vec<&str>, end: &str| {
            if roots.is_empty() {
                String::new()
            } else {
                line(&Rich::default().strong(title).words(" in ").units(roots).words(end)) + "\n\n"
            }
        };
        let why = |text: &str| Rich::default().code(one_line(text, 500));
        let mut text = String::from_iter(
            self.error
                .map(|error| line(&Rich::default().strong("The apply stopped").words(": ").then(why(error))) + "\n\n"),
        );
        let failures = self.failures();
        text += &said(
            "Failed",
            failures.iter().map(|root| root.path.as_str()).collect(),
            ". Merge a fix, or comment `/terragucci apply` to try again.",
        );
        for root in failures.iter().take(MAX_SAID) {
            let done = root.applied_changes.as_ref().map_or(0, Vec::len);
            let done = if done > 0 { format!(", after {}: ", counted(done, "change")) } else { ": ".into() };
            text += &format!(
                "- {}\n\n",
                line(
                    &Rich::default().code(&root.path).words(done).then(why(root.error.as_deref().unwrap_or_default()))
                )
            );
        }
        text += &said("Applied", self.roots(|fate| matches!(fate, Fate::Applied)), ".");
        if !self.approvers.is_empty() {
            text += &(line(&Rich::default().words("Approved by ").units(self.approvers.iter().copied()).words("."))
                + "\n\n");
        }
        text += &said(
            "Not yet applied",
            self.roots(|fate| matches!(fate, Fate::Due)),
            ", since a root that goes first has not.",
        );
        let requests = self.own_requests();
        for asked in &requests {
            let title = if asked.wave.refused.is_some() {
                "Refused, since the plans moved after their approval,"
            } else {
                "Waits for an approval"
            };
            text += said(
                title,
                asked.report.roots.iter().filter(|root| root.would_act()).map(|root| root.path.as_str()).collect(),
                ".",
            )
            .trim_end();
            text += &format!(" {}", asked.text(MAX_PLAN_CHARACTERS / requests.len()));
        }
        if text.is_empty() {
            text += "**Nothing to apply.**\n\n";
        }
        text + &self.job_url.and_then(safe_url).map(|url| link_to("Open the job", url)).unwrap_or_default()
    }

    /// A new comment for when a person must act, since an edit notifies no one.
    pub fn call(&self) -> Option<String> {
        let (requests, (state, description)) = (self.own_requests(), self.status());
        let asks = String::from_iter(
            requests.iter().map(|asked| format!(" {}{}", asked.how(), mentions(&asked.wave.approval_rules))),
        );
        let ids = Vec::from_iter(requests.iter().map(|asked| asked.id()));
        let causes = Vec::from_iter(
            self.failures()
                .into_iter()
                .map(|root| (&root.path, root.error.as_deref().and_then(|it| it.lines().next()))),
        );
        let key = short_name(&format!("{ids:?} {causes:?} {:?}", self.error));
        (state == State::Failure || self.waits()).then(|| {
            format!("**{description}.** The note above has the details.{asks}\n\n{}", marker_line("call", &key))
        })
    }

    /// What replaces the text of an `earlier` comment, if that is a call and nothing is left to do.
    pub fn settled_call(&self, earlier: &str) -> Option<String> {
        let (state, description) = self.status();
        marker::<String>(earlier, "call").filter(|_| state == State::Success)?;
        Some(format!("**{description}.** Nothing waits here any more."))
    }
}

/// Whether an `earlier` comment has made the same call.
pub fn has_call(earlier: &str, call: &str) -> bool {
    marker::<String>(earlier, "call").is_some_and(|key| Some(key) == marker(call, "call"))
}

/// The text of the issue on drift. `None` if nothing has drifted or failed, and no root is `due`.
pub fn drift_issue(report: &Report, due: &[&String], waiting: &[Request], limit: usize) -> Option<String> {
    let has_drift = report.roots.iter().any(|root| root.is_changed() || root.is_failed());
    let mut text = String::new();
    if !due.is_empty() {
        text += &format!(
            "## Merged but not applied\n\n{}\n\n",
            line(&Rich::default().units(due.iter().copied()).words(
                ". Each has failed, waits, or follows one that does. The pull request that last changed it says which."
            ))
        );
        for request in waiting.iter().take(MAX_SAID) {
            let needs = Vec::from_iter(request.needs().iter().map(|need| counted_for(need, &request.approvers)));
            text += &format!("Waiting for an approval:\n\n{}\n", need_list(&needs));
        }
    }
    if has_drift {
        let outline = report_outline(&ReportIndex::new(report));
        text += &fit(&outline, "", report.run.job_url.as_deref(), limit.saturating_sub(text.len() + 1000));
        text += "\nTo keep such a change, put it into the code. To undo it, comment `/terragucci apply ROOT`.\n";
    }
    (!text.is_empty())
        .then(|| text + "\nEach check for drift updates this issue, and closes it once nothing is left.\n")
}
