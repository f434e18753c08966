//! The Yew app inside every page. It reads the documents that the page holds, and makes no request.

mod app;
mod compare;
mod dashboard;
mod diff;
mod dom;
mod keyboard;
mod model;
mod report;
mod sections;
mod state;
mod toolbar;
mod widgets;

use gloo::utils::document;
use terragucci_model::Report;
use terragucci_view::dashboard::StorePage;
use wasm_bindgen::prelude::{JsError, wasm_bindgen};

pub use app::{App, AppProps};
pub use compare::Other;
pub use model::Model;

/// Takes over the page. If it fails, the static summary stays.
#[wasm_bindgen]
pub fn start_viewer() -> Result<(), JsError> {
    let unusable = |error: terragucci_model::Error| JsError::new(error.message());
    let mount =
        document().get_element_by_id("app").ok_or_else(|| JsError::new("the page has no place for the viewer"))?;
    let missing = || JsError::new("the page holds no report");
    if cfg!(feature = "store") {
        let dashboard =
            widgets::Shared::new(StorePage::of_page(&dom::text_of).ok_or_else(missing)?.map_err(unusable)?.dashboard());
        yew::Renderer::<dashboard::DashboardApp>::with_root_and_props(
            mount,
            dashboard::DashboardAppProps { dashboard },
        )
        .render();
        return Ok(());
    }
    let read = |id| dom::text_of(id).map(|json| Report::parse(&json)).transpose().map_err(unusable);
    let model = Model::new(read("terragucci-report")?.ok_or_else(missing)?);
    let baseline = read("terragucci-baseline")?.map(|report| Other::new("the other report".into(), report));
    yew::Renderer::<App>::with_root_and_props(mount, yew::props!(AppProps { model, baseline })).render();
    Ok(())
}
