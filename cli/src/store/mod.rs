//! A report store: the reads and writes around `terragucci_store`.

mod attempts;
pub mod audit;
mod derive;
pub mod estate;
mod reindex;
mod upload;

use std::path::Path;

use terragucci_core::decode_text;
use terragucci_embed::STORE_VIEWER;
use terragucci_model::Error;
use terragucci_pipeline::settings::Reports;
use terragucci_store::{Document, keys, store_page};
use terragucci_view::dashboard::StorePage;

use crate::bucket::{Cloud, Condition, Folder, Objects};
use crate::{Result, http};

/// How often to try a conditional write. In each round one of the competing writers succeeds.
const MAX_TRIES: u32 = 80;
/// How many objects are read or written at once.
const AT_ONCE: usize = 8;
const DEFAULT_FOLDER: &str = "terragucci-store";

pub struct Store {
    objects: Box<dyn Objects>,
    /// With its scheme.
    pub address: String,
    /// Empty, or with a final slash.
    prefix: String,
    pub settings: Reports,
    /// Whether a damaged document is set aside and begun anew, as `reindex` does. Otherwise it is an error.
    replaces_damaged: bool,
}

impl Store {
    /// A relative folder counts from `top`. Without a bucket, it is a folder of the default name.
    pub fn open(settings: &Reports, top: &Path) -> Result<Self> {
        let given = settings.bucket.as_deref().map_or(format!("./{DEFAULT_FOLDER}"), |bucket| bucket.trim().into());
        let unusable = |cause: &str, hint: &str| {
            Error::usage(format!("the bucket {given} cannot be used: {cause}")).with_hint(hint)
        };
        let forms = "give file://FOLDER, s3://BUCKET, gs://BUCKET or az://ACCOUNT/CONTAINER";
        let (scheme, rest) =
            given.split_once("://").unwrap_or((if given.starts_with(['.', '/']) { "file" } else { "s3" }, &given));
        let mut parts: Vec<_> = rest.split('/').filter(|part| !part.is_empty()).collect();
        let (objects, address): (Box<dyn Objects>, _) = match (scheme, if scheme == "az" { 2 } else { 1 }) {
            ("file", _) if !rest.is_empty() => {
                let path = terragucci_pipeline::paths::resolved(&top.to_string_lossy(), rest);
                let decoded = percent_encoding::percent_decode_str(&path).decode_utf8_lossy().into_owned();
                let path = if given.starts_with("file://") && !Path::new(&path).exists() { decoded } else { path };
                parts.clear();
                (Box::new(Folder(path.clone().into())), format!("file://{path}"))
            }
            ("s3" | "gs" | "az", length) if parts.len() >= length => {
                let address = format!("{scheme}://{}", parts.drain(..length).collect::<Vec<_>>().join("/"));
                let cloud = Cloud::new(&address, &|name| settings.endpoint.clone().filter(|_| name == "endpoint"));
                let hint = "set the cloud's credentials; for a local folder, start its name with ./ or file://";
                (Box::new(cloud.map_err(|cause| unusable(cause.message(), hint))?), address)
            }
            _ => return Err(unusable("it is no address of a bucket", forms)),
        };
        parts.extend(settings.prefix.iter().flat_map(|prefix| prefix.split('/')).filter(|part| !part.is_empty()));
        if parts.iter().any(|part| matches!(*part, "." | "..")) {
            return Err(unusable(
                "its prefix holds `.` or `..`",
                "give the prefix as plain names, such as reports/prod",
            ));
        }
        if settings
            .url
            .as_ref()
            .is_some_and(|url| !url.starts_with("http") || terragucci_model::text::safe_url(url).is_none())
        {
            return Err(unusable("its URL is not a link", "give an http or https address without spaces"));
        }
        let prefix = parts.iter().flat_map(|part| [part, "/"]).collect();
        Ok(Self { objects, address, prefix, settings: settings.clone(), replaces_damaged: false })
    }

    /// For a command that stores only where a bucket is set.
    pub fn open_if_set(settings: &Reports, top: &Path) -> Result<Option<Self>> {
        settings.bucket.is_some().then(|| Self::open(settings, top)).transpose()
    }

    pub fn is_folder(&self) -> bool {
        self.address.starts_with("file:")
    }

    fn is_same_as(&self, other: &Self) -> bool {
        (&self.address, &self.prefix, &self.settings.endpoint)
            == (&other.address, &other.prefix, &other.settings.endpoint)
    }

    pub fn name(&self, key: &str) -> String {
        format!("{}/{}{key}", self.address, self.prefix)
    }

    fn failure(&self, key: &str) -> impl Fn(Error) -> Error {
        let name = self.name(key);
        move |cause| cause.about(&name).with_hint("check the bucket and its permissions, and run this again")
    }

