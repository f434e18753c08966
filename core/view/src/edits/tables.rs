//! Values that differ from place to place, as a small table that says whose each is: `30 (prod) | 10 (staging)`.

use foldhash::HashMap;
use terragucci_analysis::parts::Parts;
use terragucci_analysis::roots::{Dimension, is_region};
use terragucci_model::address::{key_spans, split_module, without_keys};
use terragucci_model::buckets::{bucketed, each_once};
use terragucci_model::schema::{Edit, Leaf, Place};
use terragucci_model::text::{clipped, grouped_digits};

use super::columns::Column;
use crate::lines::{VALUE_WIDTH, values, without_blank_members};
use crate::outline::Line;
use crate::places::{NOTE_LIST, described, distinct};
use crate::setting::Setting;
use crate::words::{contrast, leaf_label, new_value, old_value};

/// Up to this many different values stand side by side, if the words for their places take no more than this room.
const SIDE_BY_SIDE: usize = 6;
const LABELS_WIDTH: usize = 120;
/// Long values that differ in no more than this many parts are written once, with a placeholder for each.
const MAX_VARYING_PARTS: usize = 3;
const UNSET: &str = "unset";
const OTHERS: &str = "others";

/// One value, and the positions of the places that have it.
type Row = (String, Vec<u32>);

/// A column in words.
#[derive(Default)]
pub(super) struct Told {
    /// `1 → 2`, or with tables.
    pub text: String,
    /// What each placeholder in the text stands for.
    pub below: Vec<String>,
    /// Whose each value is, where the text does not say it.
    pub own: Vec<Line>,
    /// How many placeholders have been named by a letter.
    letters: u8,
    /// Those that have been named, so that an old and a new value can share one.
    named: Vec<(Vec<Row>, String)>,
}

pub(super) fn tell(column: &Column<'_>, edit: &Edit, setting: Setting<'_>) -> Told {
    let is_everywhere = column.places() >= edit.places.len() || setting.is_said_in_item(edit, column.usual());
    if column.variants.len() == 1 && is_everywhere {
        return Told { text: values(column.usual()), ..Told::default() };
    }
    let side = |value: fn(&Leaf) -> Option<std::borrow::Cow<'_, str>>| {
        let texts = bucketed(column.variants.iter().map(|variant| (value(variant.leaf), &variant.places)));
        let row = |(text, places): (Option<std::borrow::Cow<'_, str>>, Vec<&Vec<u32>>)| {
            (
                text.map_or(UNSET.into(), |text| without_blank_members(&text)),
                places.into_iter().flatten().copied().collect(),
            )
        };
        Vec::<Row>::from_iter(texts.into_iter().map(row))
    };
    let (old, mut new) = (side(old_value), side(new_value));
    if !is_everywhere {
        let mut has_it = vec![false; edit.places.len()];
        column.variants.iter().flat_map(|variant| &variant.places).for_each(|place| has_it[*place as usize] = true);
        new.push((UNSET.into(), (0..).zip(has_it).filter(|(_, has_it)| !has_it).map(|(place, _)| place).collect()));
    }
    let (mut told, name) = (Told::default(), leaf_label(column.usual()));
    let is_unset = |rows: &[Row]| matches!(rows, [(only, _)] if only == UNSET);
    let mut words = |rows: Vec<Row>, name: &str| told.side(rows, name, edit, setting);
    told.text = match (is_unset(&old), is_unset(&new)) {
        (true, _) => words(new, &name),
        (_, true) => words(old, &name),
        // What a value was matters little where it is only made anew.
        _ if column.usual().unknown && new.len() == 1 && old.len() > 1 => {
            format!("(each its own) → {}", words(new, &name))
        }
        _ => format!("{} → {}", words(old, &format!("{name} was")), words(new, &name)),
    };
    told
}

impl Told {
    fn side(&mut self, mut rows: Vec<Row>, name: &str, edit: &Edit, setting: Setting<'_>) -> String {
        rows.sort_by_key(|(_, places)| std::cmp::Reverse(places.len()));
        match &rows[..] {
            [(only, _)] => clipped(only, VALUE_WIDTH).into(),
            _ => self.template(&rows, edit, setting).unwrap_or_else(|| self.table(&rows, name, edit, setting)),
        }
    }

    /// The text that all rows share, with a placeholder for each part in which they differ.
    fn template(&mut self, rows: &[Row], edit: &Edit, setting: Setting<'_>) -> Option<String> {
        let first = Parts::of(Some(&rows[0].0).filter(|text| (28..=2 * VALUE_WIDTH).contains(&text.len()))?);
        let cut = rows.iter().map(|(text, _)| Some(Parts::of(text)).filter(|cut| cut.shape == first.shape));
        let cut = cut.collect::<Option<Vec<_>>>()?;
        let varying =
            Vec::from_iter((0..first.parts.len()).filter(|&at| cut.iter().any(|it| it.parts[at] != first.parts[at])));
        let varying_length: usize = varying.iter().map(|&at| first.parts[at].len()).sum();
        if varying.len() > MAX_VARYING_PARTS || varying_length + 16 > rows[0].0.len() {
            return None;
        }
        let mut text = String::new();
        for (at, part) in first.parts.iter().enumerate() {
            text.push_str(first.shape[at]);
            if varying.contains(&at) {
                let of_rows = Vec::from_iter(cut.iter().map(|it| it.parts[at]));
                text.push_str(&self.placeholder(&of_rows, rows, edit, setting));
            } else {
                text.push_str(part);
            }
        }
        Some(text + first.shape[first.parts.len()])
    }

