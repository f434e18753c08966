//! The markers in the plan's comment, which tell an apply what its reviewers saw.
//!
//! `terragucci:waves` is upstream's. `terragucci:exact` is ours, and has the exact digests, the previews and the record
//! of what the note shows. A long record goes into comments of its own, each with a `terragucci:record`.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use terragucci_core::ForgeKind;
use terragucci_core::digest::short_name;
use terragucci_core::render::note_with_marker;
use terragucci_model::json::compact;
use terragucci_model::schema::{Preview, PreviewUnit, ReadOutputs, Report, Root};
use terragucci_model::text::listed;
use terragucci_view::note::{fit, link_in_note};
use terragucci_view::since::{fingerprints, since_outline};

use super::{Comment, Shown};
use crate::ledger::{DIGEST_VERSION, Terms};

const MAX_PREVIEW_CHARACTERS: usize = 12_000;
const MAX_FINGERPRINT_CHARACTERS: usize = 8_000;
const MAX_KEPT_ROOTS: usize = 300;
/// Left free for the marker of kept roots, and for what is later said above the note.
const RESERVED_CHARACTERS: usize = 18_000;
const MAX_SINCE_CHARACTERS: usize = 6_000;
const MAX_RECORD_CHARACTERS: usize = 6_000;
/// Under the limit of every forge.
const RECORD_PART_CHARACTERS: usize = 60_000;

#[derive(Default, Deserialize)]
#[serde(default)]
struct WavesMarker {
    head: String,
    waves: Vec<MarkedWave>,
}

#[derive(Deserialize)]
struct MarkedWave {
    number: u32,
    digest: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct ExactMarker {
    head: String,
    version: Option<u32>,
    waves: BTreeMap<u32, String>,
    hidden: BTreeMap<u32, String>,
    previews: BTreeMap<String, Previewed>,
    /// For the next push to be compared with. `None` if they would take too much room.
    fingerprints: Option<String>,
    shown: Option<RecordMarker>,
}

/// A packed [`Shown`], or a part of one. A note whose record is elsewhere has no text.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct RecordMarker {
    /// A hash of the whole record.
    id: String,
    /// From 1, and 0 in the note itself.
    part: usize,
    text: String,
}

/// The comments that must go with a note whose record is too long for it.
pub fn record_parts(report: &Report) -> Vec<String> {
    let record = Shown::of(report).pack();
    let parts = record.as_bytes().chunks(RECORD_PART_CHARACTERS).filter(|_| record.len() > MAX_RECORD_CHARACTERS);
    let comment = |(part, text)| {
        let marker = RecordMarker { id: short_name(&record), part, text: String::from_utf8_lossy(text).into() };
        format!(
            "Part {part} of terragucci's record of this plan, which the apply is held to.\n\n<!-- terragucci:record {} -->\n",
            compact(&marker)
        )
    };
    (1..).zip(parts).map(comment).collect()
}

/// Which part of a record a comment is.
pub fn record_part(body: &str) -> Option<usize> {
    marker::<RecordMarker>(body, "record").map(|marker| marker.part)
}

#[derive(Serialize, Deserialize)]
struct Previewed {
    exact: Option<String>,
    /// By address.
    changes: Option<BTreeMap<String, ChangeOutline>>,
}

/// The action, and by path a short hash of what is shown of each attribute.
type ChangeOutline = (String, BTreeMap<String, String>);

impl Previewed {
    fn of(root: &Root) -> Self {
        let changes = root.changes.iter().map(|change| {
            let attributes = change.attributes.iter().map(|it| (it.path.clone(), short_name(&compact(it))[..6].into()));
            (change.address.clone(), (change.action.to_string(), attributes.collect()))
        });
        Self { exact: root.exact_digest.clone(), changes: Some(changes.collect()) }
    }

    fn differences(&self, now: &Self) -> Vec<String> {
        if self.exact == now.exact {
            return Vec::new();
        }
        let mut found = Vec::new();
        if let Some((before, after)) = self.changes.as_ref().zip(now.changes.as_ref()) {
            for (address, (action, attributes)) in after {
                found.extend(match before.get(address) {
                    None => Some(format!("{address} ({action}) was not in the preview")),
                    Some((was, _)) if was != action => Some(format!("{address} is now {action}, not {was}")),
                    Some((_, was)) => {
                        let names = attributes.keys().chain(was.keys().filter(|name| !attributes.contains_key(*name)));
                        let names: Vec<_> = names.filter(|name| was.get(*name) != attributes.get(*name)).collect();
                        (!names.is_empty()).then(|| format!("{address} differs in {}", listed(names.iter(), 10)))
                    }
                });
            }
            let gone = before.keys().filter(|address| !after.contains_key(*address));
            found.extend(gone.map(|address| format!("{address} no longer changes")));
        }
        if found.is_empty() {
            found.push("its plan is not the one that was previewed".into());
        }
        found
    }
}

