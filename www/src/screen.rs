//! The whole page: the landing screen or a report, with a status line for work in progress or the last error.

use terragucci_model::text::{grouped_digits, visible};
use terragucci_viewer::{App, Model, Other};
use yew::prelude::*;

use crate::Actions;
use crate::landing::landing;
use crate::roots::RootEditor;

pub struct Work {
    pub step: String,
    pub done: u32,
    pub total: u32,
}

pub struct Shown {
    /// What the report was made or read from.
    pub name: String,
    pub model: Model,
    pub baseline: Option<Other>,
    pub warnings: Vec<String>,
    /// How many roots are renamed or left out. `None` unless its plans are at hand.
    pub edits: Option<usize>,
}

pub enum Message {
    Work(Option<Work>),
    /// An error's message, and a hint on what to do about it.
    Problem(Option<(String, Option<String>)>),
    Show(Option<Shown>),
    Offer,
    Unsaved(Vec<String>),
}

#[derive(Properties, PartialEq)]
pub struct ScreenProps {
    pub actions: Actions,
}

#[derive(Default)]
pub struct Screen {
    work: Option<Work>,
    problem: Option<(String, Option<String>)>,
    shown: Option<Shown>,
    is_offering: bool,
    unsaved: Vec<String>,
    /// The viewer's key. A new key makes Yew start a fresh viewer, without the last report's folds and search.
    reports_seen: usize,
    on_comparing: Callback<Option<bool>>,
}

impl Component for Screen {
    type Message = Message;
    type Properties = ScreenProps;

    fn create(context: &Context<Self>) -> Self {
        let actions = context.props().actions.clone();
        Self { on_comparing: Callback::from(move |is_swapped| actions.comparing(is_swapped)), ..Self::default() }
    }

    fn update(&mut self, _: &Context<Self>, message: Message) -> bool {
        if !matches!(message, Message::Unsaved(_)) {
            self.work = None;
            self.problem = None;
            self.is_offering = false;
        }
        match message {
            Message::Offer => self.is_offering = true,
            Message::Unsaved(names) => self.unsaved = names,
            Message::Work(work) => self.work = work,
            Message::Problem(problem) => self.problem = problem,
            Message::Show(shown) => {
                self.shown = shown;
                self.reports_seen += 1;
            }
        }
        true
    }

    fn view(&self, context: &Context<Self>) -> Html {
        let actions = &context.props().actions;
        let dismiss = context.link().callback(|_| Message::Problem(None));
        let reopen = |(position, name): (usize, &String)| {
            let actions = actions.clone();
            html! { <button onclick={move |_| actions.reopen(position)}>{format!("Reopen {}", visible(name))}</button> }
        };
        let status = html! {
            <div class="status">
                if let Some(work) = &self.work { {progress(work, actions)} }
                if self.is_offering {
                    {offer(self.shown.as_ref().is_some_and(|shown| shown.edits.is_some()), actions)}
                }
                if !self.unsaved.is_empty() {
                    <p class="choices"><span class="muted">{"Not saved:"}</span>{for self.unsaved.iter().enumerate().map(reopen)}</p>
                }
                if let Some((cause, hint)) = &self.problem {
                    <div class="verdict danger" role="alert">
                        <button class="close" onclick={dismiss}>{"Dismiss"}</button>
                        {for cause.lines().map(|line| html! { <p>{with_code(line)}</p> })}
                        if let Some(hint) = hint { <p class="muted">{"Hint: "}{with_code(hint)}</p> }
                    </div>
                }
            </div>
        };
        let Some(shown) = &self.shown else { return landing(actions, status) };
        html! {
            <div key={self.reports_seen}>
                <section class="save-bar" aria-label="Save">{save_bar(shown, actions)}{status}</section>
                <App model={shown.model.clone()} baseline={shown.baseline.clone()} name={shown.name.clone()} on_comparing={&self.on_comparing} />
            </div>
        }
    }
}

pub fn button(label: &'static str, class: &'static str, actions: &Actions, act: impl Fn(&Actions) + 'static) -> Html {
    let actions = actions.clone();
    html! { <button {class} onclick={move |_| act(&actions)}>{label}</button> }
}

/// The engine's messages put commands and keys between backticks.
fn with_code(message: &str) -> Html {
    let part = |(at, part): (usize, &str)| {
        if at % 2 == 1 {
            html! { <code>{part}</code> }
        } else {
            part.into()
        }
    };
    visible(message).split('`').enumerate().map(part).collect()
}

fn progress(&Work { ref step, done, total }: &Work, actions: &Actions) -> Html {
    let [so_far, all] = [done, total].map(|count| grouped_digits(count.into()));
    html! {
        <div class="work">
            <span id="step" role="status">{step}</span>
            if total > 0 {
                <progress aria-labelledby="step" value={done.to_string()} max={total.to_string()} />
                <span class="number muted">{format!("{so_far} of {all}")}</span>
            } else {
                <progress aria-labelledby="step" />
                if done > 0 { <span class="number muted">{so_far}</span> }
            }
            {button("Cancel", "", actions, Actions::cancel)}
        </div>
    }
}

fn offer(can_add: bool, actions: &Actions) -> Html {
    html! {
        <div class="verdict caution choices" role="alert">
            <span class="source">{"What are these plans for?"}</span>
            {can_add.then(|| button("Add to this report", "", actions, Actions::add))}
            {button("Compare with this report", "", actions, Actions::compare)}
            {button("Open in its place", "", actions, Actions::replace)}
            {button("Cancel", "", actions, Actions::cancel)}
        </div>
    }
}

fn save_bar(shown: &Shown, actions: &Actions) -> Html {
    let save = |label, class, name: &'static str| button(label, class, actions, move |actions| actions.save(name));
    html! {
        <>
            <div class="choices">
                <span class="source">{visible(&shown.name).into_owned()}</span>
                {save("Save report.html", "main", "report.html")}
                {save("Save report.json", "", "report.json")}
                {save("Save note.md", "", "note.md")}
                <label class="button">{"Add plans…"}<input class="unseen" type="file" multiple=true /></label>
                <label class="button">{"Add a folder…"}<input class="unseen" type="file" webkitdirectory=true /></label>
                {button("Start over", "", actions, Actions::reset)}
            </div>
            if let Some(edits) = shown.edits {
                <RootEditor model={shown.model.clone()} actions={actions.clone()} {edits} />
            }
            if !shown.warnings.is_empty() {
                <ul class="verdict caution">{for shown.warnings.iter().map(|warning| html! { <li>{with_code(warning)}</li> })}</ul>
            }
        </>
    }
}
