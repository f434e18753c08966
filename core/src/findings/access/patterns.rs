//! The wildcard patterns of policies, and one example of each kind of text that a set of them can tell apart.

use std::collections::{BTreeSet, VecDeque};

use foldhash::HashSet;

/// The most positions in patterns that the search for examples steps through.
const MAX_STEPS: usize = 500_000;
/// Stands for every character that no pattern has.
const OTHER: char = '\u{fffd}';

#[derive(Clone, Copy, PartialEq)]
enum Token {
    Char(char),
    AnyOne,
    AnyText,
    /// In the first five parts of an ARN, a `*` stays within its part.
    AnyPart,
}

#[derive(Clone, PartialEq)]
pub(super) struct Pattern {
    /// As it is shown.
    pub written: String,
    /// As it is matched.
    text: String,
    /// Empty for a pattern without wildcards.
    tokens: Vec<Token>,
}

impl Pattern {
    pub fn new(written: &str, text: String) -> Self {
        let parts_end = text.match_indices(':').nth(4).filter(|_| text.starts_with("arn:")).map_or(0, |(at, _)| at);
        let token = |(at, c)| match c {
            '*' if at < parts_end => Token::AnyPart,
            '*' => Token::AnyText,
            '?' => Token::AnyOne,
            _ => Token::Char(c),
        };
        let tokens = if text.contains(['*', '?']) { text.char_indices().map(token).collect() } else { Vec::new() };
        Self { written: written.into(), text, tokens }
    }

    /// One in which `*` and `?` are themselves.
    pub fn exact(written: &str, text: String) -> Self {
        Self { written: written.into(), text, tokens: Vec::new() }
    }

    pub fn matches(&self, text: &str) -> bool {
        if self.tokens.is_empty() {
            return self.text == text;
        }
        let mut state = State::start(&[self]);
        for c in text.chars() {
            state = state.after(c, &[self]);
            if state.0.is_empty() {
                return false;
            }
        }
        state.0.contains(&(0, self.tokens.len()))
    }
}

/// How far each pattern can have got: its position in the list, and one in its tokens.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct State(Vec<(usize, usize)>);

impl State {
    fn start(patterns: &[&Pattern]) -> Self {
        let mut state = Self::default();
        (0..patterns.len()).for_each(|pattern| state.reach(pattern, 0, patterns));
        state
    }

    /// Positions are reached in order, so the list stays sorted and has each once.
    fn reach(&mut self, pattern: usize, mut at: usize, patterns: &[&Pattern]) {
        loop {
            if self.0.last().is_none_or(|last| *last < (pattern, at)) {
                self.0.push((pattern, at));
            }
            if !matches!(patterns[pattern].tokens.get(at), Some(Token::AnyText | Token::AnyPart)) {
                return;
            }
            at += 1;
        }
    }

    fn after(&self, c: char, patterns: &[&Pattern]) -> Self {
        let mut next = Self::default();
        for &(pattern, at) in &self.0 {
            match patterns[pattern].tokens.get(at) {
                Some(Token::AnyText) => next.reach(pattern, at, patterns),
                Some(Token::AnyPart) if c != ':' => next.reach(pattern, at, patterns),
                Some(Token::AnyOne) => next.reach(pattern, at + 1, patterns),
                Some(Token::Char(wanted)) if *wanted == c => next.reach(pattern, at + 1, patterns),
                _ => {}
            }
        }
        // A pattern that has reached its final `*` matches whatever follows, so its earlier positions say nothing.
        let is_final = |(pattern, at): &(usize, usize)| patterns[*pattern].tokens.get(*at..) == Some(&[Token::AnyText]);
        let settled = Vec::from_iter(next.0.iter().copied().filter(is_final));
        next.0.retain(|(pattern, at)| !settled.iter().any(|(other, last)| other == pattern && at < last));
        next
    }

    /// The characters that lead somewhere else than [`OTHER`] does, and that one.
    fn choices(&self, patterns: &[&Pattern]) -> BTreeSet<char> {
        let choice = |&(pattern, at): &(usize, usize)| match patterns[pattern].tokens.get(at) {
            Some(Token::Char(c)) => Some(*c),
            Some(Token::AnyPart) => Some(':'),
            _ => None,
        };
        self.0.iter().filter_map(choice).chain([OTHER]).collect()
    }
}

/// For any text, one of these is matched by exactly the same patterns. The flag is false if the search was cut short.
pub(super) fn examples<'p>(all: impl Iterator<Item = &'p Pattern>) -> (Vec<String>, bool) {
    let (mut literals, mut patterns, mut known) = (BTreeSet::new(), Vec::new(), HashSet::default());
    for pattern in all {
        if pattern.tokens.is_empty() {
            literals.insert(pattern.text.as_str());
        } else if known.insert(&pattern.text) {
            patterns.push(pattern);
        }
    }
    let starts_literal = |text: &str| literals.range(text..).next().is_some_and(|literal| literal.starts_with(text));
    let mut examples = Vec::from_iter(literals.iter().map(|literal| (*literal).to_owned()));
    let (mut seen, mut kinds) = (HashSet::default(), HashSet::default());
    let mut pending = VecDeque::from([(String::new(), State::start(&patterns))]);
    let mut steps = 0;
    while steps < MAX_STEPS {
        let Some((text, state)) = pending.pop_front() else { return (examples, true) };
        for c in state.choices(&patterns) {
            steps += state.0.len() + 1;
            let (longer, next) = ([&text, &*c.encode_utf8(&mut [0; 4])].concat(), state.after(c, &patterns));
            // A text that may yet become a literal cannot stand for the others that reach its state.
            if starts_literal(&longer) || seen.insert(next.clone()) {
                pending.push_back((longer, next));
            }
        }
        let matching =
            Vec::from_iter(state.0.iter().filter(|(pattern, at)| patterns[*pattern].tokens.len() == *at).copied());
        if !literals.contains(text.as_str()) && kinds.insert(matching) {
            examples.push(text);
        }
    }
    (examples, false)
}
