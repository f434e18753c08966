//! The parts that stand above the note in its comment, and that are edited without it.

use crate::gate::{Comment, marker_line};

/// In the order in which they stand.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Apply,
    Stale,
    Approval,
    Precedent,
    Overlap,
}

impl Part {
    const ALL: [Self; 5] = [Self::Apply, Self::Stale, Self::Approval, Self::Precedent, Self::Overlap];

    fn ends(self) -> [String; 2] {
        ["begin", "end"].map(|word| format!("<!-- terragucci:{word} {self:?} -->\n"))
    }
}

const RULE: &str = "<!-- terragucci:note -->\n\n---\n\n";

pub fn part_of(body: &str, part: Part) -> Option<&str> {
    let [begin, end] = part.ends();
    Some(body.split_once(&begin)?.1.split_once(&end)?.0.trim())
}

/// The comment's text with one part replaced. An empty `text` takes it out.
pub fn with_part(comment: &Comment, part: Part, text: &str) -> String {
    let body = comment.body.replace("\r\n", "\n");
    let mut top = String::new();
    for each in Part::ALL {
        let (own, [begin, end]) =
            (if each == part { text.trim() } else { part_of(&body, each).unwrap_or_default() }, each.ends());
        top.extend((!own.is_empty()).then(|| format!("{begin}\n{own}\n\n{end}")));
    }
    let note = body.split_once(RULE).map_or(body.as_str(), |(_, note)| note).trim_end();
    // The edit moves the comment's time, which reviews are held against.
    let stamp =
        comment.noted_at().filter(|_| !note.contains("<!-- terragucci:noted ")).map(|time| marker_line("noted", &time));
    format!("{top}{}{note}\n{}", if top.is_empty() { "" } else { RULE }, stamp.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_keep_their_order_and_the_time_of_the_note() {
        let [noted, later] = ["2026-01-01T00:00:00Z", "2026-02-02T00:00:00Z"].map(|time| time.parse().ok());
        let mut comment = Comment { body: "## note\n".into(), at: noted, ..Comment::default() };
        for (part, text) in [
            (Part::Overlap, "overlap"),
            (Part::Stale, "stale"),
            (Part::Apply, "waits"),
            (Part::Apply, "applied"),
            (Part::Stale, ""),
        ] {
            comment = Comment { body: with_part(&comment, part, text), at: later, ..comment };
        }
        let visible = Vec::from_iter(comment.body.lines().filter(|line| !line.is_empty() && !line.starts_with("<!--")));
        assert_eq!(visible, ["applied", "overlap", "---", "## note"]);
        assert_eq!(comment.noted_at(), noted);
    }
}
