//! Building a report, with JavaScript as the engine's host.

use std::sync::{Mutex, OnceLock, PoisonError};

use js_sys::Uint8Array;
use serde::Deserialize;
use terragucci_core::schema::{Run, Stage};
use terragucci_core::{
    Config, Error, ForgeKind, Host, MAX_INPUT_BYTES, Options, Phase, WriteParts, render, safe_url, too_large_error,
};
use terragucci_embed::VIEWER;
use wasm_bindgen::prelude::{JsValue, wasm_bindgen};

use crate::failure::{Failure, Result};
use crate::inputs::{Given, inputs};
use crate::{digests, forge_named, from_js, memory};

#[wasm_bindgen]
extern "C" {
    pub type Caller;

    /// Throws a string that says why the content could not be read.
    #[wasm_bindgen(method, catch)]
    fn read(this: &Caller, content: usize) -> std::result::Result<Uint8Array, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn store(this: &Caller, path: &str, text: &str) -> std::result::Result<(), JsValue>;
    #[wasm_bindgen(method, catch)]
    fn progress(this: &Caller, phase: &str, done: usize, total: usize) -> std::result::Result<(), JsValue>;
    #[wasm_bindgen(method)]
    fn finished(this: &Caller) -> String;
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Settings {
    inputs: Vec<Given>,
    run: Facts,
    forge: Option<String>,
    env: Vec<(String, String)>,
    secrets: Vec<String>,
    digest_key: Option<String>,
    expected: Vec<String>,
    renamed: Vec<(String, Option<String>)>,
    since: Option<String>,
    store_plans: bool,
    wants_files: bool,
}

#[derive(Deserialize)]
struct Facts {
    project: Option<String>,
    commit: Option<String>,
    base: Option<String>,
    stage: Option<String>,
    started: String,
    job_url: Option<String>,
    commit_url: Option<String>,
    pull_request: Option<String>,
    pull_request_url: Option<String>,
    report_url: Option<String>,
}

impl Facts {
    fn into_run(self) -> Result<Run> {
        let link = |name: &str, url: Option<String>| match url {
            Some(url) if safe_url(&url).is_none() => {
                Err(Failure::argument(format!("`run.{name}` is not an http or https link")))
            }
            url => Ok(url),
        };
        let stage = self.stage.as_deref().map(Stage::from).unwrap_or_default();
        if !matches!(stage, Stage::Plan | Stage::Drift) {
            return Err(Failure::argument("`run.stage` is not tf-plan or tf-drift"));
        }
        Ok(Run {
            stage,
            project: self.project.unwrap_or_else(|| "unknown".into()),
            commit: self.commit.unwrap_or_else(|| "unknown".into()),
            base: self.base,
            started: self.started,
            pull_request: self.pull_request,
            job_url: link("job_url", self.job_url)?,
            commit_url: link("commit_url", self.commit_url)?,
            pull_request_url: link("pull_request_url", self.pull_request_url)?,
            report_url: link("report_url", self.report_url)?,
            ..Run::default()
        })
    }
}

struct JsHost<'a> {
    caller: &'a Caller,
    /// The number of each input's content.
    contents: Vec<usize>,
    stores_plans: bool,
    progress: Mutex<(Phase, usize)>,
    /// Reused for every output file, because growing a new string for each is slow.
    buffer: Mutex<String>,
    /// The first thing that a callback threw. From then on nothing is read, which ends the build soon.
    thrown: OnceLock<JsValue>,
}

fn read(caller: &Caller, content: usize) -> std::result::Result<Vec<u8>, Error> {
    let bytes = caller.read(content).map_err(|cause| Error::io(cause.as_string().unwrap_or_default()))?;
    if u64::from(bytes.length()) > MAX_INPUT_BYTES { Err(too_large_error()) } else { Ok(bytes.to_vec()) }
}

