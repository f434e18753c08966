//! Running tasks side by side, each as soon as those that it needs have ended.

use std::collections::BTreeSet;
use std::sync::{Condvar, Mutex, OnceLock, PoisonError};

use super::process::locked;

struct Queue {
    /// The tasks whose needs are met. The lowest number starts first.
    ready: BTreeSet<usize>,
    unmet: Vec<usize>,
    running: usize,
}

/// Runs `work` for each task, at most `at_once` at a time. `needs` lists the tasks that must end before each one, and
/// has no cycle. `work` may look at the results of those.
pub fn in_order<T: Send + Sync>(
    needs: &[Vec<usize>],
    at_once: usize,
    work: impl Fn(usize, &[OnceLock<T>]) -> T + Sync,
) -> Vec<T> {
    let results: Vec<_> = needs.iter().map(|_| OnceLock::new()).collect();
    let mut followers = vec![Vec::new(); needs.len()];
    for (task, own) in needs.iter().enumerate() {
        for needed in own {
            followers[*needed].push(task);
        }
    }
    let ready = (0..needs.len()).filter(|task| needs[*task].is_empty()).collect();
    let queue = Mutex::new(Queue { ready, unmet: needs.iter().map(Vec::len).collect(), running: 0 });
    let changed = Condvar::new();
    let next = || {
        let waiting = changed.wait_while(locked(&queue), |queue| queue.ready.is_empty() && queue.running > 0);
        let mut queue = waiting.unwrap_or_else(PoisonError::into_inner);
        queue.ready.pop_first().inspect(|_| queue.running += 1)
    };
    let worker = || {
        while let Some(task) = next() {
            // A panic must not leave the others waiting.
            let ended =
                std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| _ = results[task].set(work(task, &results))));
            let mut queue = locked(&queue);
            queue.running -= 1;
            for follower in &followers[task] {
                queue.unmet[*follower] -= 1;
                if queue.unmet[*follower] == 0 {
                    queue.ready.insert(*follower);
                }
            }
            changed.notify_all();
            ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..at_once.min(needs.len()) {
            scope.spawn(worker);
        }
    });
    results.into_iter().filter_map(OnceLock::into_inner).collect()
}

pub fn each<I: Sync, T: Send + Sync>(items: &[I], at_once: usize, work: impl Fn(usize, &I) -> T + Sync) -> Vec<T> {
    in_order(&vec![Vec::new(); items.len()], at_once, |task, _| work(task, &items[task]))
}
