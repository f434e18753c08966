//! Many values that change in one way, as one line that names them and counts them.

use terragucci_analysis::edits::{field_of, is_move};
use terragucci_model::buckets::{bucketed, each_once};
use terragucci_model::path::{Step, steps, without_positions};
use terragucci_model::schema::{Edit, Json, LeafFields, SetBy};
use terragucci_model::text::{clipped, grouped_digits, listed};

use super::columns::{Column, columns};
use super::tables::tell;
use crate::lines::{VALUE_WIDTH, ValueLine, values};
use crate::outline::Line;
use crate::places::NOTE_LIST;
use crate::setting::Setting;
use crate::words::{leaf_remarks, leaf_sign};

/// The line names this many different members, and the places of one member one by one up to this many.
const NAMED: usize = 48;
const ONE_BY_ONE: usize = 2;

/// The line, and a line for each of its values.
pub(super) fn alike_line(edit: &Edit, setting: Setting<'_>) -> (ValueLine, Vec<Line>) {
    let all = columns(edit);
    let Some(first) = all.first().map(Column::usual) else { return Default::default() };
    let mut line =
        ValueLine { sign: "~", forces_replacement: first.forces_replacement, count: 1, ..ValueLine::default() };
    if is_move(first) {
        line.text = moves(&all);
        return (line, Vec::new());
    }
    let fields = bucketed(all.iter().map(|column| (field_of(column.usual()), column)));
    let names = fields.iter().flat_map(|([attribute, name], columns)| {
        if columns.len() <= ONE_BY_ONE && columns.iter().all(|column| column.places() == edit.places.len()) {
            return Vec::from_iter(columns.iter().map(|column| column.usual().name().to_owned()));
        }
        let path = match &each_once(columns.iter().map(|column| without_positions(&column.usual().path)))[..] {
            [only] => only.replace("[]", "[*]"),
            _ => format!("{attribute}.*.{name}"),
        };
        vec![format!("{path} ({}×)", grouped_digits(columns.iter().map(|it| it.places() as u64).sum()))]
    });
    let change = match first.unknown {
        true => "→ (known after apply)".into(),
        false => values(&LeafFields { note: None, ..LeafFields::clone(first) }.into()),
    };
    line.text = format!("{}: {change}", listed(shortened(names.collect()).iter(), NAMED));
    line.sign =
        if first.unknown || all.iter().any(|column| column.usual().op != first.op) { "~" } else { leaf_sign(first) };
    line.remarks = leaf_remarks(first);
    line.remarks.extend((first.unknown && first.set_by == Some(SetBy::Code)).then(|| "set by the code".into()));
    let is_for_page = all.len() > NOTE_LIST;
    let each = |column: &Column<'_>| {
        let told = tell(column, edit, setting);
        let text = format!("{}: {}", column.usual().name(), told.text);
        let lines = [text].into_iter().chain(told.below).map(|text| Line { is_for_page, ..Line::new(" ", text) });
        Vec::from_iter(lines.chain(told.own.into_iter().map(|line| Line { is_for_page: true, ..line })))
    };
    (line, all.iter().flat_map(each).collect())
}

/// A path that is beside the one before it starts with a dot, and leaves out what they share.
fn shortened(mut paths: Vec<String>) -> Vec<String> {
    let holder =
        |path: &str| path.rsplit_once('.').filter(|(_, name)| !name.contains(']')).map(|(holder, _)| holder.to_owned());
    let mut last = None;
    for path in &mut paths {
        let own = holder(path);
        if let Some(shared) = own.as_ref().filter(|_| own == last) {
            *path = path[shared.len()..].to_owned();
        }
        last = own;
    }
    paths
}

/// "rule: another order, with deny-all now 1st, web now 4th".
fn moves(columns: &[Column<'_>]) -> String {
    let moved = columns.iter().map(|column| {
        let leaf = column.usual();
        let value = leaf.after.as_ref().map_or("", Json::as_json);
        let label = leaf.label.as_deref().and_then(|label| label.strip_suffix(']')?.rsplit_once('['));
        let name = label.map(|(_, name)| name).filter(|name| name.parse::<usize>().is_err()).unwrap_or(value);
        let position = if let Some(Step::Index(position)) = steps(&leaf.path).pop() { position + 1 } else { 0 };
        format!("{} to place {position}", clipped(name, VALUE_WIDTH / 2))
    });
    let list = columns[0].usual().name().rsplit_once('[').map_or("", |(list, _)| list);
    format!("{list}: another order; moved {}", listed(moved, NAMED / 4))
}
