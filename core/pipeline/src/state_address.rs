//! Where a state is kept, so that a read can be matched to the root that writes it.

use std::cell::OnceCell;

use terragucci_model::schema::store::StateName;
use terragucci_model::text::listed;

use crate::Tree;
use crate::code::Literals;
use crate::evaluate::UNKNOWN;
use crate::paths::resolved;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct StateAddress {
    /// The backend and the state's name in it.
    pub key: String,
    /// The bucket, or the account and the container. One that is not known may be any.
    places: Vec<Option<String>>,
}

/// Why the code alone does not say which state is meant.
#[derive(Debug, Clone, PartialEq, Eq, derive_more::Display)]
pub(crate) enum UnknownAddress {
    #[display("`{_0}` is not known before the plan")]
    Expression(String),
    #[display("`{_0}` is supplied outside the code")]
    NotInCode(String),
    #[display("it could be the state of any of {}", listed(_0.iter(), 5))]
    Ambiguous(Vec<String>),
}

impl StateAddress {
    /// The address in the backend's `workspace`. `folder` is where a relative path starts.
    pub fn new(folder: &str, kind: &str, settings: &Literals, workspace: &str) -> Result<Self, UnknownAddress> {
        let (address, unknown) = Self::as_far_as_known(folder, kind, settings, workspace);
        unknown.map_or(Ok(address), Err)
    }

    /// The address with [`UNKNOWN`] for each part that is not known, and why the first of those is not.
    pub fn as_far_as_known(
        folder: &str,
        kind: &str,
        settings: &Literals,
        workspace: &str,
    ) -> (Self, Option<UnknownAddress>) {
        let unknown = OnceCell::new();
        let checked = |name: &str, text: &str| {
            if text.contains(UNKNOWN) {
                unknown.get_or_init(|| UnknownAddress::Expression(name.into()));
            }
            text.to_owned()
        };
        let optional = |name: &str| settings.get(name).map(|text| checked(name, text));
        let or = |name: &str, default: &str| optional(name).unwrap_or_else(|| default.into());
        let needed = |name: &str| {
            optional(name).filter(|text| !text.is_empty()).unwrap_or_else(|| {
                unknown.get_or_init(|| UnknownAddress::NotInCode(name.into()));
                UNKNOWN.into()
            })
        };
        let kind = checked("backend", if kind == "cloud" { "remote" } else { kind });
        let workspace = Some(checked("workspace", workspace)).filter(|name| !["", "default"].contains(&name.as_str()));
        let in_workspace = |name: String| workspace.iter().fold(name, |name, own| format!("{name}@{own}"));
        let name = match (kind.as_str(), &workspace) {
            ("local", None) => resolved(folder, &or("path", "terraform.tfstate")),
            ("local", Some(own)) => {
                resolved(folder, &format!("{}/{own}/terraform.tfstate", or("workspace_dir", "terraform.tfstate.d")))
            }
            ("s3", Some(own)) => format!("{}/{own}/{}", or("workspace_key_prefix", "env:"), needed("key")),
            ("azurerm", Some(own)) => format!("{}env:{own}", needed("key")),
            ("pg", _) => {
                let (schema, table) = (or("schema_name", "terraform_remote_state"), or("table_name", "states"));
                in_workspace(format!("{}/{schema}.{table}", database(&needed("conn_str"))))
            }
            ("http", _) => bare_url(&needed("address")),
            ("consul", _) => in_workspace(needed("path")),
            ("kubernetes", _) => in_workspace(format!("{}/{}", or("namespace", "default"), needed("secret_suffix"))),
            ("remote", _) => {
                let prefixed = || Some(or("workspaces.prefix", "") + workspace.as_ref()?);
                let name = optional("workspaces.name").or_else(prefixed).unwrap_or_else(|| needed("workspaces.name"));
                format!("{}/{}/{name}", or("hostname", "app.terraform.io"), needed("organization"))
            }
            ("gcs", _) => in_workspace(needed("prefix").trim_matches('/').into()),
            _ => in_workspace(match optional("prefix") {
                Some(prefix) => format!("{prefix}/{}", or("key", "")),
                None => needed("key"),
            }),
        };
        let places = match kind.as_str() {
            "azurerm" => &["storage_account_name", "container_name"][..],
            "consul" => &["address"],
            _ => &["bucket"],
        };
        let place = |name: &&str| settings.get(*name).filter(|text| !text.contains(UNKNOWN)).map(|text| bare_url(text));
        (Self { key: format!("{kind}:{name}"), places: places.iter().map(place).collect() }, unknown.into_inner())
    }

