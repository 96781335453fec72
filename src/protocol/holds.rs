//! Looking at holds, the people behind them, and batches.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::domain::{
    records::{ApprovalKind, CallEvidence, Content, HoldReason, HoldState, StandingEnd},
    rules::outlook::Outlook,
    types::{Address, BatchId, Time},
};

/// Asks for a page of holds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ListHolds {
    pub campaign: Option<String>,
    /// In the language of [`super::filter`]. Unless it names a `state:`, only open holds match.
    pub filter: String,
    pub sort: Sort,
    pub descending: bool,
    pub start: Start,
    pub limit: usize,
    /// The ids that a person has marked, to learn which of them are out of sight.
    #[serde(default)]
    pub marked: Vec<String>,
}

/// The column that holds are sorted by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sort {
    /// By campaign, then by person.
    #[default]
    Campaign,
    RetryAt,
    CappedAt,
    ExpiresAt,
    State,
    Recipient,
}

/// Where a page of holds begins.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Start {
    #[default]
    First,
    /// Past the end, this gives the last page.
    Offset(u64),
    /// `before` rows above the hold with this id, wherever it has moved. If it no longer matches, `offset`.
    Around { id: String, before: u64, offset: u64 },
    /// From [`HoldPage::next`], for reading every row while rows come and go.
    After(String),
}

/// A page of holds, and where it is among the matches.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HoldPage {
    pub rows: Vec<HoldRow>,
    /// The first row's rank among the matches.
    pub offset: u64,
    pub matched: u64,
    /// The holds in the campaign before the filter: open ones, or all if the filter names a state.
    pub total: u64,
    pub next: Option<String>,
    /// How many marked holds are open, and do not match.
    #[serde(default)]
    pub marked_hidden: u64,
    /// The marked holds that have closed or gone, and do not match.
    #[serde(default)]
    pub marked_gone: Vec<String>,
}

/// One hold, as lists show it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HoldRow {
    pub id: String,
    /// `None` only when no event named a phone or a BSUID.
    pub recipient: Option<Address>,
    /// What a send's data calls them. Not safe to print as it is.
    #[serde(default)]
    pub name: Option<String>,
    pub campaign: String,
    pub template: Option<String>,
    /// The brand that sent it.
    #[serde(default)]
    pub account: String,
    /// The id of the sending number.
    #[serde(default)]
    pub number: Option<String>,
    pub state: HoldState,
    /// On the wire it is one word, or an error code.
    #[serde(with = "reason_name")]
    pub reason: Option<HoldReason>,
    /// The state and its reason in plain language.
    pub explanation: String,
    pub capped_at: Time,
    pub retry_at: Time,
    /// When an approved row is due to leave.
    pub leaves_at: Option<Time>,
    pub expires_at: Time,
    pub retry_spent: bool,
    pub resend_spent: bool,
    pub batch: Option<BatchId>,
    pub approved_by: Option<String>,
    /// Capped where Meta says that the cap does not apply.
    pub unexpected: bool,
    /// Another system seems to be retrying this person within 24 h.
    pub retried_elsewhere: bool,
    /// The end of the 24 h window that their reply opened, while it is open.
    pub window_until: Option<Time>,
    /// The reply that opened it. Not safe to print as it is.
    pub reply: Option<String>,
    /// A reply of theirs that may be a stop, and that nobody has settled. Not safe to print as it is.
    #[serde(default)]
    pub possible_stop_words: Option<String>,
}

/// Asks for the campaigns that have holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListHeldCampaigns;

/// One campaign's holds, summed up.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HeldCampaign {
    pub campaign: String,
    pub holds: BTreeMap<HoldState, u64>,
    /// Held rows whose retry could leave now.
    pub due: u64,
    /// Rows blocked only for want of content, which can be retried by file, and those of them that are due.
    pub by_file: u64,
    pub due_by_file: u64,
    /// Held rows whose approval someone took back, and those of them that are due.
    #[serde(default)]
    pub cancelled: u64,
    #[serde(default)]
    pub due_cancelled: u64,
    /// Among held rows and those: the next to fall due, and the first to expire.
    pub next_due: Option<Time>,
    pub first_expiry: Option<Time>,
    pub last_cap: Time,
    /// The template of most of its held rows.
    #[serde(default)]
    pub template: Option<String>,
    /// The end that an operator gave the campaign, where it has held rows.
    #[serde(default)]
    pub offer_ends_at: Option<Time>,
}

/// Asks when the undecided holds fall due.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListDueHours;

/// One hour of the business's clock. A list of them starts with the present one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DueHour {
    pub from: Time,
    /// The undecided holds that are not yet due, and fall due in it.
    pub holds: u64,
    pub is_quiet: bool,
}

/// Asks for one hold, by the id of any of its messages.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GetHold {
    pub id: String,
}

