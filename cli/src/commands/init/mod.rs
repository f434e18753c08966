//! `init`: a config and a pipeline for the repository that it runs in.

mod files;
mod guesses;

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::Path;

use terragucci_core::ForgeKind;
use terragucci_model::text::{counted, listed, safe_url, visible};
use terragucci_model::{Error, Result};
use terragucci_pipeline::layout::Origin;
use terragucci_pipeline::settings::Settings;

use self::files::Facts;
use crate::Exit;
use crate::args::{InitArgs, RepositoryArgs};
use crate::console::{self, io_error};
use crate::facts::git;
use crate::stage::{self, Checkout, RunContext};

/// A release's binary knows where its releases are.
const OWN_RELEASES: Option<&str> = option_env!("TERRAGUCCI_RELEASES");

pub fn run(args: &InitArgs) -> Result<Exit> {
    let top = git(&["rev-parse", "--show-toplevel"])
        .ok_or_else(|| Error::usage("this folder is in no git repository").with_hint("run `git init` first"))?;
    let releases = args.releases.as_deref().or(OWN_RELEASES).map(|url| url.trim_end_matches('/'));
    if releases.is_some_and(|url| !url.starts_with("http") || safe_url(url).is_none()) {
        return Err(Error::usage("--releases is not a link").with_hint("give an http or https address without spaces"));
    }
    let source = args.source.as_ref().map(|source| {
        let parts = source.rsplit_once('#').filter(|(url, commit)| {
            url.contains("://") && commit.len() >= 40 && commit.bytes().all(|byte| byte.is_ascii_hexdigit())
        });
        let parts = parts.map(|(url, commit)| (url.to_owned(), commit.to_owned()));
        parts.ok_or_else(|| {
            Error::usage("--source is not a URL and a commit")
                .with_hint("write it as https://host/path#COMMIT, with all of the commit's id")
        })
    });
    let source = source.transpose()?;
    let checkout = Checkout::new(&RepositoryArgs::default())?;
    let context = RunContext::of_checkout(&RepositoryArgs::default(), &checkout);
    if let Some(exit) = stage::interruption("nothing was written") {
        return Ok(exit);
    }
    let context = context?;
    let version_of = |tool| {
        let program = context.binaries.find(tool, None).ok()?;
        context.binaries.version(tool, &program).and_then(|version| terragucci_pipeline::pins::release(&version))
    };
    let repository = &context.repository;
    let is_pinned = [".opentofu-version", ".terraform-version"].iter().any(|file| checkout.path(file).exists());
    let config = &repository.settings.config;
    let named = args.forge.as_deref().and_then(ForgeKind::named);
    let forge = named.or(config.forge).or_else(|| guesses::forge(Path::new(&top), &context.project));
    let forge = forge.ok_or_else(|| {
        Error::usage(format!("it is not known which forge hosts {}", context.project))
            .with_hint("pass --forge github, gitlab, forgejo or gitea")
    })?;
    let is_gitea = args.forge.as_deref() == Some("gitea")
        || guesses::is_gitea(Path::new(&top), &context.project, checkout.config.as_deref().filter(|_| named.is_none()));
    // Atlantis runs Terraform, unless it is told otherwise.
    let mut projects = repository.plain.values().filter(|root| root.setup.origin == Origin::Atlantis);
    let of_atlantis = projects.next().map(|root| root.setup.distribution.unwrap_or("terraform"));
    let binary = guesses::binary_in_use()
        .or(of_atlantis)
        .filter(|_| checkout.config.is_none())
        .unwrap_or(&context.binaries.name);
    let facts = Facts {
        forge,
        is_gitea,
        forge_folder: guesses::forge_folder(Path::new(&top), forge, is_gitea),
        stage: guesses::gitlab_stage(Path::new(&top)),
        branch: guesses::default_branch(),
        top: Some(repository.prefix.trim_end_matches('/')).filter(|prefix| !prefix.is_empty()).unwrap_or(".").into(),
        releases: releases.filter(|_| source.is_none()).map(String::from),
        source: source.or_else(guesses::own_source),
        binary: binary.into(),
        version: version_of(binary).filter(|_| !is_pinned),
        terragrunt: version_of("terragrunt").filter(|_| repository.uses_terragrunt),
    };

    let roots = counted(repository.graph.roots.len(), "root");
    let branch = if forge == ForgeKind::GitLab { "the default branch".into() } else { visible(&facts.branch) };
    let mut said = format!(
        "Found {roots}. The pipeline is for {}. The jobs run {}, and a push to {branch} applies.\n\n",
        facts.forge_name(),
        visible(binary)
    );
    let mut left = Vec::new();
    let new_config = checkout.config.is_none().then(|| facts.config());
    for (path, text) in new_config.into_iter().chain(facts.pipeline()) {
        if create(&Path::new(&top).join(&path), &text)? {
            said += &format!("Wrote {}\n", visible(&path));
            continue;
        }
        said += &format!("Kept {}, which exists\n", visible(&path));
        let own = fs::read_to_string(Path::new(&top).join(&path)).unwrap_or_default();
        let lacks_folder = facts.top != "." && !own.contains(&facts.top);
        if path == ".gitlab-ci.yml" && (lacks_folder || !own.contains("terragucci")) {
            left.push(format!("Add this to .gitlab-ci.yml:\n\n{text}"));
        } else if path.ends_with("workflows/terragucci.yml") && lacks_folder {
            left.push(
                visible(&format!(
                    "Copy the jobs in {path} with `working-directory: {}`, or none will plan it.",
                    facts.top
                ))
                .into(),
            );
        } else if path != ".gitlab-ci.yml" && own.lines().ne(text.lines()) {
            left.push(format!(
                "{} is not as this release writes it for {}. Unless you edited it, delete it and run this again.",
                visible(&path),
                facts.forge_name()
            ));
        }
    }
    let has_version =
        is_pinned || !repository.settings.versions.is_empty() || (facts.version.is_some() && checkout.config.is_none());
    left.extend(
        (!has_version).then(|| format!("Set `version` in the config, so that the jobs install {}.", facts.binary)),
    );
    left.extend(left_in_roots(&context));
    left.extend(repository.atlantis_omissions.iter().map(|omission| visible(omission).into()));
    left.extend((repository.graph.roots.len() > 1 && checkout.config.is_none()).then(|| {
        "Name in `waves.canary` the roots that must apply first, such as dev. Otherwise prod does not wait for them.".into()
    }));
    left.extend(left_in_approvals(&repository.settings, checkout.config.is_none()).map(String::from));
    left.extend(facts.left_on_forge());
    said += "\nLeft to do:\n";
    said.extend(left.iter().zip(1..).map(|(task, number)| format!("{number}. {task}\n")));
    console::print(&said).map(|()| Exit::Done)
}

