//! The ways in which roots differ by right: the parts of their paths, and where their own objects are.

use std::sync::OnceLock;

use terragucci_model::buckets::{Ids, tallied};
use terragucci_model::glob::split_variant;
use terragucci_model::schema::{Root, Scope};

use super::pattern::Depth;
use super::words::{SEPARATORS, environment_in, is_environment, is_region, region_in};

/// How many segments of a path, from either end, are dimensions.
const SEGMENTS: usize = 4;
/// Two dimensions of at most this many words are also tried together, as environment and region are.
const MAX_PAIRED_WORDS: usize = 12;
const MAX_PAIRED: usize = 3;

/// Gives each root a word, which may be empty.
pub struct Dimension {
    /// Such as `env` or `account`. Empty if it has no name of its own.
    pub name: &'static str,
    words: Ids<String>,
    ids: Vec<u32>,
}

impl Dimension {
    pub(super) fn new<W: AsRef<str>>(name: &'static str, of_roots: impl Iterator<Item = W>) -> Self {
        let mut words = Ids::<String>::default();
        let id =
            |word: W| words.get_index_of(word.as_ref()).unwrap_or_else(|| words.insert_full(word.as_ref().into()).0);
        Self { name, ids: of_roots.map(id).map(|id| id as u32).collect(), words }
    }

    /// The same for two roots if their words are. A root is given by its position.
    pub fn id(&self, root: usize) -> u32 {
        self.ids[root]
    }

    pub fn word(&self, root: usize) -> &str {
        &self.words[self.ids[root] as usize]
    }

    pub fn words(&self) -> &Ids<String> {
        &self.words
    }
}

pub struct Dimensions {
    /// Their paths.
    pub roots: Ids<String>,
    /// Those in which the roots differ, the most telling first.
    pub all: Vec<Dimension>,
    /// A note may ask for hundreds of patterns, or for none.
    pub(super) depths: OnceLock<Vec<Depth>>,
}

impl Dimensions {
    pub fn of_roots(roots: &[Root]) -> Self {
        Self::new(roots.iter().map(|root| (root.path.as_str(), root.scope.as_ref())))
    }

    pub fn new<'a>(roots: impl Iterator<Item = (&'a str, Option<&'a Scope>)>) -> Self {
        let (roots, scopes): (Vec<_>, Vec<_>) = roots.unzip();
        let of_path = |name, word: &dyn Fn(&'a str) -> Option<&'a str>| {
            Dimension::new(name, roots.iter().map(|path| word(path).unwrap_or_default()))
        };
        let of_scope = |name, word: fn(&Scope) -> &Option<String>| {
            Dimension::new(
                name,
                scopes.iter().map(|scope| scope.and_then(|it| word(it).as_deref()).unwrap_or_default()),
            )
        };
        let (environment, region) = (of_path("env", &environment_in), of_path("region", &region_in));
        let stems = (0..roots.len()).map(|at| stem(roots[at], [region.word(at), environment.word(at)]));
        let stem = Dimension::new("", stems);
        let mut candidates = vec![environment, region];
        for depth in 0..SEGMENTS {
            candidates.push(of_path("", &|path| path.rsplit(['/', '@']).nth(depth)));
            candidates.push(of_path("", &|path| path.split('/').nth(depth)));
        }
        let last_segment = |path: &'a str| path.rsplit('/').next().unwrap_or(path);
        candidates.extend([
            stem,
            // A host's role, as in `web01`, or a team's name before that of its service.
            of_path("", &|path| last_segment(path).split(|c: char| !c.is_alphabetic()).next()),
            of_path("", &|path| last_segment(path).split(SEPARATORS).nth(1)),
            of_path("", &|path| path.rsplit(SEPARATORS).next()),
            of_scope("region", |scope| &scope.region),
            of_scope("account", |scope| &scope.account),
            of_scope("project", |scope| &scope.project),
        ]);
        let mut all = Vec::<Dimension>::new();
        for candidate in candidates.into_iter().filter(|candidate| candidate.words.len() > 1) {
            let says_the_same = |known: &Dimension| {
                known.ids == candidate.ids && (candidate.name.is_empty() || known.words == candidate.words)
            };
            if !all.iter().any(says_the_same) {
                all.push(candidate);
            }
        }
        all.extend(pairs(&all));
        Self { roots: roots.into_iter().map(String::from).collect(), all, depths: OnceLock::new() }
    }

