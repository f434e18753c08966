//! Who is still needed.

use terragucci_model::buckets::each_once;
use terragucci_model::schema::ApprovalNeed;
use terragucci_model::text::counted;
use terragucci_view::Rich;
use terragucci_view::note::line;

use super::State;
use crate::gate::{Mode, marker, marker_line};

const MAX_NEEDS_SAID: usize = 8;
const MAX_MARKER_CHARACTERS: usize = 4_000;

fn candidates(need: &ApprovalNeed) -> Option<Vec<&String>> {
    let is_in = |names: &[String], name: &str| names.iter().any(|own| own.eq_ignore_ascii_case(name));
    Some(each_once(
        need.among.as_ref()?.iter().filter(|name| !is_in(&need.authors, name) && !is_in(&need.approvers, name)),
    ))
}

/// Such as "prod: 1 more approval, from ada or bo".
pub fn need_words(need: &ApprovalNeed) -> Rich {
    let start = Rich::default().units(need.roots.iter().take(5)).words(match need.roots.len() {
        0 => "Some roots: ".into(),
        1..=5 => ": ".into(),
        count => format!(" and {} more: ", count - 5),
    });
    let so_far = |words: &str| Rich::default().words(words).units(&need.approvers);
    if need.met {
        return start.then(so_far("approved by "));
    }
    let left = (need.count as usize).saturating_sub(need.approvers.len());
    let wanted = start.words(counted(left, if need.approvers.is_empty() { "approval" } else { "more approval" }));
    let wanted = match candidates(need) {
        Some(names) if names.len() < left => {
            wanted.words(", but too few people can give one: name more in CODEOWNERS or in `.chant/trust.json`")
        }
        Some(names) => wanted.words(if names.len() > left { " from among " } else { " from " }).units(names),
        None if need.not_author && need.proven => wanted.words(" from anyone with write access, except its authors"),
        None => wanted.words(" from anyone with write access"),
    };
    if need.approvers.is_empty() { wanted } else { wanted.then(so_far("; so far ")) }
}

pub(super) fn need_list(needs: &[ApprovalNeed]) -> String {
    let mut sorted = Vec::from_iter(needs);
    sorted.sort_by_key(|need| need.met);
    let more = (needs.len() > MAX_NEEDS_SAID).then(|| format!("- and {} more\n", needs.len() - MAX_NEEDS_SAID));
    sorted.iter().take(MAX_NEEDS_SAID).map(|need| format!("- {}\n", line(&need_words(need)))).chain(more).collect()
}

/// The people who are still needed, in the form that notifies them. Only plain logins are named.
pub fn mentions(needs: &[ApprovalNeed]) -> String {
    let names = each_once(needs.iter().filter(|need| !need.met).filter_map(candidates).flatten());
    let plain = names.into_iter().filter(|name| name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c)));
    plain.take(10).map(|name| format!(" @{name}")).collect()
}

/// The needs that an open pull request's comment has, for a later review to be judged by.
pub fn needs_in(body: &str) -> Option<Vec<ApprovalNeed>> {
    marker(body, "needs")
}

/// What an open pull request is told of its approvals, and the status `terragucci/approval` with its description.
pub fn approval_part(needs: &[ApprovalNeed]) -> (String, State, &'static str) {
    let Some(first) = needs.first() else { return (String::new(), State::Success, "Nothing needs an approval") };
    let (title, state, description) = match needs.iter().all(|need| need.met) {
        _ if first.mode != Mode::Review.name() => {
            ("**After the merge, the apply will ask for:**", State::Success, "The apply will ask for an approval")
        }
        true => ("**Approved.** The merge applies it.", State::Success, "Approved"),
        false => ("**Needs a review:**", State::Pending, "Needs a review"),
    };
    let mut stored =
        Vec::from_iter(needs.iter().map(|need| ApprovalNeed { approvers: Vec::new(), met: false, ..need.clone() }));
    // Without its roots, a need is met only by a review of the whole note.
    if marker_line("needs", &stored).len() > MAX_MARKER_CHARACTERS {
        stored.iter_mut().for_each(|need| need.roots.clear());
    }
    (format!("{title}\n\n{}\n{}", need_list(needs), marker_line("needs", &stored)), state, description)
}
