//! `upload`, `estate`, `audit` and `reindex`.

use std::path::{Path, PathBuf};

use terragucci_core::{ForgeKind, render};
use terragucci_model::text::{counted, listed, visible};
use terragucci_model::{Error, Report};
use terragucci_pipeline::ledger::Scope;
use terragucci_pipeline::settings::{Listed, StoreSettings};
use terragucci_store::LedgerStatus;
use terragucci_store::keys::run_path;
use terragucci_view::dashboard::StorePage;

use crate::args::{AuditArgs, EstateArgs, StoreArgs, UploadArgs};
use crate::forge::CiEnvironment;
use crate::ledger::Branch;
use crate::stage::find_top;
use crate::store::Store;
use crate::store::estate::{Files, Place, files_of};
use crate::{Exit, Result, clock, console, facts, host, run_directory};

/// The longest that a signed link can last.
const NOTE_LINK_HOURS: u64 = 7 * 24;

struct Opened {
    store: Store,
    listed: Vec<Listed>,
    top: PathBuf,
    forge: ForgeKind,
}

/// In a config for many projects, `project` chooses whose bucket it is.
fn open(args: &StoreArgs, project: Option<&str>) -> Result<Opened> {
    let (top, config) = find_top(args.config.as_deref())?;
    let read = |path: PathBuf| {
        host::read_file(&path).and_then(StoreSettings::parse).map_err(|error| error.about(path.display()))
    };
    let StoreSettings { shared, projects, forge } = config.map(read).transpose()?.unwrap_or_default();
    let own = projects
        .iter()
        .find(|listed| Some(listed.name.as_str()) == project.map(|name| Scope::of_project(name).0))
        .and_then(|listed| listed.reports.clone());
    let only = projects
        .first()
        .and_then(|listed| listed.reports.clone())
        .filter(|_| shared.bucket.is_none() && project.is_none());
    let store = Store::open(&args.bucket.over(own.or(only).unwrap_or(shared)), &top)?;
    Ok(Opened { store, listed: projects, top, forge: CiEnvironment::get().forge(forge) })
}

/// Prints what went wrong in the store. That exits with 1, where a returned error would exit with 2.
fn end_with(faults: &[Error]) -> Exit {
    for fault in faults {
        console::error(fault);
    }
    if faults.is_empty() { Exit::Done } else { Exit::Failed }
}

pub fn upload(args: &UploadArgs) -> Result<Exit> {
    let folder = super::report_folder(&args.report);
    let report = super::read_report(&folder.join("report.json"))?;
    run_path(&report.run).map_err(|error| error.about(folder.display()))?;
    let Opened { store, forge, .. } = open(&args.store, Some(&report.run.project))?;
    // `stage tf-apply --rest` keeps the earlier waves inside.
    let earlier = (1..report.run.wave.unwrap_or(0).min(10_000)).map(|wave| folder.join(format!("wave-{wave}")));
    let mut runs = Vec::new();
    for folder in earlier.filter(|folder| run_directory::holds_report(folder)) {
        runs.push((super::read_report(&folder)?, folder));
    }
    for (report, folder) in runs.into_iter().chain([(report, folder.into())]) {
        match publish(&store, &folder, &report, forge) {
            Ok(link) => console::print(&format!("Stored: {}\n", visible(&link)))?,
            Err(error) => return Ok(end_with(&[error])),
        }
    }
    Ok(Exit::Done)
}

/// Uploads a run directory, and says where its page is. The note gets a signed link only if the config asks.
pub fn publish(store: &Store, folder: &Path, report: &Report, forge: ForgeKind) -> Result<String> {
    let page = store.upload(folder, report)? + "/report.html";
    if !store.settings.signed_link && store.settings.url.is_none() && !store.address.starts_with("file:") {
        return Ok(store.name(&page));
    }
    let link = store.link(&page, NOTE_LINK_HOURS).or_else(|error| {
        console::warning(&format!(
            "the note has no link, because none could be signed; set `reports.url`. {}",
            error.message()
        ));
        Ok::<_, Error>(store.name(&page))
    })?;
    // Only the local note gets the link, and not the stored one, because whoever has a signed link can read the page.
    if link.starts_with("http") && report.run.report_url.is_none() && folder.join("note.md").exists() {
        run_directory::replace_file(
            &folder.join("note.md"),
            &render::note_with_marker(report, "", Some(&link), forge),
        )?;
    }
    Ok(link)
}

fn write_all(out: &Path, files: &Files) -> Result<()> {
    std::fs::create_dir_all(out).map_err(|error| console::io_error(out.display(), &error))?;
    files.iter().try_for_each(|(name, text)| run_directory::replace_file(&out.join(name), text))
}

fn copy_line(page: &Path) -> String {
    format!("A copy, without the runs that it links to: {}\n", visible(&page.to_string_lossy()))
}

fn projects_of(opened: &mut Opened) -> Result<Vec<Place>> {
    let projects = opened.store.projects(std::mem::take(&mut opened.listed), &opened.top)?;
    if projects.is_empty() {
        console::warning(&format!("{} holds no run yet; `terragucci upload` adds one", opened.store.name("")));
    }
    Ok(projects)
}

