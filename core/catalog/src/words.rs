//! Names as words, and the phrases that find them. `data/settings.txt` has the syntax.

/// A name as `_its_word_`, in lower case and without plurals.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Words {
    text: String,
    starts: u128,
}

/// One bit for the first two letters of each word. A text that holds another has all of its bits, which rules out
/// nearly all of the catalog's phrases without comparing them.
fn word_starts(text: &str) -> u128 {
    let starts = text.as_bytes().windows(3).filter(|start| start[0] == b'_');
    starts.fold(0, |bits, start| bits | 1 << ((u32::from(start[1]) * 37 + u32::from(start[2])) % u128::BITS))
}

impl Words {
    fn new(text: String) -> Self {
        Self { starts: word_starts(&text), text }
    }

    /// Cuts at every sign, and where a capital follows a small letter.
    pub fn of(name: &str) -> Self {
        let (mut words, mut start, bytes) = (String::from("_"), 0, name.as_bytes());
        for end in 0..=bytes.len() {
            let is_sign = bytes.get(end).is_none_or(|byte| !byte.is_ascii_alphanumeric());
            if is_sign || (end > start && bytes[end].is_ascii_uppercase() && bytes[end - 1].is_ascii_lowercase()) {
                if end > start {
                    words.extend([&singular(name[start..end].to_ascii_lowercase()), "_"]);
                }
                start = end + usize::from(is_sign);
            }
        }
        Self::new(words)
    }

    pub fn then(&self, rest: &Self) -> Self {
        Self::new([&self.text, &rest.text[1..]].concat())
    }

    pub fn each(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.text.split('_').filter(|word| !word.is_empty())
    }
}

fn singular(mut word: String) -> String {
    if word.len() > 4 && word.ends_with("ies") {
        word.replace_range(word.len() - 3.., "y");
    } else if ["sses", "xes", "iases"].iter().any(|end| word.ends_with(end)) {
        word.truncate(word.len() - 2);
    } else if word.ends_with('s')
        && !["ss", "us", "is", "ias", "https"].iter().any(|end| word.ends_with(end))
        && (word.len() > 3 || word == "ids" || word == "ips")
    {
        word.pop();
    }
    word
}

/// Words that must stand together, as they would be in [`Words`].
struct Run {
    text: String,
    is_at_start: bool,
    is_at_end: bool,
}

impl Run {
    fn parse(written: &str) -> Self {
        let mut text = Words::of(written).text;
        if written.ends_with('*') {
            text.pop();
        }
        Self { text, is_at_start: written.starts_with('^'), is_at_end: written.ends_with('$') }
    }

    /// Where it ends in `words`, if it is there.
    fn end_in(&self, words: &Words) -> Option<usize> {
        let words = words.text.as_str();
        let start = match (self.is_at_start, self.is_at_end) {
            (true, true) => (words == self.text).then_some(0),
            (true, false) => words.starts_with(&self.text).then_some(0),
            (false, true) => words.strip_suffix(&self.text).map(str::len),
            (false, false) => words.contains(&self.text).then(|| words.rfind(&self.text)).flatten(),
        };
        start.map(|start| start + self.text.len())
    }
}

pub struct Phrases {
    pub written: Vec<&'static str>,
    parsed: Vec<Vec<Run>>,
    /// The [`word_starts`] of each phrase, side by side so that a scan stays in the cache.
    starts: Vec<u128>,
}

impl Phrases {
    pub(crate) fn new(written: Vec<&'static str>) -> Self {
        let parsed: Vec<Vec<Run>> = written.iter().map(|phrase| phrase.split('+').map(Run::parse).collect()).collect();
        let starts = parsed.iter().map(|runs| runs.iter().fold(0, |bits, run| bits | word_starts(&run.text))).collect();
        Self { written, parsed, starts }
    }

    /// The phrases that may be in `words`.
    fn candidates(&self, words: &Words) -> impl Iterator<Item = &Vec<Run>> {
        let lacking = !words.starts;
        self.starts.iter().zip(&self.parsed).filter(move |(starts, _)| *starts & lacking == 0).map(|(_, runs)| runs)
    }

    pub fn are_in(&self, words: &Words) -> bool {
        self.candidates(words).any(|runs| runs.iter().all(|run| run.end_in(words).is_some()))
    }

    /// Of the phrase that ends last in `words`, and of those the longest: where it ends, and its length.
    pub(crate) fn last_in(&self, words: &Words) -> Option<(usize, usize)> {
        let found = |runs: &Vec<Run>| {
            runs.iter()
                .try_fold((0, 0), |(end, length), run| Some((run.end_in(words)?.max(end), length + run.text.len())))
        };
        self.candidates(words).filter_map(found).max()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phrase_finds_whole_words_in_any_spelling() {
        let finds = |phrase, name| Phrases::new(vec![phrase]).are_in(&Words::of(name));
        assert!(finds("replica_count", "worker.replicaCount") && finds("policy$", "ACCESS-POLICIES"));
        assert!(finds("address+max", "max_ip_addresses") && finds("^encrypt*", "encryption_mode"));
        assert!(!finds("port", "support") && !finds("^port", "from_port") && !finds("port$", "port_name"));
    }
}
