//! The 24 h rule: no retry is sent within 24 h of the person's latest cap, or of their last retry.
//!
//! The wait is the person's, whatever the campaign or the sending number.

use crate::domain::{
    records::{Attempt, AttemptKind, Message, Person, Policy, TimeSource},
    types::{DAY, HOUR, MINUTE, Time},
};

/// Returns the wait in seconds: Meta's 24 h, and the policy's margin.
pub fn length(policy: &Policy) -> i64 {
    DAY + i64::from(policy.margin_minutes) * MINUTE
}

/// Returns the earliest time for a retry, counting from the person's latest cap.
pub fn after_latest_cap(person: &Person, policy: &Policy) -> Time {
    person.last_cap.unwrap_or_default() + length(policy)
}

/// Returns the earliest time for another retry, counting from the latest retry among these attempts.
pub fn after_latest_retry<'a>(attempts: impl Iterator<Item = &'a Attempt>, policy: &Policy) -> Time {
    let retries = attempts.filter(|attempt| attempt.kind == AttemptKind::Retry);
    retries.map(|retry| retry.at + length(policy)).max().unwrap_or_default()
}

/// Returns when Meta's own 24 h end for this person. The business's own sends need no margin, and are never
/// held up by a time that an import guessed.
pub fn capped_until(person: &Person) -> Option<Time> {
    let last_cap = person.last_cap?;
    let is_guessed = |message: &Message| {
        message.capped_at() == Some(last_cap) && message.outcome_time() != TimeSource::Own
    };
    if !person.messages.iter().any(is_guessed) {
        return Some(last_cap + DAY);
    }
    person.messages.iter().filter_map(Message::surely_capped_from).max().map(|capped_at| capped_at + DAY)
}

/// Returns when a longer wait that an operator chose ends.
pub fn after_hours(person: &Person, hours: u16) -> Time {
    person.last_cap.unwrap_or_default() + i64::from(hours) * HOUR
}
