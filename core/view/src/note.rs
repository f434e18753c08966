//! An outline as Markdown that fits a forge's comment.

use terragucci_model::text::{counted, grouped_digits};

use crate::markdown::{fence, fenced_line, inline, link};
use crate::outline::{Details, Line, Outline, Paragraph, Rich, Section};

const OPEN: &str = "Open the full report";
/// Room for the last line, which says what was cut.
const CLOSING: usize = 1_000;
/// Room for the line that ends a fence which was cut.
const MORE_LINES: usize = 30;
/// Each paragraph gets this many of its lines before any gets more.
const FAIR_LINES: usize = 40;

/// In UTF-16 units, which are never fewer than the characters that a forge counts.
fn size(text: &str) -> usize {
    text.encode_utf16().count()
}

/// A link whose text is our own words.
pub fn link_to(words: &'static str, url: &str) -> String {
    link(words, url)
}

/// One line of Markdown.
pub fn line(text: &Rich) -> String {
    inline(text)
}

/// Where a note says that the full report is.
pub fn link_in_note(note: &str) -> Option<&str> {
    Some(note.split_once(&format!("\n[{OPEN}]("))?.1.split_once(')')?.0)
}

/// When not all fits, this cuts by importance. `marker` is the first line, and `limit` is the most characters that
/// the forge takes.
pub fn fit(outline: &Outline, marker: &str, report_url: Option<&str>, limit: usize) -> String {
    let mut note = format!("{marker}## {}\n", inline(&outline.title));
    for lead in &outline.lead {
        note.push_str(&format!("\n{}\n", inline(lead)));
    }
    note.extend(report_url.map(|url| format!("\n{}\n", link(OPEN, url))));

    let sections = Vec::from_iter(outline.sections.iter().filter_map(for_note));
    // A folded section's heading stands in the summary too.
    let frames: usize =
        sections.iter().map(|section| size(&heading(section)) * (1 + usize::from(section.is_folded))).sum();
    let mut room = limit.saturating_sub(size(&note) + frames + CLOSING);
    let mut all: Vec<_> = sections.iter().map(|section| ShownSection { section, paragraphs: Vec::new() }).collect();
    let vital: fn(&Section) -> bool = |section| section.is_vital;
    let open: fn(&Section) -> bool = |section| !section.is_vital && !section.is_folded;
    let folded: fn(&Section) -> bool = |section| section.is_folded;
    let rounds = [
        // Each vital section gets a share before any gets the rest, so that a flood of one kind cannot push out another.
        (vital, Depth::FirstLines, 3),
        (vital, Depth::FirstLines, 1),
        (vital, Depth::Everything, 2),
        (vital, Depth::Everything, 1),
        (open, Depth::FirstLines, 1),
        (open, Depth::OpenLines, 1),
        // A folded section says something new, so it starts before a list of thousands of roots takes all the room.
        (folded, Depth::FirstLines, 3),
        (open, Depth::Everything, 1),
        (|_| true, Depth::Everything, 1),
    ];
    for (takes_part, depth, share) in rounds {
        for shown in all.iter_mut().filter(|shown| takes_part(shown.section)) {
            room -= shown.grow(depth, room / share);
        }
    }

    let shown = all.iter().filter(|shown| shown.section.is_vital || !shown.paragraphs.is_empty());
    let (folded, open): (Vec<_>, Vec<_>) = shown.partition(|shown| shown.section.is_folded);
    open.iter().for_each(|shown| shown.write(&mut note));
    if !folded.is_empty() {
        let titles = Vec::from_iter(folded.iter().map(|shown| shown.section.heading()));
        note.push_str(&format!("\n<details><summary>{}</summary>\n", titles.join(" · ")));
        folded.iter().for_each(|shown| shown.write(&mut note));
        note.push_str("\n</details>\n");
    }
    note + &closing(&all)
}

/// A section without its long lists, unless nothing else is in it.
fn for_note(section: &Section) -> Option<Section> {
    let short = |lines: &[Line]| {
        let mut kept = Vec::from_iter(lines.iter().filter(|line| !line.is_for_page).cloned());
        let more = lines.iter().filter(|line| line.is_for_page && line.sign != "#").count();
        kept.extend(
            (more > 0 && !kept.is_empty())
                .then(|| Line::new("#", format!("… {} in the full report", counted(more, "more line")))),
        );
        kept
    };
    let paragraph = |it: &Paragraph| {
        let lines = short(&it.lines);
        let details = it
            .details
            .as_ref()
            .map(|details| Details { summary: details.summary.clone(), lines: short(&details.lines) });
        (!it.is_block || !lines.is_empty()).then(|| Paragraph {
            text: it.text.clone(),
            lines,
            details,
            change: None,
            ..*it
        })
    };
    let paragraphs = Vec::from_iter(section.paragraphs.iter().filter_map(paragraph));
    (!paragraphs.is_empty()).then(|| Section { title: section.title.clone(), paragraphs, ..*section })
}

fn heading(section: &Section) -> String {
    let gap = if section.paragraphs.first().is_some_and(|paragraph| paragraph.is_block) { "" } else { "\n" };
    format!("\n### {}\n{gap}", section.heading())
}

/// How much of each paragraph a round lets in.
#[derive(Clone, Copy, PartialEq)]
enum Depth {
    FirstLines,
    OpenLines,
    Everything,
}

