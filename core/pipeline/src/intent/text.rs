//! What the text of a pull request says is destroyed.

/// A word that speaks of a destroy or a replacement is one of these stems with one of the endings.
const STEMS: [&str; 17] = [
    "destroy",
    "destruct",
    "delet",
    "remov",
    "replac",
    "recreat",
    "re-creat",
    "rebuild",
    "rebuilt",
    "drop",
    "dropp",
    "decommission",
    "retir",
    "tear",
    "tore",
    "torn",
    "teardown",
];
const ENDINGS: [&str; 11] = ["", "e", "s", "es", "ed", "ing", "al", "ion", "ions", "ement", "ements"];

/// Before a verb, one of these says that it does not happen.
const NEGATIONS: [&str; 13] = [
    "not", "no", "never", "nothing", "none", "neither", "nor", "without", "avoid", "avoids", "prevent", "prevents",
    "instead",
];
/// How many words before its verb a negation may stand.
const NEGATION_REACH: usize = 4;
/// These say that what they are about stays.
const KEEPING: [&str; 12] = [
    "keep",
    "keeps",
    "kept",
    "retain",
    "retains",
    "retained",
    "preserve",
    "preserves",
    "preserved",
    "untouched",
    "unchanged",
    "stays",
];

/// The words that a reader sees: without Markdown escapes, emphasis by `_`, HTML comments and unticked boxes.
pub fn as_shown(markdown: &str) -> String {
    let mut parts = markdown.split("<!--");
    let start = parts.next().unwrap_or_default();
    let text = String::from_iter([start].into_iter().chain(parts.filter_map(|part| Some(part.split_once("-->")?.1))));
    let is_unticked = |line: &&str| line.trim_start().trim_start_matches(['-', '*', '+']).starts_with(" [ ]");
    // A paragraph ends a sentence, and the items of a list go on from the line before them.
    fn joined(line: &str) -> [&str; 2] {
        let is_item = ["- ", "* ", "+ "].iter().any(|mark| line.trim_start().starts_with(mark));
        [
            if line.trim().is_empty() {
                " ; "
            } else if is_item {
                " , "
            } else {
                " "
            },
            line,
        ]
    }
    let words = String::from_iter(text.lines().filter(|line| !is_unticked(line)).flat_map(joined)).replace('\\', "");
    let plain = |word: &str| {
        let marks = word.len() - word.trim_start_matches('_').len();
        let name = word.trim_end_matches(['.', ',', ';', ':']);
        name[marks..].strip_suffix(&word[..marks]).filter(|_| marks > 0).unwrap_or(word).to_owned()
    };
    Vec::from_iter(words.split_whitespace().map(plain)).join(" ")
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && !"-_'’.".contains(c))
        .map(|word| word.trim_matches(['.', '\'']))
        .filter(|word| !word.is_empty())
}

fn is_verb(word: &str) -> bool {
    STEMS.iter().filter_map(|stem| word.strip_prefix(stem)).any(|rest| ENDINGS.contains(&rest))
}

pub fn has_verb(text: &str) -> bool {
    words(text).any(is_verb)
}

/// Whether a clause admits a destroy or denies one. `None` if it speaks of neither.
fn admits(clause: &str) -> Option<bool> {
    let words: Vec<_> = words(clause).collect();
    let is_negation = |word: &&str| NEGATIONS.contains(word) || word.ends_with("n't") || word.ends_with("n’t");
    let verb = words.iter().position(|word| is_verb(word) || KEEPING.contains(word))?;
    let is_negated = words[verb.saturating_sub(NEGATION_REACH)..verb].iter().any(is_negation);
    Some(is_verb(words[verb]) != is_negated)
}

/// A text in lower case without its clauses that deny a destroy. A clause without a verb, such as an item of a list,
/// goes with the one before it, or at the start of a sentence with the one after it.
pub fn without_denials(text: &str) -> String {
    let text = text.replace(": ;", ":").replace(". ", " ; ").replace("! ", " ; ");
    let text = [" and ", " but ", " so ", ": ", " ("].iter().fold(text, |text, joint| text.replace(joint, ", "));
    let text = [" without ", " instead "].iter().fold(text, |text, joint| text.replace(joint, &format!(",{joint}")));
    let mut kept = Vec::new();
    for sentence in text.split("; ") {
        let mut is_admitted = sentence.split(", ").find_map(admits).unwrap_or(true);
        for clause in sentence.split(", ") {
            is_admitted = admits(clause).unwrap_or(is_admitted);
            kept.extend(is_admitted.then_some(clause));
        }
    }
    kept.join(" , ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_denied_destroy_is_not_admitted() {
        let cases = [
            ("This does not delete x.db", false),
            ("It won't remove x.a, x.db or x.c.", false),
            ("x.db and x.a are not replaced", false),
            ("Deletes x.a, and keeps x.db", false),
            ("Deletes x.a without destroying x.db", false),
            ("Never deletes:\n\n- x.a\n- x.db", false),
            ("Deletes x.db, with no downtime", true),
            ("No downtime. Deletes x.db", true),
            ("Does not delete x.a, but removes x.db", true),
            ("Does not delete x.a\n\nx.db goes", true),
            ("We no longer keep x.db", true),
            ("Removes x.db (it is not used)", true),
        ];
        for (text, expected) in cases {
            assert_eq!(without_denials(&as_shown(text).to_lowercase()).contains("x.db"), expected, "{text}");
        }
    }
}
