//! How a run ended, as several documents read it from the report.

use terragucci_model::schema::store::Totals;
use terragucci_model::schema::{Action, Report, Stage, Wave, WaveState};

/// The most names in one list of an index's row.
pub const MAX_NAMES: usize = 50;

pub fn failed_roots(report: &Report) -> Vec<String> {
    let failed = report.roots.iter().filter(|root| root.is_failed() && !root.is_provisional());
    let failed: Vec<_> = failed.map(|root| root.path.clone()).collect();
    match applied_wave(report) {
        // Upstream's terragucci marks only the wave of a failed apply, and leaves its roots `planned`.
        Some(wave) if failed.is_empty() && wave.state == Some(WaveState::Failed) => wave.roots.clone(),
        _ => failed,
    }
}

/// The one wave that the report of an apply covers.
pub fn applied_wave(report: &Report) -> Option<&Wave> {
    report.waves.first().filter(|_| report.run.stage == Stage::Apply)
}

pub fn totals(report: &Report) -> Totals {
    let [create, update, replace, delete] =
        [Action::Create, Action::Update, Action::Replace, Action::Delete].map(|action| report.total(&action));
    Totals { create, update, replace, delete, ..Totals::default() }
}
