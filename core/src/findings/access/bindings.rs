//! Bindings: who has which role, and where.

use terragucci_model::glob::Glob;

use super::grants::account_of;
use super::{Gain, Peers, Shift, direction};
use crate::findings::object::{Object, State, Types, UNTOLD, has_type, texts_at, values_at};
use crate::redact::Value;
use crate::rules::*;

/// A root's bindings are compared up to this many for each object.
const MAX_BINDINGS: usize = 2_000;

pub(super) struct Row {
    pub types: Types,
    /// The path of the bindings, in a type that has a list of them.
    within: &'static str,
    /// Paths of which the first with a known value counts.
    roles: &'static [&'static str],
    members: &'static [&'static str],
    /// Paths of what narrows a binding.
    scopes: &'static [&'static str],
}

/// Kubernetes names a service account together with its namespace.
const SUBJECTS: &[&str] = &["subject.name", "subject.namespace"];

const fn row(types: Types, roles: Types, members: Types, scopes: Types) -> Row {
    Row { types, within: "", roles, members, scopes }
}

#[rustfmt::skip]
pub(super) static BINDINGS: &[Row] = &[
    row(&["aws_iam_role_policy_attachment"], &["policy_arn"], &["role"], &[]),
    row(&["aws_iam_user_policy_attachment"], &["policy_arn"], &["user"], &[]),
    row(&["aws_iam_group_policy_attachment"], &["policy_arn"], &["group"], &[]),
    row(&["aws_iam_policy_attachment"], &["policy_arn"], &["roles", "users", "groups"], &[]),
    row(&["aws_iam_role_policy_attachments_exclusive"], &["policy_arns"], &["role_name"], &[]),
    row(&["aws_iam_role"], &["managed_policy_arns"], &[], &[]),
    row(&["aws_iam_user_group_membership"], &["groups"], &["user"], &[]),
    row(&["aws_iam_group_membership"], &["group"], &["users"], &[]),
    row(&["aws_ssoadmin_managed_policy_attachment"], &["managed_policy_arn"], &["permission_set_arn"], &[]),
    row(&["aws_ssoadmin_account_assignment"], &["permission_set_arn"], &["principal_id"], &["target_id"]),
    row(&["aws_eks_access_policy_association"], &["policy_arn"], &["principal_arn"], &["access_scope.namespaces"]),
    row(&["aws_lambda_permission"], &["action"], &["principal"], &["source_arn", "source_account", "principal_org_id"]),
    row(&["azurerm_role_assignment"], &["role_definition_name", "role_definition_id"], &["principal_id"], &["scope", "condition"]),
    row(&["google_*_iam_member"], &["role"], &["member"], &["condition.expression"]),
    row(&["google_*_iam_binding"], &["role"], &["members"], &["condition.expression"]),
    Row { within: "policy_data.bindings", ..row(&["google_*_iam_policy"], &["role"], &["members"], &["condition.expression"]) },
    row(&["kubernetes_role_binding*"], &["role_ref.name"], SUBJECTS, &["metadata.namespace"]),
    row(&["kubernetes_cluster_role_binding*"], &["role_ref.name"], SUBJECTS, &[]),
];

/// Azure's are there by name and by id.
#[rustfmt::skip]
const ADMINISTRATORS: &[&str] = &[
    "arn:*:iam::aws:policy/AdministratorAccess", "arn:*:iam::aws:policy/PowerUserAccess", "*/AmazonEKSClusterAdminPolicy",
    "Owner", "Contributor", "*/8e3af657-a8ff-443c-a75c-2fe8c4bcb635", "*/b24988ac-6180-42a0-ab88-20f7382dd24c",
    "roles/owner", "roles/editor", "roles/admin", "roles/resourcemanager.organizationAdmin", "cluster-admin",
];
#[rustfmt::skip]
const ESCALATING: &[&str] = &[
    "arn:*:iam::aws:policy/IAMFullAccess", "User Access Administrator", "Role Based Access Control Administrator",
    "*/18d7d88d-d35e-4fb5-a5c3-7773c20a72d9", "roles/iam.securityAdmin", "roles/resourcemanager.*IamAdmin",
    "roles/iam.serviceAccountTokenCreator", "roles/iam.serviceAccountKeyAdmin", "roles/iam.serviceAccountUser",
];
const BROAD: &[&str] = &["arn:*:iam::aws:policy/*FullAccess", "roles/*.admin", "admin"];
const ANYONE: &[&str] =
    &["*", "allUsers", "allAuthenticatedUsers", "system:anonymous", "system:unauthenticated", "system:authenticated"];
