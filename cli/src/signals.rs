//! Keeping Ctrl-C away from the few steps that must not be cut short.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag::register_conditional_default;

/// Runs `work` with interrupts ignored. One that arrives meanwhile is lost, so use this only for a command's last step.
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    let is_over = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        // Without the handler, an interrupt is no worse than a kill.
        _ = register_conditional_default(signal, Arc::clone(&is_over));
    }
    let result = work();
    is_over.store(true, Ordering::SeqCst);
    result
}