    /// Names one part of a template, and says what it stands for.
    fn placeholder(&mut self, parts: &[&str], rows: &[Row], edit: &Edit, setting: Setting<'_>) -> String {
        let by_part = bucketed(parts.iter().zip(rows).map(|(part, (_, places))| (*part, places)));
        let mut rows = Vec::from_iter(
            by_part
                .into_iter()
                .map(|(part, all)| (part.to_owned(), all.into_iter().flatten().copied().collect::<Vec<_>>())),
        );
        rows.iter_mut().for_each(|(_, places)| places.sort_unstable());
        rows.sort_by_key(|(_, places)| (std::cmp::Reverse(places.len()), places[0]));
        if let Some((_, name)) = self.named.iter().find(|(known, _)| *known == rows) {
            return name.clone();
        }
        let root = |place: &u32| setting.dimensions.position(&edit.places[*place as usize].root);
        let is_own = |dimension: &&Dimension| {
            !dimension.name.is_empty()
                && rows.iter().all(|(part, places)| {
                    places.iter().all(|it| root(it).is_some_and(|root| dimension.word(root) == part))
                })
        };
        let own = setting.dimensions.all.iter().find(is_own).map(|dimension| dimension.name);
        let all = |test: fn(&str) -> bool| rows.iter().all(|(part, _)| test(part));
        let is_account = |part: &str| part.len() == 12 && part.bytes().all(|byte| byte.is_ascii_digit());
        // A name that is not the root's own word must not read as the placeholder for that.
        let by_look = [(all(is_account), "account"), (all(is_region), "some region")].into_iter().find(|(is, _)| *is);
        let name = own.or(by_look.map(|(_, name)| name)).map(|name| format!("‹{name}›"));
        let name = name.filter(|name| !self.below.iter().any(|line| line.starts_with(name))).unwrap_or_else(|| {
            self.letters += 1;
            format!("‹{}›", char::from(b'a' + self.letters - 1))
        });
        let meaning = match own.filter(|own| *own != "account" || rows.len() > SIDE_BY_SIDE) {
            Some(own) => format!("each root's own {own}"),
            None => self.table(
                &rows,
                &format!("{name} in {}", edit.path.as_ref().or(edit.address.as_ref()).map_or("", String::as_str)),
                edit,
                setting,
            ),
        };
        self.below.push(format!("{name} = {meaning}"));
        self.named.push((rows, name.clone()));
        name
    }

    fn table(&mut self, rows: &[Row], name: &str, edit: &Edit, setting: Setting<'_>) -> String {
        // Long values often differ only at their ends.
        let cut = |at: usize| {
            let [own, _] = contrast(&rows[at].0, &rows[usize::from(at == 0)].0, VALUE_WIDTH / 2);
            own
        };
        let labels = whose(&Vec::from_iter(rows.iter().map(|(_, places)| &places[..])), edit, setting);
        let is_short = |labels: &&Vec<String>| {
            rows.len() <= SIDE_BY_SIDE && labels.iter().map(String::len).sum::<usize>() <= LABELS_WIDTH
        };
        if let Some(labels) = labels.as_ref().filter(is_short) {
            let mut order = Vec::from_iter(0..rows.len());
            order.sort_by_key(|&at| labels[at] == OTHERS);
            return Vec::from_iter(order.into_iter().map(|at| format!("{} ({})", cut(at), labels[at]))).join(" | ");
        }
        let mut lines = Vec::new();
        for (at, (value, places)) in rows.iter().enumerate() {
            let line = |whose: &str| Line::new(" ", format!("{name}: {} ({whose})", clipped(value, 2 * VALUE_WIDTH)));
            // Of a few values, a note says who has the rare ones, however many have the others.
            let is_rare = rows.len() <= SIDE_BY_SIDE && places.len() <= NOTE_LIST;
            match &labels {
                Some(labels) => lines.push((labels[at] == OTHERS, false, line(&labels[at]))),
                None if at == 0 && places.len() * 2 > edit.places.len() => lines.push((true, false, line(OTHERS))),
                None => lines.extend(
                    places.iter().map(|it| (false, is_rare, line(&place_name(&edit.places[*it as usize], setting)))),
                ),
            }
        }
        lines.sort_by_key(|(is_rest, ..)| *is_rest);
        let is_long = lines.len() > NOTE_LIST;
        self.own.extend(lines.into_iter().map(|(_, is_rare, line)| Line { is_for_page: is_long && !is_rare, ..line }));

        let counted = |at: usize| format!("{} ({}×)", cut(at), grouped_digits(rows[at].1.len() as u64));
        let numbers = rows.iter().map(|(text, _)| Some((text.parse::<f64>().ok()?, text))).collect::<Option<Vec<_>>>();
        let count = grouped_digits(rows.len() as u64);
        match numbers.map(|all| {
            [all.iter().min_by(|a, b| a.0.total_cmp(&b.0)), all.iter().max_by(|a, b| a.0.total_cmp(&b.0))]
                .map(|it| it.map(|it| it.1.clone()))
        }) {
            _ if rows.len() <= 4 => Vec::from_iter((0..rows.len()).map(counted)).join(" | "),
            Some([Some(least), Some(most)]) => format!("({count} values, from {least} to {most})"),
            _ if rows[0].1.len() * 2 > edit.places.len() => {
                format!("{} | {} more values", counted(0), grouped_digits(rows.len() as u64 - 1))
            }
            _ => format!("({count} values, such as {})", clipped(&rows[0].0, VALUE_WIDTH / 2)),
        }
    }
}

