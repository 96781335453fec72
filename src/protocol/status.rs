//! The service's health, and the accounts' standing.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::domain::{records::HoldState, types::Time};

/// Answers at once, even while the service is catching up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GetStatus;

/// Answers as soon as the revision differs from `revision`, and after 2 s at the latest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Watch {
    pub revision: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SendingStatus {
    #[default]
    Running,
    Paused,
    Halted,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Status {
    /// Distinct webhook items stored.
    pub events: u64,
    /// Records acknowledged and not yet applied.
    pub backlog: u64,
    pub sending: SendingStatus,
    pub holds: BTreeMap<HoldState, u64>,
    /// Held rows whose retry could leave now.
    pub due: u64,
    /// Worst first. Empty when all is well.
    pub problems: Vec<Problem>,
    /// The worst account's standing in a few words: `good`, `utility warning`, `disabled`.
    pub standing: String,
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
    /// Since the service started.
    pub bad_signatures: u64,
    /// Gateway sends that passed through but could not be recorded, since the service started.
    pub unrecorded: u64,
    /// Where the listeners are; `None` when switched off.
    pub webhook: Option<String>,
    pub gateway: Option<String>,
    /// Whether the service has a token to send with. Without one, retries go by file.
    pub can_send: bool,
    pub forwarding: Vec<Forwarding>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Danger,
    Warning,
    Note,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    /// A stable word for scripts, such as `halted` or `disk_low`.
    pub kind: String,
    /// Tells problems of one kind apart: an account, a number, a template or a target.
    pub subject: String,
    pub severity: Severity,
    pub what: String,
    pub cure: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Forwarding {
    /// The URL's host and port. Its path may hold a secret.
    pub target: String,
    /// Journal records not yet passed on, and the age of the oldest.
    pub behind: u64,
    pub lag_seconds: i64,
    pub last_error: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GetAccounts;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Accounts {
    pub accounts: Vec<Account>,
    /// People a day for the whole business, where Meta has said and it is not unlimited.
    pub daily_limit: Option<u64>,
    /// An estimate, from the sends that Holdover saw.
    pub reached_last_24h: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Account {
    pub waba_id: String,
    /// Warnings and restrictions in force. Empty for an account in good standing.
    pub standing: Vec<Problem>,
    pub numbers: Vec<Number>,
    /// Meta's notices, newest first.
    pub alerts: Vec<(Time, String)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Number {
    pub id: String,
    pub display: Option<String>,
    pub quality: Option<String>,
}
