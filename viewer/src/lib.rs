//! The Yew app inside every page. It reads the documents that the page holds, and makes no request.

mod app;
mod cards;
mod compare;
mod dashboard;
mod diff;
mod dom;
mod keyboard;
mod loading;
mod marks;
mod model;
mod report;
mod sections;
mod source;
mod state;
mod toolbar;
mod trail;
mod widgets;

use gloo::utils::document;
use terragucci_model::Report;
use terragucci_view::dashboard::StorePage;
use wasm_bindgen::prelude::{JsError, wasm_bindgen};
use web_sys::Element;
use yew::Renderer;

use dashboard::{DashboardApp, DashboardAppProps};
use widgets::Shared;

pub use app::{App, AppProps};
pub use compare::{Order, Other};
pub use model::Model;

/// Replaces the page's static summary with the app. On an error the summary stays.
#[wasm_bindgen]
pub fn start_viewer() -> Result<(), JsError> {
    let mount =
        document().get_element_by_id("app").ok_or_else(|| JsError::new("the page has no place for the viewer"))?;
    // The linker drops the app that is not chosen, so a report does not carry the dashboards' code.
    if cfg!(feature = "store") { start_dashboard(mount) } else { start_report(mount) }
}

fn start_report(mount: Element) -> Result<(), JsError> {
    let read = |id| dom::text_of(id).map(|json| Report::parse(&json)).transpose().map_err(unreadable);
    let baseline =
        read("terragucci-baseline")?.map(|report| Other::new("the other report".into(), report, Order::Given));
    loading::start(mount, dom::text_of("terragucci-report").ok_or_else(no_document)?, baseline).map_err(unreadable)
}

fn start_dashboard(mount: Element) -> Result<(), JsError> {
    let page = StorePage::of_page(&dom::text_of).ok_or_else(no_document)?.map_err(unreadable)?;
    let props = DashboardAppProps { dashboard: Shared::new(page.dashboard()) };
    Renderer::<DashboardApp>::with_root_and_props(mount, props).render();
    Ok(())
}

fn no_document() -> JsError {
    JsError::new("the page holds no report")
}

fn unreadable(error: terragucci_model::Error) -> JsError {
    JsError::new(error.message())
}
