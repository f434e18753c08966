//! `terragucci.yml`.

use terragucci_model::glob::Glob;
use terragucci_model::json::{Index, Kind, Node};
use terragucci_model::text::clipped;
use terragucci_model::{Error, ErrorKind, Result};

use crate::forge::ForgeKind;
use crate::input::decode_text;
use crate::yaml;

const KEYS: &str = "binary forge gate redact";
/// The keys that only a stage reads.
const STAGE_KEYS: &str = "approval cost decide ephemeral parallelism policy reports respond roots runtime steps \
    telemetry terragrunt tips version waves";
/// Upstream's keys, which a shared config may hold.
const UPSTREAM_KEYS: &str = "agent apply atlantis_comments atmos audit_region comments dashboards defaults drift env \
    generate gitlab image locks modules notify oidc own_jobs projects review rollouts synth token_env url";

/// When a wave waits for an approval.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum GateRule {
    Always,
    #[default]
    OnDestroy,
    Never,
}

impl GateRule {
    pub const NAMES: [(&str, Self); 4] = [
        ("always", Self::Always),
        ("never", Self::Never),
        ("on-destroy", Self::OnDestroy),
        ("on-destructive", Self::OnDestroy),
    ];

    pub fn or_stricter(self, other: Self) -> Self {
        if self == Self::Never || other == Self::Always { other } else { self }
    }
}

/// What to hide beyond the built-in rules.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct RedactConfig {
    /// Regular expressions. Whatever one matches is hidden.
    pub patterns: Vec<String>,
    /// Names, with `*` and `?`, whose values are hidden.
    pub names: Vec<String>,
    /// Names whose values stay readable although the name says secret. A marked value is always hidden.
    pub allow: Vec<String>,
    /// Values that are hidden only where a plan marks them, and not in their copies.
    pub public: Vec<String>,
    /// Environment variables whose values the host passes as secrets.
    pub env: Vec<String>,
    /// Show the values of plans from before Terraform 0.15, which mark none as sensitive.
    pub show_unmarked: bool,
}

impl RedactConfig {
    /// The values of the variables that `env` names, where a `*` at the end stands for any text; and a warning for each
    /// name that none has.
    pub fn secrets_among(&self, variables: &[(String, String)]) -> (Vec<String>, Vec<String>) {
        let (mut secrets, mut warnings) = (Vec::new(), Vec::new());
        for pattern in &self.env {
            let glob = Glob::new(pattern);
            let count = secrets.len();
            let named = variables.iter().filter(|(name, value)| glob.matches(name) && !value.is_empty());
            secrets.extend(named.map(|(_, value)| value.clone()));
            if secrets.len() == count {
                warnings.push(format!(
                    "`redact.env` names {pattern}, which is not set here, so its value cannot be hidden"
                ));
            }
        }
        (secrets, warnings)
    }
}

/// The settings of a repository.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Config {
    /// `tofu`, `terraform` or `choudoufu`.
    pub binary: Option<String>,
    pub forge: Option<ForgeKind>,
    pub gate: GateRule,
    pub redact: RedactConfig,
    /// The keys that are valid, but that this version does not act on.
    pub unused_keys: Vec<String>,
}

impl Config {
    /// Reads a config in YAML or JSON. An unknown key is an error.
    pub fn parse(bytes: Vec<u8>) -> std::result::Result<Self, Error> {
        Self::of(ConfigText::new(bytes)?.root())
    }

    pub fn of(document: Node<'_>) -> Result<Self> {
        let mut config = Self::default();
        for (key, value) in section(document, "the config")? {
            match key.as_str() {
                "binary" => {
                    let names = ["tofu", "terraform", "choudoufu"].map(|name| (name, name));
                    config.binary = Some(choice(&key, value, &names)?.into());
                }
                "forge" => config.forge = Some(choice(&key, value, &ForgeKind::NAMES)?),
                "gate" => config.gate = choice(&key, value, &GateRule::NAMES)?,
                "redact" => config.redact = redact(value)?,
                _ if STAGE_KEYS.split(' ').any(|known| known == key) => {}
                _ if UPSTREAM_KEYS.split(' ').any(|known| known == key) => config.unused_keys.push(key),
                _ => return Err(unknown_key("", &key, &format!("{KEYS} {STAGE_KEYS} {UPSTREAM_KEYS}"))),
            }
        }
        Ok(config)
    }

