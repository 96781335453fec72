//! Standing approvals. Their worker here offers every hold, whatever the budget, as one that had lost a race would.

use super::{
    cast::{OFFERS, SENDERS},
    ledger::{Input, InputMeaning},
    world::World,
};
use crate::domain::{
    apply::Receipt,
    records::{ApprovalKind, ApprovedRow, Fact, RetryTerms, StandingApproval},
    types::{CampaignId, DAY, Micros, Money},
};

/// Each row costs one rupee, so a budget is a number of rows.
const PRICE: Micros = Micros(1_000_000);

impl World {
    pub fn give_standing_approval(&mut self) {
        for sender in SENDERS {
            self.list_templates(sender);
        }
        let offer = self.pick(&OFFERS[..2]);
        let campaign = self.pick(&offer.campaigns);
        let standing = StandingApproval {
            sends: self.machine.db.sends_of(CampaignId::of(campaign)),
            template: offer.template.into(),
            limit: None,
            not_before: None,
            until: self.now + 4 * DAY,
            ended: None,
        };
        let budget = Money::parse(&self.random.u8(1..3).to_string(), "INR");
        self.acknowledge(Input::default());
        let mut approved = self.machine.approval(ApprovalKind::Retry, Vec::new());
        *approved.terms = RetryTerms { budget, standing: Some(standing), ..RetryTerms::default() };
        self.machine.fact(Fact::Approved(approved.clone()));
        self.ledger.acknowledged.last_mut().unwrap().meaning = InputMeaning::Approved(Box::new(approved));
    }

    pub fn approve_under_standing(&mut self) {
        let given = self.ledger.acknowledged.iter().rev().find_map(|input| match &input.meaning {
            InputMeaning::Approved(approved) if approved.terms.standing.is_some() => Some(approved.clone()),
            _ => None,
        });
        let Some(mut approved) = given else { return };
        approved.rows.clear();
        for (_, hold) in self.machine.holds() {
            approved.rows.extend(
                self.row(&hold, &ApprovalKind::Retry).map(|row| ApprovedRow { price: Some(PRICE), ..row }),
            );
        }
        self.acknowledge(Input::default());
        let fact = Fact::StandingRows { batch: approved.batch, rows: approved.rows.clone() };
        let Receipt::Acted { skipped, .. } = self.machine.fact(fact) else { return };
        approved.rows.retain(|row| skipped.iter().all(|(key, _)| *key != row.message));
        self.ledger.acknowledged.last_mut().unwrap().meaning = InputMeaning::Approved(approved);
    }
}
