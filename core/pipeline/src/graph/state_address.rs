//! Where a state is kept, so that a read can be matched to the root that writes it.

use std::fmt;

use terragucci_model::schema::store::StateName;
use terragucci_model::text::listed;

use crate::code::Literals;
use crate::paths::resolved;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct StateAddress {
    /// The backend and the state's name in it.
    pub key: String,
    /// The bucket, or the account and the container. Each is often given only at `init`.
    places: Vec<Option<String>>,
}

/// Why the code alone does not say which state is meant.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum UnknownAddress {
    /// This setting is not a constant.
    Expression(String),
    /// This setting is given to `init`, or comes from the environment.
    NotInCode(String),
    /// Each of these roots may write the state.
    Ambiguous(Vec<String>),
}

impl fmt::Display for UnknownAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Expression(name) => write!(f, "`{name}` is an expression"),
            Self::NotInCode(name) => write!(f, "`{name}` is supplied outside the code"),
            Self::Ambiguous(roots) => write!(f, "it could be the state of any of {}", listed(roots.iter(), 5)),
        }
    }
}

impl StateAddress {
    /// `prefix` is what the names of the backend's settings start with in `settings`, such as `config.`.
    pub fn new(root: &str, kind: &str, settings: &Literals, prefix: &str) -> Result<Self, UnknownAddress> {
        let optional = |name: &str| match settings.get(&format!("{prefix}{name}")) {
            Some(None) => Err(UnknownAddress::Expression(name.into())),
            written => Ok(written.cloned().flatten()),
        };
        let or = |name: &str, default: &str| Ok::<_, UnknownAddress>(optional(name)?.unwrap_or_else(|| default.into()));
        let needed = |name: &str| {
            let text = optional(name)?.filter(|text| !text.is_empty());
            text.ok_or_else(|| UnknownAddress::NotInCode(name.into()))
        };
        let name = match kind {
            "local" => resolved(root, &or("path", "terraform.tfstate")?),
            "pg" => {
                let schema = or("schema_name", "terraform_remote_state")?;
                let table = or("table_name", "states")?;
                format!("{}/{schema}.{table}", database(&needed("conn_str")?))
            }
            "http" => bare_url(&needed("address")?),
            "consul" => needed("path")?,
            "kubernetes" => format!("{}/{}", or("namespace", "default")?, needed("secret_suffix")?),
            "remote" | "cloud" => {
                let host = or("hostname", "app.terraform.io")?;
                format!("{host}/{}/{}", needed("organization")?, needed("workspaces.name")?)
            }
            "gcs" => needed("prefix")?.trim_matches('/').into(),
            _ => match optional("prefix")? {
                Some(prefix) => format!("{prefix}/{}", or("key", "")?),
                None => needed("key")?,
            },
        };
        let places = match kind {
            "azurerm" => &["storage_account_name", "container_name"][..],
            "consul" => &["address"],
            _ => &["bucket"],
        };
        let places = places.iter().map(|name| optional(name).ok().flatten().as_deref().map(bare_url)).collect();
        Ok(Self { key: format!("{}:{name}", if kind == "cloud" { "remote" } else { kind }), places })
    }

    pub fn name(&self) -> StateName {
        let bare = ["s3:", "gcs:", "azurerm:"].iter().find_map(|kind| self.key.strip_prefix(kind));
        let bucket = self.places.last().cloned().flatten().filter(|_| bare.is_some());
        StateName { bucket, key: bare.unwrap_or(&self.key).into(), ..StateName::default() }
    }

    /// Whether two addresses with the same key may be one state. A bucket that is not in the code may be any.
    pub fn may_be(&self, other: &Self) -> bool {
        self.places.iter().zip(&other.places).all(|(a, b)| a.is_none() || b.is_none() || a == b)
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
