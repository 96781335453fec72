//! A test oracle. It judges each call as the customer would: by what reached which phone, and when. It
//! knows nothing of holds, and excuses only what had not been acknowledged before the attempt.

mod approval;
mod consent;
mod content;
mod repeats;
mod status;
mod timing;

pub use status::check_status;

pub use timing::check_nothing_expired_early;

use super::{
    ledger::{Input, InputMeaning, LedgerMessage, Route, TakenCall},
    world::World,
};
use crate::domain::types::Time;

/// The error says which promise was broken.
pub type OracleVerdict = Result<(), String>;

pub fn require(is_kept: bool, promise: &str) -> OracleVerdict {
    if is_kept { Ok(()) } else { Err(promise.to_owned()) }
}

/// One call, and all that the service had been told before it.
struct Case<'a> {
    world: &'a World,
    call: &'a TakenCall,
    message: &'a LedgerMessage,
    everything: Vec<&'a Input>,
    about_customer: Vec<&'a Input>,
}

/// Checks promises 2 to 5 and 7, and the other rules that a send must pass.
pub fn check_send(world: &World, call: &TakenCall) -> OracleVerdict {
    let case = Case {
        world,
        call,
        message: &call.message,
        everything: world.ledger.before(call.record).collect(),
        about_customer: world.ledger.about(&call.message, call.record),
    };
    let checks = [approval::check, consent::check, content::check, repeats::check, timing::check];
    checks.into_iter().try_for_each(|check| check(&case)).map_err(|broken| {
        let LedgerMessage { to, route, campaign, at, .. } = case.message;
        format!(
            "promise {broken}, by record {}: {route:?} of {} ({campaign}) to {to} at {at}",
            call.record, call.original.id
        )
    })
}

impl Case<'_> {
    fn is_resend(&self) -> bool {
        self.message.route == Route::Resend
    }

    /// Returns what was acknowledged about the account that the call is made from.
    fn about_sender(&self) -> Vec<&Input> {
        self.everything.iter().copied().filter(|input| input.sender == Some(self.message.sender)).collect()
    }

    /// Returns the record and the time at which an operator, having freed the campaign's name, gave it to another.
    fn name_changed_hands(&self) -> Option<(u64, Time)> {
        let name = self.message.campaign;
        let mut moves = self.everything.iter().filter_map(|input| match input.meaning {
            InputMeaning::CampaignMoved { from, to, at } => Some((from, to, (input.record, at))),
            _ => None,
        });
        moves.find(|(from, ..)| *from == name)?;
        moves.find(|(_, to, _)| *to == name).map(|(.., when)| when)
    }

    /// Returns what was acknowledged about one message to this customer.
    fn about_message(&self, message: &LedgerMessage) -> Vec<&Input> {
        self.about_customer.iter().copied().filter(|input| input.is_about(message)).collect()
    }
}

/// Returns the latest time that `time` finds in the inputs.
fn latest(inputs: &[&Input], time: impl Fn(&InputMeaning) -> Option<Time>) -> Option<Time> {
    inputs.iter().filter_map(|input| time(&input.meaning)).max()
}

fn latest_failure(inputs: &[&Input], wanted: u32) -> Option<Time> {
    latest(inputs, |meaning| match meaning {
        InputMeaning::Failed { code, at } if *code == wanted => Some(*at),
        _ => None,
    })
}