pub fn estate(args: &EstateArgs) -> Result<Exit> {
    let mut opened = open(&args.store, None)?;
    let now = clock::document_time()?;
    let overview = match projects_of(&mut opened).and_then(|projects| opened.store.overview(&projects, now)) {
        Ok(overview) => overview,
        Err(error) => return Ok(end_with(&[error])),
    };
    for caveat in &overview.estate.caveats {
        console::warning(caveat);
    }
    let dashboard = StorePage::Estate(overview.estate.clone()).dashboard();
    let unread = overview.estate.projects.iter().filter_map(|project| project.error.clone());
    let mut faults: Vec<_> =
        unread.map(|cause| Error::input(cause).with_hint("`terragucci reindex` mends a damaged document")).collect();
    let files = files_of(overview);
    write_all(&args.out, &files)?;
    let link = opened.store.put_all(&files).and_then(|()| opened.store.link("estate.html", args.link_hours));
    let link = link
        .map_err(|error| faults.push(error))
        .map(|link| format!("Stored: {}\n", visible(&link)))
        .unwrap_or_default();
    let summary = terragucci_store::store_summary(&dashboard);
    let page = args.out.join("estate.html");
    console::print(&format!("{summary}\n{link}{}", copy_line(&page)))?;
    Ok(end_with(&faults))
}

pub fn audit(args: &AuditArgs) -> Result<Exit> {
    let mut opened = open(&args.store, None)?;
    let now = clock::document_time()?;
    let here = facts::project(args.project.as_deref());
    let checkout = Branch::of_checkout(&opened.top);
    let ledger_of = |place: &Place| {
        let name = &place.listed.name;
        let given = args.ledger.iter().find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
        match (given, &place.listed.url) {
            (None, _) if Scope::of_project(name).0 == here && checkout.has_remote() => checkout.log(),
            (Some(url), _) => Branch::log_of(url),
            (None, Some(url)) => Branch::log_of(url),
            (None, None) => Ok(None),
        }
    };
    let mut record = || {
        let projects = projects_of(&mut opened)?;
        let audit = opened.store.audit(&projects, &ledger_of)?;
        let unread = audit.projects.iter().filter_map(|project| project.error.clone());
        let hint = "put back an earlier version of it; or, once you know why, run `terragucci audit --accept-edits`";
        let edits = audit.edits.iter().filter(|_| !args.accept_edits);
        let edits = edits.map(|edit| Error::input(edit).about(opened.store.name("audit.jsonl")).with_hint(hint));
        let mut faults: Vec<_> = unread.map(Error::input).chain(edits).collect();
        if args.check {
            if projects.is_empty() {
                faults.push(Error::usage("there is nothing to check").with_hint("check --bucket and --bucket-prefix"));
            }
            if !audit.missing.is_empty() {
                let missing = format!("the audit trail lacks {}", counted(audit.missing.len(), "event"));
                faults.push(Error::input(missing).with_hint("run `terragucci audit`"));
            }
            let (gated, others): (Vec<_>, Vec<_>) = audit
                .projects
                .iter()
                .filter(|project| project.ledger == LedgerStatus::None)
                .map(|project| &project.project)
                .partition(|name| audit.gated.contains(*name));
            faults.extend(gated.iter().map(|name| {
                Error::input(format!("the ledger of {name} was not read, so its approvals were not checked"))
                    .with_hint("run this in its checkout, list it under `projects`, or give --ledger PROJECT=URL")
            }));
            let verdict = match &others[..] {
                _ if !faults.is_empty() => String::new(),
                [] => "The audit trail is whole.\n".into(),
                _ => format!(
                    "The audit trail has every stored apply. No ledger was read for {}.\n",
                    visible(&listed(others.iter(), 5))
                ),
            };
            return Ok((verdict, faults));
        }
        let (files, added) = opened.store.record(audit, args.accept_edits, now)?;
        write_all(&args.out, &files)?;
        let copy = copy_line(&args.out.join("audit.html"));
        let link = visible(&opened.store.link("audit.html", args.link_hours)?).into_owned();
        Ok((format!("Added {}.\nStored: {link}\n{copy}", counted(added, "event")), faults))
    };
    let (summary, faults) = record().unwrap_or_else(|error: Error| (String::new(), vec![error]));
    console::print(&summary)?;
    Ok(end_with(&faults))
}

pub fn reindex(args: &StoreArgs) -> Result<Exit> {
    let mut opened = open(args, None)?;
    let now = clock::document_time()?;
    let done = opened.store.reindex().and_then(|done| {
        if opened.store.has_estate()? {
            let projects = projects_of(&mut opened)?;
            opened.store.put_all(&files_of(opened.store.overview(&projects, now)?))?;
        }
        Ok(done)
    });
    let done = match done {
        Ok(done) if done.runs + done.faults.len() == 0 => {
            return Err(Error::usage(format!("{} holds no report, so nothing was changed", opened.store.name("")))
                .with_hint("check --bucket and --bucket-prefix"));
        }
        Ok(done) => done,
        Err(error) => return Ok(end_with(&[error])),
    };
    console::print(&format!("Indexed {} of {}.\n", counted(done.runs, "run"), counted(done.projects, "project")))?;
    Ok(end_with(&done.faults))
}
