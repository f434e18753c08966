//! The app of a report's page: the toolbar, and under it the report or its comparison with another.

use gloo::events::{EventListener, EventListenerOptions};
use gloo::utils::window;
use terragucci_model::store_keys::{project_key, way_up_from_run};
use wasm_bindgen::JsCast;
use web_sys::File;
use yew::prelude::*;

use crate::compare::{ComparisonPage, Other, read_report};
use crate::marks::{MarkAction, Marks, MarksHandle};
use crate::model::Model;
use crate::report::{ReportPage, first_part};
use crate::state::{Action, Store, decoded, use_view};
use crate::toolbar::Toolbar;
use crate::{dom, keyboard};

#[derive(Properties, PartialEq)]
pub struct AppProps {
    pub model: Model,
    /// A report to compare with that came inside the page.
    pub baseline: Option<Other>,
    /// What a comparison calls the page's own report.
    #[prop_or(AttrValue::Static("this page"))]
    pub name: AttrValue,
    /// Called on each render with whether the comparison's sides are swapped, or with `None` while the report is shown.
    #[prop_or_default]
    pub on_comparing: Callback<Option<bool>>,
    /// Set while `model` still lacks its roots' changes, to the verdict of the page's static part.
    #[prop_or_default]
    pub verdict_so_far: Option<AttrValue>,
}

#[component]
pub fn App(AppProps { model, baseline, name, on_comparing, verdict_so_far }: &AppProps) -> Html {
    let store = use_view();
    let other = use_state(|| baseline.clone());
    let problem = use_state(|| None::<String>);
    let marks = use_reducer(|| Marks::load(model, verdict_so_far.is_some()));
    use_effect_with((model.clone(), marks.dispatcher()), |(model, marks)| {
        marks.dispatch(MarkAction::Show(model.clone()))
    });
    // The marks follow a new model by one render, and the page is not whole without them.
    use_effect_with(verdict_so_far.is_none() && marks.are_of(model), |is_ready| {
        dom::set_state(if *is_ready { "ready" } else { "loading" })
    });

    let on_file = use_callback((store.dispatcher(), other.setter(), problem.setter()), |file: File, handles| {
        let (view, other, problem) = handles.clone();
        wasm_bindgen_futures::spawn_local(async move {
            match read_report(&file).await {
                Ok(report) => {
                    problem.set(None);
                    other.set(Some(report));
                    view.dispatch(Action::ShowComparison(true));
                }
                Err(message) => problem.set(Some(message)),
            }
        });
    });
    use_effect_with(on_file.clone(), |on_file| {
        let listeners = listen_for_drops(on_file.clone());
        move || drop(listeners)
    });

    // A link to a root or a group refers to the report, so it hides the comparison.
    let is_comparing = !store.hides_comparison && store.anchor.is_empty();
    let swapped = store.swapped != other.as_ref().is_some_and(|other| other.is_newer_than(model.report()));
    on_comparing.emit((is_comparing && other.is_some()).then_some(swapped));
    let dismiss = problem.setter();
    html! {
        <ContextProvider<Store> context={store.clone()}>
            <ContextProvider<MarksHandle> context={marks}>
            <Toolbar {on_file} search_example={model.words.search_example} comparing={other.as_ref().map(|_| is_comparing)} />
            <main>
                {links_up(&model.report().run.project)}
                if let Some(problem) = &*problem {
                    <p class="verdict danger problem" role="alert">
                        <button class="close" onclick={move |_| dismiss.set(None)}>{"Dismiss"}</button>
                        {problem}
                    </p>
                }
                if let Some(verdict) = verdict_so_far {
                    {first_part(model, verdict)}
                } else if let Some(other) = other.as_ref().filter(|_| is_comparing) {
                    <ComparisonPage model={model.clone()} own_name={name} other={other.clone()} {swapped} query={store.query.clone()} view={store.dispatcher()} />
                } else {
                    <ReportPage model={model.clone()} query={store.query.clone()} anchor={store.anchor.clone()} />
                }
            </main>
            {keyboard::help()}
            </ContextProvider<MarksHandle>>
        </ContextProvider<Store>>
    }
}

/// The same bytes are a run's page in a job's folder and in a store, so only its address tells that it is in one.
fn links_up(project: &str) -> Option<Html> {
    let up = way_up_from_run(&decoded(&window().location().pathname().ok()?), project)?;
    let top = "../".repeat(project_key(project).split('/').count());
    Some(html! {
        <nav class="run" aria-label="The store">
            <a href={format!("{up}{top}estate.html")}>{"estate"}</a>
            <a href={format!("{up}index.html")}>{"the project's runs"}</a>
        </nav>
    })
}

fn listen_for_drops(on_file: Callback<File>) -> [EventListener; 2] {
    let active = EventListenerOptions::enable_prevent_default();
    [
        EventListener::new_with_options(&window(), "dragover", active, Event::prevent_default),
        EventListener::new_with_options(&window(), "drop", active, move |event| {
            if let Some(file) = event.dyn_ref::<DragEvent>().and_then(|event| event.data_transfer()?.files()?.item(0)) {
                event.prevent_default();
                on_file.emit(file);
            }
        }),
    ]
}
