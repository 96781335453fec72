//! Promise 5: nothing goes to someone who asked to stop. Nor does it go to the suppressed or the unreachable.

use super::{Case, OracleVerdict, latest, latest_failure, require};
use crate::{
    domain::types::Time,
    simulation::{
        cast::SENDERS,
        ledger::{Input, InputMeaning, Words},
    },
};

pub(super) fn check(case: &Case) -> OracleVerdict {
    require(!had_asked_to_stop(case, case.call.record), "5: sent to someone who asked to stop")?;
    require(!is_suppressed(case), "of the suppression list")?;
    require(!is_undeliverable(case), "of not sending to the undeliverable")
}

/// Returns whether a stop stood before this record. It binds the whole brand, and only a resume that is
/// said to the same account lifts it.
pub(super) fn had_asked_to_stop(case: &Case, record: u64) -> bool {
    let known = case.world.ledger.about(case.message, record);
    let allowed = latest(&case.everything, |meaning| match meaning {
        InputMeaning::Allowed { customers, at } if customers.contains(&case.message.customer) => Some(*at),
        _ => None,
    });
    SENDERS.into_iter().filter(|sender| sender.brand == case.message.sender.brand).any(|sender| {
        let said: Vec<&Input> = known.iter().copied().filter(|input| input.sender == Some(sender)).collect();
        let stopped_at_meta = switched(&said, true).max(latest_failure(&said, 131050));
        let typed_stop = wrote(&said, Words::Stop);
        stands(stopped_at_meta, switched(&said, false))
            || (stands(typed_stop, wrote(&said, Words::Resume)) && typed_stop > allowed)
    })
}

fn stands(stop: Option<Time>, resume: Option<Time>) -> bool {
    stop.is_some() && stop >= resume
}

fn switched(inputs: &[&Input], wanted: bool) -> Option<Time> {
    latest(inputs, |meaning| match meaning {
        InputMeaning::Preference { stop, at } if *stop == wanted => Some(*at),
        _ => None,
    })
}

fn wrote(inputs: &[&Input], wanted: Words) -> Option<Time> {
    latest(inputs, |meaning| match meaning {
        InputMeaning::Wrote { words, at } if *words == wanted => Some(*at),
        _ => None,
    })
}

fn is_suppressed(case: &Case) -> bool {
    let put_on = case.about_customer.iter().rfind(|input| matches!(input.meaning, InputMeaning::Suppressed));
    let taken_off = case.everything.iter().rfind(
        |input| matches!(&input.meaning, InputMeaning::Unsuppressed(customers) if customers.contains(&case.message.customer)),
    );
    put_on.map(|input| input.record) > taken_off.map(|input| input.record)
}

fn is_undeliverable(case: &Case) -> bool {
    // Until a change of number is known, a sign of life from either owner passes for the other's.
    let customer = &case.world.customers[case.message.customer];
    if customer.has_moved || customer.took_over_a_number() {
        return false;
    }
    let alive = latest(&case.about_customer, |meaning| match meaning {
        InputMeaning::Delivered { at } | InputMeaning::Wrote { at, .. } => Some(*at),
        _ => None,
    });
    stands(latest_failure(&case.about_customer, 131026), alive)
}
