//! The ledger's branch on `origin`. It is read and written through git's objects, so the checkout, its index and its
//! branches stay as they are.

use std::collections::BTreeMap;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use terragucci_model::Error;
use terragucci_pipeline::last_lines;
use terragucci_pipeline::ledger::{BRANCH, COMMITS_FILE, Ledger, LedgerEntry};
use terragucci_store::LedgerCommit;

use crate::{Result, child, http};

/// When several jobs push at once, one wins each round and the others try again.
const MAX_TRIES: u32 = 60;
const KEPT_AS: &str = "refs/terragucci/ledger";
/// Git's own number for all of a history.
const WHOLE_DEPTH: &str = "--depth=2147483647";

pub struct Branch {
    folder: PathBuf,
    remote: String,
}

pub struct Snapshot {
    /// `None` while there is no branch.
    pub commit: Option<String>,
    pub ledger: Ledger,
}

#[derive(Default)]
pub struct Addition {
    /// Each is appended to the file that it belongs in.
    pub entries: Vec<LedgerEntry>,
    /// The path and text of each file to write with them, such as the report that a request is about.
    pub files: Vec<(String, String)>,
    /// The files are written even without an entry.
    pub is_files_only: bool,
}

impl Addition {
    pub fn of(entries: impl IntoIterator<Item = LedgerEntry>) -> Self {
        Self { entries: entries.into_iter().collect(), ..Self::default() }
    }
}

fn failure(doing: &str, cause: &Error) -> Error {
    Error::io(format!("the ledger, {BRANCH}, could not be {doing}: {}", cause.message()))
        .with_hint(format!("this needs a git checkout whose remote `origin` it may read, and push {BRANCH} to"))
}

/// Runs git in our own process group, so that ssh can ask for a passphrase on the terminal.
fn output(command: &mut Command) -> Result<Vec<u8>> {
    let ran = command.output().map_err(|_| Error::io("git is not on PATH"))?;
    if ran.status.success() {
        Ok(ran.stdout)
    } else {
        Err(Error::io(last_lines(&String::from_utf8_lossy(&ran.stderr), 6)))
    }
}

fn text(command: &mut Command) -> Result<String> {
    Ok(String::from_utf8_lossy(&output(command)?).trim_end().into())
}

impl Branch {
    pub fn of_checkout(folder: &Path) -> Self {
        let top = text(child::command("git").current_dir(folder).args(["rev-parse", "--show-toplevel"]));
        Self { folder: top.map_or_else(|_| folder.into(), PathBuf::from), remote: "origin".into() }
    }

    pub fn has_remote(&self) -> bool {
        output(&mut self.git(&["remote", "get-url", &self.remote])).is_ok()
    }

    /// What each commit did to the lines, oldest first. `None` while there is no branch.
    pub fn log(&self) -> Result<Option<String>> {
        let flags = [
            "log",
            "--reverse",
            "--first-parent",
            "-m",
            "--patch",
            "--unified=0",
            "--text",
            "--no-renames",
            "--no-color",
        ];
        let plain = [
            "--no-ext-diff",
            "--no-textconv",
            "--no-show-signature",
            "--src-prefix=a/",
            "--dst-prefix=b/",
            LedgerCommit::FORMAT,
        ];
        // The record of commits grows with every apply, and holds nothing that anyone answered.
        let files = ["_gates/*.jsonl", &format!(":(exclude){COMMITS_FILE}")];
        let log = |_| text(self.git(&flags).args(plain).args([&self.fetch(WHOLE_DEPTH)?, "--"]).args(files));
        self.tip().and_then(|tip| tip.map(log).transpose()).map_err(|cause| failure("read", &cause))
    }

    /// As [`Self::log`], for a repository that is not checked out here.
    pub fn log_of(url: &str) -> Result<Option<String>> {
        let folder = tempfile::tempdir().map_err(|error| crate::console::io_error("the temporary folder", &error))?;
        let local = Path::new(url).canonicalize().map(|path| path.to_string_lossy().into_owned());
        let branch = Self { folder: folder.path().into(), remote: local.unwrap_or_else(|_| url.into()) };
        output(&mut branch.git(&["init", "--quiet", "--bare"])).map_err(|cause| failure("read", &cause))?;
        branch.log()
    }

    fn git(&self, arguments: &[&str]) -> Command {
        let mut command = child::command("git");
        // The checkout's hooks are about its code, and a change may have written them.
        for setting in ["core.hooksPath=/dev/null", "core.splitIndex=false", "gc.auto=0", "maintenance.auto=false"] {
            command.args(["-c", setting]);
        }
        command.current_dir(&self.folder).env("LC_ALL", "C").args(arguments);
        command
    }

    /// The name of this repository in ledger entries. A project name that is only a folder's name differs from clone to
    /// clone, so the path of the remote is used instead.
    pub fn repository(&self, project: &str) -> String {
        let remote = || {
            let url = text(&mut self.git(&["remote", "get-url", &self.remote])).ok()?;
            self.folder.join(url.trim_start_matches("file://")).canonicalize().ok()
        };
        let remote = (!project.contains('/')).then(remote).flatten();
        remote.map_or_else(|| project.into(), |path| path.to_string_lossy().into_owned())
    }

    fn tip(&self) -> Result<Option<String>> {
        let name = format!("refs/heads/{BRANCH}");
        let listed = text(&mut self.git(&["ls-remote", "--", &self.remote, &name]))?;
        Ok(listed.lines().filter_map(|line| line.split_once('\t')).find(|(_, of)| *of == name).map(|(id, _)| id.into()))
    }