/// False if the file exists.
fn create(path: &Path, text: &str) -> Result<bool> {
    let write = || {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        File::create_new(path)?.write_all(text.as_bytes())
    };
    match write() {
        Err(error) if error.kind() == ErrorKind::AlreadyExists && path.symlink_metadata().is_ok() => Ok(false),
        written => written.map(|()| true).map_err(|error| io_error(path.display(), &error)),
    }
}

fn left_in_approvals(settings: &Settings, is_config_new: bool) -> Option<&'static str> {
    if is_config_new {
        Some(
            "If you work alone, take the `#` from the line `approval_rules` in the config, or you cannot approve your own changes.",
        )
    } else if settings.approval.is_none() {
        Some(
            "Set `approval: pr-review` in the config, or anyone who can push can approve under any name. If you work alone, add `approval_rules: [{not_author: false}]` too.",
        )
    } else {
        None
    }
}

fn left_in_roots(context: &RunContext) -> Vec<String> {
    let repository = &context.repository;
    let refused =
        Vec::from_iter(repository.graph.roots.iter().filter(|(_, node)| node.refusal.is_some()).map(|(name, _)| name));
    let local =
        Vec::from_iter(repository.plain.values().filter(|root| root.local_state().is_some()).map(|root| &root.name));
    let tasks = [
        (refused, "Say how these roots are planned, as `terragucci config check` shows"),
        (local, "Give these roots a remote backend, since a job's files do not last"),
    ];
    let tasks = tasks.into_iter().filter(|(roots, _)| !roots.is_empty());
    let proposal = repository
        .leftovers
        .proposal(&repository.plain)
        .map(|text| Vec::from_iter(text.lines().map(visible)).join("\n") + "\n");
    tasks.map(|(roots, task)| format!("{task}: {}.", visible(&listed(roots.iter(), 5)))).chain(proposal).collect()
}
