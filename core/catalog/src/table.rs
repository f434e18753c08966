//! The syntax of the data files: a row on each line, `|` between its columns, and commas between a column's items.
//! Lines that start with `#` are comments.

use std::str::{FromStr, Split};

use wildmatch::WildMatch;

/// The columns of one row, read from left to right. Those that are left out at its end are empty.
pub(crate) struct Row(Split<'static, char>);

pub(crate) fn rows<T>(file: &'static str, read: impl Fn(&mut Row) -> T) -> Vec<T> {
    let lines = file.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.map(|line| read(&mut Row(line.split('|')))).collect()
}

/// For a file of `LABEL | ITEMS`: the items of each of the `count` labels, by the label's `position`.
pub(crate) fn by_label<L: FromStr>(
    file: &'static str,
    count: usize,
    position: fn(L) -> usize,
) -> Vec<Vec<&'static str>> {
    let mut all = vec![Vec::new(); count];
    for (label, items) in rows(file, |row| (row.label(), row.list())) {
        all[position(label)].extend(items);
    }
    all
}

impl Row {
    pub fn text(&mut self) -> &'static str {
        self.0.next().unwrap_or_default().trim()
    }

    pub fn list(&mut self) -> Vec<&'static str> {
        self.text().split(',').map(str::trim).filter(|item| !item.is_empty()).collect()
    }

    pub fn patterns(&mut self) -> Patterns {
        Patterns::new(self.list())
    }

    pub fn label<L: FromStr>(&mut self) -> L {
        parsed(self.text())
    }

    pub fn labels<L: FromStr>(&mut self) -> Vec<L> {
        self.list().into_iter().map(parsed).collect()
    }
}

/// The files are compiled in and the tests read every row, so no input can reach this panic.
fn parsed<L: FromStr>(label: &str) -> L {
    label.parse().unwrap_or_else(|_| panic!("the catalog has an unknown label: {label}"))
}

/// Names in which a `*` stands for any text.
pub struct Patterns {
    pub written: Vec<&'static str>,
    with_wildcard: Vec<WildMatch>,
}

impl Patterns {
    pub(crate) fn new(written: Vec<&'static str>) -> Self {
        let with_wildcard = written.iter().filter(|name| name.contains('*')).map(|name| WildMatch::new(name)).collect();
        Self { written, with_wildcard }
    }

    pub fn matches(&self, name: &str) -> bool {
        self.written.contains(&name) || self.with_wildcard.iter().any(|pattern| pattern.matches(name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_has_lists_in_columns_and_may_stop_early() {
        let read = rows("# a | b\n\na_*, b |  | User Access, c\nd", |row| (row.patterns(), row.text(), row.list()));
        assert!(read[0].0.matches("a_x") && read[0].0.matches("b") && !read[0].0.matches("bb"));
        assert_eq!((read[0].1, &read[0].2[..]), ("", &["User Access", "c"][..]));
        assert!(read.len() == 2 && read[1].2.is_empty());
    }
}