impl JsHost<'_> {
    /// Fails once any callback has thrown.
    fn check(&self) -> std::result::Result<(), Error> {
        if self.thrown.get().is_some() { Err(Error::io("a callback threw")) } else { Ok(()) }
    }

    /// Runs one of the caller's callbacks, unless an earlier one threw, and remembers what it throws.
    fn call(&self, callback: impl FnOnce() -> std::result::Result<(), JsValue>) -> std::result::Result<(), Error> {
        self.check()?;
        if let Err(thrown) = callback() {
            _ = self.thrown.set(thrown);
        }
        self.check()
    }
}

impl Host for JsHost<'_> {
    fn read(&self, input: usize) -> std::result::Result<Vec<u8>, Error> {
        memory::keep_room();
        self.check()?;
        read(self.caller, self.contents[input])
    }

    fn store(&self, path: &str, write: &mut WriteParts<'_>) -> std::result::Result<(), Error> {
        memory::keep_room();
        if !self.stores_plans && path.starts_with("roots/") {
            write(&mut |_| {});
            return Ok(());
        }
        let mut text = self.buffer.lock().unwrap_or_else(PoisonError::into_inner);
        text.clear();
        write(&mut |part| text.push_str(part));
        self.call(|| self.caller.store(path, &text))
    }

    fn progress(&self, phase: Phase, total: usize) {
        let Ok(mut progress) = self.progress.lock() else { return };
        *progress = (phase, if progress.0 == phase { progress.1 + 1 } else { 1 });
        let name = if phase == Phase::Reading { "reading" } else { "reporting" };
        _ = self.call(|| self.caller.progress(name, progress.1, total));
    }
}

/// Hands `report.json`, and the other files if they are wanted, to the caller. Returns the warnings.
#[wasm_bindgen]
pub fn build(settings: JsValue, config: Option<Vec<u8>>, caller: &Caller) -> Result<Vec<String>> {
    let settings: Settings = from_js(settings, "an input or an option")?;
    let mut config = config.map(Config::parse).transpose().map_err(|error| error.about("config"))?.unwrap_or_default();
    let forge: ForgeKind = settings.forge.as_deref().map(forge_named).transpose()?.or(config.forge).unwrap_or_default();
    let (from_env, mut warnings) = config.redact.take_secrets(&settings.env);
    warnings.extend(config.unused_keys_warning().map(|warning| format!("config: {warning}")));
    if settings.digest_key.as_deref() == Some("") {
        warnings.push("the digest key is empty, so the digests are not keyed".into());
    }
    let options = Options {
        config,
        secrets: [settings.secrets, from_env].concat(),
        digests: digests(settings.digest_key),
        public_outputs: Vec::new(),
        withholds_values: false,
        expected: settings.expected,
        renamed: settings.renamed.into_iter().collect(),
        since: settings.since,
        commit: settings.run.commit.clone(),
        run: settings.run.into_run()?,
    };

    let (inputs, contents) = inputs(&settings.inputs, |content| read(caller, content));
    let stores_plans = settings.store_plans && settings.wants_files;
    let host = JsHost {
        caller,
        contents,
        stores_plans,
        progress: Mutex::new((Phase::Reading, 0)),
        buffer: Mutex::default(),
        thrown: OnceLock::new(),
    };
    let built = terragucci_core::build(&inputs, options, &host);
    let failure = |error: Error| host.thrown.get().cloned().map_or(error.into(), Failure::Thrown);
    let mut built = host.check().and(built).map_err(failure)?;
    let report = &mut built.report;
    if report.format().has_plans() {
        report.run.finished = caller.finished();
    }
    if !settings.store_plans {
        for root in &mut report.roots {
            root.plan = Default::default();
        }
    }
    if settings.wants_files {
        render::store_run_files(report, forge, &VIEWER, &host).map_err(failure)?;
    } else {
        caller.store("report.json", &report.to_json()).map_err(Failure::Thrown)?;
    }
    warnings.append(&mut built.warnings);
    Ok(warnings)
}
