//! What git knows of the base.

use std::path::{Path, PathBuf};
use std::process::Command;

use terragucci_model::Error;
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

impl Base {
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
        Self { name, commit, top: top.into(), prefix: resolved(".", &prefix.unwrap_or_default()) }
    }

    /// What was there before the commit that is to apply: the branch before the push, else HEAD's first parent.
    pub fn before_head(before_push: Option<String>, top: &Path) -> Result<Self> {
        let head = line(git(top).args(["cat-file", "commit", "HEAD"]))
            .map_err(|_| Error::usage("this is no git checkout with a commit"))?;
        let parent = head.lines().take_while(|line| !line.is_empty()).find_map(|line| line.strip_prefix("parent "));
        let is_id =
            |id: &String| id.bytes().all(|byte| byte.is_ascii_hexdigit()) && id.bytes().any(|byte| byte != b'0');
        let name = before_push.filter(is_id).or(parent.map(String::from)).unwrap_or_else(|| "HEAD".into());
        Ok(Self::fetched(name, top))
    }

    /// A base that is fetched from `origin` if the clone lacks it.
    pub fn fetched(name: String, top: &Path) -> Self {
        if Self::new(name.clone(), top).commit.is_err() {
            // Only a clone that is already shallow is fetched with a depth, which would make a full clone shallow.
            let is_shallow =
                line(git(top).args(["rev-parse", "--is-shallow-repository"])).is_ok_and(|answer| answer == "true");
            let fetch = ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head"];
            _ = output(git(top).args(fetch).args(is_shallow.then_some("--depth=1")).args(["--", "origin", &name]));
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
        for entry in entries(git(&self.top).args(["ls-tree", "-r", "-z", "--full-tree", self.commit()?]))? {
            let Some((id, path)) = entry.strip_prefix("160000 commit ").and_then(|rest| rest.split_once('\t')) else {
                continue;
            };
            let checkout = self.top.join(&up).join(path);
            let submodule = checkout.join(".git").exists().then(|| Self::fetched(id.into(), &checkout));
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

    pub fn commit(&self) -> Result<&str> {
        self.commit.as_deref().map_err(Clone::clone)
    }

    /// The merge base of this commit and HEAD.
    pub fn at_fork(&self) -> Result<Self> {
        let fork = line(git(&self.top).args(["merge-base", self.commit()?, "HEAD"]))
            .map_err(|_| Error::input("it shares no history with HEAD"))?;
        Ok(Self { name: self.name.clone(), commit: Ok(fork), top: self.top.clone(), prefix: self.prefix.clone() })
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

    /// Every file under the top.
    pub fn files(&self) -> Result<Vec<String>> {
        entries(git(&self.top).args(["ls-tree", "-r", "--name-only", "-z", self.commit()?]))
    }

    /// `None` when the base has no such file. A link is followed.
    pub fn file(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let mut path = path.to_owned();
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
        Ok(!line(git(&self.top).args(["ls-tree", "-z", self.commit()?, "--", path]))?.is_empty())
    }

    pub fn is_tracked(&self, path: &str) -> bool {
        output(git(&self.top).args(["ls-files", "--error-unmatch", "--", path])).is_ok()
    }

    /// Writes a folder of the base into `into`, which is empty. The checkout's index and attributes play no part.
    pub fn export(&self, folder: &str, into: &Path) -> Result<()> {
        let tree = format!(
            "{}:{}",
            self.commit()?,
            Some(resolved(&self.prefix, folder)).filter(|path| path != ".").unwrap_or_default()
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
