//! Format 1's rows, other than people's. Fields are in format 1's order, under format 2's names.

use serde::{Deserialize, Serialize, Serializer};

use super::reasons::{HoldState, Reason, as_ending_reason};
use crate::domain::types::{Address, BatchId, NameHash, Time};

#[derive(Clone, Copy, Deserialize)]
pub struct BigEndian([u8; 8]);

impl Serialize for BigEndian {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_u64(u64::from_be_bytes(self.0))
    }
}

#[derive(Serialize, Deserialize)]
pub struct Place {
    record: BigEndian,
    #[serde(deserialize_with = "postcard::fixint::be::deserialize")]
    item: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TemplateRef {
    name: NameHash,
    language: NameHash,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Category {
    Utility,
    Authentication,
    Marketing,
    Other,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AttemptKind {
    Retry,
    Resend,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Switch {
    pub on: Option<Time>,
    pub off: Option<Time>,
}

#[derive(Serialize, Deserialize)]
pub struct Ending {
    at: Time,
    message_ids: Vec<String>,
    recipient: Option<Address>,
    campaign: NameHash,
    state: HoldState,
    #[serde(serialize_with = "as_ending_reason")]
    reason: Option<Reason>,
    recovered_by: Option<AttemptKind>,
}

#[derive(Serialize, Deserialize)]
struct Actor {
    user: String,
    name: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct AuditEntry {
    at: Time,
    by: Actor,
    action: String,
    detail: String,
    batch: Option<BatchId>,
    count: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Batch {
    kind: ApprovalKind,
    by: Actor,
    at: Time,
    rows: u64,
    campaigns: Vec<NameHash>,
    upload_by: Option<Time>,
    last_sent_at: Time,
    errors: u32,
    braked: Option<String>,
    at_release: BrakeCounts,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum ApprovalKind {
    Retry,
    File,
    Resend { template: String, language: String, accepted_unclear: Option<String> },
}

#[derive(Serialize, Deserialize)]
struct BrakeCounts {
    settled: u64,
    delivered: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Campaign {
    ends_at: Option<Time>,
    zone: Option<String>,
    note: String,
    audience_size: Option<u64>,
    failures_only: Option<bool>,
    moves: Vec<CampaignMove>,
}

#[derive(Serialize, Deserialize)]
struct CampaignMove {
    since: Time,
    to: NameHash,
}

#[derive(Serialize, Deserialize)]
pub struct CatalogueEntry {
    listed: Option<ListedTemplate>,
    status: Option<Reported<ReportedStatus>>,
    category: Option<Reported<Category>>,
    pending: Option<Reported<Option<Category>>>,
    quality: Option<Reported<String>>,
    content: Option<Reported<Content>>,
    revision: u32,
    left_utility_at: Option<Time>,
}

#[derive(Serialize, Deserialize)]
struct ListedTemplate {
    at: Time,
    template: Template,
}

#[derive(Serialize, Deserialize)]
struct Reported<T> {
    value: T,
    at: Time,
    received_at: Time,
    overruled: bool,
}

#[derive(Serialize, Deserialize)]
struct ReportedStatus {
    status: String,
    reason: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Template {
    id: String,
    name: String,
    language: String,
    status: String,
    category: Category,
    pending_category: Option<Category>,
    quality: Option<String>,
    rejected_reason: Option<String>,
    content: Content,
}

#[derive(Serialize, Deserialize)]
struct Content {
    header: String,
    media: Option<String>,
    body: String,
    footer: String,
    buttons: Vec<Button>,
    extras: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Button {
    kind: String,
    label: String,
    url: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Account {
    warned_at: Option<Time>,
    restrictions: Restrictions,
    limit: Option<DailyLimit>,
    alerts: Vec<AccountAlert>,
}

/// This was an array with a place for each restriction.
#[derive(Serialize, Deserialize)]
struct Restrictions {
    utility_rate_limit: RestrictionHistory,
    utility_suspension: RestrictionHistory,
    miscategorised: RestrictionHistory,
    messaging: RestrictionHistory,
    offboarded: RestrictionHistory,
    disabled: RestrictionHistory,
}

#[derive(Serialize, Deserialize)]
struct RestrictionHistory {
    switch: Switch,
    until: Option<Time>,
}

#[derive(Serialize, Deserialize)]
struct DailyLimit {
    at: Time,
    people: u64,
}

#[derive(Serialize, Deserialize)]
struct AccountAlert {
    at: Time,
    text: String,
}

#[derive(Serialize, Deserialize)]
pub struct Number {
    owner: Option<NumberOwner>,
    display: Option<String>,
    quality: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct NumberOwner {
    since: Time,
    waba: NameHash,
}

#[derive(Serialize, Deserialize)]
pub struct Draft {
    name: String,
    language: String,
    header: String,
    body: String,
    footer: String,
    vars: Vec<(String, String)>,
}

#[derive(Serialize, Deserialize)]
pub struct Controls {
    paused: Option<Pause>,
    halts: Vec<Halt>,
    resumed_at: Time,
    back_offs: Vec<BackOff>,
    redeliveries_until: Time,
    no_retry_before: Time,
}

#[derive(Serialize, Deserialize)]
struct Pause {
    why: String,
    since: Time,
}

#[derive(Serialize, Deserialize)]
struct Halt {
    scope: Scope,
    cause: HaltCause,
    at: Time,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum HaltCause {
    Code(u32),
    Damage(String),
}

#[derive(Serialize, Deserialize)]
struct BackOff {
    scope: Scope,
    until: Time,
    repeats: u8,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Scope {
    Everything,
    Account(NameHash),
    Number(NameHash),
    NumberMarketing(NameHash),
}
