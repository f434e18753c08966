//! The viewers that the build script compiled, as constants for the programs that write pages.

use terragucci_core::render::Viewer;

macro_rules! viewer {
    ($name:literal) => {
        Viewer::new(
            include_str!(concat!(env!("OUT_DIR"), "/", $name, ".css")),
            include_str!(concat!(env!("OUT_DIR"), "/", $name, ".js")),
            include_str!(concat!(env!("OUT_DIR"), "/", $name, ".wasm.txt")),
        )
    };
}

pub const VIEWER: Viewer<'static> = viewer!("viewer");

#[cfg(feature = "store")]
pub const STORE_VIEWER: Viewer<'static> = viewer!("store");