/// Reads the last marker of this name. Only one on a line of its own counts, and a note escapes users' text so that it
/// cannot forge one.
pub(crate) fn marker<T: DeserializeOwned>(body: &str, name: &str) -> Option<T> {
    let opening = format!("<!-- terragucci:{name} ");
    body.lines()
        .rev()
        .find_map(|line| serde_json::from_str(line.strip_prefix(&opening)?.trim_end().strip_suffix("-->")?).ok())
}

pub(crate) fn marker_line(name: &str, content: &impl Serialize) -> String {
    format!("<!-- terragucci:{name} {} -->\n", compact(content).replace('<', "\\u003c").replace('>', "\\u003e"))
}

/// By time, the short names of the roots that the note has shown in the same way since then.
type KeptMarker = BTreeMap<Timestamp, Vec<String>>;

/// `None` if the root's changes are as new as the note.
pub(super) fn unchanged_since(body: &str, root: &str) -> Option<Timestamp> {
    let name = short_name(root);
    marker::<KeptMarker>(body, "kept")?.into_iter().find(|(_, roots)| roots.contains(&name)).map(|(time, _)| time)
}

/// The marker that lets the reviews of an `earlier` note hold for the waiting roots that it showed in the same way.
pub fn kept_marker(report: &Report, earlier: &Comment, shown: &Shown) -> String {
    let (now, mut kept) = (Shown::of(report), KeptMarker::new());
    let waiting =
        BTreeSet::from_iter(report.waves.iter().flat_map(|wave| &wave.approval_rules).flat_map(|need| &need.roots));
    // No fingerprint tells whether a hidden value has changed.
    let hides = |root: &Root| {
        root.changes.iter().flat_map(|it| &it.attributes).flat_map(|it| &it.leaves).any(|leaf| leaf.sensitive)
    };
    let same = report
        .roots
        .iter()
        .filter(|root| waiting.contains(&root.path) && now.agrees_on(shown, &root.path) && !hides(root));
    for root in same.take(MAX_KEPT_ROOTS) {
        if let Some(since) = unchanged_since(&earlier.body, &root.path).or(earlier.noted_at()) {
            kept.entry(since).or_default().push(short_name(&root.path));
        }
    }
    if kept.is_empty() { String::new() } else { marker_line("kept", &kept) }
}

pub fn is_plan_note(body: &str) -> bool {
    marker::<WavesMarker>(body, "waves").is_some()
}

/// Whether this release wrote a plan's note, and neither an earlier one nor upstream.
pub fn is_own_note(body: &str) -> bool {
    marker::<ExactMarker>(body, "exact").is_some_and(|marker| marker.version.is_some())
}

/// The commit that a comment is the plan of.
pub fn noted_head(body: &str) -> Option<String> {
    let ours = marker::<ExactMarker>(body, "exact").map(|marker| marker.head);
    ours.or_else(|| Some(marker::<WavesMarker>(body, "waves")?.head))
}

/// What an updated comment starts with: how the plan differs from that in the `earlier` one, if that can be told.
pub fn since_last_push(report: &Report, earlier: &str) -> Option<String> {
    let ExactMarker { head, fingerprints, .. } = marker(earlier, "exact")?;
    Some(fit(&since_outline(report, &head, &fingerprints?), "", None, MAX_SINCE_CHARACTERS) + "\n---\n\n")
}

/// Whether two comments are of the same plans at the same commit.
pub fn has_same_plans(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|body| marker::<Value>(body, "exact").zip(marker::<Value>(body, "waves")));
    a.is_some() && a == b
}

/// What a comment is made of.
pub struct Draft<'a> {
    /// The run's `note.md`, or nothing.
    pub note: &'a str,
    pub head: &'a str,
    /// It stands first.
    pub since: &'a str,
    /// Where the report is kept, unless the note says so.
    pub url: Option<&'a str>,
}

