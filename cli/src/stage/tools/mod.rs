//! The programs that plan: finding the right release of each, and calling it.

mod binaries;
mod binary;
mod checksum;
mod download;
mod plugin_cache;
mod schema_servers;
mod terragrunt;
pub mod wrapper;

pub use self::schema_servers::{Attachments, SchemaServers};
pub use binaries::Binaries;
pub use binary::{Binary, MODULE_MANIFEST};
pub use checksum::copy_hashed;
pub use terragrunt::Terragrunt;
