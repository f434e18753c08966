//! Naming each placeholder for what it stands for, and saying so where it first appears.

use std::borrow::Cow;

use terragucci_analysis::names::{leaf_with_labels, with_labels};
use terragucci_model::buckets::{Ids, each_once};
use terragucci_model::schema::Leaf;

use crate::outline::{Paragraph, Rich, Section, Span};
use crate::setting::Setting;

/// The labels for the segments of a root's path, from the last.
const SEGMENTS: [&str; 5] = ["name", "parent", "parent2", "parent3", "parent4"];
const OF_ADDRESS: [(&str, &str); 3] = [
    ("module", "‹module› is each one's module call"),
    ("resource", "‹resource› is each resource's name"),
    ("key", "‹key› is each instance's key"),
];

pub struct Placeholders {
    /// A stored label, and the one that is shown in its place.
    renamed: Vec<(&'static str, String)>,
    is_for_hosts: bool,
}

impl Placeholders {
    pub fn of(setting: Setting<'_>) -> Self {
        let is_for_hosts = !setting.run.format().has_plans();
        let mut renamed = Vec::<(_, String)>::new();
        for label in SEGMENTS.into_iter().chain(["variant", "folder"]).filter(|_| !is_for_hosts) {
            let is_free = |meaning: &String| {
                renamed.iter().all(|(_, taken)| taken != meaning)
                    && !SEGMENTS.contains(&meaning.as_str())
                    && OF_ADDRESS.iter().all(|(taken, _)| taken != meaning)
            };
            renamed.extend(setting.dimensions.meaning_of(label).filter(is_free).map(|meaning| (label, meaning)));
        }
        // Where the last segment has a better word, the nearest one that has none is the name.
        let is_renamed = |label: &&str| renamed.iter().any(|(stored, _)| stored == label);
        let nearest = SEGMENTS.into_iter().find(|label| !is_renamed(label)).filter(|label| *label != "name");
        renamed.extend(nearest.map(|label| (label, "name".into())));
        Self { renamed, is_for_hosts }
    }

    fn shown(&self, label: &str) -> Option<String> {
        self.renamed.iter().find(|(stored, _)| *stored == label).map(|(_, shown)| shown.clone())
    }

    pub fn in_text<'t>(&self, text: &'t str) -> Cow<'t, str> {
        with_labels(text, &mut |label| self.shown(label))
    }

    pub fn in_leaf(&self, leaf: &Leaf) -> Leaf {
        leaf_with_labels(leaf, &|label| self.shown(label))
    }

    /// What the placeholders in some stored texts stand for, if they have any.
    pub fn legend<'t>(&self, texts: impl Iterator<Item = &'t str>) -> Option<Rich> {
        self.legend_of(&labels_in(texts))
    }

    fn legend_of(&self, labels: &[String]) -> Option<Rich> {
        let has = |label: &str| {
            labels.iter().any(|used| used.trim_end_matches(|c: char| c.is_ascii_digit()) == label || used == label)
        };
        let mut parts = Vec::new();
        let shown = |label: &str| format!("‹{}›", self.shown(label).as_deref().unwrap_or(label));
        let has_variant = has("variant") || has("folder");
        let deepest = SEGMENTS.iter().rposition(|label| labels.iter().any(|used| used == label));
        if self.is_for_hosts {
            parts.extend(has("host").then(|| Rich::default().words("‹host› is each host's name")));
            parts.extend(has("name").then(|| Rich::default().words("‹name› is the first label of each host's name")));
        } else if let Some(deepest) = deepest.or(has_variant.then_some(0)) {
            let mut path = Vec::from_iter(SEGMENTS[..=deepest].iter().rev().map(|label| shown(label)));
            if has_variant && !has("name") {
                path[deepest] = format!("{}@{}", shown("folder"), shown("variant"));
            }
            parts.push(match &path[..] {
                [only] if !has_variant => Rich::default().code(only).words(" is the last part of each path"),
                _ => Rich::default().words("paths end in ").code(path.join("/")),
            });
        }
        parts.extend(OF_ADDRESS.iter().filter(|(label, _)| has(label)).map(|(_, words)| Rich::default().words(*words)));
        parts.into_iter().reduce(|text, part| text.words("; ").then(part))
    }

    /// Renames the placeholders of all paragraphs, and explains each in the first that has it.
    pub(crate) fn apply(&self, sections: &mut [Section]) {
        let mut explained = Ids::<String>::default();
        for paragraph in sections.iter_mut().flat_map(|section| &mut section.paragraphs) {
            let open =
                paragraph.text.0.iter().filter_map(|span| if let Span::Code(text) = span { Some(text) } else { None });
            let labels = labels_in(open.chain(paragraph.lines.iter().map(|line| &line.text)).map(String::as_str));
            let new = Vec::from_iter(labels.into_iter().filter(|label| explained.insert(label.clone())));
            self.rename(paragraph);
            if let Some(legend) = self.legend_of(&new) {
                let colon = paragraph.text.0.pop_if(|span| *span == Span::Words(":".into()));
                let start = match paragraph.text.0.last_mut() {
                    None => "(",
                    Some(Span::Words(words)) if words.ends_with(')') => {
                        words.pop();
                        "; "
                    }
                    Some(_) => " (",
                };
                paragraph
                    .text
                    .0
                    .extend(Rich::default().words(start).then(legend).words(")").0.into_iter().chain(colon));
            }
        }
    }

    fn rename(&self, paragraph: &mut Paragraph) {
        let spans =
            paragraph.text.0.iter_mut().filter_map(|span| if let Span::Code(text) = span { Some(text) } else { None });
        let lines =
            paragraph.lines.iter_mut().chain(paragraph.details.iter_mut().flat_map(|details| &mut details.lines));
        for text in spans.chain(lines.map(|line| &mut line.text)).filter(|text| text.contains('‹')) {
            *text = self.in_text(text).into_owned();
        }
    }
}

fn labels_in<'t>(texts: impl Iterator<Item = &'t str>) -> Vec<String> {
    let mut labels = Vec::new();
    for text in texts.filter(|text| text.contains('‹')) {
        with_labels(text, &mut |label| {
            labels.push(label.to_owned());
            None
        });
    }
    each_once(labels)
}
