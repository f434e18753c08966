//! An object with all its values, and not only those that change.

use terragucci_analysis::index::{Operation, ReportIndex};
use terragucci_model::json::Index;
use terragucci_model::schema::{Action, Json, MARKER, Place};

use crate::context::{as_structure, stretches};
use crate::lines::values;
use crate::outline::Line;
use crate::words::{leaf_label, leaf_sign};

/// A list or an object of up to this many bytes stays on one line.
const ONE_LINE: usize = 60;

/// One attribute as `name: value`, with the lines that change marked.
fn attribute_lines(name: &str, before: Option<&Json>, after: Option<&Json>) -> Vec<Line> {
    let text = |value: &Json| {
        let structure =
            as_structure(value).filter(|_| value.as_json().len() > ONE_LINE || value.as_json().contains("\\n"));
        format!("{name}: {}", structure.as_deref().unwrap_or(value.as_json())).replace(MARKER, "(sensitive)")
    };
    let [old, new] = [before, after].map(|side| side.map(text));
    let [old, new] = [&old, &new].map(|text| text.iter().flat_map(|text| text.split('\n')).collect::<Vec<_>>());
    let mut lines = Vec::new();
    for (is_common, left, right) in stretches(&old, &new) {
        let sides = if is_common { vec![(" ", right)] } else { vec![("-", left), ("+", right)] };
        lines.extend(sides.into_iter().flat_map(|(sign, side)| side.iter().map(move |text| Line::new(sign, *text))));
    }
    lines
}

/// The resource or the output at a place with all its values, by name. Those that are null or empty are left out.
pub fn whole_object(index: &ReportIndex<'_>, place: &Place) -> Vec<Line> {
    let Some(root) = index.root(&place.root) else { return Vec::new() };
    let Some(change) = index.change(root, &place.address, place.deposed.as_deref()) else {
        let output = root.outputs.iter().find(|output| place.address.strip_prefix("output.") == Some(&output.name));
        let known = output.filter(|output| !output.unknown);
        return known.map_or(Vec::new(), |it| attribute_lines(&it.name, it.before.as_ref(), it.after.as_ref()));
    };
    let text = index.objects.of(&root.path, change).unwrap_or("{}");
    let stored = Index::new(text).ok();
    let stored = stored.iter().flat_map(|stored| stored.root(text).members());
    let mut kept: Vec<_> = stored.map(|(name, value)| (name.text(), Json::from_compact(value.raw().into()))).collect();
    let mut attributes = Vec::new();
    for attribute in Operation::Change(change).attributes() {
        let old = kept.iter().position(|(name, _)| *name == attribute.path).map(|at| kept.remove(at).1);
        let lines = if attribute.unknown || attribute.sensitive {
            // The new value is known only in parts, which follow the old one.
            let old = old.filter(|_| attribute.leaves.iter().any(|leaf| leaf.path != attribute.path));
            let mut lines = attribute_lines(&attribute.path, old.as_ref(), old.as_ref());
            let part = |leaf| Line::new(leaf_sign(leaf), format!("{}: {}", leaf_label(leaf), values(leaf)));
            lines.extend(attribute.leaves.iter().map(part));
            lines
        } else {
            attribute_lines(&attribute.path, attribute.before.as_ref(), attribute.after.as_ref())
        };
        attributes.push((attribute.path.as_str(), lines));
    }
    let stays = change.action != Action::Delete;
    attributes
        .extend(kept.iter().map(|(name, it)| (&**name, attribute_lines(name, Some(it), Some(it).filter(|_| stays)))));
    attributes.sort_by_key(|(name, _)| *name);
    attributes.into_iter().flat_map(|(_, lines)| lines).collect()
}
