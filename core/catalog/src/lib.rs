//! All that terragucci knows of providers. The knowledge is in the files of `data/`, each of which says what its columns
//! mean, and this crate only reads them. Their labels are model-labelled.
//!
//! ```
//! use terragucci_catalog::{Purpose, ResourceType, Role};
//!
//! assert!(ResourceType::of("aws_fsx_lustre_file_system").purpose() == Purpose::Data);
//! assert!(Role::TagsCopy.has("effective_labels"));
//! ```

mod access;
mod attributes;
mod purposes;
mod safeguards;
mod secrets;
mod settings;
mod table;
mod types;
mod values;
mod words;

pub use access::{BINDINGS, Binding, FIREWALLS, Firewall, FirewallSyntax, POLICIES, Policy, PolicyLanguage};
pub use attributes::{Mirrored, Role, TYPE_ATTRIBUTES, TypeAttribute, aliases, is_unordered, name_paths};
pub use purposes::{CORRECTIONS, Purpose};
pub use safeguards::{GUARDS, Guard, SAFEGUARDS, Safeguard, Transition};
pub use secrets::{RELATIONS, Relation, RelationKind, deciding_siblings};
pub use settings::{Meaning, NAMED_ROLES, OUTAGES, Outage, SETTING_ROLES, Setting, Shape};
pub use table::Patterns;
pub use types::{KINDS, Kind, ResourceType};
pub use values::Class;
pub use words::Words;
