//! The promises that are checked once, at the end of a run.

use super::{
    cast::CART,
    ledger::{InputMeaning, LedgerMessage, Route},
    machine::Machine,
    oracle::{OracleVerdict, require},
    posts::PendingPost,
    world::World,
};
use crate::domain::{
    apply,
    db::tables::Counters,
    records::{Counter, Fact, Hold},
    rules::identity,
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

/// Checks promise 7: no two customers have become one person.
pub fn check_nobody_is_merged(world: &World) -> OracleVerdict {
    world.customers.iter().try_for_each(|customer| {
        let person = identity::person_at(&world.machine.db, &customer.phone).unwrap_or_default();
        let mut strangers = world.customers.iter().filter(|other| other.first_owner != customer.first_owner);
        let is_merged =
            strangers.any(|other| person.has_address(&other.phone) || person.has_address(&other.bsuid));
        require(!is_merged, &format!("promise 7: two customers are one person: {:?}", person.aliases))
    })
}

/// Checks promise 6: Meta's and the sender's posts give the same holds and totals in any order,
/// repeated or not.
pub fn check_order(world: &mut World) -> OracleVerdict {
    let mut posted = world.posted.clone();
    // Of the messages that share an id, the first to arrive keeps it. And only our own attempt, which is
    // no post, says whose message it was that went astray.
    let depends_on_more = |message: &LedgerMessage| message.route == Route::SharedId || message.went_astray;
    posted.retain(|post| !post.input.message.as_deref().is_some_and(depends_on_more));
    let with_repeats = posted.iter().chain(posted.iter().step_by(3)).collect();
    let one = apply_shuffled(world, posted.iter().collect());
    let other = apply_shuffled(world, with_repeats);
    let hold = one.holds.iter().zip(&other.holds).find(|(a, b)| a != b);
    require(one.holds == other.holds, &format!("promise 6: the order changed the holds: {hold:?}"))?;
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
    // The news of a change of number comes before anything that names the next owner's BSUID.
    let is_of_next_owner =
        |post: &&PendingPost| post.input.customer.is_some_and(|id| world.customers[id].took_over_a_number());
    if posts.iter().any(is_of_next_owner) {
        posts.sort_by_key(|post| !matches!(post.input.meaning, InputMeaning::Left(_)));
    }
    let mut machine = Machine::new(CART.ends_at() - 60, World::policy());
    for post in posts {
        post.body.give_to(&mut machine);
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