/// Google's other bindings are on one object.
const WIDE_GOOGLE_TYPES: Types = &["google_project_iam_*", "google_folder_iam_*", "google_organization_iam_*"];

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Binding {
    role: String,
    member: String,
    scope: String,
}

impl Row {
    /// All that it reads, from the top of an object.
    pub fn paths(&self) -> Vec<&'static str> {
        let paths = [self.roles, self.members, self.scopes].concat();
        let outermost = self.within.split('.').next().filter(|name| !name.is_empty());
        outermost.map_or(paths, |name| vec![name])
    }

    fn bindings(&self, state: &State<'_>) -> Vec<Binding> {
        let paths = self.paths();
        let object = state.with_only(&Vec::from_iter(paths.iter().filter_map(|path| path.split('.').next())));
        let mut bindings = Vec::new();
        for holder in object.iter().flat_map(|object| values_at(object, self.within)) {
            let all = |paths: &[&str]| Vec::from_iter(paths.iter().flat_map(|path| texts_at(holder, path)));
            let mut roles = self.roles.iter().map(|path| texts_at(holder, path)).filter(|roles| !roles.is_empty());
            let roles = roles.clone().find(|roles| roles != &[UNTOLD]).or(roles.next()).unwrap_or_default();
            let members = match self.members {
                [] => vec![String::new()],
                SUBJECTS => values_at(holder, "subject").into_iter().map(subject_name).collect(),
                paths => all(paths).into_iter().map(String::from).collect(),
            };
            // A condition that always holds narrows nothing.
            let scope = Vec::from_iter(all(self.scopes).into_iter().filter(|part| *part != "true")).join(", ");
            let pairs = roles.iter().flat_map(|role| members.iter().map(move |member| (*role, member.as_str())));
            let binding = |(role, member): (&str, &str)| Binding {
                role: role.into(),
                member: member.into(),
                scope: scope.clone(),
            };
            bindings.extend(pairs.take(MAX_BINDINGS + 1).map(binding));
        }
        bindings
    }
}

fn subject_name(subject: &Value) -> String {
    let parts = if texts_at(subject, "kind") == ["ServiceAccount"] { &["namespace", "name"][..] } else { &["name"] };
    Vec::from_iter(parts.iter().flat_map(|part| texts_at(subject, part))).join("/")
}

fn is_one_of(globs: &[&str], role: &str) -> bool {
    globs.iter().any(|glob| if glob.contains('*') { Glob::new(glob).matches(role) } else { *glob == role })
}

impl Binding {
    fn is_known(&self) -> bool {
        ![&self.role, &self.member, &self.scope].iter().any(|part| part.contains(UNTOLD))
    }

    /// Whether this gives all that `other` does, if the parts that are not known turn out alike.
    fn may_cover(&self, other: &Self) -> bool {
        let alike = |ours: &str, theirs: &str| ours == theirs || ours.contains(UNTOLD) || theirs.contains(UNTOLD);
        let is_inside = other
            .scope
            .strip_prefix(&self.scope)
            .is_some_and(|rest| self.scope.is_empty() || rest.starts_with(['/', ',']));
        let outranks = || {
            is_one_of(ADMINISTRATORS, &self.role)
                && !is_one_of(ADMINISTRATORS, &other.role)
                && !is_one_of(ESCALATING, &other.role)
        };
        alike(&self.member, &other.member)
            && (is_inside || alike(&self.scope, &other.scope))
            && (alike(&self.role, &other.role) || outranks())
    }

