//! Objects that remove what others own: authoritative ones, lists of inline rules, and attachments that undo themselves.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};
use terragucci_catalog::{Kind, Role};
use terragucci_model::Rule;
use terragucci_model::schema::{Action, Attribute, Finding, Place, Severity};

use super::PlanContext;
use super::instances::Instances;
use super::object::Object;
use crate::mirrors::{belongs_to, is_made_by};
use crate::plan::{Opaque, Verb};
use crate::redact::{Redacted, RedactedChange, Value};

/// A finding names at most this many owners.
const MAX_OWNERS: usize = 20;

pub(super) struct Ownership<'p, 'a, 'c> {
    objects: &'p [Object<'a, 'c>],
    context: &'p PlanContext<'a>,
    /// The objects that are created or replaced, and the names that they will have.
    new: OnceCell<(Instances, HashSet<Opaque<'a>>)>,
    /// By type, the objects that stay.
    staying: OnceCell<HashMap<&'a str, Vec<&'a RedactedChange<'a>>>>,
}

impl<'p, 'a, 'c> Ownership<'p, 'a, 'c> {
    pub fn new(objects: &'p [Object<'a, 'c>], context: &'p PlanContext<'a>) -> Self {
        Self { objects, context, new: OnceCell::new(), staying: OnceCell::new() }
    }

    fn new_objects(&self) -> &(Instances, HashSet<Opaque<'a>>) {
        self.new.get_or_init(|| {
            let is_new = |it: &Object<'_, '_>| matches!(it.change.action, Action::Create | Action::Replace);
            let new = || self.objects.iter().enumerate().filter(|(_, it)| is_new(it));
            let own_names = |object: &Object<'a, '_>| {
                let values = object.after.redacted().filter(|_| !object.is_part());
                Vec::from_iter(values.into_iter().flat_map(|it| it.pick(Role::OwnName.paths())).map(Redacted::opaque))
            };
            let instances = Instances::new(new().map(|(at, it)| (at, &*it.entry.address)));
            (instances, new().flat_map(|(_, it)| own_names(it)).collect())
        })
    }

    /// The new objects that an attribute refers to.
    fn new_sources(&self, object: &Object<'_, '_>, attribute: &str) -> Vec<usize> {
        let (instances, address) = (&self.new_objects().0, &*object.entry.address);
        let references = self.context.code.referenced(address, attribute);
        references.iter().flat_map(|reference| instances.named(reference, address)).copied().collect()
    }

    /// Whether a new object is a part of one that is already there. It is not if it names any that the plan creates.
    pub fn acts_on_existing(&self, object: &Object<'a, '_>) -> bool {
        let is_link =
            |name: &str| (Role::Link.matches(name) && !Role::OwnName.has(name)) || Role::GrantTarget.has(name);
        let links = || object.change.attributes.iter().filter(|attribute| is_link(&attribute.path));
        let names_new = |attribute: &Attribute| {
            let value = object.after.member(&attribute.path).redacted().map(Redacted::opaque);
            // Without the code, an unknown value may as well be one that the provider fills in.
            let is_set = || {
                self.context
                    .code
                    .sets(&object.entry.address, &attribute.path)
                    .unwrap_or_else(|| links().all(|it| it.unknown))
            };
            (attribute.unknown && is_set())
                || value.is_some_and(|value| self.new_objects().1.contains(&value))
                || !self.new_sources(object, &attribute.path).is_empty()
        };
        !links().any(names_new)
    }