    pub fn unused_keys_warning(&self) -> Option<String> {
        (!self.unused_keys.is_empty()).then(|| format!("this version does not act on {}", self.unused_keys.join(", ")))
    }
}

/// A config as JSON, whichever way it was written.
pub struct ConfigText {
    json: String,
    index: Index,
}

impl ConfigText {
    pub fn new(bytes: Vec<u8>) -> Result<Self> {
        let text = decode_text(bytes)?;
        let invalid = |error: Error| {
            Error::new(ErrorKind::Config, error.message())
                .with_hint("indent with spaces, and quote text that holds `:` or `#`")
        };
        let json = if Index::new(&text).is_ok() { text } else { yaml::to_json(&text).map_err(invalid)? };
        let index = Index::new(&json).map_err(|_| Error::new(ErrorKind::Config, "the config nests too deeply"))?;
        Ok(Self { json, index })
    }

    pub fn root(&self) -> Node<'_> {
        self.index.root(&self.json)
    }
}

fn redact(node: Node<'_>) -> Result<RedactConfig> {
    let mut redact = RedactConfig::default();
    for (key, value) in section(node, "`redact`")? {
        let name = format!("redact.{key}");
        match key.as_str() {
            "patterns" => redact.patterns = texts(&name, value)?,
            "names" => redact.names = texts(&name, value)?,
            "allow" => redact.allow = texts(&name, value)?,
            "public" => redact.public = texts(&name, value)?,
            "env" => redact.env = texts(&name, value)?,
            "show_unmarked" if value.kind() == Kind::Bool => redact.show_unmarked = value.is_true(),
            "show_unmarked" => return Err(wrong_value("redact.show_unmarked", "true or false")),
            _ => return Err(unknown_key("redact.", &key, "patterns names allow public env show_unmarked")),
        }
    }
    Ok(redact)
}

/// The settings of a mapping, without those that are left empty.
pub fn section<'a>(node: Node<'a>, name: &str) -> Result<Vec<(String, Node<'a>)>> {
    if !matches!(node.kind(), Kind::Object | Kind::Null) {
        return Err(Error::new(ErrorKind::Config, format!("{name} is not a mapping"))
            .with_hint("write it as lines of `key: value`"));
    }
    let mut seen = foldhash::HashSet::default();
    if let Some((key, _)) = node.members().find(|(key, _)| !seen.insert(key.text())) {
        let cause = format!("{name} has the key `{}` twice", clipped(&key.text(), 40));
        return Err(Error::new(ErrorKind::Config, cause).with_hint("merge the two"));
    }
    Ok(node.members().filter(|(_, value)| !value.is_null()).map(|(key, value)| (key.text().into(), value)).collect())
}

pub fn choice<T: Copy>(key: &str, value: Node<'_>, choices: &[(&str, T)]) -> Result<T> {
    let chosen = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(value.text().trim()));
    let names = || choices.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
    chosen.map(|(_, choice)| *choice).ok_or_else(|| wrong_value(key, &format!("one of {}", names())))
}

pub fn texts(key: &str, value: Node<'_>) -> Result<Vec<String>> {
    let items: Vec<_> = if value.kind() == Kind::Array { value.items().collect() } else { vec![value] };
    let text = |item: Node<'_>| match item.kind() {
        Kind::String => Ok(item.text().into()),
        Kind::Number => Ok(item.raw().into()),
        _ => Err(wrong_value(key, "a list of texts, each in quotes if it starts with `[`, `{` or `*`")),
    };
    items.into_iter().map(text).collect()
}

pub fn wrong_value(key: &str, wanted: &str) -> Error {
    Error::new(ErrorKind::Config, format!("`{key}` has a value that it cannot take"))
        .with_hint(format!("give {wanted}"))
}

pub fn unknown_key(prefix: &str, key: &str, known: &str) -> Error {
    let key = clipped(key, 40);
    let closest = known.split(' ').min_by_key(|known| strsim::damerau_levenshtein(known, &key.to_lowercase()));
    let hint = match closest.filter(|closest| strsim::damerau_levenshtein(closest, &key.to_lowercase()) <= 2) {
        Some(closest) => format!("did you mean `{prefix}{closest}`?"),
        None => format!("the keys here are {}", known.trim_end_matches(UPSTREAM_KEYS).trim_end().replace(' ', ", ")),
    };
    Error::new(ErrorKind::Config, format!("`{prefix}{key}` is not a known key")).with_hint(hint)
}
