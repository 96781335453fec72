//! One message to one person. Each field only ever moves one way, so statuses may come in any order.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::domain::{
    records::{TemplateRef, unregistered_campaign},
    types::{
        Address, AttemptId, CampaignId, Category, Key, NumberId, PersonKey, Position, Time, error_codes,
        keep_earliest,
    },
};

/// Which of Meta's two APIs a message is sent through.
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
    strum::EnumString,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Endpoint {
    #[default]
    Messages,
    MarketingMessages,
}

impl Endpoint {
    /// Returns the last part of its URL.
    pub fn path(self) -> &'static str {
        self.into()
    }

    pub fn parse(path: &str) -> Option<Self> {
        path.parse().ok()
    }
}

/// A step on a message's way to the person.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeliveryStep {
    /// A relay has it, and Meta may not yet.
    Queued,
    Sent,
    Delivered,
    Read,
    Played,
    Failed(u32),
}

/// What a status says that Meta charges.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Billing {
    pub free: bool,
    pub category: Category,
    /// It went through the Marketing Messages API.
    pub lite: bool,
}

/// Where a campaign's name came from. The weakest source comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NamedBy {
    Template,
    Import,
    Callback,
    Sender,
}

/// The campaign that a message was sent under, before any rename, merge or split.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CampaignLabel {
    pub named_by: NamedBy,
    pub campaign: CampaignId,
}

/// A capped message's id, which its hold is known by. Other messages keep only a hash of theirs.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct CappedId {
    /// Where in the journal its first cap arrived.
    pub arrived: Position,
    pub id: Box<str>,
}

/// A message's address, as the sender wrote it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SentTo {
    pub address: Address,
    pub lacked_plus: bool,
}

/// An error code that a message met, with the latest time that it did.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct MessageFailure {
    pub code: u32,
    pub at: Time,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub key: Key,
    pub capped_as: Option<CappedId>,
    pub label: Option<CampaignLabel>,
    /// The label's campaign, after renames, merges and splits.
    #[serde(default, with = "super::derived")]
    pub campaign: CampaignId,
    pub template: Option<TemplateRef>,
    /// A hash of the template's values.
    pub values: Option<Key>,
    /// The request was registered, so the message can be sent again.
    pub has_content: bool,
    pub number: Option<NumberId>,
    pub endpoint: Option<Endpoint>,
    pub to: Option<SentTo>,
    /// The address that its statuses give.
    pub reported_to: Option<Address>,
    /// The earliest time that the sender or a status gave it.
    pub began_at: Option<Time>,
    /// When Holdover first heard of it.
    pub known_at: Time,
    /// The end of its offer, where the sender gave one.
    pub ends_at: Option<Time>,
    /// The default length of an offer, in seconds, under which its hold expired. A longer default
    /// that is set later does not bring the hold back.
    pub expired_after: Option<i64>,
    /// Meta said `sent`.
    pub reported_sent: bool,
    /// Meta held it to assess the template's quality.
    pub paced: bool,
    pub delivered_at: Option<Time>,
    pub read_at: Option<Time>,
    /// These are sorted by code.
    pub failures: Vec<MessageFailure>,
    pub billing: Option<Billing>,
    /// The attempt of ours that it says it is.
    pub tag: Option<AttemptId>,
    /// The attempt of ours that it is: by its tag, or as the first message after a retry file.
    #[serde(default, with = "super::derived")]
    pub attempt: Option<AttemptId>,
    /// A bit for each kind of status that has come by webhook.
    steps_by_webhook: u8,
}

/// Picks the code that says why a message never arrived. The cap outranks any other.
pub fn weightiest_failure(codes: impl Iterator<Item = u32>) -> Option<u32> {
    codes.min_by_key(|&code| (code != error_codes::CAPPED, code))
}

impl Message {
    pub fn new(key: Key, now: Time) -> Self {
        Self {
            key,
            capped_as: None,
            label: None,
            campaign: unregistered_campaign(),
            template: None,
            values: None,
            has_content: false,
            number: None,
            endpoint: None,
            to: None,
            reported_to: None,
            began_at: None,
            known_at: now,
            ends_at: None,
            expired_after: None,
            reported_sent: false,
            paced: false,
            delivered_at: None,
            read_at: None,
            failures: Vec::new(),
            billing: None,
            tag: None,
            attempt: None,
            steps_by_webhook: 0,
        }
    }

    /// Returns when it was sent, as near as is known.
    pub fn at(&self) -> Time {
        self.began_at.unwrap_or(self.known_at)
    }

    pub fn last_event_at(&self) -> Time {
        let failures = self.failures.iter().map(|failure| failure.at);
        failures.chain(self.delivered_at).chain(self.read_at).fold(self.at(), Time::max)
    }