    pub fn judge(&self, object: &Object<'a, '_>) -> Vec<Finding> {
        match object.change.action {
            _ if self.context.is_drift => Vec::new(),
            Action::Create => Vec::from_iter(self.takes_over(object)),
            Action::Replace => Vec::from_iter(self.undoes_itself(object)),
            Action::Update => {
                object.change.attributes.iter().filter_map(|it| self.removes_owned(object, &it.path)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The plan does not show what an authoritative object finds when it is first applied.
    fn takes_over(&self, object: &Object<'a, '_>) -> Option<Finding> {
        let is_whole = object.is(Kind::Authoritative);
        if !(is_whole || object.is(Kind::AuthoritativeInPart)) || !object.is_new() || !self.acts_on_existing(object) {
            return None;
        }
        let mut finding = object.finding(Rule::UnlistedRemoved);
        let is_narrowed = object
            .entry
            .catalog
            .paths(Role::Narrowing)
            .any(|path| object.after.at(path).iter().any(|it| *it != Value::Object(Vec::new())));
        if is_narrowed || !(is_whole || object.is(Kind::BindsWidely)) {
            finding.severity = Severity::Medium;
        }
        Some(finding)
    }

    /// An attachment is only its two ends. If the new one has the ends of the old, the destroy that follows removes it.
    fn undoes_itself(&self, object: &Object<'a, '_>) -> Option<Finding> {
        if object.change.disruption.as_deref() != Some("replace") || !object.is(Kind::OnlyItsEnds) {
            return None;
        }
        let mut forcing = object.change.attributes.iter().filter(|attribute| attribute.forces_replacement);
        let gets_new_id =
            |name: &str| self.new_sources(object, name).iter().any(|at| self.objects[*at].is(Kind::Cloud));
        forcing.all(|it| it.unknown && !gets_new_id(&it.path)).then(|| object.finding(Rule::UndoesItself))
    }

    /// Whether each element that an inline list loses is made anew by a resource of its own.
    pub fn hands_over(&self, object: &Object<'a, '_>, attribute: &str) -> bool {
        let row = object.entry.catalog.rows(Role::MirrorsElements).find(|row| row.paths.contains(&attribute));
        let Some(((row, before), after)) = row.zip(object.before.redacted()).zip(object.after.redacted()) else {
            return false;
        };
        let (handles, mut makers) = (Vec::from_iter(before.handles()), Vec::from_iter(after.items_of(attribute)));
        for mirrored in &row.mirrored {
            let new = self.objects.iter().filter(|it| it.is_new() && it.r#type() == mirrored.r#type);
            makers.extend(new.filter_map(|it| it.after.redacted()).filter(|it| belongs_to(*it, mirrored, &handles)));
        }
        makers.len() > after.items_of(attribute).count()
            && before.items_of(attribute).all(|element| is_made_by(element, &makers, false))
    }

    /// An inline list that loses an element which a resource of its own manages.
    fn removes_owned(&self, object: &Object<'a, '_>, attribute: &str) -> Option<Finding> {
        let row = object.entry.catalog.rows(Role::MirrorsElements).find(|row| row.paths.contains(&attribute))?;
        let (before, after) = object.before.redacted().zip(object.after.redacted())?;
        if object.after.member(attribute).value() == Some(Value::Unknown) {
            return None;
        }
        let staying = self.staying.get_or_init(|| {
            let mut all = HashMap::<_, Vec<_>>::default();
            for entry in self.context.entries.iter().filter(|it| matches!(it.verb, Some(Verb::NoOp | Verb::Update))) {
                all.entry(&*entry.r#type).or_default().push(entry);
            }
            all
        });
        let (handles, mut related) = (Vec::from_iter(before.handles()), Vec::new());
        for mirrored in &row.mirrored {
            for entry in staying.get(mirrored.r#type).into_iter().flatten() {
                let Some(maker) = entry.object.before.redacted().filter(|it| belongs_to(*it, mirrored, &handles))
                else {
                    continue;
                };
                let is_in = |values: Redacted<'a>| {
                    values.items_of(attribute).any(|element| is_made_by(element, &[maker], true))
                };
                if is_in(before) && !is_in(after) && related.len() < MAX_OWNERS {
                    related.push(Place { address: entry.address.to_string(), ..Place::default() });
                }
            }
        }
        (!related.is_empty()).then(|| Finding {
            path: Some(attribute.into()),
            related,
            ..object.finding(Rule::OwnedElsewhere)
        })
    }
}
