//! The standalone page's screens. `js/page.ts` gathers the files and runs the engine in a worker.

mod landing;
mod roots;
mod screen;

use terragucci_model::Report;
use terragucci_viewer::{Model, Order, Other};
use wasm_bindgen::prelude::{JsError, wasm_bindgen};
use yew::AppHandle;

use screen::{Message, Screen, ScreenProps, Shown, Work};

// `js/page.ts` starts the app through `Screens::new`, because it must pass in the buttons' callbacks.
fn main() {}

#[wasm_bindgen]
extern "C" {
    /// The callbacks of the buttons, which `js/page.ts` implements.
    #[derive(Clone, PartialEq)]
    pub type Actions;

    #[wasm_bindgen(method)]
    fn example(this: &Actions, is_comparison: bool);
    #[wasm_bindgen(method)]
    fn save(this: &Actions, name: &str);
    #[wasm_bindgen(method)]
    fn comparing(this: &Actions, is_swapped: Option<bool>);
    #[wasm_bindgen(method)]
    fn cancel(this: &Actions);
    #[wasm_bindgen(method)]
    fn reset(this: &Actions);
    /// These three answer [`Screens::offer`].
    #[wasm_bindgen(method)]
    fn add(this: &Actions);
    #[wasm_bindgen(method)]
    fn compare(this: &Actions);
    #[wasm_bindgen(method)]
    fn replace(this: &Actions);
    /// Without a name, the root is left out.
    #[wasm_bindgen(method)]
    fn rename(this: &Actions, root: &str, name: Option<String>);
    #[wasm_bindgen(method)]
    fn undo(this: &Actions);
    #[wasm_bindgen(method)]
    fn reopen(this: &Actions, position: usize);
}

/// The handle through which `js/page.ts` changes what is on the screen.
#[wasm_bindgen]
pub struct Screens(AppHandle<Screen>);

#[wasm_bindgen]
impl Screens {
    #[wasm_bindgen(constructor)]
    pub fn new(mount: web_sys::Element, actions: Actions) -> Self {
        Self(yew::Renderer::with_root_and_props(mount, ScreenProps { actions }).render())
    }

    /// Shows progress. A `total` of zero means that the total is not known.
    pub fn work(&self, step: String, done: u32, total: u32) {
        self.0.send_message(Message::Work(Some(Work { step, done, total })));
    }

    /// Hides the progress bar.
    pub fn idle(&self) {
        self.0.send_message(Message::Work(None));
    }

    pub fn fail(&self, cause: String, hint: Option<String>) {
        self.0.send_message(Message::Problem(Some((cause, hint))));
    }

    /// Asks what the plans are for that were dropped on a report.
    pub fn offer(&self) {
        self.0.send_message(Message::Offer);
    }

    /// Names the reports that are neither saved nor shown.
    pub fn list_unsaved(&self, names: Vec<String>) {
        self.0.send_message(Message::Unsaved(names));
    }

    /// Goes back to the landing screen, which frees the report.
    pub fn clear(&self) {
        self.0.send_message(Message::Show(None));
    }

    /// Shows a report or, given an `old` one too, the comparison of the two. `edits` is as in [`Shown`].
    pub fn show(
        &self,
        name: String,
        json: &str,
        old_name: String,
        old: Option<String>,
        warnings: Vec<String>,
        edits: Option<usize>,
    ) -> Result<(), JsError> {
        let parse = |json: &str| Report::parse(json).map_err(|error| JsError::new(error.message()));
        let baseline = old.map(|old| parse(&old)).transpose()?.map(|old| Other::new(old_name, old, Order::ByTime));
        self.0.send_message(Message::Show(Some(Shown {
            name,
            model: Model::new(parse(json)?),
            baseline,
            warnings,
            edits,
        })));
        Ok(())
    }
}