    pub fn failed_at(&self, code: u32) -> Option<Time> {
        self.failures.iter().find(|failure| failure.code == code).map(|failure| failure.at)
    }

    pub fn capped_at(&self) -> Option<Time> {
        self.failed_at(error_codes::CAPPED)
    }

    /// Returns why it never arrived. A delivery outranks any failure.
    pub fn failure(&self) -> Option<u32> {
        if self.delivered_at.is_some() {
            return None;
        }
        weightiest_failure(self.failures.iter().map(|failure| failure.code))
    }

    /// Returns whether Meta still holds it to assess the template's quality.
    pub fn awaits_pacing(&self) -> bool {
        self.paced && !self.reported_sent
    }

    /// A message is taken for marketing unless it is known to be no template, or was billed as something else.
    pub fn may_be_marketing(&self) -> bool {
        let is_free_form = self.endpoint.is_some() && self.template.is_none();
        !is_free_form && self.billing.is_none_or(|billing| billing.category == Category::Marketing)
    }

    /// Returns the address to use again. A number sent without `+` is trusted only if Meta reported
    /// the same one: putting `+` before a local number would reach a stranger.
    pub fn address(&self) -> Option<&Address> {
        match (&self.to, &self.reported_to) {
            (Some(to), Some(reported)) if to.lacked_plus && !to.address.same_as(reported) => Some(reported),
            (Some(to), _) => Some(&to.address),
            (None, reported) => reported.as_ref(),
        }
    }

    /// Labels it with a campaign, unless a stronger source already has.
    pub fn name_campaign(&mut self, named_by: NamedBy, campaign: CampaignId) {
        if self.label.is_none_or(|label| label.named_by <= named_by) {
            self.label = Some(CampaignLabel { named_by, campaign });
        }
    }

    /// Keeps the lowest of the addresses that statuses give, so that their order cannot matter.
    pub fn report_address(&mut self, address: &Address) {
        if self.reported_to.as_ref().is_none_or(|known| address < known) {
            self.reported_to = Some(address.clone());
        }
    }

    /// Returns whether this step would tell us nothing new.
    pub fn has_reached(&self, step: DeliveryStep) -> bool {
        match step {
            DeliveryStep::Queued => true,
            DeliveryStep::Sent => self.reported_sent,
            DeliveryStep::Delivered => self.delivered_at.is_some(),
            DeliveryStep::Read | DeliveryStep::Played => self.read_at.is_some(),
            DeliveryStep::Failed(code) => self.failed_at(code).is_some(),
        }
    }

    pub fn came_by_webhook(&self) -> bool {
        self.steps_by_webhook != 0
    }

    /// Notes that a webhook brought this step, and returns whether it is the first to.
    pub fn first_webhook_of(&mut self, step: DeliveryStep) -> bool {
        // These bits are stored, so each keeps its value.
        let bit = match step {
            DeliveryStep::Queued => 1,
            DeliveryStep::Sent => 2,
            DeliveryStep::Delivered => 4,
            DeliveryStep::Read => 8,
            DeliveryStep::Played => 16,
            DeliveryStep::Failed(_) => 32,
        };
        let is_first = self.steps_by_webhook & bit == 0 || !self.has_reached(step);
        self.steps_by_webhook |= bit;
        is_first
    }

    pub fn reach(&mut self, step: DeliveryStep, at: Time) {
        keep_earliest(&mut self.began_at, at);
        match step {
            DeliveryStep::Queued => {}
            DeliveryStep::Sent => self.reported_sent = true,
            DeliveryStep::Delivered => keep_earliest(&mut self.delivered_at, at),
            // Meta skips `delivered` when the person reads at once.
            DeliveryStep::Read | DeliveryStep::Played => {
                keep_earliest(&mut self.delivered_at, at);
                keep_earliest(&mut self.read_at, at);
            }
            DeliveryStep::Failed(code) => {
                match self.failures.binary_search_by_key(&code, |failure| failure.code) {
                    Ok(known) => self.failures[known].at = self.failures[known].at.max(at),
                    Err(place) => self.failures.insert(place, MessageFailure { code, at }),
                }
            }
        }
    }
}

/// Whom a message went to, and what it said. It is stored apart from the person because it is large.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MessageContent {
    pub owner: PersonKey,
    /// A hash of the whole request.
    pub fingerprint: Option<Key>,
    /// The request, as JSON. It is dropped on delivery, with `data`: neither can be needed again.
    pub request: Option<String>,
    pub data: BTreeMap<String, String>,
}

impl MessageContent {
    /// Returns the row of a message of which only the recipient is known.
    pub fn unknown(owner: PersonKey) -> Self {
        Self { owner, fingerprint: None, request: None, data: BTreeMap::new() }
    }
}
