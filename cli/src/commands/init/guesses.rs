//! What a repository's files and branches say about how its pipeline should be.

use std::path::Path;

use terragucci_core::ForgeKind;
use terragucci_core::config::ConfigText;

use crate::facts::git;

/// `None` if the remote has a host, and nothing says what runs there.
pub(super) fn forge(top: &Path, project: &str) -> Option<ForgeKind> {
    let host = project.split('/').next().unwrap_or_default();
    let has_sign = |words: &[&str], files: &[&str]| {
        words.iter().any(|word| host.contains(word)) || files.iter().any(|file| top.join(file).exists())
    };
    if host.contains("github") {
        Some(ForgeKind::GitHub)
    } else if has_sign(&["gitlab"], &[".gitlab-ci.yml"]) {
        Some(ForgeKind::GitLab)
    } else if has_sign(&["forgejo", "codeberg", "gitea"], &[".forgejo", ".gitea"]) {
        Some(ForgeKind::Forgejo)
    } else {
        (top.join(".github").is_dir() || !project.contains('/')).then_some(ForgeKind::GitHub)
    }
}

fn read_yaml(path: &Path) -> Option<ConfigText> {
    ConfigText::new(std::fs::read(path).ok()?).ok()
}

/// Only the pipeline differs between Gitea and Forgejo, so the parsed config does not say which it named.
pub(super) fn is_gitea(top: &Path, project: &str, config: Option<&Path>) -> bool {
    let has_folder = |name| top.join(name).is_dir();
    config.and_then(read_yaml).is_some_and(|config| config.root().get("forge").is_some_and(|it| it.is_text("gitea")))
        || project.split('/').next().is_some_and(|host| host.contains("gitea"))
        || (has_folder(".gitea") && !has_folder(".forgejo"))
}

/// Forgejo reads only the first of its folders that exists, so a new one would turn the others' workflows off.
pub(super) fn forge_folder(top: &Path, forge: ForgeKind, is_gitea: bool) -> &'static str {
    if forge != ForgeKind::Forgejo {
        return ".github";
    }
    let in_use =
        [".forgejo", ".gitea", ".github"].into_iter().find(|folder| top.join(folder).join("workflows").is_dir());
    in_use.unwrap_or(if is_gitea { ".gitea" } else { ".forgejo" })
}

/// The last of a GitLab pipeline's own stages, or else GitLab's default.
pub(super) fn gitlab_stage(top: &Path) -> String {
    let pipeline = read_yaml(&top.join(".gitlab-ci.yml"));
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

/// The repository and the commit that `cargo install` built this program from, if a job could fetch them too.
pub(super) fn own_source() -> Option<(String, String)> {
    let installed =
        std::fs::read_to_string(std::env::current_exe().ok()?.parent()?.with_file_name(".crates.toml")).ok()?;
    let origin =
        installed.lines().find_map(|line| line.strip_prefix("\"terragucci ")?.split_once('(')?.1.split_once(")\""))?.0;
    let (url, commit) = match origin.split_once('+')? {
        ("git", rest) => rest
            .split_once('#')
            .map(|(url, commit)| (url.split('?').next().unwrap_or(url).to_owned(), commit.into()))?,
        ("path", url) => {
            let folder = percent_encoding::percent_decode_str(url.strip_prefix("file://")?).decode_utf8().ok()?;
            // The newest commit that the remote is known to have.
            let commit = git(&["-C", &folder, "merge-base", "HEAD", "@{upstream}"])
                .or_else(|| git(&["-C", &folder, "rev-parse", "HEAD"]))?;
            (git(&["-C", &folder, "remote", "get-url", "origin"])?, commit)
        }
        _ => return None,
    };
    Some((public_url(&url)?, commit))
}

/// A remote's address over HTTP, without a user, who may be a token. `None` for a folder.
fn public_url(remote: &str) -> Option<String> {
    let (scheme, rest) = remote.split_once("://").unwrap_or(("ssh", remote));
    let rest = rest.rsplit('@').next()?;
    match scheme {
        "http" | "https" => Some(format!("{scheme}://{rest}")),
        "ssh" if !rest.starts_with(['/', '.']) => {
            Some(format!("https://{}", if remote.contains("://") { rest.into() } else { rest.replacen(':', "/", 1) }))
        }
        _ => None,
    }
}
