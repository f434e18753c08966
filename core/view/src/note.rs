//! An outline as Markdown that fits a forge's comment.

use terragucci_model::text::{counted, grouped_digits};

use crate::markdown::{fenced, inline, link};
use crate::outline::{Line, Outline, Paragraph, Section};

const OPEN: &str = "Open the full report";
/// Room for the last line, which says what was cut.
const CLOSING: usize = 1_200;
/// No one reads more lines of one diff in a comment.
const DETAIL_LINES: usize = 400;

/// In UTF-16 units, which are never fewer than the characters that a forge counts.
fn size(text: &str) -> usize {
    text.encode_utf16().count()
}

/// Where a note says that the full report is.
pub fn link_in_note(note: &str) -> Option<&str> {
    Some(note.split_once(&format!("\n[{OPEN}]("))?.1.split_once(')')?.0)
}

/// What the note shows of one section.
struct Shown<'a> {
    section: &'a Section,
    /// The text and the detail of its first paragraphs.
    paragraphs: Vec<(String, String)>,
    /// How many of those lost lines of their detail.
    shortened: usize,
}

/// Names go in first, then details, so that a cut takes details before names. `marker` is the first line, and
/// `limit` is the most characters that the forge takes.
pub fn fit(outline: &Outline, marker: &str, report_url: Option<&str>, limit: usize) -> String {
    let mut note = format!("{marker}## {}\n", inline(&outline.title, None));
    for lead in &outline.lead {
        note.push_str(&format!("\n{}\n", inline(lead, report_url)));
    }
    note.extend(report_url.map(|url| format!("\n{}\n", link(OPEN, url))));

    let titles: usize = outline.sections.iter().map(|section| size(&title(section))).sum();
    let mut room = limit.saturating_sub(size(&note) + titles + CLOSING);
    let mut all: Vec<_> =
        outline.sections.iter().map(|section| Shown { section, paragraphs: Vec::new(), shortened: 0 }).collect();
    // Each kind of name gets a share before any gets the rest, so that a flood of failures cannot push out the destroys.
    for (vital, share) in [(true, 3), (true, 1), (false, 3)] {
        for shown in all.iter_mut().filter(|shown| shown.section.is_vital == vital) {
            room -= shown.add_names(room / share, report_url);
        }
    }
    for shown in all.iter_mut() {
        room -= shown.add_details(room);
    }
    for shown in &mut all {
        let count = shown.paragraphs.len();
        room -= shown.add_names(room, report_url);
        shown.shortened +=
            shown.section.paragraphs[count..shown.paragraphs.len()].iter().filter(|p| !p.detail.is_empty()).count();
    }

    for shown in all.iter().filter(|shown| shown.section.is_vital || !shown.paragraphs.is_empty()) {
        note.push_str(&title(shown.section));
        for (text, detail) in &shown.paragraphs {
            note.extend([text.as_str(), detail]);
        }
    }
    note + &closing(&all)
}

fn title(section: &Section) -> String {
    let is_list = section.paragraphs.first().is_some_and(|paragraph| paragraph.heading.is_none());
    if is_list {
        format!("\n### {} ({})\n\n", section.title, grouped_digits(section.count() as u64))
    } else {
        format!("\n### {}\n", section.title)
    }
}

impl Shown<'_> {
    /// Returns the room that it used.
    fn add_names(&mut self, room: usize, report_url: Option<&str>) -> usize {
        let mut used = 0;
        for paragraph in &self.section.paragraphs[self.paragraphs.len()..] {
            let text = inline(&paragraph.text, report_url);
            let text = match &paragraph.heading {
                Some(heading) if text.is_empty() => format!("\n#### {}\n", inline(heading, None)),
                Some(heading) => format!("\n#### {}\n\n{text}\n", inline(heading, None)),
                None => format!("- {text}\n"),
            };
            if used + size(&text) > room {
                break;
            }
            used += size(&text);
            self.paragraphs.push((text, String::new()));
        }
        used
    }

    fn add_details(&mut self, room: usize) -> usize {
        let mut used = 0;
        let with_detail =
            self.section.paragraphs.iter().zip(&mut self.paragraphs).filter(|(source, _)| !source.detail.is_empty());
        for (source, (_, shown)) in with_detail {
            // Halving finds a length that fits, and leaves room for the diffs that follow.
            let lengths = std::iter::successors(Some(DETAIL_LINES.min(source.detail.len())), |lines| {
                (*lines > 4).then_some(lines / 2)
            });
            let mut fitting =
                lengths.map(|lines| (lines, detail(source, lines))).filter(|(_, text)| size(text) <= (room - used) / 2);
            let (lines, text) = fitting.next().unwrap_or_default();
            self.shortened += usize::from(lines < source.detail.len());
            used += size(&text);
            *shown = text;
        }
        used
    }
}

fn detail(paragraph: &Paragraph, count: usize) -> String {
    let mut lines = paragraph.detail[..count].to_vec();
    let more = paragraph.detail.len() - count;
    if more > 0 {
        lines.push(Line { sign: "#", text: format!("… {}", counted(more, "more line")) });
    }
    if paragraph.heading.is_some() { format!("\n{}", fenced(&lines, "")) } else { fenced(&lines, "  ") }
}

fn closing(all: &[Shown<'_>]) -> String {
    let left_out = |shown: &Shown<'_>| {
        let count: usize =
            shown.section.paragraphs[shown.paragraphs.len()..].iter().map(|paragraph| paragraph.count).sum();
        let total = grouped_digits(shown.section.count() as u64);
        (count > 0).then(|| format!("{} of the {total} under “{}”", grouped_digits(count as u64), shown.section.title))
    };
    let mut cuts: Vec<_> = all.iter().filter_map(left_out).collect();
    let shortened: usize = all.iter().map(|shown| shown.shortened).sum();
    if shortened > 0 {
        cuts.push(format!("some or all lines of {}", counted(shortened, "diff")));
    }
    if cuts.is_empty() {
        return String::new();
    }
    format!(
        "\n**Cut:** this note leaves out {}. The counts are complete, and the full report has everything.\n",
        cuts.join("; ")
    )
}
