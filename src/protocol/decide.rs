//! Acting on holds: a preview freezes the rows, and a commit acts on exactly those.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::domain::{
    records::{Content, Endpoint, PauseTarget},
    reports::recovery::Forecast,
    rules::eligibility::Verb,
    types::{Address, BatchId, Country, Micros, Time},
};

/// The holds that meet every part given. With no part given, every open hold.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    pub ids: Vec<String>,
    pub campaign: Option<String>,
    /// In the language of [`super::filter`]. `batch:ID` selects a batch.
    pub filter: String,
    /// Only the first eligible rows, soonest due first.
    pub limit: Option<u64>,
}

/// What is to be done with the selected holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum HoldAction {
    Retry {
        not_before: Option<Time>,
    },
    /// Spends the retry of the rows that are due, for a provider's dashboard to send.
    RetryByFile,
    Resend(Resend),
    Cancel,
    Dismiss,
}

impl HoldAction {
    pub fn verb(&self) -> Verb {
        match self {
            Self::Retry { .. } => Verb::Retry,
            Self::RetryByFile => Verb::RetryByFile,
            Self::Resend(_) => Verb::Resend,
            Self::Cancel => Verb::Cancel,
            Self::Dismiss => Verb::Dismiss,
        }
    }

    pub fn not_before(&self) -> Option<Time> {
        match self {
            Self::Retry { not_before } | Self::Resend(Resend { not_before, .. }) => *not_before,
            Self::RetryByFile | Self::Cancel | Self::Dismiss => None,
        }
    }
}

/// The utility template to send in place of each capped message, and how to fill it in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Resend {
    pub template: String,
    pub language: String,
    /// A pattern for each variable's key. `{field}` reads `values`, then the send's data;
    /// `{original.1}` reads the capped message's own value.
    pub vars: Vec<(String, String)>,
    /// The rows of a values file, by column.
    pub values: Vec<(Address, BTreeMap<String, String>)>,
    /// The operator's reason for letting `unclear` messages go. It is audited.
    pub accept_unclear: Option<String>,
    pub not_before: Option<Time>,
}

/// Asks what an action would do, and changes nothing.
/// A re-send that Meta's record or the account rules out is refused whole.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GetPreview {
    pub selection: Selection,
    pub action: HoldAction,
    /// These apply to a retry and to a retry file.
    #[serde(default)]
    pub options: RetryOptions,
}

/// Whom to retry among the selected holds, and how.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RetryOptions {
    /// It is in the service's currency.
    pub budget: Option<Micros>,
    /// A limit takes the likeliest to be delivered, as a budget does, and not the soonest due.
    pub best_first: bool,
    /// Only these people, each with the number that ranks them, if any.
    pub only: Option<Vec<(Address, Option<f64>)>>,
    pub except: Vec<Address>,
    pub include_buyers: bool,
    pub holdout_percent: Option<u8>,
    pub compare_waits: Option<[u16; 2]>,
    pub route: Option<Endpoint>,
    pub bid_multiplier: Option<Micros>,
    /// With this, the approval stands for the campaign's holds of this template, present and future.
    pub standing_template: Option<String>,
}

/// What an action would do if it were committed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Preview {
    /// Names the frozen rows for 15 minutes, and then the batch.
    pub plan: BatchId,
    pub eligible: u64,
    pub campaigns: Vec<String>,
    pub excluded: Vec<Excluded>,
    pub samples: Vec<Sample>,
    /// An estimate of the cost if every message is delivered, such as `₹1,208.34`.
    pub max_cost: Option<String>,
    /// For a re-send, what retrying the same rows would cost.
    pub retry_cost: Option<String>,
    pub first_leaves_at: Option<Time>,
    pub last_leaves_at: Option<Time>,
    /// When each country's rows begin to leave, soonest first.
    #[serde(default)]
    pub countries: Vec<CountryDeparture>,
    /// An estimate of the people left in the daily messaging limit, less its reserve.
    pub limit_room: Option<u64>,
    pub warnings: Vec<String>,
    #[serde(flatten)]
    pub plan_facts: PlanFacts,
}