    fn gain(&self, r#type: &str, peers: &Peers<'_, '_, '_>) -> Gain {
        let is_wide = match r#type {
            "azurerm_role_assignment" => {
                self.scope.starts_with('/')
                    && !self.scope.contains(", ")
                    && !self.scope.to_lowercase().contains("/resourcegroups/")
            }
            _ => self.scope.is_empty() && (!r#type.starts_with("google_") || has_type(WIDE_GOOGLE_TYPES, r#type)),
        };
        let is_foreign = || account_of(&self.member).and_then(|account| peers.is_own_account(account)) == Some(false);
        let rule = match [ADMINISTRATORS, ESCALATING, BROAD].map(|roles| is_one_of(roles, &self.role)) {
            _ if ANYONE.contains(&self.member.as_str()) && (self.member != "*" || self.scope.is_empty()) => {
                &PUBLIC_ACCESS
            }
            [true, ..] if is_wide => &ADMIN_ACCESS,
            [_, true, _] if is_wide => &PRIVILEGE_ESCALATION,
            _ if r#type == "aws_lambda_permission" && is_foreign() => &OUTSIDE_ACCOUNT,
            [false, false, false] => &ACCESS_WIDER,
            _ => &BROAD_ACCESS,
        };
        let part = |word: &str, text: &str| {
            if text.is_empty() || text == UNTOLD { String::new() } else { format!(" {word} {text}") }
        };
        Gain::new(rule, format!("{}{}{}", self.role, part("for", &self.member), part("in", &self.scope)))
    }
}

fn row_of(object: &Object<'_, '_>) -> Option<&'static Row> {
    BINDINGS.iter().find(|row| has_type(row.types, object.r#type()))
}

pub(super) fn judge(object: &Object<'_, '_>, peers: &Peers<'_, '_, '_>) -> Option<Shift> {
    let row = row_of(object).filter(|row| row.paths().iter().any(|path| object.changes(path)))?;
    let (old, new) = (row.bindings(&object.before), row.bindings(&object.after));
    // A new role reads back what other resources attach to it.
    if (old.is_empty() && new.is_empty()) || (row.members.is_empty() && matches!(&new[..], [only] if !only.is_known()))
    {
        return None;
    }
    let path = Some(if row.within.is_empty() { row.roles[0] } else { "policy_data" });
    if old.len().max(new.len()) > MAX_BINDINGS {
        return Some(Shift { path, ..Shift::default() });
    }
    let uncovered = |these: &[Binding], by: &[Binding]| {
        Vec::from_iter(these.iter().filter(|it| !by.iter().any(|other| other.may_cover(it))).cloned())
    };
    let (added, lost) = (uncovered(&new, &old), uncovered(&old, &new));
    // A policy that denies, by its name, may have been all that kept another from allowing.
    let is_known = new.iter().all(Binding::is_known)
        && (new.is_empty() || old.iter().all(Binding::is_known))
        && !lost.iter().any(|binding| binding.role.to_lowercase().contains("deny"));
    let held = || {
        let of = |peer: &Object<'_, '_>| row_of(peer).map(|row| row.bindings(&peer.before));
        peers
            .objects
            .iter()
            .filter_map(of)
            .flatten()
            .filter(|binding| binding.is_known() && !binding.member.is_empty())
            .collect()
    };
    // Google's bindings name their object in an attribute of each type's own, so two alike may be on different ones.
    let is_new = |binding: &&Binding| {
        object.r#type().starts_with("google_") || !peers.bindings.get_or_init(held).contains(*binding)
    };
    Some(Shift {
        path,
        direction: direction(!added.is_empty(), !lost.is_empty(), is_known),
        gains: added.iter().filter(is_new).map(|binding| binding.gain(object.r#type(), peers)).collect(),
        ..Shift::default()
    })
}
