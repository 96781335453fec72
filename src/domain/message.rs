//! One message to one person. Each field only ever moves one way, so statuses may come in any order.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{
    address::Address,
    campaign,
    catalogue::TemplateRef,
    codes,
    event::Step,
    ids::{AttemptId, Key, Name, Position},
    person::PersonKey,
    template::Category,
    time::{Time, keep_earliest},
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Endpoint {
    #[default]
    Messages,
    MarketingMessages,
}

impl Endpoint {
    pub fn path(self) -> &'static str {
        match self {
            Self::Messages => "messages",
            Self::MarketingMessages => "marketing_messages",
        }
    }

    pub fn parse(path: &str) -> Option<Self> {
        [Self::Messages, Self::MarketingMessages].into_iter().find(|endpoint| endpoint.path() == path)
    }
}

/// What a status says that Meta charges.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Billing {
    pub free: bool,
    pub category: Category,
    /// It went through the Marketing Messages API.
    pub lite: bool,
}

/// Where a campaign's name came from, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum NamedBy {
    Template,
    Import,
    Callback,
    Sender,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub key: Key,
    /// Kept from its first cap on, with the place in the journal where that arrived.
    pub capped_as: Option<(Position, Box<str>)>,
    pub label: Option<(NamedBy, Name)>,
    /// The label's campaign, after merges and splits.
    pub campaign: Name,
    pub template: Option<TemplateRef>,
    pub values: Option<Key>,
    /// Whether the request was registered, so that it can be sent again.
    pub has_content: bool,
    pub number: Option<Name>,
    pub endpoint: Option<Endpoint>,
    /// As the sender wrote it, and whether that lacked a `+`.
    pub to: Option<(Address, bool)>,
    /// As statuses name the person.
    pub reported_to: Option<Address>,
    /// The earliest time that the sender or a status gave it.
    pub began_at: Option<Time>,
    pub known_at: Time,
    pub ends_at: Option<Time>,
    /// Meta said `sent`.
    pub left: bool,
    pub paced: bool,
    pub delivered_at: Option<Time>,
    pub read_at: Option<Time>,
    /// Each code, with its latest time.
    pub failures: Vec<(u32, Time)>,
    pub billing: Option<Billing>,
    /// The attempt of ours that it says it is.
    pub tag: Option<AttemptId>,
    /// The attempt of ours that it is: by its tag, or as the first message after a retry file.
    pub attempt: Option<AttemptId>,
    /// Which kinds of status have come by webhook.
    seen: u8,
}

impl Message {
    pub fn new(key: Key, now: Time) -> Self {
        Self {
            key,
            capped_as: None,
            label: None,
            campaign: campaign::unregistered(),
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
            left: false,
            paced: false,
            delivered_at: None,
            read_at: None,
            failures: Vec::new(),
            billing: None,
            tag: None,
            attempt: None,
            seen: 0,
        }
    }

    /// When it was sent, as near as is known.
    pub fn at(&self) -> Time {
        self.began_at.unwrap_or(self.known_at)
    }

    pub fn last_event_at(&self) -> Time {
        let failures = self.failures.iter().map(|failure| failure.1);
        failures.chain(self.delivered_at).chain(self.read_at).fold(self.at(), Time::max)
    }

    pub fn failed_at(&self, code: u32) -> Option<Time> {
        self.failures.iter().find(|failure| failure.0 == code).map(|failure| failure.1)
    }

    pub fn capped_at(&self) -> Option<Time> {
        self.failed_at(codes::CAPPED)
    }

    /// Why it never arrived. A delivery outranks any failure, and the cap any other code.
    pub fn failure(&self) -> Option<u32> {
        let codes = self.failures.iter().map(|failure| failure.0);
        codes.min_by_key(|&code| (code != codes::CAPPED, code)).filter(|_| self.delivered_at.is_none())
    }

    /// A message is taken for marketing unless it is known to be no template, or was billed as something else.
    pub fn may_be_marketing(&self) -> bool {
        let free_form = self.endpoint.is_some() && self.template.is_none();
        !free_form && self.billing.is_none_or(|billing| billing.category == Category::Marketing)
    }

    /// The address to use again. A number sent without `+` is trusted only if Meta reported the
    /// same one: putting `+` before a local number would reach a stranger.
    pub fn address(&self) -> Option<&Address> {
        match (&self.to, &self.reported_to) {
            (Some((to, true)), Some(reported)) if !to.same_as(reported) => Some(reported),
            (Some((to, _)), _) => Some(to),
            (None, reported) => reported.as_ref(),
        }
    }

    pub fn name_campaign(&mut self, how: NamedBy, campaign: Name) {
        if self.label.is_none_or(|(before, _)| before <= how) {
            self.label = Some((how, campaign));
        }
    }

    pub fn report_address(&mut self, address: &Address) {
        if self.reported_to.as_ref().is_none_or(|known| address < known) {
            self.reported_to = Some(address.clone());
        }
    }

    /// Whether this step would tell us nothing new.
    pub fn has_reached(&self, step: Step) -> bool {
        match step {
            Step::Queued => true,
            Step::Sent => self.left,
            Step::Delivered => self.delivered_at.is_some(),
            Step::Read | Step::Played => self.read_at.is_some(),
            Step::Failed(code) => self.failed_at(code).is_some(),
        }
    }

    pub fn came_by_webhook(&self) -> bool {
        self.seen != 0
    }

    /// Notes that a webhook brought this step, and says whether it is the first to.
    pub fn first_webhook_of(&mut self, step: Step) -> bool {
        let bit = match step {
            Step::Queued => 1,
            Step::Sent => 2,
            Step::Delivered => 4,
            Step::Read => 8,
            Step::Played => 16,
            Step::Failed(_) => 32,
        };
        let first = self.seen & bit == 0 || !self.has_reached(step);
        self.seen |= bit;
        first
    }

    pub fn reach(&mut self, step: Step, at: Time) {
        keep_earliest(&mut self.began_at, at);
        match step {
            Step::Queued => {}
            Step::Sent => self.left = true,
            Step::Delivered => keep_earliest(&mut self.delivered_at, at),
            // Meta skips `delivered` when the person reads at once.
            Step::Read | Step::Played => {
                keep_earliest(&mut self.delivered_at, at);
                keep_earliest(&mut self.read_at, at);
            }
            Step::Failed(code) => match self.failures.binary_search_by_key(&code, |failure| failure.0) {
                Ok(known) => self.failures[known].1 = self.failures[known].1.max(at),
                Err(place) => self.failures.insert(place, (code, at)),
            },
        }
    }
}

/// What is stored under a message's key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Registered {
    pub owner: PersonKey,
    pub fingerprint: Option<Key>,
    /// The request, as JSON. Dropped on delivery, with `data`: neither can be needed again.
    pub request: Option<String>,
    pub data: BTreeMap<String, String>,
}

impl Registered {
    pub fn to(owner: PersonKey) -> Self {
        Self { owner, fingerprint: None, request: None, data: BTreeMap::new() }
    }
}
