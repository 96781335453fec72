//! One message to one person. Each field only ever moves one way, so statuses may come in any order.

use serde::{Deserialize, Serialize};

use crate::domain::{
    records::{IdKind, Provenance, TemplateRef, TimeSource, unregistered_campaign},
    types::{
        Address, AttemptId, BrandId, CampaignId, Category, ImportId, Key, Money, NumberId, Position, Time,
        error_codes, keep_earliest,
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
    /// What Meta says that it cost. It says so only where the sender bid.
    #[serde(default)]
    pub cost: Option<Money>,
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
    /// The campaign that the rules know it by, which no rename, merge or split changes.
    #[serde(default, with = "super::derived")]
    pub known_as: CampaignId,
    /// It was sent after its campaign's end, which binds it all the same.
    #[serde(default, with = "super::derived")]
    pub is_after_end: bool,
    pub template: Option<TemplateRef>,
    /// Its template's category when it was registered, where the catalogue had that.
    #[serde(default)]
    pub category: Option<Category>,
    /// A hash of all the template's values, links included. It is compared only where `shown` is missing.
    pub values: Option<Key>,
    /// A hash of the values that the person reads.
    #[serde(default)]
    pub shown: Option<Key>,
    /// A hash of each order number, or the like, that it is about.
    #[serde(default)]
    pub references: Vec<Key>,
    /// It went through the gateway, and Meta's answer never came. Its statuses have an id that we lack.
    #[serde(default)]
    pub unanswered: bool,
    /// The gateway's guard refused it. Its failure is the one that Meta would have given, and Meta never saw it.
    #[serde(default)]
    pub withheld: bool,
    /// The request was registered, so the message can be sent again.
    pub has_content: bool,
    pub number: Option<NumberId>,
    /// The brand that an import named. It counts only where the number's own is unknown.
    #[serde(default)]
    pub brand: Option<BrandId>,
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
    pub steps_by_webhook: u8,
    /// This is present once a file has told of it.
    #[serde(default)]
    pub provenance: Option<Box<Provenance>>,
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
            known_as: unregistered_campaign(),
            is_after_end: false,
            template: None,
            category: None,
            values: None,
            shown: None,
            references: Vec::new(),
            unanswered: false,
            withheld: false,
            has_content: false,
            number: None,
            brand: None,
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
            provenance: None,
        }
    }

    /// Returns when it was sent, as near as is known.
    pub fn at(&self) -> Time {
        self.began_at.unwrap_or(self.known_at)
    }

    /// Returns the name of the campaign that it was sent under.
    pub fn sent_under(&self) -> CampaignId {
        self.label.map_or_else(unregistered_campaign, |label| label.campaign)
    }

    /// Returns the campaigns that it was sent under, is reported as, and is known to the rules by.
    pub fn campaign_names(&self) -> [CampaignId; 3] {
        [self.sent_under(), self.campaign, self.known_as]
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

    /// Returns the time of a cap that Meta itself gave. Only such a cap starts the person's 24 h.
    pub fn capped_by_meta_at(&self) -> Option<Time> {
        self.capped_at().filter(|_| !self.withheld)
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

    /// Returns the API that it went through. Its billing knows better than a sender who named none.
    pub fn route(&self) -> Endpoint {
        if self.billing.is_some_and(|billing| billing.lite) {
            Endpoint::MarketingMessages
        } else {
            self.endpoint.unwrap_or_default()
        }
    }

    /// Returns whether it is known to be no template, as a reply in a chat is.
    pub fn is_free_form(&self) -> bool {
        self.endpoint.is_some() && self.template.is_none()
    }

    /// A message is taken for marketing unless its billing, or failing that its template, says otherwise.
    pub fn may_be_marketing(&self) -> bool {
        let category = self.billing.map(|billing| billing.category).or(self.category);
        let is_marketing = category.is_none_or(|category| category == Category::Marketing);
        // Only marketing meets the cap.
        !self.is_free_form() && (is_marketing || self.capped_at().is_some())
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

    /// Returns the address that the sender wrote, and the one that Meta reported.
    pub fn addresses(&self) -> impl Iterator<Item = &Address> {
        self.to.iter().map(|to| &to.address).chain(&self.reported_to)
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

/// What its provenance says. A message that no file has told of has its own id and times.
impl Message {
    pub fn imports(&self) -> &[ImportId] {
        self.provenance.as_ref().map_or(&[], |provenance| &provenance.imports)
    }

    pub fn is_from_files_only(&self) -> bool {
        self.provenance.as_ref().is_some_and(|provenance| provenance.files_only)
    }

    pub fn id_kind(&self) -> IdKind {
        self.provenance.as_ref().map(|provenance| provenance.id).unwrap_or_default()
    }

    pub fn sending_time(&self) -> TimeSource {
        self.provenance.as_ref().map(|provenance| provenance.sending_time).unwrap_or_default()
    }

    pub fn outcome_time(&self) -> TimeSource {
        self.provenance.as_ref().map(|provenance| provenance.outcome_time).unwrap_or_default()
    }

    /// Returns whether its times are all guesses.
    pub fn is_undated(&self) -> bool {
        self.sending_time() == TimeSource::Guess && self.outcome_time() == TimeSource::Guess
    }

    /// Returns a time that Meta's cap surely came no sooner than.
    pub fn surely_capped_from(&self) -> Option<Time> {
        let capped_at = self.capped_by_meta_at()?;
        match (self.outcome_time(), self.sending_time()) {
            (TimeSource::Own, _) => Some(capped_at),
            (_, TimeSource::Own) => self.began_at,
            _ => None,
        }
    }
}
