//! The keys of the running totals. Reports read these totals, and never read a person.
//!
//! No figure crosses two large dimensions, and the fine-grained ones are filed by day, so that a
//! report reads few of them however long and wide its campaign is.

use serde::{Deserialize, Serialize};

use crate::domain::{
    records::{Arm, BatchStage, Endpoint, TemplateRef, Trial},
    types::{BatchId, CampaignId, Category, Country, DAY, Micros, Money, NumberId, Time},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Counter {
    Campaign(CampaignId, FigureSection, Figure),
    Events,
    Duplicates,
    Unreadable,
    Batch(BatchId, BatchStage),
    /// People whose latest message, as the daily messaging limit counts them, was in this hour.
    Reached(Time),
    /// Marketing messages that were sent on this day, after their campaign's end.
    SentAfterEnd(CampaignId, Time),
    /// The same as [`Self::Reached`], for one number's messages.
    ReachedFrom(Option<NumberId>, Time),
    /// Messages that webhooks said were read, and replies that they brought. With many of the one and none of
    /// the other, replies are going elsewhere.
    ReadsHeard,
    RepliesHeard,
    /// A batch's rows of this price that are waiting, in flight or delivered.
    Spent(BatchId, Micros),
    /// Retries that have an outcome, by whether they were delivered.
    Retries(Trial, bool),
    AllRetries(bool),
    /// Approved holds that are to be sent with this template.
    Queued(TemplateRef),
}

impl Counter {
    /// In the state, the key of every [`Self::Campaign`] begins with that variant's index.
    pub const CAMPAIGN: u8 = 0;
    pub const RETRIES: u8 = 11;
}

/// The figures of a campaign that one scan reads together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FigureSection {
    Summary,
    Traits,
    Detail,
    Day(Time),
    /// It has a row for each amount, so it is read only for a campaign that has orders or a holdout.
    Sales,
}

/// One thing that is counted for a campaign.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Figure {
    // These count people, each once in every one of them.
    People(PersonResult, PersonResponse),
    BeganOn(Time),
    BeganIn(Time, PersonResult),
    FirstMessage(FirstMessage, PersonResult),
    Country(Country, PersonResult),
    Traits(Traits, PersonResult),

    // These count messages, holds and orders.
    Charged(Charge),
    OnDay(Time, MessageResult),
    InSlot(Time, MessageResult),
    Due {
        at: Time,
        approved: bool,
    },
    Orders,

    /// Holds whose retry is spent, by the wait that they were drawn for, if any.
    Retried {
        wait_hours: Option<u16>,
        stage: BatchStage,
    },
    RetryCharged(Charge),
    /// An order that is credited to the campaign, and whether it followed a delivered retry.
    Sale {
        total: Option<Money>,
        after_retry: bool,
    },
    Assigned(Arm),
    /// Any order within the window of a holdout's side.
    ArmSale(Arm, Option<Money>),
}

impl Figure {
    /// Returns the counter of this figure for one campaign.
    pub fn of(self, campaign: CampaignId) -> Counter {
        let section = match self {
            Self::People(..) | Self::BeganOn(_) | Self::Charged(_) | Self::Orders => FigureSection::Summary,
            Self::Retried { .. } | Self::RetryCharged(_) | Self::Assigned(_) => FigureSection::Summary,
            Self::Sale { .. } | Self::ArmSale(..) => FigureSection::Sales,
            Self::Traits(..) => FigureSection::Traits,
            Self::FirstMessage(..) | Self::Country(..) | Self::OnDay(..) | Self::Due { .. } => {
                FigureSection::Detail
            }
            Self::BeganIn(at, _) | Self::InSlot(at, _) => FigureSection::Day(at.floor(DAY)),
        };
        Counter::Campaign(campaign, section, self)
    }
}

/// The groups of a report. The best comes first: someone with several messages or holds is counted
/// under the best of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Delivered,
    Recovered,
    ReachedByUtility,
    Held,
    CappedAgain,
    Closed,
    Undeliverable,
    OptedOut,
    Us,
    Failed(u32),
    Paced,
    NoStatus,
}

/// How a campaign ended for one person.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PersonResult {
    pub outcome: Outcome,
    /// They met 131049, and no message of the business's own arrived.
    pub capped: bool,
    /// They read the offer, be it the original or the retry.
    pub read: bool,
}

/// What followed a campaign for one person.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct PersonResponse {
    pub replied: bool,
    pub opted_out: bool,
    /// A utility re-send was delivered.
    pub resent: bool,
}

/// What was known of someone when a campaign began for them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Past {
    pub delivered_before: bool,
    pub non_reader: bool,
    pub marketed_this_week: bool,
}

/// What may explain a cap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Traits {
    pub past: Past,
    pub us: bool,
    /// The business sent to them within 24 h of a cap.
    pub retried_early: bool,
    /// They had the campaign so often in a day that theirs looks like a test phone.
    pub tested: bool,
    /// Meta billed a message as the Marketing Messages API's.
    pub billed_lite: bool,
}

/// What someone's first message of a campaign was, and how it was sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FirstMessage {
    pub template: Option<TemplateRef>,
    pub number: Option<NumberId>,
    pub route: Option<Endpoint>,
}

/// The two results of a message that a report charts over time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MessageResult {
    Delivered,
    Capped,
}

/// All that the price of a delivered message depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Charge {
    /// Rates change only when a month begins.
    pub month: Time,
    pub country: Country,
    pub category: Category,
    pub basis: ChargeBasis,
    /// The price, where Meta gave it.
    #[serde(default)]
    pub cost: Option<Money>,
}

/// What a message's statuses said of its price.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ChargeBasis {
    Charged,
    Free,
    Unstated,
}
