//! The values of changed objects. They are most of a plan and rarely read, so a report holds them compressed.

use std::sync::OnceLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use foldhash::HashMap;

use crate::json::{self, Kind, Node, code_unit_order};
use crate::schema::{Change, PackedObjects};

/// Large enough for alike roots to compress together, and small enough to unpack at a click.
const PACK_BYTES: usize = 512 << 10;
/// A larger object is left out, and a pack that claims more is not unpacked.
const MAX_OBJECT_BYTES: usize = 8 << 20;
const FASTEST: u8 = 1;

/// What a line starts with.
fn push_key(line: &mut String, root: &str, address: &str, deposed: Option<&str>) {
    for (mark, part) in [('[', Some(root)), (',', Some(address)), (',', deposed)] {
        line.push(mark);
        match part {
            Some(text) => json::push_quoted(line, text),
            None => line.push_str("null"),
        }
    }
    line.push(',');
}

fn is_hollow(value: Node<'_>) -> bool {
    matches!(value.kind(), Kind::Array | Kind::Object)
        && value.items().next().is_none()
        && value.members().next().is_none()
}

/// Adds the line of one object, without its attributes that are null or empty. `values` must be redacted.
pub fn push_line(lines: &mut String, root: &str, address: &str, deposed: Option<&str>, values: Node<'_>) {
    let is_set = |value: Node<'_>| !matches!(value.bytes(), b"null" | b"\"\"") && !is_hollow(value);
    if !values.members().any(|(_, value)| is_set(value)) {
        return;
    }
    let start = lines.len();
    push_key(lines, root, address, deposed);
    // The tab is white space to a reader of JSON, and cannot stand in a string.
    lines.push('\t');
    values.push_exact_members(lines, is_set);
    lines.push_str("]\n");
    if lines.len() - start > MAX_OBJECT_BYTES {
        lines.truncate(start);
    }
}

/// Whole lines that go into one pack, each run of them with its root.
pub type Batch<'a> = Vec<(&'a str, &'a str)>;

/// `roots` has each root's path and lines, in the report's order.
pub fn batches<'a>(roots: impl Iterator<Item = (&'a str, &'a str)>) -> Vec<Batch<'a>> {
    let (mut batches, mut room) = (Vec::<Batch<'a>>::new(), 0);
    for (root, mut lines) in roots {
        while !lines.is_empty() {
            if room == 0 {
                batches.push(Vec::new());
                room = PACK_BYTES;
            }
            let past_room = lines.as_bytes().get(room..).and_then(|rest| memchr::memchr(b'\n', rest));
            let (taken, rest) = lines.split_at(past_room.map_or(lines.len(), |at| room + at + 1));
            if let Some(batch) = batches.last_mut() {
                batch.push((root, taken));
            }
            (room, lines) = (room.saturating_sub(taken.len()), rest);
        }
    }
    batches
}

pub fn pack(batch: Batch<'_>) -> PackedObjects {
    let lines: String = batch.iter().map(|(_, lines)| *lines).collect();
    let [first, last] = [batch.first(), batch.last()].map(|part| part.map_or("", |(root, _)| root).to_owned());
    let lines = STANDARD.encode(miniz_oxide::deflate::compress_to_vec_zlib(lines.as_bytes(), FASTEST));
    PackedObjects { first, last, lines, ..PackedObjects::default() }
}

/// The JSON of each object's values by its key. It is `None` where hidden addresses make several keys alike.
type Unpacked = HashMap<String, Option<String>>;

/// `None` if the pack is damaged.
pub fn lines_of(pack: &PackedObjects) -> Option<String> {
    let bytes = STANDARD.decode(&pack.lines).ok()?;
    String::from_utf8(miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(&bytes, 2 * MAX_OBJECT_BYTES).ok()?).ok()
}

fn unpack(pack: &PackedObjects) -> Option<Unpacked> {
    let mut objects = Unpacked::default();
    for (key, rest) in lines_of(pack)?.lines().filter_map(|line| line.split_once('\t')) {
        let values = rest.strip_suffix(']').filter(|_| !objects.contains_key(key)).map(String::from);
        objects.insert(key.into(), values);
    }
    Some(objects)
}

/// A report's packs, each unpacked when it is first needed.
pub struct Objects<'a>(Vec<(&'a PackedObjects, OnceLock<Option<Unpacked>>)>);

impl<'a> Objects<'a> {
    pub fn new(packs: &'a [PackedObjects]) -> Self {
        Self(packs.iter().map(|pack| (pack, OnceLock::new())).collect())
    }

    /// The values that the object has before `change`, as a JSON object.
    pub fn of(&self, root: &str, change: &Change) -> Option<&str> {
        let mut key = String::new();
        push_key(&mut key, root, &change.address, change.deposed.as_deref());
        let start = self.0.partition_point(|(pack, _)| code_unit_order(&pack.last, root).is_lt());
        let mut packs = self.0[start..].iter().take_while(|(pack, _)| code_unit_order(&pack.first, root).is_le());
        packs.find_map(|(pack, unpacked)| unpacked.get_or_init(|| unpack(pack)).as_ref()?.get(&key))?.as_deref()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::Index;

    #[test]
    fn each_object_is_found_however_the_packs_fall() {
        let values = |number: usize| format!(r#"{{"a": [ ], "id": {number}, "text": "{}"}}"#, "x".repeat(9000));
        let lines = ["a", "b", "c"].map(|root| {
            let mut lines = String::new();
            for number in 0..100 {
                let text = values(number);
                push_line(&mut lines, root, &format!("x.y[{number}]"), None, Index::new(&text).unwrap().root(&text));
            }
            (root, lines)
        });
        let packs = Vec::from_iter(batches(lines.iter().map(|(root, lines)| (*root, &**lines))).into_iter().map(pack));
        assert_eq!(packs.len(), 6);
        let objects = Objects::new(&packs);
        let of = |root, number| objects.of(root, &Change { address: format!("x.y[{number}]"), ..Change::default() });
        for (root, number) in [("a", 0), ("a", 99), ("b", 0), ("b", 50), ("c", 99)] {
            assert!(of(root, number).unwrap().starts_with(&format!(r#"{{"id":{number},"text":"xx"#)));
        }
        assert_eq!([of("a", 100), of("d", 0)], [None, None]);
    }
}
