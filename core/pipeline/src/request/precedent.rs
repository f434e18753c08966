//! Where else an edit has been applied. It is only ever said, and no gate or severity reads it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use terragucci_core::digest::short_name;
use terragucci_model::Report;
use terragucci_model::address::without_keys;
use terragucci_model::buckets::{bucketed, each_once};
use terragucci_model::json::compact;
use terragucci_model::schema::{self, Action, Change, Json, Root};
use terragucci_model::text::{clipped, counted};
use terragucci_view::Rich;
use terragucci_view::note::line;

/// On the ledger's branch. It is no `.jsonl`, so only those who need it read it.
pub const PRECEDENTS_FILE: &str = "_gates/tf-apply/edits.json";
const MAX_KEPT: usize = 3_000;
const MAX_SAID: usize = 5;
const VALUE_WIDTH: usize = 60;

/// One value of one block that changes, or a whole object that comes or goes.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Edit {
    place: String,
    /// Short hashes of the redacted values.
    was: String,
    now: String,
    /// The new value, for a person.
    text: String,
}

#[derive(Serialize, Deserialize)]
struct Tried {
    #[serde(flatten)]
    edit: Edit,
    root: String,
    at: Timestamp,
    /// Such as `#11`.
    by: Option<String>,
    failed: bool,
}

/// The newest edits that were applied, oldest first.
#[derive(Default, Serialize, Deserialize)]
pub struct Precedents(Vec<Tried>);

fn edits_of(change: &Change) -> Vec<Edit> {
    let block = without_keys(&change.address);
    let whole = |was: &str, now: &str| {
        vec![Edit { place: block.to_string(), was: was.into(), now: now.into(), text: now.into() }]
    };
    match change.action {
        Action::Create => return whole("destroyed", "created"),
        Action::Delete => return whole("created", "destroyed"),
        _ => {}
    }
    let hash = |value: &Option<Json>| short_name(value.as_ref().map_or("null", Json::as_json));
    let leaves = change
        .attributes
        .iter()
        .flat_map(|attribute| &attribute.leaves)
        .filter(|leaf| !leaf.unknown && !leaf.sensitive);
    let edit = |leaf: &schema::Leaf| Edit {
        place: format!("{block}.{}", leaf.name()),
        was: hash(&leaf.before),
        now: hash(&leaf.after),
        text: clipped(leaf.after.as_ref().map_or("null", Json::as_json), VALUE_WIDTH).into(),
    };
    leaves.map(edit).collect()
}

fn ago(then: Timestamp, now: Timestamp) -> String {
    let minutes = now.duration_since(then).as_mins().max(0) as usize;
    let units = [(24 * 60, "day"), (60, "hour"), (1, "minute")];
    let largest = units.into_iter().find(|(length, _)| minutes >= *length);
    largest.map_or("just now".into(), |(length, unit)| counted(minutes / length, unit) + " ago")
}

fn few(places: Vec<&String>) -> Rich {
    let places = each_once(places);
    let more = if places.len() > MAX_SAID { format!(" and {} more", places.len() - MAX_SAID) } else { String::new() };
    Rich::default().units(places.into_iter().take(MAX_SAID)).words(more)
}

impl Precedents {
    /// A file that cannot be read holds no precedent.
    pub fn parse(json: Option<&str>) -> Self {
        json.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default()
    }

    pub fn to_json(&self) -> String {
        compact(self)
    }

    /// Adds what an apply did or failed to do in a root. Returns whether that was anything.
    pub fn add(&mut self, root: &Root, by: Option<&str>, at: Timestamp) -> bool {
        let ended = root
            .changes
            .iter()
            .filter(|it| matches!(it.outcome, Some(schema::Outcome::Applied | schema::Outcome::Failed)));
        let edits = ended.flat_map(|change| {
            edits_of(change).into_iter().map(|edit| (edit, change.outcome == Some(schema::Outcome::Failed)))
        });
        let count = self.0.len();
        self.0.extend(each_once(edits).into_iter().map(|(edit, failed)| Tried {
            edit,
            root: root.path.clone(),
            at,
            by: by.map(String::from),
            failed,
        }));
        let has_more = self.0.len() > count;
        self.0.drain(..self.0.len().saturating_sub(MAX_KEPT));
        has_more
    }

