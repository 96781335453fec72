//! The promises that are checked once, at the end of a run.

use super::{
    machine::Machine,
    oracle::{OracleVerdict, require},
    posts::PendingPost,
    world::World,
};
use crate::domain::{
    apply,
    db::tables::Counters,
    records::{Counter, Fact, Hold},
};

/// Checks promise 1: the journal alone gives back the state, whatever crashes came between.
pub fn check_replay(machine: &mut Machine) -> OracleVerdict {
    machine.commit();
    apply::check_snapshot_round_trip(&machine.store)?;
    let rebuilt = machine.rebuilt(|input| input);
    require(
        *rebuilt.store.0.read() == *machine.store.0.read(),
        "promise 1: the journal gives another state than the one in use",
    )
}

/// Checks promise 6: Meta's and the sender's posts give the same holds and totals in any order,
/// repeated or not.
pub fn check_order(world: &mut World) -> OracleVerdict {
    let posted = world.posted.clone();
    let with_repeats = posted.iter().chain(posted.iter().step_by(3)).collect();
    let one = apply_shuffled(world, posted.iter().collect());
    let other = apply_shuffled(world, with_repeats);
    let hold = one.holds.iter().zip(&other.holds).find(|(a, b)| a != b);
    require(one.holds == other.holds, &format!("promise 6: the order changed the holds: {hold:#?}"))?;
    let total = one.totals.iter().zip(&other.totals).find(|(a, b)| a != b);
    require(one.totals == other.totals, &format!("promise 6: the order changed the totals: {total:?}"))
}

/// The part of the state that must not depend on the order of posts.
struct HoldsAndTotals {
    holds: Vec<Hold>,
    totals: Vec<(Counter, i64)>,
}

fn apply_shuffled(world: &mut World, mut posts: Vec<&PendingPost>) -> HoldsAndTotals {
    world.random.shuffle(&mut posts);
    let mut machine = Machine::new(world.offers_end - 60, World::policy());
    for post in posts {
        post.give_to(&mut machine);
    }
    machine.fact(Fact::Tick);
    machine.commit();
    // A hold's id is the first of its caps to arrive.
    let mut holds: Vec<_> =
        machine.holds().into_iter().map(|(_, hold)| Hold { key: hold.members[0], ..hold }).collect();
    holds.sort_by_key(|hold| hold.key);
    let mut totals = machine.db.all::<Counters>(&());
    totals.retain(|(counter, _)| *counter != Counter::Duplicates);
    HoldsAndTotals { holds, totals }
}
