//! Who must approve the roots that wait, and whether they have.

use std::collections::{BTreeMap, BTreeSet};

use terragucci_analysis::index::ReportIndex;
use terragucci_analysis::query::Selection;
use terragucci_model::Report;
use terragucci_model::schema::ApprovalNeed;

use super::Mode;
use super::seal::is_same_person;
use crate::Globs;

/// One entry of `approval_rules`.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ApprovalRule {
    /// No globs means every root.
    pub roots: Globs,
    pub query: Option<String>,
    pub count: u32,
    pub roles: Vec<String>,
    pub codeowners: bool,
    pub not_author: Option<bool>,
}

#[derive(Debug, Clone)]
pub struct Approver {
    pub name: String,
    /// The forge or a seal vouches for the name.
    pub is_proven: bool,
}

/// The rules, each with the roots of one report that it is for.
pub struct MatchedRules<'a>(Vec<(&'a ApprovalRule, BTreeSet<&'a str>)>);

/// Who is who, for one repository.
pub struct People<'a> {
    pub mode: Mode,
    /// A change that brings the first rules cannot let its own author approve.
    pub may_allow_authors: bool,
    pub in_role: &'a dyn Fn(&str) -> Vec<String>,
    /// One of each list must approve the root.
    pub owners_of: &'a dyn Fn(&str) -> Vec<Vec<String>>,
    pub authors_of: &'a dyn Fn(&str) -> Vec<String>,
}

impl<'a> MatchedRules<'a> {
    pub fn new(rules: &'a [ApprovalRule], report: &'a Report) -> Self {
        let roots_of = |rule: &'a ApprovalRule| {
            let positions = match rule.query.as_ref().and_then(|query| query.parse().ok()) {
                Some(query) => {
                    let selected = Selection::new(query, &ReportIndex::new(report)).roots.into_iter();
                    Vec::from_iter(selected.filter(|found| !found.operations.is_empty()).map(|found| found.root))
                }
                None => Vec::from_iter(0..report.roots.len()),
            };
            let roots = positions.into_iter().map(|at| report.roots[at].path.as_str());
            (rule, roots.filter(|root| rule.roots.is_empty() || rule.roots.matches(root)).collect())
        };
        Self(rules.iter().map(roots_of).collect())
    }

    /// Those of `roots` that a query selects. A rule without one only says who approves what the gate holds.
    pub fn held(&self, roots: &[String]) -> Vec<String> {
        let is_held =
            |root: &&String| self.0.iter().any(|(rule, own)| rule.query.is_some() && own.contains(root.as_str()));
        roots.iter().filter(is_held).cloned().collect()
    }

    /// Roots that need the same of the same people share an entry.
    pub fn needs(&self, waiting: &[&str], people: &People<'_>) -> Vec<ApprovalNeed> {
        let (anyone, mut needs) =
            (ApprovalRule { count: 1, ..ApprovalRule::default() }, BTreeMap::<String, ApprovalNeed>::new());
        for root in waiting {
            let mut rules = Vec::from_iter(self.0.iter().filter(|(_, own)| own.contains(root)).map(|(rule, _)| *rule));
            let says = |value| rules.iter().any(|rule| rule.not_author == Some(value));
            let not_author = says(true) || !says(false) || !people.may_allow_authors;
            let authors = if not_author { (people.authors_of)(root) } else { Vec::new() };
            if rules.is_empty() {
                rules.push(&anyone);
            }
            for rule in rules {
                let in_roles = Vec::from_iter(rule.roles.iter().flat_map(|role| (people.in_role)(role)));
                let owners = if rule.codeowners { (people.owners_of)(root) } else { Vec::new() };
                let mut groups =
                    Vec::from_iter(owners.into_iter().map(|owners| Some([owners, in_roles.clone()].concat())));
                if groups.is_empty() {
                    groups.push((!rule.roles.is_empty()).then_some(in_roles));
                }
                for among in groups {
                    let need = ApprovalNeed {
                        count: rule.count,
                        roles: rule.roles.clone(),
                        proven: people.mode != Mode::Ledger || among.is_some() || rule.not_author == Some(true),
                        among,
                        not_author,
                        authors: authors.clone(),
                        mode: people.mode.name().into(),
                        ..ApprovalNeed::default()
                    };
                    let roots = &mut needs.entry(format!("{need:?}")).or_insert(need).roots;
                    roots.extend((roots.last().is_none_or(|last| last != root)).then(|| root.to_string()));
                }
            }
        }
        let mut needs = Vec::from_iter(needs.into_values());
        needs.sort_by(|a, b| a.roots.cmp(&b.roots));
        needs
    }
}

