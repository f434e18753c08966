//! What git knows of the base.

use std::path::{Path, PathBuf};
use std::process::Command;

use terragucci_model::Error;
use terragucci_pipeline::ledger::Commit;
use terragucci_pipeline::paths::{ancestors, resolved};

use super::process::run;
use crate::forge::CiEnvironment;
use crate::{Result, child};

/// The commit that a change is measured against, and judged by.
#[derive(Clone)]
pub struct Base {
    /// As the user or the forge gave it.
    pub name: String,
    commit: Result<String>,
    top: PathBuf,
    /// The path of `top` inside the git repository.
    prefix: String,
    /// The folder, from `top`, under which [`Self::file`], [`Self::has_entry`] and [`Self::export`] read.
    folder: String,
}

fn git(folder: &Path) -> Command {
    let mut command = child::command("git");
    command.current_dir(folder).env("GIT_OPTIONAL_LOCKS", "0").env("GIT_LITERAL_PATHSPECS", "1").env("LC_ALL", "C");
    command
}

fn output(command: &mut Command) -> Result<Vec<u8>> {
    Ok(run(command).or_failure("git")?.stdout)
}

fn line(command: &mut Command) -> Result<String> {
    Ok(String::from_utf8_lossy(&output(command)?).trim_end_matches('\n').into())
}

fn entries(command: &mut Command) -> Result<Vec<String>> {
    Ok(line(command)?.split_terminator('\0').map(String::from).collect())
}

fn is_shallow(top: &Path) -> bool {
    line(git(top).args(["rev-parse", "--is-shallow-repository"])).is_ok_and(|answer| answer == "true")
}

/// `name` is a commit's id or a branch. The caller finds out whether it came.
fn fetch_from_origin(top: &Path, depth: Option<&str>, name: &str) {
    let is_id = name.len() >= 40 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    let branch = name.strip_prefix("origin/").unwrap_or(name);
    let wanted = if is_id { name.into() } else { format!("+refs/heads/{branch}:refs/remotes/origin/{branch}") };
    let fetch = ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
    _ = output(git(top).args(fetch).args(depth).args(["--", "origin", &wanted]));
}

/// The path of `top` inside its git repository, and the repository's tracked files that match one of `patterns`.
pub fn tracked(top: &Path, patterns: &[String]) -> Result<(String, Vec<String>)> {
    let prefix = resolved(".", &line(git(top).args(["rev-parse", "--show-prefix"]))?);
    let patterns = patterns.iter().map(|pattern| format!(":(top,glob){pattern}"));
    let mut command = git(top);
    command.env_remove("GIT_LITERAL_PATHSPECS").args(["ls-files", "-z", "--full-name", "--"]).args(patterns);
    Ok((prefix, entries(&mut command)?))
}

impl Base {
    /// The commit that is checked out in a folder.
    pub fn head_of(top: &Path) -> Option<String> {
        Self::new("HEAD".into(), top).commit().ok().map(String::from)
    }