struct ShownSection<'a> {
    section: &'a Section,
    /// Its first paragraphs.
    paragraphs: Vec<ShownParagraph<'a>>,
}

impl ShownSection<'_> {
    fn write(&self, note: &mut String) {
        note.push_str(&heading(self.section));
        self.paragraphs.iter().for_each(|paragraph| paragraph.write(note));
    }

    /// Returns the room that it used.
    fn grow(&mut self, depth: Depth, room: usize) -> usize {
        let mut used = 0;
        for (position, paragraph) in self.section.paragraphs.iter().enumerate() {
            if position == self.paragraphs.len() {
                let new = ShownParagraph::new(paragraph, self.section.is_numbered.then_some(position + 1));
                if used + size(&new.text) > room {
                    break;
                }
                used += size(&new.text);
                self.paragraphs.push(new);
            }
            let shown = &mut self.paragraphs[position];
            used += shown.lines.grow(if depth == Depth::FirstLines { FAIR_LINES } else { usize::MAX }, room - used);
            if depth == Depth::Everything {
                used += shown.details.grow(usize::MAX, room - used);
            }
        }
        used
    }

    /// How many of the section's things the note does not show.
    fn left_out(&self) -> usize {
        let whole: usize =
            self.section.paragraphs[self.paragraphs.len()..].iter().map(|paragraph| paragraph.count).sum();
        whole + self.paragraphs.iter().flat_map(ShownParagraph::cut_lines).map(|line| line.count).sum::<usize>()
    }
}

struct ShownParagraph<'a> {
    text: String,
    lines: Fence<'a>,
    details: Fence<'a>,
}

impl<'a> ShownParagraph<'a> {
    fn new(paragraph: &'a Paragraph, number: Option<usize>) -> Self {
        let text = match inline(&paragraph.text) {
            text if text.is_empty() => text,
            text if paragraph.is_block => format!("\n{text}\n"),
            // A list that starts at another number than 1 cannot follow a fence without a blank line.
            text => number.map_or_else(
                || format!("- {text}\n"),
                |number| format!("{}{number}. {text}\n", if number > 1 { "\n" } else { "" }),
            ),
        };
        let details = match &paragraph.details {
            Some(details) => Fence::new(
                &details.lines,
                format!("\n<details><summary>{}</summary>\n", details.summary),
                "\n</details>\n\n",
            ),
            None => Fence::new(&[], String::new(), ""),
        };
        Self { text, lines: Fence::new(&paragraph.lines, String::new(), ""), details }
    }

    fn cut_lines(&self) -> impl Iterator<Item = &Line> {
        [&self.lines, &self.details].into_iter().flat_map(|fence| &fence.all[fence.shown.len()..])
    }

    fn write(&self, note: &mut String) {
        note.push_str(&self.text);
        self.lines.write(note);
        self.details.write(note);
    }
}

/// The first of some lines, in a code block.
struct Fence<'a> {
    all: &'a [Line],
    shown: Vec<String>,
    before: String,
    after: &'static str,
}

impl<'a> Fence<'a> {
    fn new(all: &'a [Line], before: String, after: &'static str) -> Self {
        Self { all, shown: Vec::new(), before, after }
    }

    /// Shows up to `most` lines, and returns the room that this used.
    fn grow(&mut self, most: usize, room: usize) -> usize {
        let mut used = 0;
        for line in self.all.iter().take(most).skip(self.shown.len()) {
            let text = fenced_line(line);
            let frame = if self.shown.is_empty() {
                size(&self.before) + self.after.len() + "\n```diff\n```\n".len() + MORE_LINES
            } else {
                0
            };
            // Backticks can make both ends of the fence longer.
            let cost = size(&text) + frame + 2 * text.matches('`').count();
            if used + cost > room {
                break;
            }
            used += cost;
            self.shown.push(text);
        }
        used
    }

    fn write(&self, note: &mut String) {
        if self.shown.is_empty() {
            return;
        }
        let fence = fence(&self.shown);
        note.extend([&self.before, "\n", &fence, "diff\n"]);
        note.extend(self.shown.iter().map(String::as_str));
        if let more @ 1.. = self.all.len() - self.shown.len() {
            note.push_str(&format!("# … {}\n", counted(more, "more line")));
        }
        note.extend([&fence, "\n", self.after]);
    }
}

fn closing(all: &[ShownSection<'_>]) -> String {
    let mut cuts = Vec::new();
    for shown in all.iter().filter(|shown| shown.left_out() > 0) {
        let (count, title) = (grouped_digits(shown.left_out() as u64), &shown.section.title);
        cuts.push(format!("{count} of the {} under “{title}”", grouped_digits(shown.section.count() as u64)));
    }
    let paragraphs = all.iter().flat_map(|shown| &shown.paragraphs);
    if let lines @ 1.. = paragraphs.flat_map(ShownParagraph::cut_lines).filter(|line| line.count == 0).count() {
        cuts.push(format!("{} of detail", counted(lines, "line")));
    }
    if cuts.is_empty() {
        return String::new();
    }
    format!(
        "\n**Cut:** this note leaves out {}. The counts are complete, and the full report has everything.\n",
        cuts.join("; ")
    )
}