fn place_name(place: &Place, setting: Setting<'_>) -> String {
    if setting.has_one_root() { place.address.clone() } else { format!("{} {}", place.root, place.address) }
}

/// For each list of an edit's places, a few words that tell just those from the rest. One may be "others".
pub fn whose(lists: &[&[u32]], edit: &Edit, setting: Setting<'_>) -> Option<Vec<String>> {
    let place = |position: &u32| &edit.places[*position as usize];
    let roots = Vec::from_iter(
        lists
            .iter()
            .map(|list| Vec::from_iter(list.iter().filter_map(|it| setting.dimensions.position(&place(it).root)))),
    );
    let of_roots = setting.dimensions.all.iter().map(|dimension| {
        let words = labels(&roots, |root| dimension.word(*root))?;
        let prefix = |words: String| {
            if dimension.name == "account" && words != OTHERS { format!("account {words}") } else { words }
        };
        Some(Vec::from_iter(words.into_iter().map(prefix)))
    });
    let parts_of_address: [fn(&str) -> String; 4] = [
        |address| key_spans(address).last().map(|span| address[span].into()).unwrap_or_default(),
        |address| without_keys(split_module(address).1).into(),
        |address| split_module(address).0.trim_end_matches('.').into(),
        |address| address.into(),
    ];
    let length = |labels: &Vec<String>| labels.iter().map(String::len).sum::<usize>();
    // The first that is short, since the dimensions come in the order of how much they tell.
    let mut best: Option<Vec<String>> = None;
    let of_addresses = parts_of_address.into_iter().map(|part| labels(lists, |it| part(&place(it).address)));
    for labels in of_roots.chain(of_addresses).flatten() {
        if length(&labels) <= 24 * lists.len() {
            return Some(labels);
        }
        best = best.into_iter().chain([labels]).min_by_key(length);
    }
    let by_pattern = || {
        labels(&roots, |root| root.to_string()).filter(|_| lists.len() <= SIDE_BY_SIDE)?;
        let said = |list: &&[u32]| {
            let mut paths = Vec::from_iter(list.iter().map(|it| place(it).root.as_str()));
            paths.sort_unstable();
            let paths = distinct(paths.into_iter());
            if paths.len() <= 2 { Some(paths.join(", ")) } else { Some(described(&paths, setting)?.plain()) }
        };
        [Some(OTHERS.to_owned())].into_iter().chain(lists[1..].iter().map(said)).collect::<Option<Vec<_>>>()
    };
    best.into_iter().chain(by_pattern()).min_by_key(length)
}

/// The words of each list, if no word is in two. Only one list may have a member without one.
fn labels<T, W: AsRef<str> + std::hash::Hash + Eq + Clone>(
    lists: &[impl AsRef<[T]>],
    word: impl Fn(&T) -> W,
) -> Option<Vec<String>> {
    let (mut owners, mut wordless) = (HashMap::default(), None);
    for (at, list) in lists.iter().enumerate() {
        for word in list.as_ref().iter().map(&word) {
            let is_blank = word.as_ref().split(' ').any(str::is_empty);
            if (is_blank && *wordless.get_or_insert(at) != at) || *owners.entry(word).or_insert(at) != at {
                return None;
            }
        }
    }
    let label = |(at, list): (usize, &[T])| {
        let words = each_once(list.iter().map(&word));
        let most = if lists.len() <= SIDE_BY_SIDE { 2 } else { 8 };
        let is_rest = wordless.map_or(at == 0 && words.len() > most, |wordless| wordless == at);
        if is_rest { OTHERS.into() } else { Vec::from_iter(words.iter().map(W::as_ref)).join(", ") }
    };
    let labels = Vec::<String>::from_iter(lists.iter().map(AsRef::as_ref).enumerate().map(label));
    labels.iter().all(|label| !label.is_empty() && label.len() <= 400).then_some(labels)
}
