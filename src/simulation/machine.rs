//! The service's journal and state, in memory.

use std::sync::Arc;

use serde_json::Value;

use super::{cast::Sender, wire};
use crate::{
    domain::{
        apply::{self, Receipt, RecordInput},
        db::{
            Db, MemoryStore,
            tables::{Holds, Messages},
        },
        records::{
            Actor, ApprovalKind, Approved, ApprovedRow, CampaignChange, Fact, Hold, HoldListing,
            ListedNumber, MoveScope, Person, Policy, Refusal, TemplateRef,
        },
        rules::{
            eligibility::{self, Verb},
            identity,
        },
        types::{BatchId, Key, Time},
    },
    whatsapp::{message_request, signed_link, visible_text, webhook},
};

/// When every simulation starts, in Unix seconds: 2026-12-20 09:00 UTC.
pub const START: i64 = 1_797_757_200;

/// A service with no threads, sockets or disk.
pub struct Machine {
    pub store: Arc<MemoryStore>,
    pub db: Db,
    pub journal: Vec<(Time, RecordInput)>,
    /// What the machine's clock says.
    pub now: Time,
    /// How many of the journal's records have reached the store.
    committed: usize,
}

pub fn operator() -> Actor {
    Actor { user: "operator".into(), name: None, note: None }
}

impl Receipt {
    /// Returns the rows that a decision left out.
    pub fn into_skipped(self) -> Vec<(Key, Refusal)> {
        let Self::Acted { skipped, .. } = self else {
            unreachable!("a decision is answered with what it did")
        };
        skipped
    }
}

impl Machine {
    pub fn new(now: Time, policy: Policy) -> Self {
        let mut machine = Self::empty(now);
        machine.fact(Fact::Policy(Box::new(policy)));
        machine
    }

    fn empty(now: Time) -> Self {
        let store = Arc::new(MemoryStore::default());
        Self { db: Db::new(store.clone()), store, journal: Vec::new(), now, committed: 0 }
    }

    /// Returns the number that the next record will get.
    pub fn next_record(&self) -> u64 {
        self.journal.len() as u64 + 1
    }

    fn record(&mut self, input: RecordInput) -> Receipt {
        self.journal.push((self.now, input.clone()));
        let applied = apply::apply(&mut self.db, self.journal.len() as u64, self.now, input, &mut |_| {});
        for fact in applied.conclusions {
            self.fact(fact);
        }
        applied.receipt
    }

    /// Records a fact. It passes through JSON, as it does in the real journal.
    pub fn fact(&mut self, fact: Fact) -> Receipt {
        self.record(RecordInput::Fact(serde_json::from_slice(&serde_json::to_vec(&fact).unwrap()).unwrap()))
    }

    pub fn webhook(&mut self, body: &str) -> Receipt {
        self.record(RecordInput::Events {
            events: webhook::read(body).into_iter().map(|item| item.event).collect(),
            campaign: None,
            import: None,
        })
    }

    pub fn register(&mut self, item: &Value) -> Receipt {
        self.fact(Fact::Sends { sends: vec![message_request::read_registration(item).unwrap()], file: None })
    }

    /// Tells the service which account a sender's number belongs to.
    pub fn link(&mut self, sender: &Sender) {
        let number = ListedNumber { id: sender.number.into(), display: None, quality: None, limit: None };
        self.fact(Fact::Numbers { waba: sender.waba.into(), numbers: vec![number] });
    }

    pub fn end_campaign(&mut self, campaign: &str, at: Time) {
        let change = CampaignChange { expires_at: Some(at), ..CampaignChange::default() };
        self.fact(Fact::CampaignSet { by: operator(), campaign: campaign.into(), change });
    }

    pub fn move_campaign(&mut self, from: &str, to: &str, since: Option<Time>) {
        let scope = MoveScope::Reports;
        self.fact(Fact::CampaignMoved { by: operator(), from: from.into(), to: to.into(), since, scope });
    }

    /// Has every hold worked out afresh as of now, which any change of the policy's timers does.
    pub fn refresh_holds(&mut self) {
        let policy = Policy::clone(&self.db.policy());
        self.fact(Fact::Policy(Box::new(Policy { offer_hours: policy.offer_hours + 1, ..policy })));
    }

    pub fn commit(&mut self) {
        self.store.commit(self.db.take_changes());
        self.committed = self.journal.len();
    }

    /// Loses whatever was not committed, and replays it from the journal.
    pub fn restart(&mut self) {
        self.db = Db::new(self.store.clone());
        for (number, (at, input)) in (1..).zip(&self.journal).skip(self.committed) {
            apply::apply(&mut self.db, number, *at, input.clone(), &mut |_| {});
        }
        self.fact(Fact::Started);
    }

    /// Returns a machine built from this one's journal alone, with `change` applied to each record.
    pub fn rebuilt(&self, change: impl Fn(RecordInput) -> RecordInput) -> Self {
        let mut rebuilt = Self::empty(self.now);
        rebuilt.journal = self.journal.iter().map(|(at, input)| (*at, change(input.clone()))).collect();
        for (number, (at, input)) in (1..).zip(&rebuilt.journal) {
            apply::apply(&mut rebuilt.db, number, *at, input.clone(), &mut |_| {});
        }
        rebuilt.commit();
        rebuilt
    }

    pub fn holds(&self) -> Vec<(Person, Hold)> {
        let with_person = |(key, listing): (_, HoldListing)| {
            let person = identity::with_message(&self.db, &listing.owner, key).unwrap();
            let hold = person.hold(key).unwrap().clone();
            (person, hold)
        };
        self.db.all::<Holds>(&()).into_iter().map(with_person).collect()
    }

    /// Returns the row that a preview would freeze.
    pub fn row(&self, hold: &Hold, what: &ApprovalKind) -> Result<ApprovedRow, Refusal> {
        self.row_showing(hold, what, &hold.source.to_string())
    }

    /// Returns the same, where a re-send's one value is `value`.
    pub fn row_showing(&self, hold: &Hold, what: &ApprovalKind, value: &str) -> Result<ApprovedRow, Refusal> {
        let (verb, template) = match what {
            ApprovalKind::Retry => (Verb::Retry, hold.template),
            ApprovalKind::File => (Verb::RetryByFile, hold.template),
            ApprovalKind::Resend { template, language, .. } => {
                (Verb::Resend, Some(TemplateRef::of(template, language)))
            }
        };
        eligibility::would_send_at(&self.db, hold, verb, None, self.now)?;
        let components = (verb == Verb::Resend).then(|| wire::components(value));
        let request = self.db.get::<Messages>(&hold.source).and_then(|content| content.request);
        Ok(ApprovedRow {
            message: hold.source,
            to: eligibility::address_for(hold, verb).unwrap().clone(),
            revision: template.map_or(0, |template| self.db.template_revision(template, hold.number)),
            shown: components.as_ref().map(|components| visible_text::key(components.as_array().unwrap())),
            components: components.map(|components| components.to_string()),
            link_expires_at: request
                .filter(|_| verb == Verb::Retry)
                .as_deref()
                .and_then(signed_link::first_expiry),
            judged_utility: false,
            price: None,
            arm: None,
            wait_hours: None,
        })
    }

    /// Returns an approval of these rows. Its batch id is the next record's number, which dates the preview.
    pub fn approval(&self, what: ApprovalKind, rows: Vec<ApprovedRow>) -> Approved {
        Approved {
            by: operator(),
            batch: BatchId((self.next_record() as u32).to_be_bytes()),
            what,
            not_before: None,
            terms: Box::default(),
            rows,
        }
    }
}
