use terragucci_core::digest::{Digests, SecretDigests};
use terragucci_model::schema::{Root, Wave};

use super::*;

/// `plan` is `None` for a root with nothing to do.
fn root(path: &str, plan: Option<&str>) -> Root {
    Root {
        path: path.into(),
        plan_digest: Some(format!("sha256:{}", plan.unwrap_or("00"))),
        exact_digest: Some(format!("exact:{}", plan.unwrap_or("00"))),
        changing: plan.is_some(),
        ..Root::default()
    }
}

fn context(of_a: &str) -> ApprovalContext {
    ApprovalContext { contexts: [("a".into(), of_a.into())].into(), ..ApprovalContext::default() }
}

fn binding(roots: &[&Root]) -> Binding {
    Digests::default().binding(roots, None, &SecretDigests::default())
}

/// The decision on a wave in which `a` and `b` change and `c` does not, and what its approval was asked for.
fn decided() -> (Decided, ApprovalTarget) {
    let roots = [root("a", Some("aa")), root("b", Some("bb")), root("c", None)];
    let members: Vec<_> = roots.iter().collect();
    let target = ApprovalTarget::of_wave(
        &Wave::default(),
        &members,
        &context("here"),
        "",
        &Digests::default(),
        &SecretDigests::default(),
    )
    .unwrap();
    let wave = Wave { number: 1, set_digest: Some(target.digest.clone()), ..Wave::default() };
    (Decided::new(&wave, &roots, context("here"), 2, "c1", &binding), target)
}

#[test]
fn roots_are_dealt_to_the_shares_in_turn() {
    assert_eq!([0, 1, 2, 3, 4].map(|position| share_of(position, 3)), [1, 2, 3, 1, 2]);
}

#[test]
fn a_share_names_the_roots_whose_plans_moved_since_the_decision() {
    let other_exact = Root { exact_digest: Some("other".into()), ..root("a", Some("aa")) };
    let cases = [
        ("the same plans", vec![root("a", Some("aa")), root("c", None)], ""),
        ("nothing left to do", vec![root("a", None), root("b", None)], ""),
        ("another plan", vec![root("a", Some("ab")), root("c", None)], "a"),
        ("an untouched value", vec![Root { plan_digest: Some("other".into()), ..root("a", Some("aa")) }], ""),
        ("another exact plan", vec![other_exact], "a"),
        ("a new change", vec![root("a", Some("aa")), root("c", Some("cc"))], "c"),
        ("a change that is gone", vec![root("a", Some("aa")), root("b", None)], "b"),
        ("a new root", vec![root("d", Some("dd"))], "d"),
    ];
    for (case, roots, expected) in cases {
        assert_eq!(decided().0.moved(1, &roots, &binding(&Vec::from_iter(&roots))).join(" "), expected, "{case}");
    }
    let roots = [root("a", Some("aa")), root("c", None)];
    let other_secret = Binding::published(&binding(&[&roots[0]]).exact, Some("argon2id:00"));
    assert_eq!(decided().0.moved(1, &roots, &other_secret), ["a"]);
}

#[test]
fn an_edited_decision_matches_no_approval() {
    let (decided, approved) = decided();
    let terms = |target: ApprovalTarget| (target.digest, target.binding.exact, target.context);
    let cases = [
        ("sha256:aa", "sha256:aa", "here", true),
        ("sha256:aa", "sha256:ab", "here", false),
        ("exact:aa", "exact:ab", "here", false),
        ("sha256:aa", "sha256:aa", "elsewhere", false),
    ];
    for (from, to, own_context, expected) in cases {
        let read = Decided::parse(decided.to_json().replace(from, to).into()).unwrap();
        let target = read.target(&context(own_context), &Digests::default());
        assert_eq!(target.map(terms) == Some(terms(approved.clone())), expected, "{to}, with its state {own_context}");
    }
}

#[test]
fn a_decision_keeps_its_stored_names_and_version() {
    let document: Value = serde_json::from_str(&decided().0.to_json()).unwrap();
    assert_eq!(document["circumstances"], json!({"contexts": {"a": "here"}, "holds": []}));
    assert!(Decided::parse(with(document, json!({"version": 1})).to_string().into()).is_err());
}

#[test]
fn a_share_that_needs_an_approval_takes_only_the_one_that_the_deciding_job_used() {
    let (mut decided, roots) = (decided().0, [root("b", Some("bb"))]);
    let admit = |decided: &Decided, waits, lines: &[Value]| {
        let decision = decide_on(lines, &job());
        decided.admit(2, &roots, &binding(&[&roots[0]]), waits, Decided::used_approval(&decision))
    };
    let (refused, unused) = (Err(ShareRefusal::Unapproved(vec!["b".into()])), [request(1), approval(2)]);
    assert_eq!(admit(&decided, false, &[]), Ok(()));
    assert_eq!(admit(&decided, true, &[]), refused);
    decided.approval = terragucci_model::schema::Approval::Approved;
    assert_eq!(admit(&decided, false, &unused), refused);
    assert_eq!(admit(&decided, false, &[request(1), approval(2), used(3, 2)]), Ok(()));
}