    /// An address of which nothing is known.
    pub fn any() -> Self {
        Self { key: format!("{UNKNOWN}:{UNKNOWN}"), places: Vec::new() }
    }

    /// Whether two addresses may be one state, if each unknown part may be anything.
    pub fn may_be(&self, other: &Self) -> bool {
        let ((own_kind, own), (their_kind, theirs)) = (self.parts(), other.parts());
        let is_same_kind = own_kind == their_kind || own_kind.contains(UNKNOWN) || their_kind.contains(UNKNOWN);
        let is_same_place = self.places.iter().zip(&other.places).all(|(a, b)| a.is_none() || b.is_none() || a == b);
        if !own.contains(UNKNOWN) && !theirs.contains(UNKNOWN) {
            return is_same_kind && is_same_place && own == theirs;
        }
        let ends = |name| {
            (str::split(name, UNKNOWN).next().unwrap_or(name), str::rsplit(name, UNKNOWN).next().unwrap_or(name))
        };
        let ((own_start, own_end), (their_start, their_end)) = (ends(own), ends(theirs));
        // The unknown part of a file's path may lead out of the folder before it.
        let starts_alike =
            own_kind == "local" || own_start.starts_with(their_start) || their_start.starts_with(own_start);
        is_same_kind && is_same_place && starts_alike && (own_end.ends_with(their_end) || their_end.ends_with(own_end))
    }

    /// Whether it names one state whoever asks: a file, or an object in a known bucket.
    pub fn is_global(&self) -> bool {
        self.key.starts_with("local:") || self.places.iter().all(Option::is_some)
    }

    fn parts(&self) -> (&str, &str) {
        self.key.split_once(':').unwrap_or_default()
    }

    /// With a local file that lies under the top named from there, however its path was written.
    pub fn seen_from_top(mut self, tree: Tree<'_>) -> Self {
        if let Some(path) = self.key.strip_prefix("local:") {
            self.key = format!("local:{}", tree.locate(".", path));
        }
        self
    }

    pub fn name(&self) -> StateName {
        let bare = ["s3:", "gcs:", "azurerm:"].iter().find_map(|kind| self.key.strip_prefix(kind));
        let bucket = self.places.last().cloned().flatten().filter(|_| bare.is_some());
        StateName { bucket, key: bare.unwrap_or(&self.key).into(), ..StateName::default() }
    }
}

/// A URL without its scheme, credentials, query and final slash.
fn bare_url(url: &str) -> String {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest).split(['?', '#']).next().unwrap_or_default();
    let (host, path) = rest.split_once('/').unwrap_or((rest, ""));
    format!("{}/{path}", host.rsplit('@').next().unwrap_or(host).to_lowercase()).trim_end_matches('/').into()
}

/// `host/database`, from a URL or from `key=value` pairs.
fn database(connection: &str) -> String {
    let pair = |key: &str| connection.split_whitespace().find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='));
    let place = if connection.contains("://") {
        bare_url(connection)
    } else {
        let port = pair("port").map(|port| format!(":{port}")).unwrap_or_default();
        format!("{}{port}/{}", pair("host").unwrap_or("localhost"), pair("dbname").unwrap_or_default())
    };
    place.replace(":5432/", "/")
}
