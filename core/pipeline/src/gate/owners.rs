//! CODEOWNERS, as each forge reads it, and the roles of `.chant/trust.json`.

use std::collections::BTreeMap;

use regex::Regex;
use terragucci_core::ForgeKind;
use terragucci_model::glob::RootGlob;

/// Where a forge looks for the file, in order.
pub fn codeowners_paths(forge: ForgeKind) -> &'static [&'static str] {
    match forge {
        ForgeKind::GitHub => &[".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"],
        ForgeKind::GitLab => &["CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS"],
        ForgeKind::Forgejo => &["CODEOWNERS", "docs/CODEOWNERS", ".gitea/CODEOWNERS", ".forgejo/CODEOWNERS"],
    }
}

/// A pattern as in `.gitignore`, which also matches all that is in a folder unless it ends in `/*`.
fn matches_as_glob(pattern: &str, path: &str) -> bool {
    let anywhere = if pattern.trim_end_matches('/').contains('/') { "" } else { "**/" };
    let inside = if pattern.ends_with("/*") { "" } else { "/**" };
    RootGlob::new(&format!("{anywhere}{pattern}{inside}")).matches(path)
}

/// The owners of a file, without their `@`. One of each list must approve, and only GitLab's sections give several.
pub fn owners_of(codeowners: &str, forge: ForgeKind, path: &str) -> Vec<Vec<String>> {
    let names = |words: &[String]| Vec::from_iter(words.iter().map(|word| word.trim_start_matches('@').to_owned()));
    let (mut sections, mut section, mut defaults) = (BTreeMap::<String, Vec<String>>::new(), String::new(), Vec::new());
    for line in codeowners.lines().map(str::trim) {
        let heading = line.trim_start_matches('^').strip_prefix('[').and_then(|rest| rest.split_once(']'));
        if let Some((name, rest)) = heading.filter(|_| forge == ForgeKind::GitLab) {
            section = format!("{}{}", if line.starts_with('^') { "^" } else { "" }, name.to_lowercase());
            defaults =
                names(&Vec::from_iter(rest.split_whitespace().filter(|word| word.contains('@')).map(String::from)));
            continue;
        }
        let words = shlex::split(&line.replace('\'', "\\'")).unwrap_or_default();
        let Some((pattern, owners)) = words.split_first() else { continue };
        let (is_negated, pattern) = pattern.strip_prefix('!').map_or((false, pattern.as_str()), |rest| (true, rest));
        if forge == ForgeKind::Forgejo {
            // Its patterns are regular expressions, and every line that matches counts. A glob is a common mistake
            // there, and must not leave a root without owners.
            let is_match = Regex::new(&format!("^(?:{pattern})$")).is_ok_and(|regex| regex.is_match(path))
                || matches_as_glob(pattern, path);
            if is_match != is_negated {
                sections.entry(String::new()).or_default().extend(names(owners));
            }
        } else if matches_as_glob(pattern, path) && (!is_negated || forge == ForgeKind::GitLab) {
            sections.insert(
                section.clone(),
                if owners.is_empty() && !is_negated { defaults.clone() } else { names(owners) },
            );
        }
    }
    sections
        .into_iter()
        .filter(|(name, owners)| !name.starts_with('^') && !owners.is_empty())
        .map(|(_, owners)| owners)
        .collect()
}

/// The people of each role. A file that cannot be read gives no one a role.
pub fn roles_in(trust_json: &str, forge: ForgeKind) -> BTreeMap<String, Vec<String>> {
    let trust: serde_json::Value = serde_json::from_str(trust_json).unwrap_or_default();
    // A login of another forge is another person.
    let login = |principal: String| {
        let own = principal
            .split_once(':')
            .filter(|(host, _)| host.split('@').next().and_then(ForgeKind::named) == Some(forge));
        own.map_or(principal.clone(), |(_, login)| login.into())
    };
    let roles: BTreeMap<String, Vec<String>> = serde_json::from_value(trust["roles"].clone()).unwrap_or_default();
    roles.into_iter().map(|(role, people)| (role, people.into_iter().map(login).collect())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_forge_reads_its_own_syntax() {
        let globs = "* @all # the rest\r\n/envs/prod/ @ada @acme/ops\r\n*.tfvars @bo\r\n/envs/sandbox/\r\n/envs/* @cy";
        let sections = "[Platform] @ada\n/envs/\n^[Optional]\n* @zed\n[Security][2]\n/envs/prod/ @bo";
        let regexes = "envs/prod/.* @ada\n.*\\\\.tf @bo\n!envs/.* @cy\n/envs/dev/ @dee";
        let cases = [
            (globs, ForgeKind::GitHub, "envs/prod/app/main.tf", "ada acme/ops"),
            (globs, ForgeKind::GitHub, "envs/prod/prod.tfvars", "bo"),
            (globs, ForgeKind::GitHub, "envs/sandbox/main.tf", ""),
            (globs, ForgeKind::GitHub, "other/envs/prod/main.tf", "all"),
            (sections, ForgeKind::GitLab, "envs/prod/main.tf", "ada, bo"),
            (sections, ForgeKind::GitLab, "envs/dev/main.tf", "ada"),
            (regexes, ForgeKind::Forgejo, "envs/prod/main.tf", "ada bo"),
            (regexes, ForgeKind::Forgejo, "envs/dev/a.tfvars", "dee"),
            (regexes, ForgeKind::Forgejo, "dns/a.tfvars", "cy"),
        ];
        for (text, forge, path, expected) in cases {
            assert_eq!(
                Vec::from_iter(owners_of(text, forge, path).iter().map(|all| all.join(" "))).join(", "),
                expected,
                "{path}"
            );
        }
    }

    #[test]
    fn a_principal_of_another_forge_is_not_a_login_here() {
        let roles =
            roles_in(r#"{"roles": {"ops": ["ada", "gitea@git.example.com:bo", "github:cy"]}}"#, ForgeKind::Forgejo);
        assert_eq!(roles["ops"], ["ada", "bo", "github:cy"]);
    }
}
