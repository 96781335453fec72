//! A test harness that applies records to tables in memory.

use std::sync::Arc;

use serde_json::json;

use crate::{
    domain::{
        apply::{self, RecordInput},
        db::{Db, MemoryStore},
        records::{
            Actor, ApprovalKind, Approved, ApprovedRow, Billing, BusinessSend, CallAnswer, CallResult,
            DeliveryStep, Event, EventBody, Fact, Inbound, InboundKind, Intent, MoveScope, Notification,
            StatusUpdate, TemplateName,
        },
        reports::{self, CampaignAnalysis},
        types::{Address, AttemptId, BatchId, Key, Phone, Rates, Time},
    },
    wording::reports::Report,
};

/// The tables, a clock, and shorthand for what a business and its customers do.
pub struct TestWorld {
    pub db: Db,
    pub now: Time,
    pub rates: Rates,
    /// What its statuses say of the price.
    pub billing: Option<Billing>,
    store: Arc<MemoryStore>,
    records: u64,
}

/// A small number stands for an Indian mobile; any other is taken as it is.
pub fn phone(n: u64) -> Address {
    Phone::from_digits(if n < 1_000_000 { 919_000_000_000 + n } else { n }).unwrap().into()
}

impl TestWorld {
    pub fn at(now: &str) -> Self {
        let store = Arc::new(MemoryStore::default());
        let now = now.parse().unwrap();
        let rates = Rates::new("INR", None).unwrap();
        Self { db: Db::new(store.clone()), now, rates, billing: None, store, records: 0 }
    }

    pub fn new() -> Self {
        Self::at("2026-11-08T10:00:00Z")
    }

    fn apply(&mut self, input: RecordInput) {
        self.records += 1;
        apply::apply(&mut self.db, self.records, self.now, input, &mut |_| {});
        self.store.commit(self.db.take_changes());
    }

    pub fn record(&mut self, fact: Fact) {
        self.apply(RecordInput::Fact(fact));
    }

    pub fn wait(&mut self, seconds: i64) {
        self.now = self.now + seconds;
        self.record(Fact::Tick);
    }

    pub fn register(&mut self, id: &str, campaign: &str, n: u64) {
        let send = BusinessSend {
            message_id: id.into(),
            number: "305920000000111".into(),
            campaign: Some(campaign.into()),
            sent_at: Some(self.now),
            who: vec![phone(n)],
            template: Some(TemplateName { name: format!("{campaign}_offer"), language: "en".into() }),
            request: Some("{}".into()),
            ..BusinessSend::default()
        };
        self.record(Fact::Sends { sends: vec![send], file: None });
    }

    /// Registers a send and takes it to this step. Returns its id.
    pub fn send(&mut self, campaign: &str, n: u64, step: DeliveryStep) -> String {
        let id = format!("wamid.{}", self.records);
        self.register(&id, campaign, n);
        self.status(&id, n, step);
        id
    }

    /// Applies one webhook event about these addresses.
    pub fn hear(&mut self, who: Vec<Address>, body: EventBody) {
        let event = Event { waba: None, number: None, alias: None, at: Some(self.now), who, body };
        self.apply(RecordInput::Events { events: vec![event], campaign: None, import: None });
    }

    pub fn status(&mut self, id: &str, n: u64, step: DeliveryStep) {
        let status = StatusUpdate { billing: self.billing, ..StatusUpdate::bare(id.into(), step) };
        self.hear(vec![phone(n)], EventBody::Status(status));
    }

    /// Applies a webhook that is not a status, under a key of its own.
    pub fn notify(&mut self, n: u64, notification: Notification) {
        self.hear(vec![phone(n)], EventBody::Notification(Key::of(&self.records.to_string()), notification));
    }

    pub fn reply(&mut self, n: u64, text: &str, answers: Option<&str>) {
        let inbound = Inbound {
            kind: InboundKind::Words,
            text: text.into(),
            payload: None,
            answers: answers.map(String::from),
        };
        self.notify(n, Notification::Reply(inbound));
    }

    /// Approves and sends the retry, or a re-send, of a capped message. Returns the new message's id.
    pub fn send_again(&mut self, id: &str, n: u64, resend: bool) -> String {
        let hold = Key::of(id);
        let ours = format!("wamid.{}", self.records);
        let batch = BatchId((self.records as u32).to_be_bytes());
        let what = if resend {
            ApprovalKind::Resend { template: "shipped".into(), language: "en".into(), accepted_unclear: None }
        } else {
            ApprovalKind::Retry
        };
        let rows = vec![ApprovedRow::new(hold, phone(n), 0)];
        self.record(Fact::Approved(Approved {
            by: Actor::service(),
            batch,
            what,
            not_before: None,
            terms: Box::default(),
            rows,
        }));
        let attempt = AttemptId::derived(batch, hold);
        self.record(Fact::Intents(vec![Intent { attempt, batch, hold, resend, planned_at: Time::EPOCH }]));
        self.record(Fact::Answers(vec![CallAnswer {
            evidence: None,
            attempt,
            result: CallResult::Accepted { message_id: ours.clone(), paced: false },
        }]));
        ours
    }

    pub fn move_campaign(&mut self, from: &str, to: &str, since: Option<Time>) {
        self.record(Fact::CampaignMoved {
            by: Actor::service(),
            from: from.into(),
            to: to.into(),
            since,
            scope: MoveScope::Reports,
        });
    }

    /// Moves a campaign with the fact as format 1 spelt it.
    pub fn move_campaign_as_format_1(&mut self, from: &str, to: &str, since: Option<Time>) {
        let fact =
            json!({"campaign_moved": {"by": Actor::service(), "from": from, "to": to, "since": since}});
        self.record(serde_json::from_value(fact).unwrap());
    }

    pub fn check_snapshot_round_trip(&self) -> Result<(), String> {
        apply::check_snapshot_round_trip(&self.store)
    }

    /// Runs retention on everything older than `before`.
    pub fn retire(&mut self, before: Time) {
        self.record(Fact::Retired { before, first_record: 0 });
    }

    pub fn report(&self, campaign: &str) -> Report {
        let campaign = reports::find(&self.db, campaign).unwrap();
        Report::from(CampaignAnalysis::read(&self.db, &self.rates, campaign, self.now, &|_| false))
    }
}
