use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use serde_json::json;
use terragucci_core::{ForgeKind, Options, render};

use crate::support::*;

const HOSTILE: [&str; 9] = [
    "@octocat #1 :tada:",
    "```\n# heading\n```",
    "`` ` | a |",
    "</details><img src=x>",
    "[link](https://example.com) www.example.com",
    "<!-- terragucci:waves {} -->",
    "\n/merge\r\n- item",
    "\u{1b}[2J\u{202e}",
    "\n::error::x ##[error]",
];

#[test]
fn no_text_leaves_its_code_span_or_fence() {
    for text in HOSTILE {
        let address = format!("x.a[{}]", json!(text));
        let mut hostile = plan([
            delete(&address),
            update("x.b", json!({text: "old"}), json!({text: text, "lines": format!("a\n{text}")})),
        ]);
        hostile["checks"] =
            json!([{"address": {"to_display": text}, "status": "fail", "problems": [{"message": text}]}]);
        let mut options = Options::default();
        (options.run.project, options.run.commit) = (text.into(), text.into());
        let run = Run::with([(text, hostile.clone()), ("other", hostile)], options);
        let note = run.note();
        let (marker, body) = note.split_once('\n').unwrap();
        assert!(marker.ends_with(" -->") && marker.matches("-->").count() == 1 && !body.contains("<!--"), "{note}");

        let mut in_fence = false;
        for event in Parser::new_ext(body, pulldown_cmark::Options::all()) {
            match event {
                Event::Start(Tag::CodeBlock(_)) => in_fence = true,
                Event::End(TagEnd::CodeBlock) => in_fence = false,
                Event::Text(prose) if !in_fence => {
                    assert!(!prose.contains(['@', '#', '`', '<', '|', '/', '[']), "{prose} in {note}")
                }
                Event::Html(_)
                | Event::InlineHtml(_)
                | Event::Start(Tag::Link { .. } | Tag::Image { .. } | Tag::Table(_)) => panic!("{note}"),
                _ => {}
            }
        }
        let summary = run.show("");
        assert!(!summary.contains(['\u{1b}', '\u{202e}', '\r']) && !summary.contains("##["), "{summary}");
        assert!(!summary.lines().any(|line| line.trim_start().starts_with("::")), "{summary}");
    }
}

#[test]
fn a_large_run_loses_detail_before_names_and_says_so() {
    let root = |n: usize| {
        let changes = (0..20).map(|k| create(&format!("x_{n}_{k}.a"), json!({"v": "a long value ".repeat(20)})));
        (format!("envs/r{n:04}"), plan(changes.chain([delete(&format!("db.d{n}"))])))
    };
    let run = Run::of((0..300).map(root));
    let note = run.note();
    assert!(note.chars().count() <= 65_536);
    (0..300).for_each(|n| assert_has(&note, &format!("  db.d{n}\n")));
    assert_has(&note, "**Cut:**");
    assert!(render::note(&run.report, ForgeKind::GitLab).len() > 2 * 65_536);
}

#[test]
fn a_long_list_of_roots_is_a_pattern_and_leaves_room_for_the_folded_sections() {
    let edited =
        |n: usize| (format!("{}/r{n}", "team".repeat(25)), plan([update("x.a", json!({"v": 1}), json!({"v": 2}))]));
    let mut failed = plan([update("y.a", json!({"half_planned": 1}), json!({"half_planned": 2}))]);
    failed["errored"] = json!(true);
    let others = (0..800).map(|n| (format!("other/r{n}"), plan([update("z.a", json!({"w": 1}), json!({"w": 3}))])));
    let note = Run::of((0..800).map(edited).chain(others).chain([("broken".into(), failed)])).note();
    assert_has(&note, "In `other/*` (800 roots):");
    assert!(note.len() < 2_000, "{note}");
    assert_has(&note, "half_planned: 1 → 2");
}

#[test]
fn the_count_of_destroys_stays_true_when_even_their_names_are_cut() {
    let failed = (0..3_000).map(|n| (format!("broken/{}{n}/plan.json", "é".repeat(40)), Vec::new()));
    let destroys = plan((0..10_000).map(|n| delete(&format!("x.gone[{n}]")))).to_string();
    let note =
        Run::of_files(failed.chain([("a/plan.json".into(), destroys.into())]), Options::default()).unwrap().note();
    assert!(note.chars().count() <= 65_536);
    assert_has(&note, "**3,000 failed roots and 1 thing to check** in 3,001 roots: 10,000 to destroy.");
    let named = note.matches("- a  x.gone[").count();
    assert!(named > 100);
    assert_has(&note, &format!("# … {} more lines", terragucci_model::text::grouped_digits(10_000 - named as u64)));
    assert_has(&note, "**Cut:**");
}
