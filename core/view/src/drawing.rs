//! Roots as boxes in columns, with a curve to each from the roots that it reads.

pub const BOX_WIDTH: usize = 220;
pub const BOX_HEIGHT: usize = 28;
const COLUMN_STEP: usize = BOX_WIDTH + 70;
const ROW_STEP: usize = BOX_HEIGHT + 10;
const NAME_LENGTH: usize = 28;
pub const MAX_COLUMNS: usize = 8;

pub struct Figure<'a> {
    pub column: usize,
    pub name: &'a str,
    pub class: &'static str,
    pub reads: Vec<&'a String>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Drawing {
    /// The label, the class and the top left corner of each box that fits.
    pub boxes: Vec<(String, &'static str, usize, usize)>,
    /// An SVG path.
    pub curves: String,
    pub width: usize,
    pub height: usize,
}

impl Drawing {
    pub fn new(all: Vec<Figure<'_>>, max_rows: usize) -> Self {
        let (mut placed, mut rows, mut drawing) = (Vec::new(), [0; MAX_COLUMNS], Self::default());
        for it in &all {
            if let Some(row) = rows.get_mut(it.column).filter(|row| **row < max_rows) {
                placed.push((it, 1 + it.column * COLUMN_STEP, 1 + *row * ROW_STEP));
                *row += 1;
            }
        }
        level_with_readers(&mut placed);
        for &(to, x, y) in &placed {
            for (_, from_x, from_y) in
                placed.iter().filter(|from| from.1 < x && to.reads.iter().any(|read| *read == from.0.name))
            {
                let (x1, y1, y2) = (from_x + BOX_WIDTH, from_y + BOX_HEIGHT / 2, y + BOX_HEIGHT / 2);
                drawing.curves.push_str(&format!(
                    "M{x1} {y1}C{} {y1} {} {y2} {x} {y2}m-6 -4l6 4l-6 4",
                    x1 + 40,
                    x - 40
                ));
            }
            drawing.boxes.push((label(&terragucci_model::text::visible(to.name)), to.class, x, y));
            (drawing.width, drawing.height) =
                (drawing.width.max(x + BOX_WIDTH + 2), drawing.height.max(y + BOX_HEIGHT + 2));
        }
        drawing
    }
}

/// A name that fits its box. In "project: root" both parts stay, each with its end.
fn label(name: &str) -> String {
    let end = |text: &str, length: usize| {
        let skipped = text.chars().count().saturating_sub(length);
        String::from_iter((skipped > 0).then_some('…').into_iter().chain(text.chars().skip(skipped)))
    };
    let Some((project, root)) = name.split_once(": ") else { return end(name, NAME_LENGTH) };
    let room = NAME_LENGTH - ": ".len() - 1;
    let project = end(project, room.saturating_sub(root.chars().count()).max(room / 2));
    format!("{project}: {}", end(root, (room + 1).saturating_sub(project.chars().count())))
}

/// Moves each box down to the first that reads it. Boxes that stay at the top send their curves down in one bundle.
fn level_with_readers(placed: &mut [(&Figure<'_>, usize, usize)]) {
    for column in (0..MAX_COLUMNS).rev() {
        let mut free_y = 1;
        for position in 0..placed.len() {
            let figure = placed[position].0;
            if figure.column != column {
                continue;
            }
            let is_reader =
                |other: &Figure<'_>| other.column > column && other.reads.iter().any(|read| *read == figure.name);
            let first_reader_y = placed.iter().filter(|(other, ..)| is_reader(other)).map(|(.., y)| *y).min();
            placed[position].2 = first_reader_y.unwrap_or(0).max(free_y);
            free_y = placed[position].2 + ROW_STEP;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_label_keeps_its_project() {
        assert_eq!(label("network: envs/production/eu-west-1/vpc"), "network: …ction/eu-west-1/vpc");
        assert_eq!(
            label("example.com/acme/the-network: envs/production/eu-west-1/vpc"),
            "…/the-network: …eu-west-1/vpc"
        );
    }

    #[test]
    fn a_box_is_level_with_its_first_reader_and_covers_no_other() {
        let [a, b] = ["a", "b"].map(String::from);
        let all = [
            (0, "a", None),
            (0, "b", None),
            (0, "c", None),
            (1, "x", Some(&a)),
            (1, "y", Some(&a)),
            (1, "z", Some(&b)),
        ];
        let figures = all.map(|(column, name, read)| Figure { column, name, class: "", reads: Vec::from_iter(read) });
        let rows = Vec::from_iter(Drawing::new(figures.into(), 10).boxes.iter().map(|(.., y)| y / ROW_STEP));
        assert_eq!(rows, [0, 2, 3, 0, 1, 2]);
    }
}
