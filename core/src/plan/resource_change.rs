//! One planned change to a resource, before redaction.

use std::borrow::Cow;

use terragucci_model::address::parts;
use terragucci_model::json::{Kind, Node};
use terragucci_model::schema::Action;

/// What a list of `actions` means.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verb {
    NoOp,
    Create,
    Update,
    DeleteThenCreate,
    CreateThenDelete,
    Delete,
    Read,
    Forget,
    CreateAndForget,
    /// An ephemeral resource is opened, which changes nothing.
    Open,
}

impl Verb {
    pub fn of(change: Node<'_>) -> Option<Self> {
        let mut words = change.items_of("actions").map(|word| word.as_str().unwrap_or("?".into()));
        let (first, second) = (words.next()?, words.next());
        Some(match (&*first, second.as_deref(), words.next()) {
            ("no-op", None, _) => Self::NoOp,
            ("create", None, _) => Self::Create,
            ("update", None, _) => Self::Update,
            ("delete", None, _) => Self::Delete,
            ("read", None, _) => Self::Read,
            ("forget", None, _) => Self::Forget,
            ("open", None, _) => Self::Open,
            ("delete", Some("create"), None) => Self::DeleteThenCreate,
            ("create", Some("delete"), None) => Self::CreateThenDelete,
            ("create", Some("forget"), None) | ("forget", Some("create"), None) => Self::CreateAndForget,
            _ => return None,
        })
    }

    pub fn action(self) -> Action {
        match self {
            Self::NoOp | Self::Open => Action::NoOp,
            Self::Create | Self::CreateAndForget => Action::Create,
            Self::Update => Action::Update,
            Self::DeleteThenCreate | Self::CreateThenDelete => Action::Replace,
            Self::Delete => Action::Delete,
            Self::Read => Action::Read,
            Self::Forget => Action::Forget,
        }
    }

    pub fn disruption(self) -> Option<&'static str> {
        match self {
            Self::Update => Some("in-place"),
            Self::Delete | Self::DeleteThenCreate => Some("destroy"),
            Self::CreateThenDelete => Some("replace"),
            _ => None,
        }
    }
}

pub(crate) fn is_no_op(change: Node<'_>) -> bool {
    Verb::of(change) == Some(Verb::NoOp)
}

/// One entry of `resource_changes` or `resource_drift`, before redaction.
pub struct ResourceChange<'a> {
    pub node: Node<'a>,
    pub change: Option<Node<'a>>,
    pub address: Cow<'a, str>,
    pub deposed: Option<Cow<'a, str>>,
    pub previous_address: Option<Cow<'a, str>>,
    /// `None` when its actions cannot be read.
    pub verb: Option<Verb>,
}

impl<'a> ResourceChange<'a> {
    pub fn new(node: Node<'a>) -> Self {
        let [change, mode, deposed, address, previous] =
            node.pick(["change", "mode", "deposed", "address", "previous_address"]);
        let verb = match change.and_then(Verb::of) {
            Some(Verb::NoOp | Verb::Read) if mode.is_some_and(|mode| mode.is_text("ephemeral")) => Some(Verb::Open),
            verb => verb,
        };
        let address = address.map(Node::text).unwrap_or_default();
        let [deposed, previous] = [deposed, previous].map(|part| part.map(Node::text).filter(|text| !text.is_empty()));
        Self {
            node,
            change,
            previous_address: previous.filter(|previous| *previous != address),
            address,
            deposed,
            verb,
        }
    }

    pub fn importing(&self) -> Option<Node<'a>> {
        self.change?.get("importing").filter(|importing| importing.kind() == Kind::Object)
    }

    /// Whether an apply would act on this resource. A change that cannot be read is assumed to.
    pub fn is_touched(&self) -> bool {
        match self.verb {
            Some(Verb::Open) => false,
            Some(Verb::NoOp) => self.previous_address.is_some() || self.importing().is_some(),
            _ => true,
        }
    }

    /// Why the change, or its values, cannot be read.
    pub fn fault(&self) -> Option<String> {
        let Some(change) = self.change.filter(|change| change.kind() == Kind::Object) else {
            return Some("the entry has no `change`".into());
        };
        let is_odd = |side: &Node<'_>| !matches!(side.kind(), Kind::Object | Kind::Null);
        match self.verb {
            None => Some(unknown_actions(change)),
            Some(_) if self.address.is_empty() => Some("the entry has no address".into()),
            Some(_) if change.pick(["before", "after"]).iter().flatten().any(is_odd) => {
                Some("its values are not an object".into())
            }
            Some(_) => None,
        }
    }
}

pub(crate) fn unknown_actions(change: Node<'_>) -> String {
    let is_word = |word: &str| word.len() <= 12 && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-');
    let word = |node: Node<'_>| node.as_str().filter(|word| is_word(word)).map_or("?".into(), String::from);
    match change.items_of("actions").take(6).map(word).collect::<Vec<_>>() {
        words if words.is_empty() => "it lists no action".into(),
        words => format!("its actions ({}) are not known to this version", words.join(", ")),
    }
}

/// The resource type of an entry. Old plans do not spell it out.
pub(crate) fn type_of(entry: Node<'_>) -> Cow<'_, str> {
    entry.str_of("type").unwrap_or_else(|| parts(&entry.str_of("address").unwrap_or_default()).r#type.to_owned().into())
}
