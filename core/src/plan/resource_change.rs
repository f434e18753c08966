//! One planned change to a resource, before redaction.

use std::borrow::Cow;

use terragucci_model::json::{Kind, Node};
use terragucci_model::schema::Action;

use super::{Pair, changed_pairs};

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
        Self::of_actions(change.get("actions")?)
    }

    fn of_actions(actions: Node<'_>) -> Option<Self> {
        let mut words = actions.items().map(|word| word.as_str().unwrap_or("?".into()));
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

/// The members of an entry, as the plan wrote them.
pub(crate) struct Header<'a> {
    pub address: Option<Node<'a>>,
    pub previous_address: Option<Node<'a>>,
    pub module_address: Option<Node<'a>>,
    pub deposed: Option<Node<'a>>,
    pub mode: Option<Node<'a>>,
    pub r#type: Option<Node<'a>>,
    pub name: Option<Node<'a>>,
    pub index: Option<Node<'a>>,
    pub provider_name: Option<Node<'a>>,
    pub action_reason: Option<Node<'a>>,
}

/// The members of its `change`.
pub(crate) struct Body<'a> {
    pub actions: Option<Node<'a>>,
    pub before: Option<Node<'a>>,
    pub after: Option<Node<'a>>,
    pub after_unknown: Option<Node<'a>>,
    pub importing: Option<Node<'a>>,
    pub replace_paths: Option<Node<'a>>,
    pub before_identity: Option<Node<'a>>,
}

/// One entry of `resource_changes` or `resource_drift`, before redaction. It is taken apart once, for all its readers.
pub struct ResourceChange<'a> {
    pub node: Node<'a>,
    pub change: Option<Node<'a>>,
    pub address: Cow<'a, str>,
    pub deposed: Option<Cow<'a, str>>,
    pub previous_address: Option<Cow<'a, str>>,
    /// `None` when its actions cannot be read.
    pub verb: Option<Verb>,
    pub(crate) header: Header<'a>,
    pub(crate) body: Body<'a>,
    /// For an update or a replacement, the attributes that change.
    pub(crate) changed: Option<Vec<Pair<'a>>>,
}

impl<'a> ResourceChange<'a> {
    #[rustfmt::skip]
    pub fn new(node: Node<'a>) -> Self {
        let [change, address, previous_address, module_address, deposed, mode, r#type, name, index, provider_name, action_reason] =
            node.pick(["change", "address", "previous_address", "module_address", "deposed", "mode", "type", "name", "index", "provider_name", "action_reason"]);
        let of_change = ["actions", "before", "after", "after_unknown", "importing", "replace_paths", "before_identity"];
        let [actions, before, after, after_unknown, importing, replace_paths, before_identity] =
            change.map_or([None; 7], |change| change.pick(of_change));
        let header = Header { address, previous_address, module_address, deposed, mode, r#type, name, index, provider_name, action_reason };
        Self::of_parts(node, change, header, Body { actions, before, after, after_unknown, importing, replace_paths, before_identity })
    }

    fn of_parts(node: Node<'a>, change: Option<Node<'a>>, header: Header<'a>, body: Body<'a>) -> Self {
        let verb = match body.actions.and_then(Verb::of_actions) {
            Some(Verb::NoOp | Verb::Read) if header.mode.is_some_and(|mode| mode.is_text("ephemeral")) => {
                Some(Verb::Open)
            }
            verb => verb,
        };
        let address = header.address.map(Node::text).unwrap_or_default();
        let [deposed, previous] =
            [header.deposed, header.previous_address].map(|part| part.map(Node::text).filter(|text| !text.is_empty()));
        let previous_address = previous.filter(|previous| *previous != address);
        let has_both_sides = matches!(verb.map(Verb::action), Some(Action::Update | Action::Replace));
        let changed = has_both_sides.then(|| changed_pairs(body.before, body.after, body.after_unknown));
        Self { node, change, address, deposed, previous_address, verb, header, body, changed }
    }

    pub fn importing(&self) -> Option<Node<'a>> {
        self.body.importing.filter(|importing| importing.kind() == Kind::Object)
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
            Some(_) if [self.body.before, self.body.after].iter().flatten().any(is_odd) => {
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
