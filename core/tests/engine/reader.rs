//! An outline read as a reviewer reads it: by its words alone. The seed is fixed, so a failure repeats.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use terragucci_analysis::index::ReportIndex;
use terragucci_view::{Line, Outline, Paragraph, Span, report_outline};
use wildmatch::WildMatch;

use crate::support::*;

const TEAMS: [&str; 9] = ["auth", "cart", "feed", "mail", "risk", "ship", "tax", "chat", "maps"];
const ENVIRONMENTS: [&str; 3] = ["dev", "staging", "prod"];

/// A root, an address, and what happens there: `path: old → new`, `path: new`, `create` or `destroy`.
type Fact = (String, String, String);
type Roots = BTreeSet<String>;

/// How one value, or the reach of one change, varies over the roots.
#[derive(Debug, Clone)]
struct Variation {
    by: u8,
    /// Positions of the roots that depart from it.
    odd: Vec<usize>,
}

impl Variation {
    fn choice(&self, team: usize, environment: usize) -> usize {
        let position = team * ENVIRONMENTS.len() + environment;
        let usual =
            [0, environment, usize::from(environment == 2), team % 2, team, position * 7 % 3][usize::from(self.by % 6)];
        usual + usize::from(self.odd.contains(&position))
    }

    fn value(&self, team: usize, environment: usize, base: usize) -> Value {
        match (self.by, self.choice(team, environment)) {
            (6, choice) => json!(format!("{}-{}-v{}", TEAMS[team], ENVIRONMENTS[environment], base + choice)),
            (_, choice) => json!(base + choice),
        }
    }
}

fn variation() -> impl Strategy<Value = Variation> {
    (0..7u8, prop::collection::vec(0..27usize, 0..3)).prop_map(|(by, odd)| Variation { by, odd })
}

/// The plans of an estate, and the facts in them.
fn estate() -> impl Strategy<Value = (Vec<(String, Value)>, Vec<Fact>)> {
    let edits = prop::collection::vec((0..5usize, variation(), variation(), variation()), 1..6);
    (1..=TEAMS.len(), 0..3usize, edits).prop_map(|(teams, layout, edits)| {
        let (mut plans, mut facts) = (Vec::new(), Vec::new());
        for (team, environment) in (0..teams).flat_map(|team| (0..ENVIRONMENTS.len()).map(move |it| (team, it))) {
            let (name, word) = (TEAMS[team], ENVIRONMENTS[environment]);
            let root =
                [format!("apps/{name}/{word}"), format!("{word}/{name}"), format!("{name}@{word}")][layout].clone();
            let (mut changes, mut updates) = (Vec::new(), BTreeMap::<_, (Value, Value)>::new());
            for (number, (kind, reach, old, new)) in edits.iter().enumerate() {
                if reach.choice(team, environment) == 1 {
                    continue;
                }
                let (path, new) = (format!("v{number}"), new.value(team, environment, 200));
                let mut fact = |address: &str, what: String| facts.push((root.clone(), address.into(), what));
                match kind {
                    0 => {
                        let address = format!("x_gone.all[{number}]");
                        fact(&address, "destroy".into());
                        changes.push(delete(&address));
                    }
                    1 => {
                        let address = format!("x_new{number}.this");
                        fact(&address, "create".into());
                        fact(&address, format!("{path}: {new}"));
                        changes.push(create(&address, json!({&path: new})));
                    }
                    _ => {
                        let (address, old) = (format!("x_kept{}.this", kind % 2), old.value(team, environment, 100));
                        fact(&address, format!("{path}: {old} → {new}"));
                        let (before, after) = updates.entry(address).or_default();
                        (before[&path], after[&path]) = (old, new);
                    }
                }
            }
            changes.extend(updates.into_iter().map(|(address, (before, after))| update(&address, before, after)));
            plans.push((root, plan(changes)));
        }
        (plans, facts)
    })
}

