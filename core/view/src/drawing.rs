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
            let name = terragucci_model::text::visible(to.name);
            let skipped = name.chars().count().saturating_sub(NAME_LENGTH);
            let label = (skipped > 0).then_some('…').into_iter().chain(name.chars().skip(skipped)).collect();
            drawing.boxes.push((label, to.class, x, y));
            (drawing.width, drawing.height) =
                (drawing.width.max(x + BOX_WIDTH + 2), drawing.height.max(y + BOX_HEIGHT + 2));
        }
        drawing
    }
}
