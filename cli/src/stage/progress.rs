//! Which roots are being worked on. It draws only on a terminal.

use std::sync::Mutex;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use terragucci_model::text::visible;

use super::process::locked;

pub struct Progress {
    bar: ProgressBar,
    running: Mutex<Vec<String>>,
}

impl Progress {
    pub fn new(verb: &'static str, total: usize) -> Self {
        let style = ProgressStyle::with_template("{prefix} {bar:20} {human_pos}/{human_len} {elapsed} {wide_msg}");
        let bar = ProgressBar::new(total as u64).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        let bar = bar.with_prefix(verb).with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(250));
        }
        Self { bar, running: Mutex::default() }
    }

    pub fn during<T>(&self, root: &str, work: impl FnOnce() -> T) -> T {
        let name = visible(root).into_owned();
        self.change(|running| running.push(name.clone()));
        let result = work();
        self.change(|running| running.retain(|other| *other != name));
        self.bar.inc(1);
        result
    }

    /// Prints above the bar that a root failed. The cause is left to the report, where it is redacted.
    pub fn failed(&self, root: &str) {
        self.bar.println(format!("failed: {}", visible(root)));
    }

    fn change(&self, change: impl FnOnce(&mut Vec<String>)) {
        let mut running = locked(&self.running);
        change(&mut running);
        self.bar.set_message(running.join(", "));
    }
}