/// The comment to post: the note followed by our marker. If they exceed the forge's limit, a shorter note is rendered.
pub fn comment_body(report: &Report, &Draft { note, head, since, url }: &Draft<'_>, forge: ForgeKind) -> String {
    let settled = report.waves.iter().filter(|wave| wave.replans_after.is_empty()).take(200);
    let is_previewed = |root: &&Root| {
        root.terragrunt.is_some()
            && !root.is_failed()
            && root.reads.iter().any(|read| read.outputs == ReadOutputs::Planned)
    };
    let mut previews: Vec<_> =
        report.roots.iter().filter(is_previewed).map(|root| (root.path.clone(), Previewed::of(root))).collect();
    previews.sort_by_cached_key(|preview| compact(preview).len());
    let mut room = MAX_PREVIEW_CHARACTERS;
    previews.retain_mut(|preview| {
        if compact(preview).len() > room {
            preview.1.changes = None;
        }
        let Some(left) = room.checked_sub(compact(preview).len()) else { return false };
        room = left;
        true
    });
    let record = Shown::of(report).pack();
    let id = short_name(&record);
    let marker = ExactMarker {
        shown: Some(RecordMarker {
            id,
            part: 0,
            text: if record.len() > MAX_RECORD_CHARACTERS { String::new() } else { record },
        }),
        head: head.into(),
        version: Some(DIGEST_VERSION),
        hidden: settled.clone().filter_map(|wave| Some((wave.number, wave.hidden_digest.clone()?))).collect(),
        waves: settled.filter_map(|wave| Some((wave.number, wave.exact_digest.clone()?))).collect(),
        previews: previews.into_iter().collect(),
        fingerprints: Some(fingerprints(report)).filter(|all| all.len() <= MAX_FINGERPRINT_CHARACTERS),
    };
    let marker = marker_line("exact", &marker);
    let body = format!("{since}{}\n\n{marker}", note.trim_end());
    let link = link_in_note(note);
    if is_plan_note(note)
        && (link.is_some() || url.is_none())
        && body.encode_utf16().count() + RESERVED_CHARACTERS <= forge.note_limit()
    {
        return body;
    }
    let reserve = "\0".repeat(RESERVED_CHARACTERS);
    note_with_marker(report, &format!("{marker}{since}{reserve}"), link.or(url), forge).replacen(&reserve, "", 1)
}

/// What a comment says of the plans.
pub struct NoteFacts {
    waves: WavesMarker,
    exact: ExactMarker,
}

impl NoteFacts {
    pub fn of(body: &str) -> Self {
        Self { waves: marker(body, "waves").unwrap_or_default(), exact: marker(body, "exact").unwrap_or_default() }
    }

    /// What the note showed, if its record is whole. `comments` are the other comments of the account that posted it.
    pub fn shown<'c>(&self, comments: impl Iterator<Item = &'c str>) -> Option<Shown> {
        let own = self.exact.shown.as_ref()?;
        let parts = comments.filter_map(|body| marker::<RecordMarker>(body, "record")).filter(|part| part.id == own.id);
        let parts: BTreeMap<_, _> = parts.map(|part| (part.part, part.text)).chain([(0, own.text.clone())]).collect();
        let record = String::from_iter(parts.into_values());
        Shown::unpack(&record).filter(|_| short_name(&record) == own.id)
    }

    /// What a review of the note binds for a wave.
    pub(super) fn digests(&self, number: u32) -> Terms {
        let wave = self.waves.waves.iter().find(|wave| wave.number == number);
        Terms {
            plan_digest: wave.and_then(|wave| wave.digest.clone()),
            exact_digest: self.exact.waves.get(&number).cloned(),
            hidden_digest: self.exact.hidden.get(&number).cloned(),
            digest_version: self.exact.version,
            ..Terms::default()
        }
    }

    /// How the roots depart from their previews, if any had one.
    pub fn preview(&self, pull_request: u64, roots: &[Root]) -> Option<Preview> {
        let unit = |root: &Root| {
            let differences = self.exact.previews.get(&root.path)?.differences(&Previewed::of(root));
            Some(PreviewUnit { unit: root.path.clone(), differences, ..PreviewUnit::default() })
        };
        let units: Vec<_> = roots.iter().filter(|root| !root.is_failed()).filter_map(unit).collect();
        (!units.is_empty() && self.exact.version == Some(DIGEST_VERSION)).then(|| Preview {
            pull_request,
            units,
            ..Preview::default()
        })
    }
}
