//! Pairing the members of an object before and after a change.

use std::borrow::Cow;

use terragucci_model::json::Node;

/// One member on both sides, and what `after_unknown` has for it if that marks anything.
#[derive(Clone, Copy)]
pub(crate) struct Pair<'a> {
    key: Node<'a>,
    pub before: Option<Node<'a>>,
    pub after: Option<Node<'a>>,
    pub unknown: Option<Node<'a>>,
}

impl<'a> Pair<'a> {
    pub fn name(&self) -> Cow<'a, str> {
        self.key.text()
    }

    /// Absent and null are the same here.
    fn differs(&self) -> bool {
        match (self.before, self.after) {
            (Some(before), Some(after)) => !before.same_as(after),
            (only, None) | (None, only) => only.is_some_and(|only| !only.is_null()),
        }
    }
}

/// The members that differ or become unknown, in code unit order.
pub(crate) fn changed_pairs<'a>(
    before: Option<Node<'a>>,
    after: Option<Node<'a>>,
    unknown: Option<Node<'a>>,
) -> Vec<Pair<'a>> {
    let all_unknown = unknown.filter(|mask| mask.is_true());
    let mut marked =
        unknown.into_iter().flat_map(Node::members_in_order).filter(|(_, mask)| mask.holds_true()).peekable();
    let only_unknown = |(key, mask)| Pair { key, before: None, after: None, unknown: Some(mask) };
    let mut changed = Vec::new();
    for mut pair in pairs(before, after) {
        changed.extend(
            std::iter::from_fn(|| marked.next_if(|(key, _)| key.text_order(pair.key).is_lt())).map(only_unknown),
        );
        pair.unknown =
            marked.next_if(|(key, _)| key.text_order(pair.key).is_eq()).map(|(_, mask)| mask).or(all_unknown);
        if pair.unknown.is_some() || pair.differs() {
            changed.push(pair);
        }
    }
    changed.extend(marked.map(only_unknown));
    changed
}

/// All members of either side, in code unit order.
pub(crate) fn pairs<'a>(before: Option<Node<'a>>, after: Option<Node<'a>>) -> impl Iterator<Item = Pair<'a>> {
    let mut sides = [before, after].map(|side| side.map(Node::members_in_order));
    let mut advance = move |side: usize| sides[side].as_mut()?.next();
    let (mut old, mut new) = (advance(0), advance(1));
    std::iter::from_fn(move || {
        let order = match (old, new) {
            (Some(old), Some(new)) => old.0.text_order(new.0),
            _ => new.is_some().cmp(&old.is_some()),
        };
        let before = order.is_le().then(|| std::mem::replace(&mut old, advance(0))).flatten();
        let after = order.is_ge().then(|| std::mem::replace(&mut new, advance(1))).flatten();
        Some(Pair {
            key: before.or(after)?.0,
            before: before.map(|old| old.1),
            after: after.map(|new| new.1),
            unknown: None,
        })
    })
}

#[cfg(test)]
mod tests {
    use terragucci_model::json::Index;

    #[test]
    fn a_member_changes_if_it_differs_or_is_unknown_whatever_the_order_and_the_spelling() {
        let text = r#"[{"e": 1, "b": null, "d": "<", "c": 1, "c": 2}, {"c": 2, "d": "\u003c", "e": 1, "f": 1},
            {"g": true, "a": true, "c": false, "e": {"x": true}}]"#;
        let index = Index::new(text).unwrap();
        let mut parts = index.root(text).items();
        let changed = super::changed_pairs(parts.next(), parts.next(), parts.next());
        assert_eq!(Vec::from_iter(changed.iter().map(super::Pair::name)), ["a", "e", "f", "g"]);
        assert!(changed[1].before.is_some() && changed[1].unknown.is_some() && changed[2].unknown.is_none());
    }
}
