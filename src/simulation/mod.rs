//! The real rules and planner, run without I/O against a stand-in Meta on a simulated clock.
//! It uses only `domain`, and `whatsapp` for the bodies of webhooks and calls.
//!
//! `SIMULATION_SEEDS=0..200000 cargo test --release --lib simulation::the_promises` runs more seeds,
//! and `SIMULATION_SEEDS=7..8` replays one, and prints what led to a broken promise.

mod business;
mod cast;
mod clock;
mod customers;
mod dispatcher;
mod example_webhooks;
mod final_checks;
mod harness;
mod ledger;
mod machine;
mod meta;
mod operators;
mod oracle;
mod posts;
mod recovery_benchmark;
mod rules;
mod standing;
mod wire;
mod world;

use std::ops::Range;

use ledger::Route;
use world::World;

fn seeds() -> Range<u64> {
    let asked = std::env::var("SIMULATION_SEEDS").unwrap_or("0..100".into());
    let (from, to) = asked.split_once("..").expect("SIMULATION_SEEDS is FROM..TO");
    from.parse().unwrap()..to.parse().unwrap()
}

/// Each of these met a rare order of events that the first hundred do not have.
#[test]
fn rare_orders_of_events_keep_the_promises() {
    for seed in [4415, 6292, 26_720, 40_450, 71_398, 82_351, 127_691, 142_591, 185_263, 187_867, 189_876] {
        assert_eq!(World::new(seed).run(), Ok(()), "seed {seed}");
    }
}

#[test]
fn the_promises_hold_under_disorder_crashes_and_racing_operators() {
    let mut retries = 0;
    let mut resends = 0;
    let mut crashes = 0;
    let mut broken = Vec::new();
    for seed in seeds() {
        let mut world = World::new(seed);
        if let Err(promise) = world.run() {
            if seeds().count() == 1 {
                for input in &world.ledger.acknowledged {
                    println!("{input}");
                }
            }
            println!("seed {seed}: {promise}");
            broken.push(seed);
        }
        let sent = &world.ledger.taken;
        retries += sent.iter().filter(|taken| taken.message.route == Route::Retry).count();
        resends += sent.iter().filter(|taken| taken.message.route == Route::Resend).count();
        crashes += world.crashes;
    }
    println!("{} seeds: {retries} retries, {resends} re-sends, {crashes} crashes", seeds().count());
    assert!(broken.is_empty(), "these seeds broke a promise: {broken:?}");
    // A run in which nothing left would keep every promise, and prove nothing.
    assert!(seeds().count() < 50 || retries.min(resends).min(crashes) >= seeds().count() / 5);
}
