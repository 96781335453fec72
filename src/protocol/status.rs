//! The service's health, and the accounts' standing.

use std::{collections::BTreeMap, fmt};

use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

use super::{holds::BatchState, problem::Problem};
use crate::domain::{
    records::{HoldState, Restriction},
    types::Time,
};

/// Answers at once, even while the service is catching up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GetStatus;

/// Answers as soon as the revision differs from `revision`, and after 2 s at the latest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Watch {
    pub revision: u64,
}

/// Whether approved holds can leave.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum SendingStatus {
    #[default]
    Running,
    Paused,
    Halted,
}

/// The service's health at one moment.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Status {
    /// Distinct webhook items stored.
    pub events: u64,
    /// Records acknowledged and not yet applied.
    pub backlog: u64,
    pub sending: SendingStatus,
    /// After an outage or a restore, no retry leaves before this time.
    pub waits_until: Option<Time>,
    /// How many batches with rows still to leave are in each state.
    pub batches: BTreeMap<BatchState, u64>,
    /// Since when the batch that has been stalled for longest has not moved.
    pub stalled_since: Option<Time>,
    pub holds: BTreeMap<HoldState, u64>,
    /// Undecided holds whose retry could leave now, through Meta or in a file.
    pub due: u64,
    /// The blocked holds that can still be retried by file.
    pub by_file: u64,
    /// The holds that wait for someone to read a reply that may be a stop.
    pub possible_stops: u64,
    /// Worst first. Empty when all is well.
    pub problems: Vec<Problem>,
    /// The worst account's standing.
    pub standing: AccountStanding,
    /// The service's clock, which countdowns follow.
    pub now: Time,
    /// Changes whenever the state does.
    pub revision: u64,
    /// Changes whenever a hold does.
    pub holds_revision: u64,
    pub started_at: Time,
    pub last_event_at: Option<Time>,
    /// How late the latest event arrived, by its own timestamp.
    pub lag_seconds: i64,
    /// New events in each of the last 60 whole seconds, oldest first.
    pub rate: Vec<u32>,
    pub duplicates: u64,
    /// Signed items that could not be understood. They are kept, and shown in the feed.
    pub unreadable: u64,
    /// How many messages webhooks have said were read, and how many replies they have brought.
    #[serde(default)]
    pub reads_heard: u64,
    #[serde(default)]
    pub replies_heard: u64,
    /// Since the service started.
    pub bad_signatures: u64,
    /// Gateway sends that passed through but could not be recorded, since the service started.
    pub unrecorded: u64,
    /// Gateway sends that the guard passed without being able to check them, since the service started.
    pub unchecked: u64,
    /// Where the listeners are; `None` when switched off.
    pub webhook: Option<String>,
    pub gateway: Option<String>,
    /// Whether the service has a token to send with. Without one, retries go by file.
    pub can_send: bool,
    pub forwarding: Vec<Forwarding>,
}

/// How an account stands with Meta. On the wire it is a few words, such as `good` or `disabled`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum AccountStanding {
    #[default]
    Good,
    UtilityWarning,
    /// Meta does not let the token read it.
    Unreadable,
    Restricted(Restriction),
    /// Words from a newer service, which this release can only show.
    Other(String),
}

impl fmt::Display for AccountStanding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Good => "good",
            Self::UtilityWarning => "utility warning",
            Self::Unreadable => "unreadable",
            Self::Restricted(restriction) => restriction.name(),
            Self::Other(words) => words,
        })
    }
}

impl From<AccountStanding> for String {
    fn from(standing: AccountStanding) -> Self {
        standing.to_string()
    }
}

impl From<String> for AccountStanding {
    fn from(words: String) -> Self {
        let restricted = Restriction::VARIANTS.iter().copied().map(Self::Restricted);
        let mut known = [Self::Good, Self::UtilityWarning, Self::Unreadable].into_iter().chain(restricted);
        known.find(|standing| standing.to_string() == words).unwrap_or(Self::Other(words))
    }
}

/// How far one forward or callback target has got.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Forwarding {
    /// The URL's host and port. Its path may hold a secret.
    pub target: String,
    /// Journal records not yet passed on, and the age of the oldest.
    pub behind: u64,
    pub lag_seconds: i64,
    pub last_error: Option<String>,
}

/// Has the service read its config file again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reload;

/// Asks for the accounts, with their standing and numbers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GetAccounts;

/// Every known account, and the daily limit that they share.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AccountList {
    pub accounts: Vec<AccountRow>,
    /// People a day for the whole business, where Meta has said and it is not unlimited.
    pub daily_limit: Option<u64>,
    /// An estimate, from the sends that Holdover saw.
    pub reached_last_24h: u64,
}

/// One WhatsApp Business Account.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AccountRow {
    pub waba_id: String,
    /// The brand that it belongs to.
    #[serde(default)]
    pub account: String,
    #[serde(default)]
    pub daily_limit: Option<u64>,
    /// Warnings and restrictions in force. Empty for an account in good standing.
    pub standing: Vec<Problem>,
    pub numbers: Vec<NumberRow>,
    /// Meta's notices, newest first.
    pub alerts: Vec<(Time, String)>,
}

/// One sending number.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NumberRow {
    pub id: String,
    pub display: Option<String>,
    pub quality: Option<String>,
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_standing_travels_as_its_words() {
        for (standing, words) in [
            (AccountStanding::Good, "good"),
            (AccountStanding::UtilityWarning, "utility warning"),
            (AccountStanding::Restricted(Restriction::UtilityRateLimit), "utility rate-limited"),
            (AccountStanding::Other("under review".into()), "under review"),
        ] {
            assert_eq!(json!(standing), words);
            assert_eq!(serde_json::from_value::<AccountStanding>(json!(words)).unwrap(), standing);
        }
    }
}