    pub fn position(&self, root: &str) -> Option<usize> {
        self.roots.get_index_of(root)
    }

    pub fn environment(&self) -> Option<&Dimension> {
        self.all.first().filter(|dimension| dimension.name == "env")
    }

    /// What a placeholder for a part of the roots' paths, such as `parent`, stands for in most of them: `env`, `region`,
    /// or `service` under a folder `services`.
    pub fn meaning_of(&self, placeholder: &str) -> Option<String> {
        const ASKED: usize = 200;
        let depth = match placeholder {
            "name" | "variant" | "folder" => 0,
            "parent" => 1,
            other => other.strip_prefix("parent")?.parse().ok()?,
        };
        let meaning = |path: &str| {
            let mut segments = path.rsplit('/').skip(depth);
            let (segment, above) = (segments.next()?, segments.next().unwrap_or_default());
            let word = match placeholder {
                "variant" => split_variant(segment)?.1,
                "folder" => split_variant(segment)?.0,
                _ => segment,
            };
            if is_environment(word) {
                Some("env")
            } else if is_region(word) {
                Some("region")
            } else if is_account(word) {
                Some("account")
            } else {
                let is_plural =
                    above.len() > 3 && above.bytes().all(|it| it.is_ascii_lowercase()) && !above.ends_with("ss");
                above.strip_suffix('s').filter(|it| {
                    is_plural && placeholder != "variant" && !it.ends_with(['u', 'i']) && !it.ends_with("ie")
                })
            }
            .map(String::from)
        };
        let asked =
            Vec::from_iter(self.roots.iter().step_by(self.roots.len().div_ceil(ASKED).max(1)).map(|it| meaning(it)));
        let meanings = tallied(asked.iter().flatten());
        meanings.into_iter().find(|(_, count)| count * 3 >= asked.len() * 2).map(|(meaning, _)| meaning.clone())
    }
}

fn is_account(word: &str) -> bool {
    word.len() == 12 && word.bytes().all(|byte| byte.is_ascii_digit())
}

/// What is left of a path without some of its words. The copies of one service have the same.
fn stem(path: &str, words: [&str; 2]) -> String {
    let mut stem = path.to_owned();
    for word in words.into_iter().filter(|word| !word.is_empty()) {
        if let Some(at) = stem.rfind(word) {
            stem.replace_range(at.saturating_sub(1)..at + word.len(), "");
        }
    }
    stem.trim_matches(SEPARATORS).into()
}

fn pairs(all: &[Dimension]) -> Vec<Dimension> {
    let small = Vec::from_iter(all.iter().filter(|it| it.words.len() <= MAX_PAIRED_WORDS).take(MAX_PAIRED));
    let mut pairs = Vec::new();
    for (position, first) in small.iter().enumerate() {
        for second in &small[position + 1..] {
            let both = (0..first.ids.len()).map(|root| [first.word(root), second.word(root)].join(" "));
            let pair = Dimension::new("", both);
            pairs.extend((pair.words.len() > first.words.len().max(second.words.len())).then_some(pair));
        }
    }
    pairs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_placeholder_is_named_for_what_it_stands_for() {
        let paths = ["services/tax/prod/eu-west-1", "services/tax/dev/us-east-1", "services/pay/qa/eu-west-1"];
        let dimensions = Dimensions::new(paths.into_iter().map(|path| (path, None)));
        let meanings = ["name", "parent", "parent2", "parent3"].map(|label| dimensions.meaning_of(label));
        assert_eq!(meanings, [Some("region"), Some("env"), Some("service"), None].map(|it| it.map(String::from)));
    }

    #[test]
    fn the_copies_of_a_service_are_found_in_flat_names() {
        let paths = ["tax-api-prod-eu-west-1", "tax-api-dev-us-east-1", "tax-prod-eu-west-1"];
        let dimensions = Dimensions::new(paths.into_iter().map(|path| (path, None)));
        assert!(dimensions.all.iter().any(|it| [0, 1, 2].map(|root| it.word(root)) == ["tax-api", "tax-api", "tax"]));
    }
}