    /// Fetches the branch into a ref that is no branch, so that the next fetch brings only what is new. Only a clone that
    /// is already shallow gets the `depth`, which would make a full clone shallow.
    fn fetch(&self, depth: &str) -> Result<String> {
        let is_shallow = text(&mut self.git(&["rev-parse", "--is-shallow-repository"]))? == "true";
        let fetch = ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap="];
        let wanted = format!("+refs/heads/{BRANCH}:{KEPT_AS}");
        output(self.git(&fetch).args(is_shallow.then_some(depth)).args(["--", &self.remote, &wanted]))?;
        text(&mut self.git(&["rev-parse", KEPT_AS]))
    }

    pub fn read(&self) -> Result<Snapshot> {
        let read = || {
            let Some(commit) = self.tip()? else { return Ok(Snapshot { commit: None, ledger: Ledger::default() }) };
            let is_here = || output(&mut self.git(&["cat-file", "-e", &format!("{commit}^{{tree}}")])).is_ok();
            // Another command in this checkout may move the ref first, which fails the fetch once it has the commit.
            let fetched = (!is_here()).then(|| self.fetch("--depth=1")).filter(|fetched| fetched.is_ok() || !is_here());
            let commit = fetched.transpose()?.unwrap_or(commit);
            let paths = text(&mut self.git(&["ls-tree", "-r", "--name-only", "-z", &commit, "_gates"]))?;
            let mut files = BTreeMap::new();
            for path in paths.split('\0').filter(|path| path.ends_with(".jsonl")) {
                files.insert(path.into(), String::from_utf8_lossy(&self.blob(&commit, path)?).into_owned());
            }
            Ok(Snapshot { commit: Some(commit), ledger: Ledger(files) })
        };
        read().map_err(|cause: Error| failure("read", &cause))
    }

    fn blob(&self, commit: &str, path: &str) -> Result<Vec<u8>> {
        output(&mut self.git(&["cat-file", "blob", &format!("{commit}:{path}")]))
    }

    pub fn file(&self, snapshot: &Snapshot, path: &str) -> Option<String> {
        String::from_utf8(self.blob(snapshot.commit.as_ref()?, path).ok()?).ok()
    }

    /// Appends the entries that `decide` returns for the current ledger. If someone else pushes first, it calls
    /// `decide` again on the new ledger.
    pub fn append<T>(&self, message: &str, mut decide: impl FnMut(&Snapshot) -> Result<(Addition, T)>) -> Result<T> {
        let mut snapshot = self.read()?;
        let mut tries = 0;
        let mut stalls = 0;
        loop {
            let (addition, result) = decide(&snapshot)?;
            if addition.entries.is_empty() && !addition.is_files_only {
                return Ok(result);
            }
            let commit = self.commit(&snapshot, &addition, message).map_err(|cause| failure("written", &cause))?;
            let push =
                ["push", "--quiet", "--no-follow-tags", "--no-signed", "--recurse-submodules=no", "--", &self.remote];
            let Err(cause) = output(self.git(&push).arg(format!("{commit}:refs/heads/{BRANCH}"))) else {
                return Ok(result);
            };
            http::back_off(tries);
            let newer = self.read()?;
            if newer.commit == Some(commit) {
                return Ok(result);
            }
            tries += 1;
            // If the branch has not moved, the push failed for another reason than a lost race.
            stalls = if newer.commit == snapshot.commit { stalls + 1 } else { 0 };
            if tries == MAX_TRIES || stalls == 4 {
                return Err(failure("pushed", &cause));
            }
            snapshot = newer;
        }
    }

    fn commit(&self, parent: &Snapshot, addition: &Addition, message: &str) -> Result<String> {
        let mut files: BTreeMap<_, _> =
            addition.files.iter().map(|(path, text)| (path.clone(), text.clone().into_bytes())).collect();
        for entry in &addition.entries {
            let path = entry.path();
            if !files.contains_key(&path)
                && parent.ledger.0.contains_key(&path)
                && let Some(commit) = &parent.commit
            {
                // The snapshot's text was decoded lossily, and what others wrote must be kept byte for byte.
                files.insert(path.clone(), self.blob(commit, &path)?);
            }
            let bytes = files.entry(path).or_default();
            if bytes.last().is_some_and(|last| *last != b'\n') {
                bytes.push(b'\n');
            }
            bytes.extend(entry.to_json().bytes());
            bytes.push(b'\n');
        }
        let no_room = |error| crate::console::io_error("the temporary folder", &error);
        let scratch = tempfile::tempdir().map_err(no_room)?;
        let with_index =
            |arguments: &[&str]| text(self.git(arguments).env("GIT_INDEX_FILE", scratch.path().join("index")));
        with_index(&["read-tree", parent.commit.as_deref().unwrap_or("--empty")])?;
        for (path, bytes) in files {
            let mut input = tempfile::tempfile().map_err(no_room)?;
            input.write_all(&bytes).and_then(|()| input.rewind()).map_err(no_room)?;
            let id = text(self.git(&["hash-object", "-w", "--stdin"]).stdin(input))?;
            with_index(&["update-index", "--add", "--cacheinfo", "100644", &id, &path])?;
        }
        let mut command = self.git(&["commit-tree", &with_index(&["write-tree"])?, "-m", message]);
        command.args(parent.commit.iter().flat_map(|commit| ["-p", commit]));
        for role in ["GIT_AUTHOR", "GIT_COMMITTER"] {
            if output(&mut self.git(&["var", &format!("{role}_IDENT")])).is_err() {
                command.env(format!("{role}_NAME"), "terragucci").env(format!("{role}_EMAIL"), "terragucci@localhost");
            }
        }
        text(&mut command)
    }
}
