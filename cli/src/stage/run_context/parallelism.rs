//! How many roots to work on at once.

use sysinfo::{MemoryRefreshKind, RefreshKind, System};
use terragucci_pipeline::Repository;

use crate::environment::variable;

/// A plan with the AWS provider takes 600 MB, and the binary some more.
const BYTES_OF_A_PLAN: u64 = 750 << 20;
/// For the providers that are kept running, and for the report.
const RESERVED_BYTES: u64 = 1 << 30;
/// More would meet the rate limits of a cloud's API.
const MOST: usize = 16;
/// GitLab limits the requests to its state backend.
const WITH_GITLAB_STATE: usize = 3;

pub(super) fn by_default(repository: &Repository) -> usize {
    let settings = &repository.settings;
    let of_units = settings.terragrunt.parallelism.filter(|_| !repository.units.is_empty());
    if let Some(configured) = of_units.or(settings.parallelism) {
        return configured;
    }
    let address = variable("TF_HTTP_ADDRESS");
    let mut units = repository.units.values().filter_map(|unit| unit.rendered.as_ref());
    let uses_gitlab = repository.plain.values().any(|root| root.uses_gitlab_state(address.as_deref()))
        || units.any(|unit| unit.uses_gitlab_state);
    let system =
        System::new_with_specifics(RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram()));
    let memory = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    fitting(cores, memory).min(if uses_gitlab { WITH_GITLAB_STATE } else { MOST })
}

/// A plan waits for the network about half of its time, so a core serves two.
fn fitting(cores: usize, memory: u64) -> usize {
    (2 * cores).min((memory.saturating_sub(RESERVED_BYTES) / BYTES_OF_A_PLAN) as usize).max(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_scarcer_of_cores_and_memory_decides() {
        let machines = [(2, 7), (4, 16), (32, 4), (8, 1)];
        assert_eq!(machines.map(|(cores, gigabytes)| fitting(cores, gigabytes << 30)), [4, 8, 4, 1]);
    }
}
