//! Promise 3: nobody gets what they already have or may be about to get, nor too many messages from us.

use super::{Case, OracleVerdict, latest, latest_failure, require};
use crate::{
    domain::types::{DAY, MINUTE, Time},
    simulation::ledger::{InputMeaning, LedgerMessage, Route, spelling},
};

/// The statuses of an unanswered send are told from others' only by following it this closely.
const AT_ONCE: i64 = 5 * MINUTE;

pub(super) fn check(case: &Case) -> OracleVerdict {
    let ledger = &case.world.ledger;
    let names = ledger.names(case.message, case.call.record);
    let is_theirs = |other: &LedgerMessage| {
        other.customer == case.message.customer && names.contains(&spelling(&other.to.to_string()))
    };
    for earlier in ledger.taken.iter().filter(|it| it.record <= case.call.record && is_theirs(&it.message)) {
        is_within_our_limits(case, &earlier.message)?;
        is_no_copy_of(case, &earlier.message)?;
    }
    for sent in ledger.business_sent.iter().filter(|sent| is_theirs(sent) && is_content_known(case, sent)) {
        is_no_copy_of(case, sent)?;
    }
    require(delivered_at(case, &case.call.original).is_none(), "3: sent after the original was delivered")
}

/// A message that nobody registered is known only by its campaign's name.
fn is_content_known(case: &Case, sent: &LedgerMessage) -> bool {
    let inputs = case.about_message(sent);
    let is_registered = inputs.iter().any(|input| matches!(input.meaning, InputMeaning::Request));
    is_registered || (!inputs.is_empty() && sent.campaign == case.message.campaign)
}

fn is_no_copy_of(case: &Case, other: &LedgerMessage) -> OracleVerdict {
    if !other.reads_like(case.message) || other.at < window_start(case) || may_have_failed_unseen(case, other)
    {
        return Ok(());
    }
    require(delivered_at(case, other).is_none(), &format!("3: they already have it, as {}", other.id))?;
    require(has_outcome(case, other), &format!("3: they may be about to get it, as {}", other.id))
}

/// Returns the time from which a copy counts: a day before the cap. A cap that only our own clock dated
/// may be dated as late as now.
fn window_start(case: &Case) -> Time {
    let original = &case.call.original;
    let capped_at = latest_failure(&case.about_message(original), 131049)
        .filter(|_| original.route != Route::RefusedAtOnce);
    capped_at.unwrap_or(case.message.at) - DAY
}

/// Returns whether a failure followed an unanswered send so closely that it passes for that send's own.
fn may_have_failed_unseen(case: &Case, other: &LedgerMessage) -> bool {
    let follows = |at: Time| (0..=AT_ONCE + 3).contains(&(at - other.at));
    other.route == Route::Unanswered
        && case
            .about_customer
            .iter()
            .any(|input| matches!(input.meaning, InputMeaning::Failed { at, .. } if follows(at)))
}

fn is_within_our_limits(case: &Case, earlier: &LedgerMessage) -> OracleVerdict {
    let message = case.message;
    let is_settled = has_outcome(case, earlier);
    let is_one_campaign = earlier.campaign == message.campaign
        && case.name_changed_hands().is_none()
        && !may_have_ended_in_part(case);
    if is_one_campaign && earlier.sender.brand == message.sender.brand {
        require(earlier.route != message.route, "3: a second attempt of one kind for one offer")?;
        require(is_settled, "3: a retry and a re-send in flight together")?;
        return require(
            delivered_at(case, earlier).is_none(),
            "3: sent after our other message for it was delivered",
        );
    }
    let is_a_day_later = message.at - earlier.at >= DAY;
    let are_retries = earlier.route == Route::Retry && message.route == Route::Retry;
    require(is_a_day_later || !are_retries, "of one retry a day for each person")?;
    require(is_a_day_later || is_settled, "of one message at a time for each person")
}

/// Returns whether the campaign was moved, and an end was then set. That may have ended only a part of it.
fn may_have_ended_in_part(case: &Case) -> bool {
    let is_its_move = |meaning: &InputMeaning| matches!(meaning, InputMeaning::CampaignMoved { from, .. } if *from == case.message.campaign);
    let mut since_move = case.everything.iter().skip_while(|input| !is_its_move(&input.meaning));
    since_move
        .any(|input| matches!(input.meaning, InputMeaning::CampaignEnds { at, .. } if at <= case.message.at))
}

fn delivered_at(case: &Case, message: &LedgerMessage) -> Option<Time> {
    latest(&case.about_message(message), |meaning| match meaning {
        InputMeaning::Delivered { at } => Some(*at),
        _ => None,
    })
}

fn has_outcome(case: &Case, message: &LedgerMessage) -> bool {
    let mut meanings = case.about_message(message).into_iter().map(|input| &input.meaning);
    meanings.any(|meaning| matches!(meaning, InputMeaning::Failed { .. } | InputMeaning::Delivered { .. }))
}
