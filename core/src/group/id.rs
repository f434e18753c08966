//! A group's id, which depends on no secret, no wording and no order of input.

use std::borrow::Cow;

use foldhash::HashSet;
use terragucci_model::json::compact;
use terragucci_model::schema::{Entry, Group, HostOutcome, Remark, Subject};

use crate::digest::{Digests, short_name};

pub(super) fn of_change(resource: Option<&str>, entries: &[Entry]) -> String {
    let entries: Vec<_> = entries.iter().map(without_wording).collect();
    let mut hasher = Digests::default().start("terragucci-group");
    hasher.text().push_str(&compact(&(resource, entries)));
    hasher.finish_short()
}

fn without_wording(entry: &Entry) -> Cow<'_, Entry> {
    if entry.remarks.is_empty() && entry.subject != Subject::Run {
        return Cow::Borrowed(entry);
    }
    let mut entry = entry.clone();
    match entry.subject {
        Subject::Run => entry.address = HostOutcome::of_phrase(&entry.address).unwrap_or_default().to_string(),
        // Its remark is an error message.
        Subject::Hole => entry.remarks.clear(),
        _ => entry.remarks = entry.remarks.iter().map(|remark| Remark::Other(compact(&remark.parts()))).collect(),
    }
    Cow::Owned(entry)
}

/// Groups that differ only in why a change could not be read have one id. All but the first get one of their own.
pub(super) fn tell_apart<'a>(groups: impl Iterator<Item = &'a mut Group>) {
    let mut taken = HashSet::default();
    for group in groups {
        if !taken.insert(group.id.clone()) {
            group.id = short_name(&compact(&(&group.id, &group.units)));
        }
    }
}
