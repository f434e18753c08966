//! Where a root's state is, from the backend settings that `init` recorded.

use serde_json::Value;
use terragucci_model::schema::{State, Versioning};

use super::paths::resolved;
use crate::state_address::StateAddress;

/// A root's backend. Its settings may hold credentials, so it does not implement `Debug`.
#[derive(Clone)]
pub struct Backend {
    pub kind: String,
    settings: Value,
    workspace: String,
    /// Where the binary ran, from the top of the repository.
    folder: String,
}

/// A state that is an object in S3, Google Cloud Storage or Azure Blob Storage.
pub struct StateObject {
    /// `s3://bucket`, `gs://bucket` or `az://account/container`.
    pub bucket: String,
    pub key: String,
}

impl Backend {
    /// `record` is `terraform.tfstate` in the data folder. Without it the state is a local file.
    pub fn new(record: Option<&[u8]>, workspace: &str, folder: &str) -> Self {
        let mut record: Value = record.and_then(|bytes| serde_json::from_slice(bytes).ok()).unwrap_or_default();
        let settings = record.pointer_mut("/backend/config").map(Value::take).unwrap_or_default();
        let kind = record["backend"]["type"].as_str().unwrap_or("local").into();
        Self { kind, settings, workspace: workspace.trim().into(), folder: folder.into() }
    }

    pub fn of_file(path: &str) -> Self {
        Self { settings: serde_json::json!({ "path": path }), ..Self::new(None, "", ".") }
    }

    /// The backend of a root that choudoufu runs live, which keeps records under the name `estate`.
    pub fn of_estate(estate: &str) -> Self {
        Self {
            kind: "live".into(),
            settings: serde_json::json!({ "estate": estate }),
            workspace: String::new(),
            folder: String::new(),
        }
    }

    /// A setting that is a string or a boolean. The parts of a nested name are joined by `/`.
    pub fn setting(&self, name: &str) -> Option<String> {
        let value = self.settings.pointer(&format!("/{name}"))?;
        value
            .as_str()
            .map(String::from)
            .or(value.as_bool().map(|flag| flag.to_string()))
            .filter(|text| !text.is_empty())
    }

    fn own_workspace(&self) -> Option<&str> {
        Some(self.workspace.as_str()).filter(|name| !matches!(*name, "" | "default"))
    }

    pub fn object(&self) -> Option<StateObject> {
        let get = |name| self.setting(name);
        let workspace = self.own_workspace();
        let (bucket, key) = match self.kind.as_str() {
            "s3" => {
                let prefix = get("workspace_key_prefix").unwrap_or_else(|| "env:".into());
                let prefix = workspace.map(|name| format!("{prefix}/{name}/")).unwrap_or_default();
                (format!("s3://{}", get("bucket")?), prefix + &get("key")?)
            }
            "gcs" => {
                let prefix = get("prefix").unwrap_or_default();
                let key = format!("{}/{}.tfstate", prefix.trim_matches('/'), workspace.unwrap_or("default"));
                (format!("gs://{}", get("bucket")?), key.trim_start_matches('/').into())
            }
            "azurerm" => (
                format!("az://{}/{}", get("storage_account_name")?, get("container_name")?),
                get("key")? + &workspace.map(|name| format!("env:{name}")).unwrap_or_default(),
            ),
            _ => return None,
        };
        Some(StateObject { bucket, key })
    }

    pub fn location(&self) -> Option<String> {
        if self.kind == "live" {
            return self.setting("estate").map(|estate| super::choudoufu::records_key(&estate));
        }
        if self.kind == "local" {
            let folder = self.setting("workspace_dir").unwrap_or_else(|| "terraform.tfstate.d".into());
            let of_workspace = self.own_workspace().map(|name| format!("{folder}/{name}/terraform.tfstate"));
            let file = of_workspace.or(self.setting("path")).unwrap_or_else(|| "terraform.tfstate".into());
            return Some(resolved(&self.folder, &file));
        }
        let names = self.settings.as_object().into_iter().flat_map(|all| all.keys().map(String::as_str));
        let literals =
            names.chain(["workspaces/name"]).filter_map(|name| Some((name.replace('/', "."), self.setting(name)?)));
        let address =
            || StateAddress::new(&self.folder, &self.kind, &literals.collect(), &self.workspace).ok().map(|it| it.key);
        self.object().map(|object| format!("{}/{}", object.bucket, object.key)).or_else(address)
    }

    /// `version_of` reads an object's metadata, and gives its version if it has one.
    pub fn state<E: std::fmt::Display>(
        &self,
        version_of: impl FnOnce(&StateObject) -> Result<Option<String>, E>,
    ) -> State {
        let is_gitlab = self.setting("address").is_some_and(|address| super::code::is_gitlab_state(&address));
        let note = |text: &str| Some(text.to_owned());
        let version = self.object().map(|object| version_of(&object).map(|id| id.filter(|id| id != "null")));
        let (versioning, version_id, note) = match (self.kind.as_str(), version) {
            (_, Some(Err(cause))) => {
                (Versioning::Unknown, None, Some(format!("its metadata could not be read: {cause}")))
            }
            ("gcs", Some(Ok(id))) => {
                (Versioning::Unknown, id, note("whether the bucket keeps generations was not read"))
            }
            (_, Some(Ok(Some(id)))) => (Versioning::On, Some(id), None),
            (_, Some(_)) if self.setting("snapshot").is_some_and(|flag| flag == "true") => {
                (Versioning::Unknown, None, note("the backend keeps snapshots, which are not read"))
            }
            (_, Some(_)) => (Versioning::Off, None, note("the bucket keeps no versions")),
            ("local" | "pg" | "kubernetes" | "consul" | "http", None) if !is_gitlab => {
                (Versioning::Off, None, note("this backend keeps no history"))
            }
            _ => (Versioning::Unknown, None, note("the versions of this backend are not read")),
        };
        State {
            backend: self.kind.clone(),
            location: self.location(),
            version_id,
            versioning,
            note,
            ..State::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_backend_names_its_state_and_no_credential() {
        let azure = json!({"storage_account_name": "a", "container_name": "c", "key": "k", "access_key": "secret"});
        for (kind, config, workspace, location, versioning) in [
            ("s3", json!({"bucket": "b", "key": "k"}), "dev", "s3://b/env:/dev/k", "on"),
            ("gcs", json!({"bucket": "b", "prefix": "p/"}), "default", "gs://b/p/default.tfstate", "unknown"),
            ("azurerm", azure, "dev", "az://a/c/kenv:dev", "on"),
            ("local", json!({"path": null}), "dev", "root/terraform.tfstate.d/dev/terraform.tfstate", "off"),
            ("pg", json!({"conn_str": "postgres://u:secret@h/db"}), "", "pg:h/db/terraform_remote_state.states", "off"),
            ("http", json!({"address": "https://u:secret@h/s?t=secret"}), "", "http:h/s", "off"),
            (
                "remote",
                json!({"organization": "o", "workspaces": {"name": "w"}}),
                "",
                "remote:app.terraform.io/o/w",
                "unknown",
            ),
        ] {
            let record = json!({"backend": {"type": kind, "config": config}}).to_string();
            let state = Backend::new(Some(record.as_bytes()), workspace, "root")
                .state(|_| terragucci_model::Result::Ok(Some("7".into())));
            assert_eq!((state.location.as_deref(), state.versioning.as_str()), (Some(location), versioning));
        }
    }
}
