//! Where reports are kept, for one project or for all that a config lists.

use terragucci_core::ForgeKind;
use terragucci_core::config::{Config, ConfigText, section, unknown_key};
use terragucci_model::Result;
use terragucci_model::json::Node;

use super::text;

/// The key `reports`.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Reports {
    pub bucket: Option<String>,
    pub endpoint: Option<String>,
    pub prefix: Option<String>,
    /// Where the bucket is served.
    pub url: Option<String>,
}

impl Reports {
    pub(super) fn of(node: Node<'_>, unused_keys: &mut Vec<String>) -> Result<Self> {
        let mut reports = Self::default();
        for (key, value) in section(node, "`reports`")? {
            let name = format!("reports.{key}");
            let given = || (!value.is_text("")).then(|| text(&name, value)).transpose();
            match key.as_str() {
                "bucket" => reports.bucket = given()?,
                "endpoint" => reports.endpoint = given()?,
                "prefix" => reports.prefix = given()?,
                "url" => reports.url = given()?,
                "role" => unused_keys.push(name),
                _ => return Err(unknown_key("reports.", &key, "bucket endpoint prefix url role")),
            }
        }
        Ok(reports)
    }
}

/// An entry of `projects`.
#[derive(Debug, Clone, Default)]
pub struct Listed {
    pub name: String,
    /// Only if it has a key of its own.
    pub reports: Option<Reports>,
    /// Its git remote.
    pub url: Option<String>,
}

#[derive(Default)]
pub struct StoreSettings {
    pub shared: Reports,
    pub projects: Vec<Listed>,
    pub forge: Option<ForgeKind>,
}

impl StoreSettings {
    pub fn parse(bytes: Vec<u8>) -> Result<Self> {
        let text = ConfigText::new(bytes)?;
        let reports = |part: Node<'_>| part.get("reports").map(|node| Reports::of(node, &mut Vec::new())).transpose();
        let [defaults, projects] = text.root().pick(["defaults", "projects"]);
        let entries = projects.into_iter().flat_map(Node::members).map(|(name, own)| {
            let url = own.str_of("url").map_or_else(|| format!("https://{}.git", name.text()), String::from);
            Ok(Listed { name: name.text().into(), reports: reports(own)?, url: Some(url) })
        });
        let shared = defaults.map(reports).transpose()?.flatten().or(reports(text.root())?).unwrap_or_default();
        Ok(Self { shared, projects: entries.collect::<Result<_>>()?, forge: Config::of(text.root())?.forge })
    }
}
