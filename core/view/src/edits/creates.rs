//! New objects, counted by type.

use terragucci_model::buckets::bucketed;
use terragucci_model::schema::{Edit, Subject};
use terragucci_model::text::{counted, grouped_digits, listed};

use super::arrange::Block;
use super::heads::highlight;
use crate::outline::Line;
use crate::setting::Setting;

/// One line for each type, the rarest first: how many, and where if that is not the same everywhere.
pub(super) fn type_lines(creates: &[&Edit], setting: Setting<'_>) -> Vec<Line> {
    let noun = setting.words().root;
    let mut types = bucketed(creates.iter().map(|edit| (type_name(edit), *edit)));
    let count = |edits: &[&Edit]| edits.iter().map(|edit| edit.places.len()).sum::<usize>();
    types.sort_by_cached_key(|(name, edits)| (count(edits), *name));
    let line = |(name, edits): (&str, Vec<&Edit>)| {
        let mut roots = bucketed(edits.iter().flat_map(|edit| &edit.places).map(|place| (place.root.as_str(), ())));
        roots.sort_by_key(|(root, objects)| (std::cmp::Reverse(objects.len()), *root));
        let is_even = roots.iter().all(|(_, objects)| objects.len() == roots[0].1.len());
        let place = match roots.len() {
            _ if setting.has_one_root() => String::new(),
            1..=3 if is_even => format!(" in {}", listed(roots.iter().map(|(root, _)| root), 3)),
            1..=3 => {
                format!(": {}", listed(roots.iter().map(|(root, objects)| format!("{} in {root}", objects.len())), 3))
            }
            many => format!(" in {}", counted(many, noun)),
        };
        let why =
            highlight(&Block { edits: vec![edits[0]] }, setting).map(|why| format!("  # {why}")).unwrap_or_default();
        Line {
            count: count(&edits),
            ..Line::new("+", format!("{} {name}{place}{why}", grouped_digits(count(&edits) as u64)))
        }
    };
    types.into_iter().map(line).collect()
}

fn type_name(edit: &Edit) -> &str {
    if edit.subject == Subject::Output { "output" } else { edit.r#type.as_deref().unwrap_or("unknown") }
}