/// One hold, with what can be done about it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HoldDetail {
    pub row: HoldRow,
    /// The message as the person would see it. Without the template's text, its body lists the values.
    pub message: Option<Content>,
    /// Why each action is unavailable; `None` when it is allowed.
    pub cannot_retry: Option<String>,
    pub cannot_resend: Option<String>,
    pub cannot_cancel: Option<String>,
    pub cannot_dismiss: Option<String>,
    /// Anything else that a person deciding should know.
    pub notes: Vec<String>,
    /// How likely its retry is to be delivered, and why.
    #[serde(default)]
    pub chance: Option<String>,
    /// What Meta answered to each call for it that was refused or lost.
    #[serde(default)]
    pub failed_calls: Vec<CallEvidence>,
    pub timeline: Vec<Moment>,
}

/// One line of a person's timeline, which runs oldest first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Moment {
    pub at: Time,
    pub campaign: Option<String>,
    /// It may quote a customer, so it is not safe to print as it is.
    pub text: String,
}

/// Asks for everything that is known of one person.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GetPerson {
    /// Any spelling of their number, with or without its country code, a BSUID, or the id of a message to them.
    pub who: String,
}

/// One person's addresses, consent, holds and timeline.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PersonDetail {
    pub recipient: Option<Address>,
    /// What a send's data calls them. Not safe to print as it is.
    #[serde(default)]
    pub name: Option<String>,
    pub aliases: Vec<Address>,
    pub opted_out: bool,
    pub suppressed: bool,
    pub no_consent: bool,
    pub possible_stop: bool,
    /// The reply that may be a stop. Not safe to print as it is.
    #[serde(default)]
    pub possible_stop_words: Option<String>,
    pub undeliverable: bool,
    pub last_cap: Option<Time>,
    pub window_until: Option<Time>,
    pub holds: Vec<HoldRow>,
    pub timeline: Vec<Moment>,
}

/// Asks for batches: those with rows still to leave first, then the newest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListBatches {
    pub limit: usize,
}

/// One batch, and how far it has got.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BatchRow {
    pub batch: BatchId,
    pub kind: BatchKind,
    pub campaigns: Vec<String>,
    pub approved_by: String,
    pub approved_at: Time,
    pub rows: u64,
    /// These six add up to `rows`.
    pub waiting: u64,
    pub in_flight: u64,
    pub delivered: u64,
    pub capped: u64,
    pub failed: u64,
    /// Cancelled, voided, refused or expired before leaving.
    pub dropped: u64,
    /// What the waiting rows wait for, in plain language.
    pub waits_for: Option<String>,
    /// When the last row should have left. It is `None` unless every row will leave at a known time.
    pub finishes_at: Option<Time>,
    #[serde(default)]
    pub state: BatchState,
    /// When a waiting batch goes on, where that is known.
    #[serde(default)]
    pub waits_until: Option<Time>,
    /// What would end a wait that has no known end.
    #[serde(default)]
    pub lifted_by: Option<String>,
    /// What its waiting, in-flight and delivered rows cost together, and the most that they may.
    #[serde(default)]
    pub spent: Option<String>,
    #[serde(default)]
    pub budget: Option<String>,
    #[serde(default)]
    pub held_out: u64,
    #[serde(default)]
    pub standing: Option<StandingRow>,
}

/// How a standing approval stands.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StandingRow {
    pub template: String,
    pub limit: Option<u64>,
    pub until: Time,
    /// Its budget or its limit has no room for now.
    pub has_run_out: bool,
    pub ended: Option<StandingEnd>,
}

/// What the dispatcher is doing with a batch.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum BatchState {
    Sending,
    /// It goes on by itself.
    Waiting,
    /// It goes on only when someone acts, or an outage ends.
    Stopped,
    /// No row is left to leave.
    #[default]
    Done,
}

impl From<Outlook> for BatchState {
    fn from(outlook: Outlook) -> Self {
        match outlook {
            Outlook::Sending => Self::Sending,
            Outlook::WaitsUntil(..) | Outlook::Waits(_) => Self::Waiting,
            Outlook::Stopped(_) => Self::Stopped,
        }
    }
}

/// How a batch's messages are sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum BatchKind {
    Retry,
    /// A provider sends the retries, from a retry file.
    File,
    Resend,
}

impl From<&ApprovalKind> for BatchKind {
    fn from(kind: &ApprovalKind) -> Self {
        match kind {
            ApprovalKind::Retry => Self::Retry,
            ApprovalKind::File => Self::File,
            ApprovalKind::Resend { .. } => Self::Resend,
        }
    }
}

/// Writes a hold's reason as its name, and not in the nested form in which it is stored.
mod reason_name {
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

    use crate::domain::records::HoldReason;

    pub fn serialize<S: Serializer>(reason: &Option<HoldReason>, serializer: S) -> Result<S::Ok, S::Error> {
        reason.map(HoldReason::name).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<HoldReason>, D::Error> {
        let name = Option::<String>::deserialize(deserializer)?;
        name.map(|name| name.parse().map_err(D::Error::custom)).transpose()
    }
}
