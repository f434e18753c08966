//! Telling which findings say the same in different places.

use terragucci_model::address::{split_module, without_keys};
use terragucci_model::buckets::bucketed;
use terragucci_model::json::compact;
use terragucci_model::schema::{Finding, InputFormat};

use super::is_low;
use crate::names::Names;

/// Findings of one rule on one block are told apart by what they say, up to this many ways. Of more, those that only one
/// place has go together.
const MAX_VARIANTS: usize = 6;

/// The findings in lists that can each be said in one sentence. Low ones differ only by their rule and path.
pub fn alike_findings<'a>(findings: impl Iterator<Item = &'a Finding>) -> Vec<Vec<&'a Finding>> {
    let block = |finding: &'a Finding| {
        let address = (!is_low(finding)).then(|| without_keys(split_module(&finding.address).1));
        (&finding.severity, &finding.rule, &finding.path, address)
    };
    let mut lists = Vec::new();
    for (_, of_block) in bucketed(findings.map(|finding| (block(finding), finding))) {
        if is_low(of_block[0]) {
            lists.push(of_block);
            continue;
        }
        // A place's name can be a part of a value by chance, so what is the same word for word stays together.
        let same = bucketed(of_block.into_iter().map(|finding| (gist(finding), finding)));
        let without_names = |(gist, same): (String, Vec<&'a Finding>)| match same[..] {
            [only] => (Names::of_place(&only.root, &only.address, InputFormat::Terraform).taken_out_of(&gist), same),
            _ => (gist, same),
        };
        let mut variants =
            Vec::from_iter(bucketed(same.into_iter().map(without_names)).into_iter().map(|(_, it)| it.concat()));
        if variants.len() > MAX_VARIANTS {
            variants.sort_by_key(|findings| std::cmp::Reverse(findings.len()));
            let shared = variants.iter().take(MAX_VARIANTS - 1).take_while(|findings| findings.len() > 1).count();
            let rest = variants.split_off(shared).concat();
            variants.push(rest);
        }
        lists.extend(variants);
    }
    lists
}

/// What a finding says, without the values that the diff has and the objects that are each place's own.
fn gist(finding: &Finding) -> String {
    let grants = Vec::from_iter(
        finding.grants.iter().map(|it| (&it.kind, &it.allows, &it.ports, &it.principal, it.conditional)),
    );
    let items = Some(&finding.items).filter(|_| finding.grants.is_empty() && finding.access.is_some());
    compact(&(grants, items, &finding.notes))
}
