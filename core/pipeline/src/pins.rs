//! Which release of the binary a root asks for.

use super::Globs;
use super::code::Module;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pin {
    pub version: String,
    /// Where it is written.
    pub source: String,
}

/// `1.2.3`, `v1.2.3` or `= 1.2.3-rc1` as a bare release. It goes into paths and URLs, so nothing else passes.
pub fn release(text: &str) -> Option<String> {
    let text = text.trim().trim_start_matches('=').trim_start().trim_start_matches('v');
    let (numbers, label) = text.split_once('-').unwrap_or((text, "0"));
    let is_all = |part: &str, is: fn(&u8) -> bool| !part.is_empty() && part.bytes().all(|byte| is(&byte));
    let is_exact = numbers.split('.').count() == 3
        && numbers.split('.').all(|number| is_all(number, u8::is_ascii_digit))
        && label.split(['.', '-']).all(|part| is_all(part, u8::is_ascii_alphanumeric));
    is_exact.then(|| text.to_owned())
}

/// The file in which a version manager pins `binary`.
pub fn version_file(binary: &str) -> Option<&'static str> {
    match binary {
        "tofu" => Some(".opentofu-version"),
        "terraform" => Some(".terraform-version"),
        _ => None,
    }
}

/// The release that a root pins. The first of these counts: a glob under `version` in the config, the root's version
/// file, its Atlantis project, its exact `required_version`, and the config's single `version`. `file` is the text of the root's
/// [`version_file`].
pub fn pin(
    root: &str,
    binary: &str,
    versions: &[(Globs, String)],
    file: Option<&str>,
    module: Option<&Module>,
    of_atlantis: Option<&(&str, String)>,
) -> Option<Pin> {
    let file_name = version_file(binary)?;
    let pinned = |version: &str, source: String| Some(Pin { version: release(version)?, source });
    let by_glob = || {
        let (glob, version) = versions.iter().find(|(glob, _)| glob.matches(root))?;
        pinned(version, format!("terragucci.yml version {glob}"))
    };
    let by_file = || {
        let line = file?.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'))?;
        pinned(line, file_name.into())
    };
    let by_atlantis = || {
        let (_, version) = of_atlantis.filter(|(own, _)| *own == binary)?;
        pinned(version, "atlantis.yaml terraform_version".into())
    };
    // OpenTofu takes a version in a `.tf` file for one of Terraform's.
    let by_code = || {
        let own = module?.required_versions.iter().filter(|(_, is_tofu)| *is_tofu == (binary == "tofu"));
        let [(only, _)] = Vec::from_iter(own)[..] else { return None };
        pinned(only, "required_version".into())
    };
    let for_all = || {
        let (_, version) = versions.iter().find(|(glob, _)| glob.is_empty())?;
        pinned(version, "terragucci.yml version".into())
    };
    by_glob().or_else(by_file).or_else(by_atlantis).or_else(by_code).or_else(for_all)
}

/// The checksum that a `SHA256SUMS` file lists for a file.
pub fn listed_checksum<'a>(sums: &'a str, file_name: &str) -> Option<&'a str> {
    let mut entries = sums.lines().filter_map(|line| line.split_once(' '));
    entries.find(|(_, name)| name.trim().trim_start_matches('*') == file_name).map(|(sum, _)| sum)
}

pub(crate) fn is_repository(source: &str) -> bool {
    ["git::", "hg::", "git@", "github.com/", "bitbucket.org/"].iter().any(|start| source.starts_with(start))
}

pub(crate) fn parameter<'a>(source: &'a str, name: &str) -> Option<&'a str> {
    source.split_once('?')?.1.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
}

pub(crate) fn has_fixed_ref(source: &str) -> bool {
    let is_commit = |name: &str| name.len() == 40 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    parameter(source, "ref").or(parameter(source, "rev")).is_some_and(|name| is_commit(name) || release(name).is_some())
}

pub(crate) fn has_oci_tag(source: &str) -> bool {
    let inline = || crate::paths::file_name(source.split('?').next()?).split_once([':', '@']).map(|(_, tag)| tag);
    let tag = parameter(source, "digest").or(parameter(source, "tag")).or_else(inline);
    source.starts_with("oci:") && tag.is_some_and(|tag| tag != "latest")
}

/// Whether a module's source gives the same code each time: a path, or a release or commit that it names.
pub(crate) fn is_fixed_source(source: &str, version: Option<&str>) -> bool {
    let is_release = |version: &str| release(version).is_some();
    ["./", "../", "/"].iter().any(|start| source.starts_with(start))
        || matches!(source, "." | "..")
        || has_fixed_ref(source)
        || has_oci_tag(source)
        || version.or(parameter(source, "version")).is_some_and(is_release)
}

#[cfg(test)]
mod tests {
    use super::release;

    #[test]
    fn only_an_exact_release_pins() {
        assert_eq!(release("= v1.2.3-rc.1 ").as_deref(), Some("1.2.3-rc.1"));
        for text in ["latest", "~> 1.2.3", ">= 1.2.3", "1.2", "1.2.3, < 2", "1.2.3-../../x", ""] {
            assert_eq!(release(text), None, "{text}");
        }
    }
}