    pub fn new(name: String, top: &Path) -> Self {
        let commit = |name: &str| {
            line(git(top).args(["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{name}^{{commit}}")]))
        };
        let prefix = line(git(top).args(["rev-parse", "--show-prefix"]));
        let commit = prefix.clone().and_then(|_| {
            commit(&name)
                .or_else(|_| commit(&format!("origin/{name}")))
                .map_err(|_| Error::input("git has no such commit"))
        });
        Self { name, commit, top: top.into(), prefix: resolved(".", &prefix.unwrap_or_default()), folder: ".".into() }
    }

    /// What was there before the commit that is to apply: the branch before the push, else HEAD's first parent.
    pub fn before_head(before_push: Option<String>, top: &Path) -> Result<Self> {
        let head = Self::new("HEAD".into(), top);
        head.commit().map_err(|_| Error::usage("this is no git checkout with a commit"))?;
        let is_id =
            |id: &String| id.bytes().all(|byte| byte.is_ascii_hexdigit()) && id.bytes().any(|byte| byte != b'0');
        let before_push = before_push.filter(is_id).map(|id| Self::fetched(id, top));
        Ok(before_push.or_else(|| head.parent()).unwrap_or(head))
    }

    /// A base that is fetched from `origin` if the clone lacks it.
    pub fn fetched(name: String, top: &Path) -> Self {
        if Self::new(name.clone(), top).commit.is_err() {
            // Only a clone that is already shallow is fetched with a depth, which would make a full clone shallow.
            fetch_from_origin(top, is_shallow(top).then_some("--depth=1"), &name);
        }
        Self::new(name, top)
    }

    pub fn of_default_branch(top: &Path) -> Self {
        let of_forge = CiEnvironment::get().default_branch();
        let names = of_forge
            .map(|name| format!("origin/{name}"))
            .into_iter()
            .chain(["origin/HEAD", "origin/main", "origin/master", "main", "master"].map(String::from));
        names
            .map(|name| Self::new(name, top))
            .find(|base| base.commit.is_ok())
            .unwrap_or_else(|| Self::new("origin/HEAD".into(), top))
    }

    pub fn top(&self) -> &Path {
        &self.top
    }

    /// Writes the whole repository, with its submodules, into `into`, and gives the folder there that is our top.
    pub fn export_all(&self, into: &Path) -> Result<PathBuf> {
        let up = "../".repeat(self.prefix.split('/').filter(|part| *part != ".").count());
        self.export(&up, into)?;
        for (path, id) in self.submodules()? {
            let checkout = self.top.join(&path);
            let path = &resolved(&self.prefix, &path);
            let submodule = checkout.join(".git").exists().then(|| Self::fetched(id, &checkout));
            if submodule.is_none_or(|submodule| submodule.export_all(&into.join(path)).is_err()) {
                // Left empty, it would pass for a module with nothing in it.
                _ = std::fs::remove_dir(into.join(path));
                crate::console::warning(&format!(
                    "the submodule {path} is left out; `git submodule update --init` brings it"
                ));
            }
        }
        init(into).map(|()| resolved(&into.to_string_lossy(), &self.prefix).into())
    }

    /// The path from the top and the commit of each submodule.
    pub fn submodules(&self) -> Result<Vec<(String, String)>> {
        let all = entries(git(&self.top).args(["ls-tree", "-r", "-z", "--full-tree", self.commit()?]))?;
        let submodules = all.iter().filter_map(|entry| entry.strip_prefix("160000 commit ")?.split_once('\t'));
        Ok(submodules.map(|(id, path)| (self.seen_from_top(path), id.into())).collect())
    }

    pub fn commit(&self) -> Result<&str> {
        self.commit.as_deref().map_err(Clone::clone)
    }

    /// The commit with its tree.
    pub fn identity(&self) -> Result<Commit> {
        let id = self.commit()?;
        Ok(Commit { id: id.into(), tree: line(git(&self.top).args(["rev-parse", &format!("{id}^{{tree}}")]))? })
    }

    /// The first parent, which is fetched if need be.
    pub fn parent(&self) -> Option<Self> {
        let text = line(git(&self.top).args(["cat-file", "commit", self.commit().ok()?])).ok()?;
        let parent = text.lines().take_while(|line| !line.is_empty()).find_map(|line| line.strip_prefix("parent "))?;
        Some(Self::fetched(parent.into(), &self.top))
    }

    /// The merge base of this commit and HEAD. A shallow clone is deepened until it has one.
    pub fn at_fork(&self) -> Result<Self> {
        let commit = self.commit()?;
        let find = || line(git(&self.top).args(["merge-base", commit, "HEAD"]));
        let mut fork = find();
        for depth in ["--deepen=50", "--deepen=1000", "--unshallow"] {
            if fork.is_ok() || !is_shallow(&self.top) {
                break;
            }
            // HEAD may be a merge that the job made, which `origin` does not have.
            let head = line(git(&self.top).args(["rev-parse", "HEAD"]))?;
            for wanted in [commit, &head] {
                fetch_from_origin(&self.top, is_shallow(&self.top).then_some(depth), wanted);
            }
            fork = find();
        }
        let fork = fork.map_err(|_| Error::input("it shares no history with HEAD"))?;
        Ok(Self { commit: Ok(fork), ..self.clone() })
    }

    /// HEAD and its first parents, back to this commit's history.
    pub fn commits_since(&self) -> Result<Vec<String>> {
        let range = format!("{}..HEAD", self.at_fork()?.commit()?);
        Ok(line(git(&self.top).args(["rev-list", "--first-parent", &range, "--"]))?.lines().map(String::from).collect())
    }

    /// The commits since this one that touch `paths`, newest first: each as its id, its author and their address.
    pub fn log_since(&self, paths: &[&String]) -> Vec<[String; 3]> {
        self.log(&format!("{}..HEAD", self.commit().unwrap_or("HEAD")), paths)
    }

    /// The same for any range of commits.
    pub fn log(&self, range: &str, paths: &[&String]) -> Vec<[String; 3]> {
        let log = ["log", "--no-merges", "--no-show-signature", "--format=%H%x00%aN%x00%aE", range, "--"];
        let log = line(git(&self.top).args(log).args(paths)).unwrap_or_default();
        log.lines().filter_map(|line| Vec::from_iter(line.split('\0').map(String::from)).try_into().ok()).collect()
    }

    /// The files in which another commit differs from this one.
    pub fn differences(&self, other: &Self) -> Result<Vec<String>> {
        let diff =
            ["diff", "--name-only", "--no-renames", "--no-relative", "-z", self.commit()?, other.commit()?, "--"];
        Ok(entries(git(&self.top).args(diff))?.iter().map(|path| self.seen_from_top(path)).collect())
    }

    /// Whether HEAD is this commit or is in its history.
    pub fn has_head(&self) -> bool {
        let head = line(git(&self.top).args(["rev-parse", "HEAD"])).ok();
        self.at_fork().is_ok_and(|fork| fork.commit().ok() == head.as_deref())
    }

    /// Whether HEAD, or a commit between `since` and it, has this tree.
    pub fn head_had_tree(&self, tree: &str, since: Option<&Self>) -> bool {
        let since = since.and_then(|since| since.commit().ok()).map(|commit| format!("^{commit}"));
        let trees =
            line(git(&self.top).args(["log", "--format=%T", "--no-show-signature", "HEAD"]).args(since).arg("--"));
        trees.is_ok_and(|trees| trees.lines().any(|own| own == tree))
    }

    /// The files in which the working tree differs from this commit, and then the untracked files.
    pub fn changed_files(&self) -> Result<(Vec<String>, Vec<String>)> {
        let diff = [
            "diff",
            "--name-only",
            "--no-renames",
            "--no-relative",
            "--ignore-submodules=untracked",
            "-z",
            self.commit()?,
            "--",
        ];
        let changed = entries(git(&self.top).args(diff))?.into_iter().map(|path| self.seen_from_top(&path)).collect();
        Ok((changed, entries(git(&self.top).args(["ls-files", "--others", "--exclude-standard", "-z"]))?))
    }

    fn seen_from_top(&self, path: &str) -> String {
        let rest = |(up, folder): (usize, &str)| {
            let rest = if folder == "." { path } else { path.strip_prefix(folder)?.strip_prefix('/')? };
            Some("../".repeat(up) + rest)
        };
        ancestors(&self.prefix).enumerate().find_map(rest).unwrap_or_default()
    }

    /// The same commit, read as if this folder of the repository were the top.
    pub fn seen_from(&self, folder: &str) -> Self {
        Self {
            folder: resolved(".", &self.seen_from_top(format!("{folder}/.").trim_start_matches("./"))),
            ..self.clone()
        }
    }

    /// The path of the top inside the repository.
    pub fn prefix(&self) -> &str {
        &self.prefix
    }

    /// Every file of the repository, by its path from the repository's own top.
    pub fn all_files(&self) -> Result<Vec<String>> {
        entries(git(&self.top).args(["ls-tree", "-r", "--name-only", "-z", "--full-tree", self.commit()?]))
    }

    /// The newest commits since this one, up to HEAD, that changed one of these files.
    pub fn later_edits(&self, paths: &[&str], most: usize) -> Vec<Self> {
        let range = [format!("--max-count={most}"), format!("{}..HEAD", self.commit().unwrap_or("HEAD"))];
        let ids = line(git(&self.top).args(["rev-list", "--first-parent"]).args(range).arg("--").args(paths));
        ids.unwrap_or_default()
            .lines()
            .map(|id| Self { name: id.into(), commit: Ok(id.into()), ..self.clone() })
            .collect()
    }

    /// Every file under the top.
    pub fn files(&self) -> Result<Vec<String>> {
        entries(git(&self.top).args(["ls-tree", "-r", "--name-only", "-z", self.commit()?]))
    }

    /// `None` when the base has no such file. A link is followed.
    pub fn file(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let mut path = resolved(&self.folder, path);
        for _ in 0..8 {
            let entry = line(git(&self.top).args(["ls-tree", "-z", self.commit()?, "--", &path]))?;
            let [mode, "blob", id, ..] = entry.split([' ', '\t']).collect::<Vec<_>>()[..] else { return Ok(None) };
            let contents = output(git(&self.top).args(["cat-file", "blob", id]))?;
            if mode != "120000" {
                return Ok(Some(contents));
            }
            path = resolved(terragucci_pipeline::paths::parent(&path), &String::from_utf8_lossy(&contents));
        }
        Err(Error::input(format!("{path} is a link to itself")))
    }

    /// Whether the base has anything at `path`, even a folder or a link that leads nowhere.
    pub fn has_entry(&self, path: &str) -> Result<bool> {
        Ok(!line(git(&self.top).args(["ls-tree", "-z", self.commit()?, "--", &resolved(&self.folder, path)]))?
            .is_empty())
    }

    pub fn is_tracked(&self, path: &str) -> bool {
        output(git(&self.top).args(["ls-files", "--error-unmatch", "--", path])).is_ok()
    }

    /// Writes a folder of the base into `into`, which is empty. The checkout's index and attributes play no part.
    pub fn export(&self, folder: &str, into: &Path) -> Result<()> {
        let tree = format!(
            "{}:{}",
            self.commit()?,
            Some(resolved(&resolved(&self.prefix, &self.folder), folder))
                .filter(|path| path != ".")
                .unwrap_or_default()
        );
        let git_folder = line(git(&self.top).args(["rev-parse", "--absolute-git-dir"]))?;
        let mut command = git(into);
        let index = PathBuf::from(format!("{}.terragucci-index", into.display()));
        command.env("GIT_DIR", git_folder).env("GIT_WORK_TREE", into).env("GIT_INDEX_FILE", &index);
        let exported = output(command.args(["read-tree", "--reset", "-u", "--no-sparse-checkout", &tree]));
        _ = std::fs::remove_file(index);
        exported.map(drop).map_err(|_| Error::input(format!("{} has no folder {folder}", self.name)))
    }
}

/// Makes an empty folder a repository, for the tools that look for the top of one.
pub fn init(folder: &Path) -> Result<()> {
    output(git(folder).args(["init", "--quiet"])).map(drop)
}

/// Checks out one commit of another repository.
pub fn fetch(url: &str, reference: &str, into: &Path) -> Result<()> {
    let fetch = |depth: &[&str]| output(git(into).args(["fetch", "--quiet"]).args(depth).args(["--", url, reference]));
    init(into)?;
    // A plain web server cannot make a shallow copy.
    fetch(&["--depth=1"]).or_else(|_| fetch(&[]))?;
    output(git(into).args(["checkout", "--quiet", "FETCH_HEAD"])).map(drop)
}