    /// What a plan's pull request is told. It is empty unless one of its edits was tried in another root.
    pub fn part(&self, report: &Report, now: Timestamp) -> String {
        let by_place = foldhash::HashMap::from_iter(bucketed(self.0.iter().map(|tried| (&tried.edit.place, tried))));
        let edits =
            report.roots.iter().flat_map(|root| root.changes.iter().flat_map(edits_of).map(|edit| (edit, &root.path)));
        let (mut same, mut other, mut untried) = (Vec::new(), Vec::new(), Vec::new());
        let edits = bucketed(edits);
        for (edit, roots) in &edits {
            let elsewhere = Vec::from_iter(
                by_place.get(&edit.place).into_iter().flatten().filter(|tried| !roots.contains(&&tried.root)),
            );
            let Some(at) = elsewhere.iter().rposition(|tried| tried.edit.now == edit.now) else {
                match elsewhere.iter().rfind(|tried| !tried.failed) {
                    Some(tried) => other.push((edit, **tried)),
                    None => untried.push(&edit.place),
                }
                continue;
            };
            let tried = *elsewhere[at];
            let undone = elsewhere[at + 1..]
                .iter()
                .find(|later| later.root == tried.root && !later.failed && later.edit.now == tried.edit.was);
            same.push(match undone {
                Some(undone) => (("Reverted", &undone.root, &undone.by, undone.at), &edit.place),
                None => {
                    ((if tried.failed { "Failed" } else { "Applied" }, &tried.root, &tried.by, tried.at), &edit.place)
                }
            });
        }
        if same.is_empty() {
            return String::new();
        }
        let mut same = bucketed(same);
        same.sort_by_key(|((verb, ..), _)| *verb == "Applied");
        let of_same = |((verb, root, by, at), places): ((&str, &String, &Option<String>, Timestamp), Vec<&String>)| {
            let by =
                by.as_ref().filter(|by| by.chars().skip(1).all(|c| c.is_ascii_digit())).map(|by| format!(", in {by}"));
            let start = if verb == "Applied" { Rich::default().words(verb) } else { Rich::default().strong(verb) };
            start
                .words(" in ")
                .code(root)
                .words(format!(" {}{}: ", ago(at, now), by.unwrap_or_default()))
                .then(few(places))
        };
        let of_other = |(edit, tried): &(&Edit, &Tried)| {
            let start = Rich::default()
                .strong("Differs from what was tried")
                .words(": ")
                .code(&edit.place)
                .words(" gets ")
                .code(&edit.text);
            start.words(", and got ").code(&tried.edit.text).words(" in ").code(&tried.root)
        };
        let more =
            (other.len() > MAX_SAID).then(|| Rich::default().words(format!("{} more differ", other.len() - MAX_SAID)));
        let untried =
            (!untried.is_empty()).then(|| Rich::default().strong("Not tried elsewhere").words(": ").then(few(untried)));
        let lines = other
            .iter()
            .take(MAX_SAID)
            .map(of_other)
            .chain(more)
            .chain(untried)
            .chain(same.into_iter().take(MAX_SAID).map(of_same));
        format!("**Precedent:**\n\n{}", String::from_iter(lines.map(|text| format!("- {}\n", line(&text)))))
    }
}

#[cfg(test)]
mod tests {
    use jiff::SignedDuration;
    use serde_json::json;
    use terragucci_model::schema::AttributeFields;

    use super::*;

    fn root(path: &str, edits: &[(&str, u8, u8)], outcome: schema::Outcome) -> Root {
        let leaf = |(path, was, now): &(&str, u8, u8)| {
            serde_json::from_value(json!({"path": path, "op": "change", "before": was, "after": now})).unwrap()
        };
        let attributes =
            vec![AttributeFields { leaves: edits.iter().map(leaf).collect(), ..AttributeFields::default() }.into()];
        let change = Change {
            address: "a.b[0]".into(),
            action: Action::Update,
            attributes,
            outcome: Some(outcome),
            ..Change::default()
        };
        Root { path: path.into(), changes: vec![change], ..Root::default() }
    }

    #[test]
    fn a_promotion_leads_with_what_differs_and_with_what_went_wrong() {
        let (mut tried, then) = (Precedents::default(), Timestamp::UNIX_EPOCH);
        tried.add(
            &root("staging", &[("image", 1, 2), ("size", 1, 4), ("port", 1, 2)], schema::Outcome::Applied),
            Some("#11"),
            then,
        );
        tried.add(&root("staging", &[("port", 2, 1)], schema::Outcome::Applied), Some("#12"), then);
        tried.add(&root("dev", &[("zone", 1, 2)], schema::Outcome::Failed), None, then);
        let part = |path, edits: &[_]| {
            let report = Report { roots: vec![root(path, edits, schema::Outcome::Applied)], ..Report::default() };
            Precedents::parse(Some(&tried.to_json())).part(&report, then + SignedDuration::from_hours(80))
        };
        let said = part("prod", &[("image", 0, 2), ("size", 1, 8), ("port", 1, 2), ("zone", 1, 2), ("ttl", 1, 2)]);
        let expected = [
            "- **Differs from what was tried**: `a.b.size` gets `8`, and got `4` in `staging`",
            "- **Not tried elsewhere**: `a.b.ttl`",
            "- **Reverted** in `staging` 3 days ago, in #12: `a.b.port`",
            "- **Failed** in `dev` 3 days ago: `a.b.zone`",
            "- Applied in `staging` 3 days ago, in #11: `a.b.image`",
        ];
        assert_eq!(Vec::from_iter(said.lines().skip(2)), expected);
        assert_eq!(part("staging", &[("image", 1, 2)]) + &part("prod", &[("size", 1, 8)]), "");
    }
}
