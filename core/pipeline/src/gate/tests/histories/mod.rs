//! The gate and the record on random histories of one repository with two configs.
//!
//! A job here calls them in the order that `stage tf-apply` does. What it may do is judged from the commits and from
//! what has happened to the states, never from the ledger.

mod repository;
mod world;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use self::repository::graph;
use self::world::World;
use super::*;

const HOT_FIX: u8 = 9;

#[derive(Debug, Clone)]
pub enum Event {
    Edit {
        config: usize,
        root: usize,
        value: u8,
        /// It comes by a pull request, whose note is of the states as they are now.
        by_request: bool,
    },
    /// From now on the root's applies fail, or work again.
    Break {
        config: usize,
        root: usize,
        is_broken: bool,
    },
    LoseLedger,
    SetGate {
        config: usize,
        is_gated: bool,
    },
    Revert,
    /// Takes the last commit off the branch.
    ForcePush,
    HotFix {
        config: usize,
        root: usize,
    },
    /// Plans and gates a wave of the commit that is this many older than the newest.
    Start {
        config: usize,
        wave: u32,
        age: usize,
        is_all: bool,
    },
    /// One of the jobs that have passed their gate applies, and may be killed after this many roots.
    Apply {
        job: usize,
        killed_after: Option<usize>,
    },
    Approve {
        config: usize,
    },
}

fn event() -> impl Strategy<Value = Event> {
    let config = || 0..2_usize;
    let age = prop_oneof![4 => Just(0), 1 => 1..4_usize];
    prop_oneof![
        6 => (config(), 0..3_usize, 0..3_u8, any::<bool>()).prop_map(|(config, root, value, by_request)| Event::Edit { config, root, value, by_request }),
        2 => (config(), 0..3_usize, any::<bool>()).prop_map(|(config, root, is_broken)| Event::Break { config, root, is_broken }),
        1 => Just(Event::LoseLedger),
        1 => (config(), any::<bool>()).prop_map(|(config, is_gated)| Event::SetGate { config, is_gated }),
        1 => Just(Event::Revert),
        1 => Just(Event::ForcePush),
        3 => (config(), 0..3_usize).prop_map(|(config, root)| Event::HotFix { config, root }),
        14 => (config(), 1..3_u32, age, prop::bool::weighted(0.1))
            .prop_map(|(config, wave, age, is_all)| Event::Start { config, wave, age, is_all }),
        12 => (0..3_usize, prop::option::weighted(0.2, 0..3_usize))
            .prop_map(|(job, killed_after)| Event::Apply { job, killed_after }),
        5 => config().prop_map(|config| Event::Approve { config }),
    ]
}

#[test]
fn a_job_that_a_newer_one_overtakes_in_mid_apply_makes_its_roots_due_again() {
    let mut world = World::new();
    world.catch_up();
    world.take(&Event::Edit { config: 1, root: 0, value: 2, by_request: false });
    world.start(1, 1, world.tip, false);
    let (older, now) = (world.jobs.remove(0), world.now());
    let started = world
        .record(1)
        .start_entry(
            Start { roots: &["0".into()].into(), readers: &[], with_state: &[] },
            &world.checkout(1, older.commit),
            now,
        )
        .unwrap();
    world.write([LedgerEntry::Commit(started)]);

    // The revert plans before the older job has changed the state, and finds nothing to do.
    world.take(&Event::Revert);
    world.start(1, 1, world.tip, false);
    world.take(&Event::Apply { job: 0, killed_after: None });
    world.finish(&older, &[&0]);
    let outlook = world.record(1).outlook(&graph(), &world.checkout(1, world.tip)).unwrap();
    assert_eq!(Vec::from_iter(outlook.select(1, &Wanted::Due, &graph()).into_keys()), ["0"]);
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(20), failure_persistence: None, ..Config::default() })]

    #[test]
    fn nothing_applies_unshown_or_out_of_turn_and_there_is_always_a_way_on(events in prop::collection::vec(event(), 0..80)) {
        let mut world = World::new();
        for event in &events {
            world.take(event);
        }
        // First with the roots that are broken, which must hold up only their followers.
        for _ in 0..2 {
            world.catch_up();
            for (config, root) in (0..2).flat_map(|config| (0..3).map(move |root| (config, root))) {
                let states = world.states[config];
                let is_held_up = states[root].is_broken || (root == 1 && states[0].is_broken);
                if !is_held_up {
                    prop_assert!(world.is_current(config, root, world.tip), "root {root} is blocked");
                    prop_assert!([world.revisions[world.tip].values[config][root], HOT_FIX].contains(&states[root].value));
                }
            }
            world.states.as_flattened_mut().iter_mut().for_each(|state| state.is_broken = false);
        }
    }
}
