//! Resource addresses: `module.net["a.b"].data.aws_vpc.main[0]`.

use std::borrow::Cow;

use crate::path::key;
pub use crate::path::{key_spans, keys, segments};
use crate::schema::{Entry, Step, Subject};

pub fn without_keys(address: &str) -> Cow<'_, str> {
    let (mut out, mut copied) = (String::new(), 0);
    for span in key_spans(address) {
        out.push_str(&address[copied..span.start]);
        copied = span.end;
    }
    if copied == 0 { address.into() } else { (out + &address[copied..]).into() }
}

/// The parts of an address, for a plan or stream that does not spell them out.
#[derive(Debug, PartialEq)]
pub struct Parts<'a> {
    pub module: Option<&'a str>,
    pub r#type: &'a str,
    pub index: Option<Step>,
}

pub fn parts(address: &str) -> Parts<'_> {
    let segments = segments(address);
    let mut rest = &segments[..];
    while let ["module", _, _, _, ..] = rest {
        rest = &rest[2..];
    }
    let module_length: usize = segments[..segments.len() - rest.len()].iter().map(|segment| segment.len() + 1).sum();
    match rest {
        [r#type, _] | ["data" | "ephemeral" | "action", r#type, _] => Parts {
            module: module_length.checked_sub(1).map(|end| &address[..end]),
            r#type,
            index: key_spans(address).last().filter(|span| span.end == address.len()).map(|span| key(&address[span])),
        },
        _ => Parts { module: None, r#type: "unknown", index: None },
    }
}

/// The address that an entry shares with the other instances of its resource. A host's resources have no instances.
pub fn entry_block(entry: &Entry) -> Cow<'_, str> {
    match entry.subject {
        Subject::Event | Subject::Skip => entry.address.as_str().into(),
        _ => without_keys(&entry.address),
    }
}

/// An address as its module's part, with the final dot, and the rest.
pub fn split_module(address: &str) -> (&str, &str) {
    let module = if address.starts_with("module.") { parts(address).module } else { None };
    address.split_at(module.map_or(0, |module| module.len() + 1))
}

/// The address that an entry has within its module, without instance keys.
pub fn local_address<'a>(address: &'a str, subject: &Subject) -> Cow<'a, str> {
    match subject {
        Subject::Event | Subject::Skip | Subject::Run => address.into(),
        _ => without_keys(split_module(address).1),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_may_hold_dots_quotes_and_brackets() {
        let address = r#"module.m["a.b"].module.n[2].data.x.y["k\"].y[\"z"]"#;
        assert_eq!(without_keys(address), "module.m.module.n.data.x.y");
        let last = Step::Key(r#"k"].y["z"#.into());
        assert_eq!(keys(address), [Step::Key("a.b".into()), Step::Index(2), last.clone()]);
        let module = Some(r#"module.m["a.b"].module.n[2]"#);
        assert_eq!(parts(address), Parts { module, r#type: "x", index: Some(last) });
    }

    #[test]
    fn another_shape_has_an_unknown_type() {
        for address in ["", "x", "a.b.c.d", "x[", "x[\\", "module.m.x"] {
            assert_eq!(parts(address).r#type, "unknown", "{address}");
        }
    }
}
