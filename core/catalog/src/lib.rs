//! All that terragucci knows of providers. The knowledge is in the files of `data/`, each of which says what its columns
//! mean, and this crate only reads them. Their labels are model-labelled.
//!
//! ```
//! use terragucci_catalog::{Kind, ResourceType, Role};
//!
//! assert!(ResourceType::of("aws_fsx_lustre_file_system").is(Kind::HoldsData));
//! assert!(Role::TagsCopy.has("effective_labels"));
//! ```

mod access;
mod attributes;
mod safeguards;
mod secrets;
mod table;
mod types;
mod values;

pub use access::{BINDINGS, Binding, FIREWALLS, Firewall, FirewallSyntax, POLICIES, Policy, PolicyLanguage};
pub use attributes::{Mirrored, Role, TYPE_ATTRIBUTES, TypeAttribute, aliases, is_unordered, name_paths};
pub use safeguards::{GUARDS, Guard, SAFEGUARDS, Safeguard, Transition};
pub use secrets::{RELATIONS, Relation, RelationKind, deciding_siblings};
pub use table::Patterns;
pub use types::{KINDS, Kind, ResourceType};
pub use values::Class;
