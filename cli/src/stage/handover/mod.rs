//! What one job leaves for another: a share for its merge, and a report for the next push.
//!
//! A plan cannot be redacted by itself, since only another root's plan may mark a value in it as secret. So plans are
//! handed over whole and encrypted, and the job that writes the report redacts them all together.

mod cipher;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::read::{DeflateDecoder, DeflateEncoder};
use serde::{Deserialize, Serialize};
use terragucci_model::Error;
use terragucci_model::schema::{Reused, Run};
use terragucci_pipeline::linking::Outputs;
use terragucci_pipeline::reuse::PlanInputs;

pub use self::cipher::PlanKey;
use crate::Result;
use crate::args::RepositoryArgs;
use crate::console::{io_cause, io_error};

#[derive(Default, Serialize, Deserialize)]
pub struct Handover {
    pub run: Run,
    pub share: Option<Share>,
    pub roots: BTreeMap<String, HandedRoot>,
    /// The jobs that planned those roots, by their ids.
    pub jobs: BTreeMap<String, Job>,
}

#[derive(Serialize, Deserialize)]
pub struct Share {
    /// Counted from 1.
    pub number: usize,
    pub count: usize,
    /// The commit of its checkout. That of the run may be named by the CI.
    pub head: Option<String>,
    /// The merge selects the roots with these too.
    pub args: RepositoryArgs,
}

/// Where a job's plans may have got secrets that they do not mark.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Job {
    pub variables: Vec<(String, String)>,
    /// The outputs of states that were read and not planned.
    pub upstream_outputs: Vec<Outputs>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct HandedRoot {
    pub job: String,
    /// Its commit, and when its plan began.
    pub origin: Reused,
    pub seconds: f64,
    /// What it was planned from, or why it cannot be reused.
    pub inputs: std::result::Result<PlanInputs, String>,
    /// What became of it, as JSON.
    pub result: String,
    /// By name, compressed and in Base64.
    pub files: BTreeMap<String, String>,
}

impl HandedRoot {
    /// For a root that fails without having been selected, as one does whose backend the change takes away.
    pub fn unplanned(result: String) -> Self {
        let inputs = Err("it failed".into());
        Self { job: String::new(), origin: Reused::default(), seconds: 0.0, inputs, result, files: BTreeMap::new() }
    }

    pub fn pack(folder: &Path, names: &[&str]) -> Result<BTreeMap<String, String>> {
        let packed = |name: &&str| {
            let mut compressed = Vec::new();
            io::copy(&mut DeflateEncoder::new(File::open(folder.join(name))?, Compression::fast()), &mut compressed)?;
            Ok((name.to_string(), STANDARD.encode(compressed)))
        };
        let files: io::Result<_> = names.iter().filter(|name| folder.join(name).exists()).map(packed).collect();
        files.map_err(|error| io_error("the temporary folder", &error))
    }

    pub fn unpack(&self, folder: &Path, names: &[&str]) -> Result<()> {
        let unpack = |name: &&str| {
            let Some(packed) = self.files.get(*name) else { return Ok(()) };
            let compressed = STANDARD.decode(packed).map_err(io::Error::other)?;
            io::copy(&mut DeflateDecoder::new(&compressed[..]), &mut File::create(folder.join(name))?).map(drop)
        };
        names.iter().try_for_each(unpack).map_err(|error| io_error("the temporary folder", &error))
    }
}

impl Handover {
    pub fn read(path: &Path, key: &PlanKey) -> Result<Self> {
        let parse = |mut file: Vec<u8>| {
            serde_json::from_slice(key.decrypt(&mut file)?)
                .map_err(|_| Error::input("another build of terragucci wrote it"))
        };
        fs::read(path).map_err(|error| io_cause(&error)).and_then(parse).map_err(|error| error.about(path.display()))
    }

    /// Writes the file whole, or not at all.
    pub fn write(&self, path: &Path, key: &PlanKey) -> Result<()> {
        let encrypted = key.encrypt(serde_json::to_vec(self).map_err(|error| Error::io(error.to_string()))?)?;
        let write = || {
            let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
            file.write_all(&encrypted)?;
            file.persist(path).map(drop).map_err(|failed| failed.error)
        };
        write().map_err(|error| io_error(path.display(), &error))
    }
}

impl Share {
    pub fn file_name(&self) -> String {
        format!("share-{}-of-{}.enc", self.number, self.count)
    }
}

pub fn is_share_name(name: &str) -> bool {
    name.starts_with("share-") && name.ends_with(".enc")
}
