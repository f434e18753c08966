//! One offline HTML file: a static summary, the data, and the viewer that takes over where scripts run.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha2::{Digest, Sha256};
use terragucci_model::Report;
use terragucci_model::document::{REPORT_ISLAND, island_opening};
use terragucci_model::json::write_compact;
use terragucci_model::text::{counted, grouped_digits, visible};
use terragucci_view::{Line, Outline, Paragraph, Rich, Section, Span};

/// The static part shows this many paragraphs of a section that names no destroy or failure, and this many lines of
/// each.
const STATIC_PARAGRAPHS: usize = 30;
const STATIC_LINES: usize = 60;

/// The built viewer, as the three texts that a page embeds.
#[derive(Debug, Clone, Copy)]
pub struct Viewer<'a> {
    style: &'a str,
    script: &'a str,
    wasm: &'a str,
}

impl<'a> Viewer<'a> {
    /// `wasm` is the module, as `script` expects to find it.
    pub const fn new(style: &'a str, script: &'a str, wasm: &'a str) -> Self {
        Self { style, script, wasm }
    }
}

/// Writes a document as compact JSON, a part at a time.
pub type Island<'a> = &'a dyn Fn(&mut dyn FnMut(&str));

pub fn escaped(text: &str) -> String {
    visible(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// The JSON on a line of its own between its tags, so that `sed` can cut it out. It holds no `<` to end the script
/// with.
fn write_island(out: &mut dyn FnMut(&str), opening: &str, island: Island<'_>) {
    out(opening);
    out("\n");
    island(&mut |json| {
        let mut copied = 0;
        for at in memchr::memchr_iter(b'<', json.as_bytes()) {
            out(&json[copied..at]);
            out("\\u003c");
            copied = at + 1;
        }
        out(&json[copied..]);
    });
    out("\n</script>\n");
}

/// `baseline` is an older report that the page opens on a comparison with.
pub(super) fn write_page(
    outline: &Outline,
    report: &Report,
    baseline: Option<&Report>,
    viewer: &Viewer<'_>,
    out: &mut dyn FnMut(&str),
) {
    let write_report = |out: &mut dyn FnMut(&str)| write_compact(report, out);
    let write_baseline = baseline.map(|old| move |out: &mut dyn FnMut(&str)| write_compact(old, out));
    let mut islands: Vec<(_, Island<'_>)> = vec![(REPORT_ISLAND, &write_report)];
    if let Some(write) = &write_baseline {
        islands.push(("terragucci-baseline", write));
    }
    let title: String = outline
        .title
        .0
        .iter()
        .map(|span| match span {
            Span::Words(text) | Span::Code(text) => escaped(text),
            _ => String::new(),
        })
        .collect();
    let lead: String = outline.lead.iter().map(|lead| format!("<p>{}</p>", inline(lead))).collect();
    let (heading, tone) = (inline(&outline.title), outline.tone.class());
    let mut body = format!("<h1>{heading}</h1>\n<div class=\"verdict {tone}\">{lead}</div>\n");
    for section in &outline.sections {
        push_section(&mut body, section);
    }
    Frame { title: &title, body: &body, islands: &islands }.write(viewer, out);
}

/// What differs from page to page. The title and the body are HTML.
pub struct Frame<'a> {
    pub title: &'a str,
    pub body: &'a str,
    /// Each document, with its id.
    pub islands: &'a [(&'a str, Island<'a>)],
}

impl Frame<'_> {
    pub fn write(&self, Viewer { style, script, wasm }: &Viewer<'_>, out: &mut dyn FnMut(&str)) {
        let (title, script_hash) = (self.title, STANDARD.encode(Sha256::digest(script)));
        out(&format!(
            r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{script_hash}' 'wasm-unsafe-eval'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>{style}</style>
</head>
<body>
<main id="static">
"#
        ));
        out(self.body);
        out(
            "<noscript><p class=\"muted\">Scripts are blocked here. Download this file and open it to search and compare.</p></noscript>\n",
        );
        out("</main>\n<div id=\"app\"></div>\n");
        for (id, json) in self.islands {
            write_island(out, &island_opening(id), json);
        }
        let opening = "<script type=\"application/octet-stream\" id=\"terragucci-viewer\">";
        for part in [opening, wasm, "</script>\n<script>", script, "</script>\n</body>\n</html>\n"] {
            out(part);
        }
    }
}

fn inline(rich: &Rich) -> String {
    let code = |text: &String| format!("<code>{}</code>", escaped(text));
    let span = |span: &Span| match span {
        Span::Words(text) | Span::Quote(text) => escaped(text),
        Span::Strong(words) => format!("<strong>{}</strong>", escaped(words)),
        Span::Code(text) | Span::Link(text, _) => code(text),
        Span::Units(units) => Vec::from_iter(units.iter().map(code)).join(", "),
    };
    rich.0.iter().map(span).collect()
}

fn push_section(page: &mut String, section: &Section) {
    let (class, count) = (section.tone.class(), grouped_digits(section.count() as u64));
    let list = if section.is_numbered { "ol" } else { "ul" };
    page.push_str(&format!(
        "<section class=\"findings {class}\"><h2>{} <span class=\"count\">{count}</span></h2><{list}>\n",
        escaped(&section.title)
    ));
    let shown = if section.is_vital { usize::MAX } else { STATIC_PARAGRAPHS };
    for paragraph in section.paragraphs.iter().take(shown) {
        push_paragraph(page, paragraph, section.is_vital);
    }
    if let Some(more @ 1..) = section.paragraphs.len().checked_sub(shown) {
        page.push_str(&format!("<li class=\"muted\">and {more} more, which need scripts or summary.txt</li>"));
    }
    page.push_str(&format!("</{list}></section>\n"));
}

fn push_paragraph(page: &mut String, paragraph: &Paragraph, is_vital: bool) {
    page.push_str(&format!("<li>{}{}", inline(&paragraph.text), preformatted(&paragraph.lines, STATIC_LINES)));
    if let Some(details) = &paragraph.details {
        let lines = preformatted(&details.lines, if is_vital { usize::MAX } else { STATIC_LINES });
        page.push_str(&format!("<details><summary>{}</summary>{lines}</details>", escaped(&details.summary)));
    }
    page.push_str("</li>\n");
}

fn preformatted(lines: &[Line], most: usize) -> String {
    if lines.is_empty() {
        return String::new();
    }
    let mut text: String =
        lines.iter().take(most).map(|line| escaped(&format!("{} {}", line.sign, line.text)) + "\n").collect();
    if let Some(more @ 1..) = lines.len().checked_sub(most) {
        text.push_str(&format!("… {}", counted(more, "more line")));
    }
    format!("<pre>{text}</pre>")
}