/// Why an approval does not count for a need. It completes "it does not count:".
pub fn objection(need: &ApprovalNeed, approver: &Approver) -> Option<&'static str> {
    // A signer may be listed as a principal, such as `github:ada`.
    let is_among = |names: &[String]| {
        names.iter().any(|name| {
            is_same_person(name, &approver.name)
                || is_same_person(name, approver.name.rsplit(':').next().unwrap_or_default())
        })
    };
    if need.proven && !approver.is_proven {
        Some("nothing proves who gave it; approve by a review, by a comment, or with --sign")
    } else if approver.is_proven && is_among(&need.authors) {
        Some(
            "no one approves their own change, so ask someone else. To work alone, merge `approval_rules: [{not_author: false}]` with a revert of what waits, since that rule counts only once its commit has applied whole",
        )
    } else if need.among.as_ref().is_some_and(|among| !is_among(among)) {
        Some("the approval rules name other people for these roots")
    } else {
        None
    }
}

/// Why an approval counts for none of the needs.
pub fn objection_of_all(needs: &[ApprovalNeed], approver: &Approver) -> Option<&'static str> {
    needs.iter().map(|need| objection(need, approver)).collect::<Option<Vec<_>>>()?.into_iter().next()
}

/// The need, with those of `approvers` that count for it added.
pub fn counted_for(need: &ApprovalNeed, approvers: &[Approver]) -> ApprovalNeed {
    let mut need = need.clone();
    for approver in approvers {
        if objection(&need, approver).is_none()
            && !need.approvers.iter().any(|name| is_same_person(name, &approver.name))
        {
            need.approvers.push(approver.name.clone());
        }
    }
    need.met = need.approvers.len() >= need.count as usize;
    need
}

pub fn are_met(needs: &[ApprovalNeed], approvers: &[Approver]) -> bool {
    !approvers.is_empty() && needs.iter().all(|need| counted_for(need, approvers).met)
}

#[cfg(test)]
mod tests {
    use terragucci_model::schema::Root;

    use super::*;

    fn needs(rules: &[ApprovalRule], mode: Mode) -> Vec<ApprovalNeed> {
        let report = Report {
            roots: ["dev", "prod"].map(|path| Root { path: path.into(), ..Root::default() }).into(),
            ..Report::default()
        };
        let people = People {
            mode,
            may_allow_authors: true,
            in_role: &|_| vec!["ada".into(), "bo".into(), "eve".into()],
            owners_of: &|root| if root == "prod" { vec![vec!["cy".into()]] } else { Vec::new() },
            authors_of: &|_| vec!["eve".into()],
        };
        MatchedRules::new(rules, &report).needs(&["dev", "prod"], &people)
    }

    #[test]
    fn distinct_and_proven_people_must_meet_every_rule() {
        let rule = |count, roles: &[&str], codeowners, not_author| ApprovalRule {
            roots: Globs::new(["prod"]),
            query: None,
            count,
            roles: roles.iter().map(ToString::to_string).collect(),
            codeowners,
            not_author,
        };
        let (two, owners) = (rule(2, &["platform"], false, None), rule(1, &[], true, None));
        let alone = ApprovalRule { roots: Globs::default(), ..rule(1, &[], false, Some(false)) };
        // A name that ends in `?` is not proven.
        let cases = [
            (vec![], Mode::Ledger, "eve?", true),
            (vec![], Mode::Ledger, "eve", false),
            (vec![], Mode::Review, "ada?", false),
            (vec![alone.clone()], Mode::Review, "eve", true),
            (vec![alone, rule(1, &[], false, Some(true))], Mode::Review, "eve", false),
            (vec![two.clone()], Mode::Ledger, "ada BO", true),
            (vec![two.clone()], Mode::Ledger, "ada ADA", false),
            (vec![two.clone()], Mode::Ledger, "ada bo?", false),
            (vec![two.clone()], Mode::Ledger, "ada eve zed", false),
            (vec![two.clone(), owners.clone()], Mode::Review, "ada bo", false),
            (vec![two, owners.clone()], Mode::Review, "ada bo cy", true),
            (vec![owners], Mode::Sealed, "github:cy", true),
        ];
        for (rules, mode, names, expected) in cases {
            let approver =
                |name: &str| Approver { name: name.trim_end_matches('?').into(), is_proven: !name.ends_with('?') };
            assert_eq!(
                are_met(&needs(&rules, mode), &Vec::from_iter(names.split(' ').map(approver))),
                expected,
                "{names} for {rules:?}"
            );
        }
    }
}
