//! Where reports are kept, for one project or for all that a config lists.

use serde::Deserialize;
use serde::de::IgnoredAny;
use terragucci_core::ForgeKind;
use terragucci_core::config::{Config, ConfigText, read, section};
use terragucci_model::Result;
use terragucci_model::json::Node;

use crate::config_values::text_or_empty;

/// The key `reports`.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Reports {
    #[serde(deserialize_with = "text_or_empty")]
    pub bucket: Option<String>,
    #[serde(deserialize_with = "text_or_empty")]
    pub endpoint: Option<String>,
    #[serde(deserialize_with = "text_or_empty")]
    pub prefix: Option<String>,
    /// Where the bucket is served.
    #[serde(deserialize_with = "text_or_empty")]
    pub url: Option<String>,
    /// Without `url`, the note gets a signed link, which anyone who reads it can open.
    pub signed_link: bool,
    /// Only upstream's terragucci acts on it.
    pub role: Option<IgnoredAny>,
}

/// Reads only `reports`, so that a mistake in one project's other keys does not keep the estate from being built.
fn reports_in(mapping: Node<'_>) -> Result<Option<Reports>> {
    #[derive(Deserialize)]
    struct Keys {
        reports: Reports,
    }

    let Some(reports) = mapping.get("reports") else { return Ok(None) };
    let keys: Keys = read(&[("reports".into(), reports)])?;
    Ok(Some(keys.reports))
}

/// An entry of `projects`.
#[derive(Debug, Clone, Default)]
pub struct Listed {
    pub name: String,
    /// `None` if it uses the shared store.
    pub reports: Option<Reports>,
    /// Its git remote.
    pub url: Option<String>,
}

/// What the commands that work on a store read of a config.
#[derive(Default)]
pub struct StoreSettings {
    pub shared: Reports,
    pub projects: Vec<Listed>,
    pub forge: Option<ForgeKind>,
}

impl StoreSettings {
    pub fn parse(bytes: Vec<u8>) -> Result<Self> {
        let text = ConfigText::new(bytes)?;

        let [defaults, projects] = text.root().pick(["defaults", "projects"]);
        let entries = projects.into_iter().flat_map(Node::members).map(|(name, own)| {
            let url = own.str_of("url").map_or_else(|| format!("https://{}.git", name.text()), String::from);
            Ok(Listed { name: name.text().into(), reports: reports_in(own)?, url: Some(url) })
        });
        let shared = defaults.map(reports_in).transpose()?.flatten().or(reports_in(text.root())?).unwrap_or_default();
        Ok(Self {
            shared,
            projects: entries.collect::<Result<_>>()?,
            forge: Config::of(&section(text.root(), "the config")?)?.forge,
        })
    }
}
