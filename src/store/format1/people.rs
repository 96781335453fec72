//! Format 1's rows about people. Fields are in format 1's order, under format 2's names.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{
    reasons::{HoldState, Reason, as_void_reason},
    tables::{AttemptKind, Category, Switch, TemplateRef},
};
use crate::domain::types::{Address, AttemptId, BatchId, Key, NameHash, Time};

pub const CAPPED: u32 = 131049;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PersonKey {
    Address(Address),
    RecipientOf(Key),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PersonRow {
    Person(Box<Person>),
    AliasOf(PersonKey),
}

#[derive(Serialize, Deserialize)]
pub struct Person {
    pub aliases: Vec<Address>,
    name: Option<String>,
    pub consent: Consent,
    last_cap: Option<Time>,
    pub number_changes: Vec<NumberChange>,
    pub messages: Vec<Message>,
    pub replies: Vec<Reply>,
    pub orders: Vec<Purchase>,
    pub attempts: Vec<Attempt>,
    approvals: Vec<Approval>,
    pub dismissed: Vec<Key>,
    decisions: Vec<Decision>,
    pub past: Option<Engagement>,
    pub counted_in: Vec<NameHash>,
    #[serde(skip_serializing)]
    pub holds: Vec<Hold>,
    #[serde(skip_deserializing)]
    expired_until: Option<Time>,
}

impl Person {
    /// Format 1 kept what had expired in the holds. Format 2 derives the holds, and keeps it as facts.
    pub fn note_expiries(&mut self) {
        for hold in self.holds.iter().filter(|hold| hold.state == HoldState::Expired) {
            self.expired_until = self.expired_until.max(Some(hold.ends_at));
            let first = self.messages.iter_mut().find(|message| Some(&message.key) == hold.members.first());
            if let Some(first) = first
                && hold.ends_by_default
            {
                first.expired_after = first.capped_at().map(|capped_at| hold.ends_at - capped_at);
            }
        }
    }
}

#[derive(Deserialize)]
pub struct Consent {
    pub stopped_at_meta: Switch,
    pub chose_to_stop_at: Option<Time>,
    pub said_stop: Switch,
    pub undeliverable: Switch,
    pub suppressed: Option<Suppression>,
    listed: Option<ListedConsent>,
}

/// Format 1 did not keep whom a stop was said to, so each is said to no known account.
impl Serialize for Consent {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Self { stopped_at_meta, chose_to_stop_at, said_stop, undeliverable, suppressed, listed } = self;
        let mut wishes = Vec::new();
        if [stopped_at_meta, said_stop].iter().any(|switch| switch.on.or(switch.off).is_some()) {
            // Only the latest stops were kept, so an earlier one may be of any age.
            let first_stop = stopped_at_meta.on.or(said_stop.on).map(|_| Time::EPOCH);
            wishes.push(serde_json::json!({
                "stopped_at_meta": stopped_at_meta, "said_stop": said_stop, "first_stop": first_stop,
            }));
        }
        let consent = serde_json::json!({
            "wishes": wishes, "chose_to_stop_at": chose_to_stop_at, "undeliverable": undeliverable,
            "suppressed": suppressed, "listed": listed,
        });
        consent.serialize(out)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Suppression {
    pub at: Time,
    by: String,
    note: String,
}

#[derive(Serialize, Deserialize)]
struct ListedConsent {
    at: Time,
    consents: bool,
}

#[derive(Serialize, Deserialize)]
pub struct NumberChange {
    pub at: Time,
    pub from: Vec<Address>,
    pub to: Vec<Address>,
}

#[derive(Serialize, Deserialize)]
pub struct Message {
    pub key: Key,
    capped_as: Option<CappedId>,
    pub label: Option<CampaignLabel>,
    #[serde(skip_serializing)]
    pub campaign: NameHash,
    pub template: Option<TemplateRef>,
    values: Option<Key>,
    has_content: bool,
    pub number: Option<NameHash>,
    pub endpoint: Option<Endpoint>,
    pub to: Option<SentTo>,
    pub reported_to: Option<Address>,
    began_at: Option<Time>,
    known_at: Time,
    ends_at: Option<Time>,
    pub reported_sent: bool,
    pub paced: bool,
    pub delivered_at: Option<Time>,
    pub read_at: Option<Time>,
    failures: Vec<Failure>,
    pub billing: Option<Billing>,
    tag: Option<AttemptId>,
    #[serde(skip_serializing)]
    pub attempt: Option<AttemptId>,
    steps_by_webhook: u8,
    #[serde(skip_deserializing)]
    expired_after: Option<i64>,
}

impl Message {
    pub fn at(&self) -> Time {
        self.began_at.unwrap_or(self.known_at)
    }

    pub fn capped_at(&self) -> Option<Time> {
        self.failures.iter().find(|failure| failure.code == CAPPED).map(|failure| failure.at)
    }

    pub fn failure(&self) -> Option<u32> {
        let codes = self.failures.iter().map(|failure| failure.code);
        codes.min_by_key(|&code| (code != CAPPED, code)).filter(|_| self.delivered_at.is_none())
    }

    pub fn may_be_marketing(&self) -> bool {
        let is_free_form = self.endpoint.is_some() && self.template.is_none();
        !is_free_form && self.billing.is_none_or(|billing| billing.category == Category::Marketing)
    }
}

#[derive(Serialize, Deserialize)]
struct CappedId {
    arrived: Position,
    id: String,
}

#[derive(Serialize, Deserialize)]
struct Position {
    record: u64,
    item: u32,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct CampaignLabel {
    named_by: NamedBy,
    pub campaign: NameHash,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum NamedBy {
    Template,
    Import,
    Callback,
    Sender,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Endpoint {
    Messages,
    MarketingMessages,
}

#[derive(Serialize, Deserialize)]
pub struct SentTo {
    pub address: Address,
    pub lacked_plus: bool,
}

#[derive(Serialize, Deserialize)]
struct Failure {
    code: u32,
    at: Time,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Billing {
    pub free: bool,
    pub category: Category,
    pub lite: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Reply {
    pub at: Time,
    number: Option<NameHash>,
    opens_window: bool,
    pub stop: bool,
    pub answers: Option<Key>,
    text: String,
}

#[derive(Serialize, Deserialize)]
pub struct Purchase {
    pub at: Time,
    key: Key,
    pub message: Option<Key>,
    pub label: Option<NameHash>,
}

#[derive(Serialize, Deserialize)]
pub struct Attempt {
    pub id: AttemptId,
    pub batch: BatchId,
    pub kind: AttemptKind,
    pub covers: Vec<Key>,
    pub at: Time,
    number: Option<NameHash>,
    template: Option<TemplateRef>,
    pub progress: Progress,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Progress {
    Calling,
    Accepted,
    Lost,
    Refused(u32),
    Exported { upload_by: Time },
}

#[derive(Serialize, Deserialize)]
struct Approval {
    batch: BatchId,
    kind: AttemptKind,
    message: Key,
    to: Address,
    number: NameHash,
    template: TemplateRef,
    revision: u32,
    not_before: Time,
    void_if_stopped_from: Time,
    delays: u8,
    components: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Decision {
    at: Time,
    message: Key,
    what: Decided,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Decided {
    Approved(BatchId),
    ApprovalEnded(#[serde(serialize_with = "as_void_reason")] Reason),
    Dismissed { by: String },
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Engagement {
    pub deliveries: u32,
    reads: u32,
    replies: u32,
    caps: u32,
    first_delivery: Option<Time>,
    pub last_marketed: Option<Time>,
    pub last_response: Option<Time>,
    pub deliveries_since_response: u32,
    caps_since_delivery: u32,
}

/// A field whose name begins with `_` is read only to get past it.
#[derive(Deserialize)]
pub struct Hold {
    _key: Key,
    members: Vec<Key>,
    _source: Key,
    pub campaign: NameHash,
    _template: Option<TemplateRef>,
    _number: Option<NameHash>,
    _to: Option<Address>,
    pub recipient: Option<Address>,
    pub state: HoldState,
    pub reason: Option<Reason>,
    _block: Option<Reason>,
    _capped_at: Time,
    _retry_at: Time,
    pub ends_at: Time,
    ends_by_default: bool,
    _retry_spent: bool,
    _resend_spent: bool,
    _busy_until: Time,
    _batch: Option<BatchId>,
    _queued: Option<(BatchId, AttemptKind, NameHash, TemplateRef, NameHash, Time)>,
    _recovered_by: Option<AttemptKind>,
    _retried_elsewhere: bool,
    _had_it_already: bool,
}

#[derive(Serialize, Deserialize)]
pub struct MessageContent {
    owner: PersonKey,
    fingerprint: Option<Key>,
    request: Option<String>,
    data: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
pub struct Tombstone {
    consent: Consent,
    wait_from: Option<Time>,
    messages: Vec<Key>,
    offers: Vec<SettledOffer>,
}

#[derive(Serialize, Deserialize)]
struct SettledOffer {
    campaign: NameHash,
    until: Time,
}
