//! The things that a root does, and the entries that they become for grouping, comparing and showing.

use std::borrow::Cow;

use terragucci_model::schema::{
    Action, Attribute, AttributeFields, Change, Entry, Hole, HostOutcome, Invocation, Leaf, LeafFields, MARKER, Op,
    Outcome, Output, Remark, Subject,
};

/// One thing that a root does.
#[derive(Clone, Copy)]
pub enum Operation<'a> {
    Change(&'a Change),
    Output(&'a Output),
    Invocation(&'a Invocation),
    Deferred(&'a Change),
    Hole(&'a Hole),
    /// The address of a resource that a host skipped.
    Skip(&'a str),
    Run(&'a HostOutcome),
}

impl<'a> Operation<'a> {
    pub fn attributes(self) -> &'a [Attribute] {
        match self {
            Self::Change(change) | Self::Deferred(change) if !change.arguments.is_empty() => &change.arguments,
            Self::Change(change) | Self::Deferred(change) => &change.attributes,
            Self::Invocation(invocation) => &invocation.attributes,
            Self::Output(_) | Self::Hole(_) | Self::Skip(_) | Self::Run(_) => &[],
        }
    }

    pub fn leaves(self) -> impl Iterator<Item = Cow<'a, Leaf>> {
        let of_output = if let Self::Output(output) = self { &output.leaves[..] } else { &[] };
        let of_attribute = |attribute: &'a Attribute| {
            let whole = attribute.leaves.is_empty().then(|| Cow::Owned(whole_leaf(attribute)));
            attribute.leaves.iter().map(Cow::Borrowed).chain(whole)
        };
        self.attributes().iter().flat_map(of_attribute).chain(of_output.iter().map(Cow::Borrowed))
    }

    pub fn address(self) -> Cow<'a, str> {
        match self {
            Self::Change(change) | Self::Deferred(change) => change.address.as_str().into(),
            Self::Output(output) => format!("output.{}", output.name).into(),
            Self::Invocation(invocation) => invocation.address.as_str().into(),
            Self::Hole(hole) => hole.address.as_str().into(),
            Self::Skip(address) => address.into(),
            Self::Run(outcome) => outcome.phrase().into(),
        }
    }

    pub fn r#type(self) -> &'a str {
        match self {
            Self::Change(change) | Self::Deferred(change) => &change.r#type,
            Self::Output(_) => "output",
            Self::Invocation(invocation) => &invocation.r#type,
            Self::Hole(hole) => hole.r#type.as_deref().unwrap_or("unknown"),
            Self::Skip(address) => address.split('[').next().unwrap_or(address),
            Self::Run(_) => "run",
        }
    }

    pub fn entry(self) -> Entry {
        self.entry_with(self.leaves().map(Cow::into_owned).collect())
    }

    /// The entry with each attribute as one leaf and without what upstream leaves out, to set beside one of upstream's.
    pub fn coarse_entry(self) -> Option<Entry> {
        let Self::Change(change) = self else { return None };
        let entry = self.entry_with(change.attributes.iter().map(whole_leaf).collect());
        (change.action != Action::NoOp || change.importing.is_some()).then_some(Entry { remarks: Vec::new(), ..entry })
    }

    /// The entry with each attribute as one leaf, to set beside one whose leaves were found by other rules.
    pub fn entry_by_attribute(self) -> Entry {
        let leaves = match self {
            Self::Change(change) | Self::Deferred(change) => change.attributes.iter().map(whole_leaf).collect(),
            Self::Output(output) => {
                let Output { name, before, after, unknown, sensitive, .. } = output.clone();
                vec![whole_leaf(
                    &AttributeFields { path: name, before, after, unknown, sensitive, ..Default::default() }.into(),
                )]
            }
            _ => self.attributes().iter().map(whole_leaf).collect(),
        };
        self.entry_with(leaves)
    }

    fn entry_with(self, leaves: Vec<Leaf>) -> Entry {
        let (subject, action, deposed, remarks) = match self {
            Self::Skip(_) => (Subject::Skip, Action::NoOp, None, Vec::new()),
            Self::Run(_) => (Subject::Run, Action::NoOp, None, Vec::new()),
            Self::Change(change) if change.openvox.is_some() => {
                (Subject::Event, change.action.clone(), None, remarks(change))
            }
            Self::Change(change) => (Subject::Resource, change.action.clone(), change.deposed.clone(), remarks(change)),
            Self::Deferred(change) => (Subject::Deferred, change.action.clone(), None, remarks(change)),
            Self::Output(output) => (Subject::Output, output.action.clone(), None, Vec::new()),
            Self::Invocation(invocation) => (Subject::Invocation, Action::NoOp, None, invocation_remarks(invocation)),
            Self::Hole(hole) => (Subject::Hole, Action::NoOp, None, vec![Remark::Other(hole.reason.clone())]),
        };
        let (address, r#type) = (self.address().into_owned(), self.r#type().to_owned());
        Entry { subject, address, deposed, r#type, action, remarks, leaves, ..Entry::default() }
    }
}

/// An attribute of a report that has no leaves.
fn whole_leaf(attribute: &Attribute) -> Leaf {
    Leaf::from(LeafFields {
        path: attribute.path.clone(),
        op: match (&attribute.before, &attribute.after) {
            (None, _) if !attribute.sensitive => Op::Add,
            (Some(_), None) if !attribute.unknown => Op::Remove,
            _ => Op::Change,
        },
        before: attribute.before.clone(),
        after: attribute.after.clone(),
        unknown: attribute.unknown,
        sensitive: attribute.sensitive,
        forces_replacement: attribute.forces_replacement,
        ..Default::default()
    })
}

fn remarks(change: &Change) -> Vec<Remark> {
    let mut remarks = Vec::new();
    remarks.extend(change.previous_address.clone().map(Remark::MovedFrom));
    match change.importing.as_deref() {
        Some("") => remarks.push(Remark::Imported),
        Some(id) => remarks.push(Remark::ImportedFrom(id.replace(MARKER, "(sensitive)"))),
        None => {}
    }
    if change.forgets {
        remarks.push(Remark::ForgetsOldObject);
    }
    if change.disruption.as_deref() == Some("replace") {
        remarks.push(Remark::CreatedFirst);
    }
    remarks.extend(change.reason.clone());
    remarks.extend(change.outcome.as_ref().map(Remark::from));
    if let Some(run) = &change.openvox {
        if run.outcome != Outcome::Applied {
            remarks.push(Remark::from(&run.outcome));
        }
        if run.corrective {
            remarks.push(Remark::Corrective);
        }
        if run.refreshed {
            remarks.push(if run.outcome == Outcome::Pending { Remark::WouldRefresh } else { Remark::Refreshed });
        }
        remarks.extend(run.repeats.map(|runs| Remark::Repeats(format!("{runs} runs"))));
    }
    // An attribute that is listed says itself that it forces the replacement.
    let is_listed = |name: &String| change.attributes.iter().any(|attribute| attribute.path == *name);
    let forcing = change.replace_paths.iter().filter_map(|path| path.first()).map(ToString::to_string);
    remarks.extend(forcing.take(8).filter(|name| !is_listed(name)).map(Remark::ForcedBy));
    remarks
}

fn invocation_remarks(invocation: &Invocation) -> Vec<Remark> {
    let trigger = match (&invocation.event, &invocation.trigger) {
        (Some(event), Some(trigger)) => Remark::OnEvent(format!("{event} of {trigger}")),
        (None, Some(trigger)) => Remark::TriggeredBy(trigger.clone()),
        (_, None) => Remark::InvokedDirectly,
    };
    std::iter::once(trigger).chain(invocation.deferred.clone().map(Remark::Deferred)).collect()
}
