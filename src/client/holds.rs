//! What is worked out about a hold or a person before it is shown.

use crate::{
    domain::{
        records::{FIRST_BRAND, HoldReason, HoldState},
        types::{Address, Time},
    },
    protocol::holds::{HoldRow, PersonDetail},
};

/// The time that a hold is waiting for.
pub struct NextSend {
    /// An unapproved hold only falls due, and an approved one leaves.
    pub label: &'static str,
    pub at: Time,
}

/// Returns `None` for a hold that is not waiting for any time.
pub fn next_send(hold: &HoldRow) -> Option<NextSend> {
    match hold.state {
        HoldState::Held => Some(NextSend { label: "Due", at: hold.retry_at }),
        HoldState::Blocked if is_by_file(hold) => Some(NextSend { label: "Due", at: hold.retry_at }),
        HoldState::Approved => Some(NextSend { label: "Leaves", at: hold.leaves_at? }),
        _ => None,
    }
}

/// Returns whether a hold is `blocked` only because its retry must go in a file. People never read that as blocked.
pub fn is_by_file(hold: &HoldRow) -> bool {
    hold.reason == Some(HoldReason::BY_FILE)
}

/// The state of such a hold, as people read it.
pub const BY_FILE: &str = "by file";

/// Returns a hold's state as people read it.
pub fn state(hold: &HoldRow) -> &'static str {
    if is_by_file(hold) { BY_FILE } else { hold.state.name() }
}

/// Returns a person's addresses other than the one that they are shown under.
pub fn other_addresses(person: &PersonDetail) -> impl Iterator<Item = &Address> {
    person.aliases.iter().filter(|alias| person.recipient.as_ref() != Some(alias))
}

/// Lists the reasons why a person must not be messaged.
pub fn reasons_not_to_send(person: &PersonDetail) -> Vec<&'static str> {
    let mut reasons = Vec::new();
    if person.opted_out {
        reasons.push("opted out");
    }
    if person.suppressed {
        reasons.push("on the suppression list");
    }
    if person.no_consent {
        reasons.push("has not opted in");
    }
    if person.possible_stop {
        reasons.push("may have asked to stop");
    }
    if person.undeliverable {
        reasons.push("cannot be reached on WhatsApp");
    }
    reasons
}

/// Names the account and the number that a hold was sent from, as far as they are known.
pub fn sender(row: &HoldRow) -> Option<String> {
    match &row.number {
        Some(number) => Some(format!("account {}, number {number}", row.account)),
        None => (row.account != FIRST_BRAND).then(|| format!("account {}", row.account)),
    }
}
