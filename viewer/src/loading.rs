//! Starting the app on the page's report. A large one shows its findings, outliers and edits while its roots are read.

use gloo::utils::{document, window};
use terragucci_model::Report;
use terragucci_model::bulk::{RootChanges, without_bulk};
use wasm_bindgen_futures::JsFuture;
use web_sys::Element;
use web_sys::js_sys::Promise;
use yew::{AppHandle, AttrValue, Renderer, props};

use crate::app::{App, AppProps};
use crate::compare::Other;
use crate::dom;
use crate::model::Model;

/// A smaller report is read at once in less than half a second.
const LARGE_BYTES: usize = 8 << 20;
/// How much is read before the page may answer a click.
const SLICE_BYTES: usize = 1 << 20;

pub fn start(mount: Element, text: String, baseline: Option<Other>) -> terragucci_model::Result<()> {
    let split = (text.len() > LARGE_BYTES && baseline.is_none()).then(|| without_bulk(&text)).flatten();
    let Some((first, bulk)) = split else {
        let model = Model::new(Report::parse(&text)?);
        Renderer::<App>::with_root_and_props(mount, props!(AppProps { model, baseline })).render();
        return Ok(());
    };
    let verdict = document().query_selector("#static .verdict p").ok().flatten().and_then(|lead| lead.text_content());
    let (model, verdict) = (Model::new(Report::parse(&first)?), AttrValue::from(verdict.unwrap_or_default()));
    let app =
        Renderer::with_root_and_props(mount, props!(AppProps { model, baseline, verdict_so_far: verdict })).render();
    wasm_bindgen_futures::spawn_local(async move {
        if finish(app, &first, &bulk, &text).await.is_none() {
            dom::set_state("failed");
        }
    });
    Ok(())
}

async fn finish(mut app: AppHandle<App>, first: &str, bulk: &[RootChanges], text: &str) -> Option<()> {
    let_page_answer().await;
    let (mut report, mut read) = (Report::parse(first).ok()?, SLICE_BYTES);
    for part in bulk {
        if read >= SLICE_BYTES {
            let_page_answer().await;
            read = 0;
        }
        part.read_into(&mut report, text)?;
        read += part.bytes();
    }
    app.update(props!(AppProps { model: Model::new(report), baseline: None::<Other> }));
    Some(())
}

async fn let_page_answer() {
    _ = JsFuture::from(Promise::new(&mut |resume, _| _ = window().set_timeout_with_callback(&resume))).await;
}