    /// Where a server has an object, if `reports.url` says so.
    pub fn served_url(&self, key: &str) -> Option<String> {
        Some(format!(
            "{}/{}",
            self.settings.url.as_ref()?.trim_end_matches('/'),
            keys::encoded(&(self.prefix.clone() + key))
        ))
    }

    /// A link for a person: under `reports.url` if that is set, else a URL signed for `hours`, or a local path.
    pub fn link(&self, key: &str, hours: u64) -> Result<String> {
        self.served_url(key)
            .map_or_else(|| self.objects.link(&(self.prefix.clone() + key), hours).map_err(self.failure(key)), Ok)
    }

    fn get(&self, key: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.objects.get(&(self.prefix.clone() + key)).map_err(self.failure(key))?.map(|object| object.bytes))
    }

    fn put_if(&self, key: &str, bytes: &[u8], condition: Condition<'_>) -> Result<bool> {
        self.objects.put(&(self.prefix.clone() + key), bytes, condition).map_err(self.failure(key))
    }

    /// Writes nothing if the object is already so.
    pub fn put(&self, key: &str, bytes: &[u8]) -> Result<()> {
        if self.get(key)?.as_deref() == Some(bytes) {
            Ok(())
        } else {
            self.put_if(key, bytes, Condition::None).map(drop)
        }
    }

    fn list(&self, folder: &str) -> Result<Vec<String>> {
        let found = self.objects.list(&(self.prefix.clone() + folder)).map_err(self.failure(folder))?;
        let mut found: Vec<_> =
            found.iter().filter_map(|key| Some(key.strip_prefix(&self.prefix)?.to_owned())).collect();
        found.sort();
        Ok(found)
    }

    fn parse<D: Document>(&self, key: &str, bytes: Vec<u8>) -> Result<D> {
        decode_text(bytes).and_then(|text| D::parse(&text)).map_err(|error| {
            error
                .about(self.name(key))
                .with_hint("it was left as it is; `terragucci reindex` sets it aside and builds it anew")
        })
    }

    pub fn read<D: Document>(&self, key: &str) -> Result<Option<D>> {
        self.get(key)?.map(|bytes| self.parse(key, bytes)).transpose()
    }

    /// Keeps a copy of what cannot be read, before something takes its place.
    fn set_aside(&self, key: &str, bytes: &[u8]) -> Result<()> {
        let copy = format!("{key}.damaged-{}", keys::fingerprint(bytes));
        self.put(&copy, bytes)?;
        crate::console::warning(&format!("{} could not be read, and is kept as {copy}", self.name(key)));
        Ok(())
    }

    /// Replaces an object with what `change` makes of it. If someone else writes first, it starts again from theirs.
    fn replace<T>(&self, key: &str, mut change: impl FnMut(Option<&[u8]>) -> Result<(Vec<u8>, T)>) -> Result<T> {
        for tries in 0..MAX_TRIES {
            let stored = self.objects.get(&(self.prefix.clone() + key)).map_err(self.failure(key))?;
            let (bytes, result) = change(stored.as_ref().map(|object| &object.bytes[..]))?;
            let condition = stored.as_ref().map_or(Condition::Absent, |object| Condition::Still(&object.version));
            if stored.as_ref().is_some_and(|object| object.bytes == bytes) || self.put_if(key, &bytes, condition)? {
                return Ok(result);
            }
            http::back_off(tries);
        }
        Err(self.failure(key)(Error::io(format!("others wrote it first {MAX_TRIES} times"))))
    }

    pub fn update<D: Document>(&self, key: &str, mut change: impl FnMut(&mut D) -> Result<()>) -> Result<D> {
        self.replace(key, |stored| {
            let mut document = match stored.map(|bytes| (bytes, self.parse(key, bytes.into()))) {
                Some((bytes, Err(_))) if self.replaces_damaged => self.set_aside(key, bytes).map(|()| D::empty())?,
                Some((_, parsed)) => parsed?,
                None => D::empty(),
            };
            change(&mut document)?;
            Ok((document.to_json().into(), document))
        })
    }

    /// Writes the page beside a document. It repeats that until the document stands still, because our page may have
    /// overwritten that of a newer version.
    fn write_page<D: Document + Clone>(&self, key: &str, mut document: D, subject: fn(D) -> StorePage) -> Result<()> {
        let page = format!("{}.html", key.trim_end_matches(".json"));
        loop {
            self.put(&page, store_page(&subject(document.clone()), &STORE_VIEWER).as_bytes())?;
            match self.read::<D>(key)? {
                Some(now) if now.to_json() != document.to_json() => document = now,
                _ => return Ok(()),
            }
        }
    }
}

/// Works on several items at once. Returns all results in order, or the first error.
fn each<I: Sync, T: Send + Sync>(items: &[I], work: impl Fn(&I) -> Result<T> + Sync) -> Result<Vec<T>> {
    crate::stage::schedule::each(items, AT_ONCE, |_, item| work(item)).into_iter().collect()
}