fn number_before(text: &str, words: &str) -> Option<usize> {
    text.split_once(words)?.0.rsplit(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// A root's own path, a pattern, or one word of a path.
fn is_meant(name: &str, root: &str) -> bool {
    if let Some((start, (choices, end))) =
        name.split_once('{').and_then(|(start, rest)| Some((start, rest.split_once('}')?)))
    {
        return choices.split(',').any(|choice| is_meant(&format!("{start}{choice}{end}"), root));
    }
    let has_word = |word: &str| root.split(['/', '@']).any(|own| own == word);
    let matches = name.split('/').count() == root.split('/').count()
        && name.split('/').zip(root.split('/')).all(|(glob, own)| WildMatch::new(glob).matches(own));
    matches || name.split(' ').all(has_word)
}

struct Reader {
    all: Roots,
    facts: Vec<Fact>,
    /// The values that a line has only "but see above", and the lines that say who gets what.
    excepted: Vec<Fact>,
    folded: Vec<String>,
}

impl Reader {
    /// The roots that some words name. Their count must be right.
    fn roots(&self, words: &str) -> Roots {
        let names = words.split(" (").next().unwrap();
        let listed = |names: &str| -> Roots {
            let (meant, except) = names.split_once(" but not ").unwrap_or((names, "-"));
            let has =
                |names: &str, root: &str| names.replace(" and ", ", ").split(", ").any(|name| is_meant(name, root));
            self.all.iter().filter(|root| has(meant, root) && !has(except, root)).cloned().collect()
        };
        let roots = match names.strip_prefix("all but ") {
            Some(others) => &self.all - &listed(others),
            None if names.starts_with("all ") => self.all.clone(),
            None if names.contains(", such as ") => {
                self.folded.iter().filter(|line| self.all.contains(*line)).cloned().collect()
            }
            None => listed(names),
        };
        assert_eq!(number_before(words, " roots").unwrap_or(roots.len()), roots.len(), "{words}");
        roots
    }

    /// What one side of a line is in a root: a value, a table, or a count of the values that are listed apart.
    fn side(&self, text: &str, name: &str, root: &str) -> String {
        let is_apart = text.contains('×') || text.contains(" values");
        let apart = self.folded.iter().filter_map(|line| line.strip_prefix(&format!("{name}: ")));
        let rows = if is_apart { Vec::from_iter(apart) } else { text.split(" | ").collect() };
        let rows = Vec::from_iter(rows.iter().map(|row| {
            row.split_once(" (").map_or((*row, "others"), |(value, whose)| (value, &whose[..whose.len() - 1]))
        }));
        let is_own = |whose: &str| whose != "others" && self.roots(whose.split(" x_").next().unwrap()).contains(root);
        let own = Vec::from_iter(rows.iter().filter(|(_, whose)| is_own(whose)));
        assert!(own.len() <= 1, "{root} has two values in {text}");
        let value =
            own.first().copied().or(rows.iter().find(|(_, whose)| *whose == "others")).map_or("none", |row| row.0);
        let word = |words: &[&str]| words.iter().find(|word| is_meant(word, root)).unwrap().to_string();
        let value = ["‹env›", "‹variant›"]
            .iter()
            .fold(value.to_owned(), |value, label| value.replace(label, &word(&ENVIRONMENTS)));
        ["‹name›", "‹parent›", "‹folder›", "‹app›"]
            .iter()
            .fold(value, |value, label| value.replace(label, &word(&TEAMS)))
    }

    fn value(&mut self, line: &str, address: &str, roots: &Roots) {
        let is_excepted = line.contains("but see above");
        let line = line.replace(" (but see above)", "").replace("  # but see above", "");
        let (path, sides) = line.trim().split_once(": ").unwrap();
        for root in roots {
            let said = match sides.split_once(" → ") {
                Some((old, new)) => {
                    format!("{} → {}", self.side(old, &format!("{path} was"), root), self.side(new, path, root))
                }
                None => self.side(sides, path, root),
            };
            let fact = (root.clone(), address.to_owned(), format!("{path}: {said}"));
            if is_excepted { self.excepted.push(fact) } else { self.facts.push(fact) }
        }
    }

    fn object(&mut self, what: &str, address: &str, roots: &Roots) {
        self.facts.extend(roots.iter().map(|root| (root.clone(), address.into(), what.into())));
    }

    /// Reads a diff, and returns how many edits it has. `address` is that of the last head.
    fn diff(&mut self, lines: &[Line], address: &mut String, mut roots: Roots) -> usize {
        let (mut edits, mut is_in_new_object) = (0, false);
        for line in lines {
            if line.sign == "#" {
                roots = self.roots(line.text.trim_start_matches("in ").trim_end_matches(", the same resource"));
            } else if line.text.starts_with(' ') {
                self.value(&line.text, address, &roots);
                edits += usize::from(!is_in_new_object);
            } else if let Some((root, own)) = line.text.split_once("  ").filter(|_| line.sign == "-") {
                self.object("destroy", own, &Roots::from([root.into()]));
            } else {
                address.clone_from(&line.text);
                is_in_new_object = line.sign == "+" && line.count > 0;
                if is_in_new_object {
                    self.object("create", address, &roots);
                    edits += 1;
                }
            }
        }
        edits
    }

    fn item(&mut self, item: &Paragraph) {
        let folded = item.details.iter().flat_map(|details| &details.lines);
        self.folded = folded.clone().map(|line| line.text.split("  ").next().unwrap().to_owned()).collect();
        let text = item.text.plain();
        let (start, rest) = text.split_once(": ").unwrap_or((text.trim_end_matches(':'), ""));
        let roots = self.roots(start.split_once(" in ").or(start.split_once(" between ")).unwrap().1);
        if start.starts_with("Destroyed") && !rest.contains(" objects of ") {
            for part in rest
                .split(" is destroyed")
                .next()
                .unwrap()
                .split(" are destroyed")
                .next()
                .unwrap()
                .split("x_gone")
                .skip(1)
            {
                let (key, only) = part
                    .trim_end_matches(", ")
                    .split_once(" (only in ")
                    .map_or((part.trim_end_matches(", "), None), |(key, only)| (key, Some(only)));
                let address = format!("x_gone{key}");
                let of_address = folded.clone().filter(|line| line.text.ends_with(&address));
                self.folded = of_address.map(|line| line.text.split("  ").next().unwrap().to_owned()).collect();
                self.object(
                    "destroy",
                    &address,
                    &only.map_or(roots.clone(), |only| self.roots(&only[..only.len() - 1])),
                );
            }
        } else if start.starts_with("Destroyed") {
            self.diff(
                &Vec::from_iter(folded.filter(|line| line.sign == "-").cloned()),
                &mut String::new(),
                roots.clone(),
            );
        }
        let mut address = rest.split(' ').next().unwrap().to_owned();
        if rest.starts_with(&format!("{address} is created")) && !rest.contains("is created with") {
            self.object("create", &address, &roots);
        }
        for pair in item.text.0.windows(2) {
            if let [Span::Words(verb), Span::Code(value)] = pair
                && [" gets ", " and gets "].contains(&verb.as_str())
                && value.contains(": ")
            {
                self.value(value, &address, &roots);
            }
        }
        // In an item, a new object's head is followed by all its values or by the odd one.
        self.diff(&item.lines, &mut address, roots);
    }

    fn read(outline: &Outline, all: Roots) -> Vec<Fact> {
        let mut reader = Self { all, facts: Vec::new(), excepted: Vec::new(), folded: Vec::new() };
        let place = |paragraph: &Paragraph| {
            let text = paragraph.text.plain().replace(", the same resource", "");
            let end = [" (paths", "; paths", " (‹", "; ‹", ":"].iter().filter_map(|end| text.find(end)).min().unwrap();
            text["In ".len()..end].trim_end_matches(')').to_owned()
        };
        let apart = Vec::from_iter(
            outline.sections.iter().filter(|it| it.title == "Who gets what").flat_map(|it| &it.paragraphs),
        );
        for section in outline.sections.iter().filter(|section| !section.is_folded) {
            if section.is_numbered {
                section.paragraphs.iter().for_each(|item| reader.item(item));
                assert_eq!(number_before(&outline.lead[0].plain(), " thing"), Some(section.paragraphs.len()));
                continue;
            }
            let (mut address, mut edits) = (String::new(), 0);
            for paragraph in &section.paragraphs {
                let own = apart.iter().filter(|it| place(it) == place(paragraph)).flat_map(|it| &it.lines);
                reader.folded = own.map(|line| line.text.clone()).collect();
                edits += reader.diff(&paragraph.lines, &mut address, reader.roots(&place(paragraph)));
            }
            assert_eq!(section.heading(), format!("{} ({edits})", section.title));
        }
        let path = |fact: &Fact| (fact.0.clone(), fact.1.clone(), fact.2.split(':').next().unwrap().to_owned());
        let above = BTreeSet::from_iter(reader.facts.iter().map(path));
        reader.facts.extend(reader.excepted.into_iter().filter(|fact| !above.contains(&path(fact))));
        reader.facts
    }
}

proptest! {
    #![proptest_config(Config { cases: 400, rng_seed: RngSeed::Fixed(31), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_lines_give_exactly_the_changes_each_once_and_every_count_is_what_it_opens((plans, facts) in estate()) {
        let all = Roots::from_iter(plans.iter().map(|(root, _)| root.clone()));
        let run = Run::of(plans);
        let (outline, shown) = (report_outline(&ReportIndex::new(&run.report)), run.show(""));
        let read = std::panic::catch_unwind(|| Reader::read(&outline, all.clone())).unwrap_or_else(|_| panic!("{shown}"));
        let (read, facts) = (sorted(read), sorted(facts));
        let differing = Vec::from_iter(read.iter().filter(|it| !facts.contains(it)).chain(facts.iter().filter(|it| !read.contains(it))).take(6));
        prop_assert!(read == facts, "{differing:?} in\n{shown}");

        let headline = outline.lead[0].plain();
        prop_assert_eq!(number_before(&headline, " roots"), Some(all.len()));
        for (words, start) in [(" to create", "x_new"), (" to update", "x_kept"), (" to destroy", "x_gone")] {
            let objects = BTreeSet::from_iter(read.iter().filter(|fact| fact.1.starts_with(start)).map(|fact| (&fact.0, &fact.1)));
            prop_assert_eq!(number_before(&headline, words).unwrap_or(0), objects.len());
        }
    }
}
