//! Promises 4 and 5: the 24 h after a cap, and the customer's own night. Also the pause and the offer's end.

use super::{Case, OracleVerdict, latest, latest_failure, require};
use crate::{
    domain::{
        records::HoldState,
        types::{DAY, HOUR, MINUTE, Time},
    },
    simulation::{ledger::InputMeaning, world::World},
};

/// A call begins some seconds after its last check.
const LEEWAY: i64 = 3 * MINUTE;
/// The world's quiet hours begin at 22:00, and last this long.
const NIGHT: i64 = 3 * HOUR;
/// How the addresses of each country begin, and how far ahead of UTC it is in December.
const OFFSETS: [([&str; 2], i64); 4] = [
    (["+91", "IN."], 5 * HOUR + 30 * MINUTE),
    (["+55", "BR."], -3 * HOUR),
    (["+1", "US."], -5 * HOUR),
    (["+64", "NZ."], 13 * HOUR),
];

pub(super) fn check(case: &Case) -> OracleVerdict {
    let now = case.message.at;
    let last_cap = latest_failure(&case.about_customer, 131049);
    require(
        case.is_resend() || last_cap.is_none_or(|cap| now - cap >= DAY),
        "4: a retry within 24 h of a cap",
    )?;

    let to = case.message.to.to_string();
    let (_, offset) =
        OFFSETS.iter().find(|(starts, _)| starts.iter().any(|start| to.starts_with(start))).unwrap();
    require(!is_night(now + *offset), "5: sent in the customer's night")?;
    require(!is_night(now), "5: sent in the business's night")?;

    let is_paused = case.everything.iter().rev().find_map(|input| match input.meaning {
        InputMeaning::Paused(on) => Some(on),
        _ => None,
    });
    require(is_paused != Some(true), "of a pause")?;
    require(Some(now - LEEWAY) < campaign_end(case), "of the offer's end")
}

fn is_night(local: Time) -> bool {
    (LEEWAY..NIGHT).contains(&(local.seconds() - 22 * HOUR).rem_euclid(DAY))
}

/// Returns the end that was last set under the name that the message was sent with.
fn campaign_end(case: &Case) -> Option<Time> {
    let handover = case.name_changed_hands();
    let end_of = |meaning: &InputMeaning| match meaning {
        InputMeaning::CampaignEnds { campaign, at } => Some((*campaign, *at)),
        _ => None,
    };
    // What is sent under a name that changed hands is the other campaign's, and ends when that one does.
    if handover.is_some_and(|(_, at)| at <= case.call.original.at) {
        return latest(&case.everything, |meaning| end_of(meaning).map(|(_, at)| at));
    }
    // An end that is set under it afterwards is the other campaign's too.
    let while_its_own =
        case.everything.iter().filter(|input| handover.is_none_or(|(record, _)| input.record < record));
    let mut ends = while_its_own.filter_map(|input| end_of(&input.meaning));
    ends.rfind(|(campaign, _)| *campaign == case.message.campaign).map(|(_, at)| at)
}

/// Checks that a clock that is ahead has taken no hold's time away.
pub fn check_nothing_expired_early(world: &World) -> OracleVerdict {
    let mut holds = world.machine.holds().into_iter().map(|(_, hold)| hold);
    let is_early = holds.any(|hold| hold.state == HoldState::Expired && hold.ends_at > world.now + LEEWAY);
    require(!is_early, "a hold expired before its offer ended")
}