impl Preview {
    /// Returns whether a commit would change anything.
    pub fn does_anything(&self) -> bool {
        self.eligible > 0 || self.plan_facts.standing.is_some() || self.plan_facts.ends_standing > 0
    }
}

/// What a preview says of an approval's limits, and of what to expect from it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PlanFacts {
    /// The rows that `max_cost` leaves out.
    pub unpriced: u64,
    pub budget: Option<String>,
    /// How the rows were chosen, where that was not by when they are due.
    pub order: Option<String>,
    /// These holds are closed with no retry. They are not among the eligible.
    pub held_out: u64,
    pub compare_waits: Option<[u16; 2]>,
    /// It is `None` until enough earlier retries have an outcome.
    pub expected_recovered: Option<Forecast>,
    pub likely_cost: Option<String>,
    /// A wait or an hour that the account's history speaks for.
    pub advice: Vec<String>,
    pub standing: Option<StandingFacts>,
    /// How many standing approvals a cancellation ends.
    pub ends_standing: u64,
}

/// What a standing approval covers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StandingFacts {
    pub campaign: String,
    pub template: String,
    /// The template's text in each of its languages.
    pub messages: Vec<Content>,
    pub limit: Option<u64>,
    pub holdout_percent: Option<u8>,
    pub until: Time,
}

/// The rows for one country. They keep its quiet hours.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CountryDeparture {
    pub country: Country,
    pub rows: u64,
    pub first_leaves_at: Time,
}

/// The rows left out for one reason.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Excluded {
    pub reason: String,
    /// Names who approved the rows, which value is missing, or the words that promote.
    pub explanation: String,
    pub count: u64,
    /// Up to 1,000 of them: the hold's id, and its recipient.
    pub rows: Vec<(String, Option<Address>)>,
}

/// One of the first few eligible holds, with the message that it would send.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    pub id: String,
    pub recipient: Option<Address>,
    pub message: Option<Content>,
    /// Why it ranks where it does, if the rows were ranked.
    #[serde(default)]
    pub why: Option<String>,
}

/// Carries out a preview.
/// Repeating a commit, as after a dropped link, gives the same outcome and does nothing twice.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Commit {
    pub plan: BatchId,
}

/// What a commit did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CommitOutcome {
    pub batch: BatchId,
    pub done: u64,
    /// The preview's exclusions, and the rows that changed since.
    pub excluded: Vec<Excluded>,
}

/// Asks for the people of a batch approved with [`HoldAction::RetryByFile`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GetRetryFile {
    pub batch: BatchId,
    /// The file is written again after its approval, which the audit trail then records.
    #[serde(default)]
    pub is_another_copy: bool,
}

/// The people to upload to a provider, each with the data of their capped message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RetryFile {
    pub rows: Vec<(Address, BTreeMap<String, String>)>,
    pub upload_by: Time,
    pub warnings: Vec<String>,
}

/// Stops every retry and re-send until a [`Resume`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pause;

/// Ends a pause, halts and brakes. The reply lists what still holds sending back.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Resume {
    /// Also ends the wait for redeliveries after an outage.
    pub skip_wait: bool,
    /// Also declares over a utility restriction whose end Meta never announced.
    pub utility: bool,
}

/// Stops one batch, or one campaign's holds, until a [`ResumeOnly`] names it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PauseOnly {
    pub target: PauseTarget,
}

/// Lifts less than a [`Resume`] does, and has the same reply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ResumeOnly {
    /// With none, it lifts the pause of all sending.
    pub target: Option<PauseTarget>,
    pub keeps_brakes: bool,
    /// With this, it lifts that account's halts and nothing else.
    #[serde(default)]
    pub account: Option<String>,
}
