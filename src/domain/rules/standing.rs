//! What a standing approval covers, and what a budget has left.

use crate::domain::{
    db::{
        Db,
        tables::{Batches, Standings},
    },
    records::{Batch, Counter, Hold, Person, Refusal, StandingApproval},
    types::{BatchId, CampaignId, Micros, TemplateId, Time},
};

/// Returns the standing approvals that still cover holds.
pub fn in_force(db: &Db, now: Time) -> Vec<(BatchId, Batch)> {
    let batches =
        db.all::<Standings>(&()).into_iter().filter_map(|(id, ())| Some((id, db.get::<Batches>(&id)?)));
    batches
        .filter(|(_, batch)| batch.terms.standing.as_ref().is_some_and(|it| it.end(now).is_none()))
        .collect()
}

/// Returns the one in force that covers any of the same holds. Two would each spend their own budget on them.
pub fn rival(db: &Db, new: &StandingApproval, now: Time) -> Option<BatchId> {
    let overlaps = |old: &StandingApproval| {
        let shares_sends = old.sends.iter().any(|theirs| {
            new.sends.iter().any(|ours| {
                ours.name == theirs.name && ours.since < theirs.until && theirs.since < ours.until
            })
        });
        old.template == new.template && shares_sends
    };
    in_force(db, now)
        .into_iter()
        .find(|(_, batch)| batch.terms.standing.as_ref().is_some_and(overlaps))
        .map(|(id, _)| id)
}

/// Returns the campaigns under which its sends are reported today.
pub fn campaigns(db: &Db, standing: &StandingApproval) -> Vec<CampaignId> {
    let mut campaigns = Vec::new();
    for sends in &standing.sends {
        campaigns.push(db.campaign_part(sends.name, sends.since).reported_as);
        let later_parts = db
            .campaign(sends.name)
            .parts
            .into_iter()
            .filter(|part| (sends.since..sends.until).contains(&part.since));
        campaigns.extend(later_parts.map(|part| part.reported_as));
    }
    campaigns.sort_unstable();
    campaigns.dedup();
    campaigns
}

/// Returns whether it covers a hold. One whose approval has ended once needs a person's decision again.
pub fn covers(standing: &StandingApproval, person: &Person, hold: &Hold) -> bool {
    let is_its_send = person.message(hold.source).is_some_and(|message| {
        let name = message.label.map(|label| label.campaign);
        standing
            .sends
            .iter()
            .any(|sends| name == Some(sends.name) && (sends.since..sends.until).contains(&message.at()))
    });
    let is_its_template = hold.template.is_some_and(|it| it.name == TemplateId::of(&standing.template));
    is_its_send && is_its_template && !person.any_approval_ended(hold)
}

/// Returns what a batch's waiting, in-flight and delivered rows cost together. A capped retry costs nothing.
pub fn spent(db: &Db, id: BatchId, batch: &Batch) -> Micros {
    Micros(
        batch.prices.iter().map(|price| price.0.saturating_mul(db.count(Counter::Spent(id, *price)))).sum(),
    )
}

/// What an approval may still take.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Allowance {
    pub rows: Option<u64>,
    pub money: Option<Micros>,
}

impl Allowance {
    pub fn of(db: &Db, id: BatchId, batch: &Batch) -> Self {
        let limit = batch.terms.standing.as_ref().and_then(|standing| standing.limit);
        let left_of = |budget: Micros| Micros(budget.0.saturating_sub(spent(db, id, batch).0));
        Self {
            rows: limit.map(|limit| limit.saturating_sub(batch.rows)),
            money: batch.terms.budget.map(|budget| left_of(budget.micros)),
        }
    }

    /// Checks that a row of this price fits.
    pub fn check(self, price: Option<Micros>) -> Result<(), Refusal> {
        match (self.money, price) {
            _ if self.rows == Some(0) => Err(Refusal::OverLimit),
            (Some(_), None) => Err(Refusal::NoPrice),
            (Some(left), Some(price)) if price > left => Err(Refusal::OverBudget),
            _ => Ok(()),
        }
    }

    pub fn take(&mut self, price: Option<Micros>) {
        self.rows = self.rows.map(|rows| rows.saturating_sub(1));
        self.money = self.money.map(|left| Micros(left.0.saturating_sub(price.unwrap_or_default().0)));
    }

    /// Returns whether not even the batch's cheapest row so far would fit.
    pub fn has_run_out(self, batch: &Batch) -> bool {
        self.check(Some(batch.prices.iter().min().copied().unwrap_or_default())).is_err()
    }
}
