//! Where and when a run happens, from the forge's variables and from git.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use terragucci_core::ForgeKind;
use terragucci_model::Error;
use terragucci_model::schema::Run;

use crate::Result;
use crate::settings::variable;

/// Now, or `SOURCE_DATE_EPOCH` for output that repeats byte for byte.
pub fn now() -> Result<String> {
    let fixed = |seconds: String| {
        seconds.trim().parse().ok().and_then(|seconds| Timestamp::from_second(seconds).ok()).ok_or_else(|| {
            Error::io("SOURCE_DATE_EPOCH is not a time").with_hint("set it to the seconds since 1970, or unset it")
        })
    };
    Ok(format!("{:.3}", variable("SOURCE_DATE_EPOCH").map_or_else(|| Ok(Timestamp::now()), fixed)?))
}

/// Milliseconds since 1970. The ledger is ordered by its times, so nothing may fix this clock.
pub fn clock() -> i64 {
    Timestamp::now().as_millisecond()
}

/// The time that `--since` means: one with an offset, a date in UTC, or a duration before `now`.
pub fn since(when: &str, now: &str) -> Result<String> {
    let date = || when.parse::<jiff::civil::DateTime>().ok()?.to_zoned_datetime(TimeZone::UTC).ok();
    let ago = || {
        now.parse::<Timestamp>()
            .ok()?
            .to_zoned_datetime(TimeZone::UTC)
            .checked_sub(when.parse::<jiff::Span>().ok()?.abs())
            .ok()
    };
    let time = when.parse::<Timestamp>().ok().or_else(|| date().or_else(ago).map(|time| time.timestamp()));
    let hint = "give a duration such as 30m, 2h or 1d, or a time such as 2026-03-02T09:00Z";
    time.map(|time| time.to_string()).ok_or_else(|| Error::io("--since is not a time").with_hint(hint))
}

pub fn forge(configured: Option<ForgeKind>) -> ForgeKind {
    let is_forgejo =
        ["FORGEJO_ACTIONS", "GITEA_ACTIONS"].iter().any(|name| variable(name).is_some_and(|value| value == "true"));
    configured.unwrap_or(match () {
        () if is_forgejo => ForgeKind::Forgejo,
        () if variable("GITHUB_REPOSITORY").is_none() && variable("CI_PROJECT_PATH").is_some() => ForgeKind::GitLab,
        () => ForgeKind::GitHub,
    })
}

/// `given` is the flag, which wins. The name is the same whichever forge a config chooses.
pub fn project(given: Option<&str>) -> String {
    let of_job = || {
        let mut run = Run::default();
        github(&mut run, ForgeKind::GitHub).or_else(|| gitlab(&mut run)).map(|_| run.project)
    };
    given.map(String::from).or_else(of_job).unwrap_or_else(local_project)
}

/// `project` and `commit` are the flags, which win.
pub fn run(forge: ForgeKind, project: Option<&str>, commit: Option<&str>) -> Run {
    let mut run = Run::default();
    let links = github(&mut run, forge).or_else(|| gitlab(&mut run));
    run.project = self::project(project);
    let commit =
        commit.map(String::from).or_else(|| variable("TG_SHA")).or_else(|| variable(links.as_ref()?.commit_variable));
    let commit = commit.or_else(|| git(&["rev-parse", "--verify", "--quiet", "HEAD"]));
    run.pull_request =
        variable("TG_PR").or(run.pull_request.take()).filter(|number| number.bytes().all(|byte| byte.is_ascii_digit()));
    if let Some(links) = links {
        run.commit_url = commit.as_ref().map(|commit| format!("{}/{commit}", links.commits));
        run.pull_request_url = run.pull_request.as_ref().map(|number| format!("{}/{number}", links.requests));
    }
    run.commit = commit.unwrap_or_else(|| "unknown".into());
    run
}

/// Who runs this, as far as the environment says.
pub fn actor() -> Option<String> {
    ["GITHUB_ACTOR", "GITLAB_USER_LOGIN", "USER"].into_iter().find_map(variable)
}

/// For a run whose pull request only the forge could name.
pub fn set_pull_request(run: &mut Run, forge: ForgeKind, number: u64) {
    let links = github(&mut Run::default(), forge).or_else(|| gitlab(&mut Run::default()));
    (run.pull_request, run.pull_request_url) =
        (Some(number.to_string()), links.map(|it| format!("{}/{number}", it.requests)));
}

/// A text of the event that started a GitHub or Forgejo job, by its JSON pointer.
#[cfg(unix)]
pub fn of_event(pointer: &str) -> Option<String> {
    let event: serde_json::Value = serde_json::from_slice(&std::fs::read(variable("GITHUB_EVENT_PATH")?).ok()?).ok()?;
    event.pointer(pointer)?.as_str().map(String::from)
}

/// A pull request's job may run on a merge that the forge made for it. Reviews are of the head behind that.
#[cfg(unix)]
pub fn head_behind(commit: &str) -> String {
    let is_of_job =
        ["GITHUB_SHA", "CI_COMMIT_SHA"].into_iter().any(|name| variable(name).is_some_and(|own| own == commit));
    let head = of_event("/pull_request/head/sha").or_else(|| variable("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA"));
    head.filter(|_| is_of_job).unwrap_or_else(|| commit.into())
}

struct Links {
    commits: String,
    requests: String,
    commit_variable: &'static str,
}

fn github(run: &mut Run, forge: ForgeKind) -> Option<Links> {
    let repository = variable("GITHUB_REPOSITORY")?;
    let server = variable("GITHUB_SERVER_URL").unwrap_or_else(|| "https://github.com".into());
    let web = format!("{}/{repository}", server.trim_end_matches('/'));
    run.project = format!("{}/{repository}", server.rsplit("://").next()?.split('/').next()?);
    run.base = variable("GITHUB_BASE_REF");
    run.job_url = variable("GITHUB_RUN_ID").map(|id| format!("{web}/actions/runs/{id}"));
    run.pull_request =
        variable("GITHUB_REF").and_then(|name| Some(name.strip_prefix("refs/pull/")?.split('/').next()?.into()));
    let requests = format!("{web}/{}", if forge == ForgeKind::Forgejo { "pulls" } else { "pull" });
    Some(Links { commits: format!("{web}/commit"), requests, commit_variable: "GITHUB_SHA" })
}

fn gitlab(run: &mut Run) -> Option<Links> {
    let path = variable("CI_PROJECT_PATH")?;
    let host = variable("CI_SERVER_HOST").unwrap_or_else(|| "gitlab.com".into());
    let server = variable("CI_SERVER_URL").unwrap_or_else(|| format!("https://{host}"));
    let web = variable("CI_PROJECT_URL").unwrap_or_else(|| format!("{}/{path}", server.trim_end_matches('/')));
    run.project = format!("{host}/{path}");
    run.base = variable("CI_MERGE_REQUEST_TARGET_BRANCH_NAME");
    run.job_url = variable("CI_JOB_URL");
    run.pull_request = variable("CI_MERGE_REQUEST_IID");
    Some(Links {
        commits: format!("{web}/-/commit"),
        requests: format!("{web}/-/merge_requests"),
        commit_variable: "CI_COMMIT_SHA",
    })
}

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

#[cfg(test)]
mod tests {
    use super::project_of_remote;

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
