//! What a repository's files and branches say about how its pipeline should be.

use std::path::Path;

use terragucci_core::ForgeKind;
use terragucci_core::config::ConfigText;

use crate::facts::git;

pub(super) fn forge(top: &Path, project: &str) -> ForgeKind {
    let host = project.split('/').next().unwrap_or_default();
    let has_sign = |words: &[&str], files: &[&str]| {
        words.iter().any(|word| host.contains(word)) || files.iter().any(|file| top.join(file).exists())
    };
    if host.contains("github") {
        ForgeKind::GitHub
    } else if has_sign(&["gitlab"], &[".gitlab-ci.yml"]) {
        ForgeKind::GitLab
    } else if has_sign(&["forgejo", "codeberg", "gitea"], &[".forgejo", ".gitea"]) {
        ForgeKind::Forgejo
    } else {
        ForgeKind::GitHub
    }
}

/// Forgejo reads only the first of its folders that exists, so a new one would turn the others' workflows off.
pub(super) fn forge_folder(top: &Path, forge: ForgeKind, project: &str) -> &'static str {
    if forge != ForgeKind::Forgejo {
        return ".github";
    }
    let in_use =
        [".forgejo", ".gitea", ".github"].into_iter().find(|folder| top.join(folder).join("workflows").is_dir());
    let is_gitea = project.split('/').next().is_some_and(|host| host.contains("gitea"));
    in_use.unwrap_or(if is_gitea { ".gitea" } else { ".forgejo" })
}

/// The last of a GitLab pipeline's own stages, or else GitLab's default.
pub(super) fn gitlab_stage(top: &Path) -> String {
    let pipeline = std::fs::read(top.join(".gitlab-ci.yml")).ok().and_then(|bytes| ConfigText::new(bytes).ok());
    let last = pipeline.and_then(|pipeline| Some(pipeline.root().items_of("stages").last()?.text().into_owned()));
    last.unwrap_or_else(|| "test".into())
}

/// The checkout may be on the branch that is to add the pipeline. Naming that one would apply it unreviewed.
pub(super) fn default_branch() -> String {
    if let Some(name) = git(&["symbolic-ref", "--short", "refs/remotes/origin/HEAD"]) {
        return name.trim_start_matches("origin/").into();
    }
    let local = git(&["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"]).unwrap_or_default();
    let remote = git(&["for-each-ref", "--format=%(refname:lstrip=3)", "refs/remotes/origin"]).unwrap_or_default();
    let exists = |name: &&str| local.lines().chain(remote.lines()).any(|branch| branch == *name);
    let usual = ["main", "master", "trunk", "develop"].into_iter().find(exists);
    let only = [&remote, &local].into_iter().find(|names| names.lines().count() == 1);
    usual.or(only.map(String::as_str)).unwrap_or("main").into()
}

/// The binary that wrote the lock files under the current folder, or that the version files there name, if they agree.
pub(super) fn binary_in_use() -> Option<&'static str> {
    let has_sign = |version_file: &str, registry: &str| {
        git(&["ls-files", "--", &format!("*{version_file}")]).is_some()
            || git(&["grep", "-lF", &format!("provider \"{registry}/"), "--", "*.terraform.lock.hcl"]).is_some()
    };
    let is_tofu =
        has_sign(".opentofu-version", "registry.opentofu.org") || git(&["ls-files", "--", "*.tofu"]).is_some();
    match (is_tofu, has_sign(".terraform-version", "registry.terraform.io")) {
        (true, false) => Some("tofu"),
        (false, true) => Some("terraform"),
        _ => None,
    }
}
