//! Which repository, commit and pull request a run is of: from flags, else from the CI, else from git.

use terragucci_core::ForgeKind;
use terragucci_model::schema::Run;

use crate::environment::variable;
use crate::forge::CiEnvironment;

/// The repository as `host/path`. `given` is the flag, which wins.
pub fn project(given: Option<&str>) -> String {
    given.or_else(|| CiEnvironment::get().project()).map_or_else(local_project, String::from)
}

/// `project` and `commit` are the flags, which win.
pub fn run(forge: ForgeKind, project: Option<&str>, commit: Option<&str>) -> Run {
    let repository = CiEnvironment::get().repository(forge);
    let commit_and_author = || {
        let commit = commit
            .map(String::from)
            .or_else(|| variable("TG_SHA"))
            .or_else(|| repository?.commit.clone())
            .or_else(|| git(&["rev-parse", "--verify", "--quiet", "HEAD"]));
        let hash = commit.as_deref().filter(|commit| commit.bytes().all(|byte| byte.is_ascii_hexdigit()));
        let author = hash.and_then(|hash| git(&["log", "-1", "--no-show-signature", "--format=%aN", hash, "--"]));
        (commit, author)
    };
    let ((commit, author), project) = rayon::join(commit_and_author, || self::project(project));
    let pull_request = variable("TG_PR")
        .or_else(|| repository?.pull_request.clone())
        .filter(|number| number.bytes().all(|byte| byte.is_ascii_digit()));
    Run {
        started_by: CiEnvironment::get().actor().filter(|_| repository.is_some() || author.is_some()),
        author,
        project,
        base: repository.and_then(|repository| repository.target_branch.clone()),
        job_url: repository.and_then(|repository| repository.job_url.clone()),
        commit_url: repository.zip(commit.as_deref()).map(|(repository, commit)| repository.commit_url(commit)),
        pull_request_url: repository
            .zip(pull_request.as_deref())
            .map(|(repository, number)| repository.pull_request_url(number)),
        commit: commit.unwrap_or_else(|| "unknown".into()),
        pull_request,
        ..Run::default()
    }
}

/// Names the pull request of a run whose job does not name it, such as an apply after the merge.
#[cfg(unix)]
pub fn set_pull_request(run: &mut Run, forge: ForgeKind, number: u64) {
    let number = number.to_string();
    run.pull_request_url =
        CiEnvironment::get().repository(forge).map(|repository| repository.pull_request_url(&number));
    run.pull_request = Some(number);
}

/// What git prints in the current folder. `None` if it fails or prints nothing.
pub fn git(args: &[&str]) -> Option<String> {
    let output = crate::child::command("git").args(args).output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned()).filter(|text| !text.is_empty())
}

fn local_project() -> String {
    let folder = || {
        let top = git(&["rev-parse", "--show-toplevel"]).map(Into::into).or_else(|| std::env::current_dir().ok())?;
        Some(top.file_name()?.to_string_lossy().into_owned())
    };
    let remote = git(&["config", "--get", "remote.origin.url"]);
    remote.and_then(|url| project_of_remote(&url)).or_else(folder).unwrap_or_else(|| "unknown".into())
}

/// `host/path`, without the user (which may be a token), the port and `.git`. `None` for a local remote.
fn project_of_remote(url: &str) -> Option<String> {
    let (has_scheme, rest) = url.split_once("://").map_or((false, url), |(_, rest)| (true, rest));
    let rest = rest.rsplit('@').next()?.split(['?', '#']).next()?;
    let (host, path) = rest.split_once(if has_scheme { '/' } else { ':' })?;
    let (host, path) = (host.split(':').next()?, path.trim_matches('/'));
    (host.len() > 1 && !host.contains('/')).then(|| format!("{host}/{}", path.strip_suffix(".git").unwrap_or(path)))
}

/// A job's project has the port of its forge's address. A checkout's has none, since its remote may use SSH.
pub fn is_same_project(one: &str, other: &str) -> bool {
    let parts = |project: &str| {
        let (host, path) = project.split_once('/').unwrap_or((project, ""));
        [host.split(':').next().unwrap_or(host), path].map(str::to_ascii_lowercase)
    };
    parts(one) == parts(other)
}

#[cfg(test)]
mod tests {
    use super::{is_same_project, project_of_remote};

    #[test]
    fn a_port_does_not_make_another_project() {
        assert!(is_same_project("example.com:3000/A/b", "example.com/a/b"));
        assert!(!is_same_project("example.com:3000/a/b", "example.com/a/c"));
        assert!(!is_same_project("example.org/a/b", "example.com/a/b"));
    }

    #[test]
    fn a_remote_gives_its_host_and_path_and_nothing_else() {
        for url in ["git@example.com:a/b.git", "ssh://git@example.com:22/a/b", "https://u:t/k@example.com/a/b.git/?x=y"]
        {
            assert_eq!(project_of_remote(url).as_deref(), Some("example.com/a/b"), "{url}");
        }
        for url in ["/srv/git/b.git", "file:///srv/b", "C:\\b", "../b"] {
            assert_eq!(project_of_remote(url), None, "{url}");
        }
    }
}
