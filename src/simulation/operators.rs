//! What operators do. A preview and its commit are separate steps, so they race with each other and with Meta.

use std::slice::from_ref;

use super::{
    cast::{OFFERS, SENDERS},
    ledger::{Input, InputMeaning},
    machine::operator,
    oracle::{OracleVerdict, require},
    wire,
    world::World,
};
use crate::domain::{
    records::{ApprovalKind, ApprovedRow, ConsentSettled, ConsentVerdict, Fact, Hold},
    types::{CampaignId, DAY, HOUR, Key, Time},
};

impl World {
    pub fn operator_acts(&mut self) -> OracleVerdict {
        match self.random.u8(..100) {
            0..20 => self.preview(ApprovalKind::Retry),
            20..22 => self.give_standing_approval(),
            22..28 => self.approve_under_standing(),
            28..39 => self.preview(wire::resend()),
            39..76 => self.commit_preview(),
            76..80 => self.withdraw(),
            80..84 => return self.move_campaign(),
            84 => self.end_a_campaign_early(),
            85..87 => self.allow(),
            87..90 => self.change_suppression(),
            90..92 => {
                self.acknowledge(Input::new(InputMeaning::Paused(true)));
                self.machine.fact(Fact::Paused { by: operator() });
            }
            _ => {
                self.acknowledge(Input::new(InputMeaning::Paused(false)));
                self.machine.fact(Fact::Resumed { by: operator(), skip_wait: false, utility: false });
            }
        }
        Ok(())
    }

    fn preview(&mut self, what: ApprovalKind) {
        for sender in SENDERS {
            self.list_templates(sender);
        }
        let percent_chosen = if what == ApprovalKind::Retry { 90 } else { 50 };
        let mut rows = Vec::new();
        for (_, hold) in self.machine.holds() {
            if self.chance(percent_chosen) {
                rows.extend(self.row(&hold, &what));
            }
        }
        self.previews.push(self.machine.approval(what, rows));
    }

    /// Returns a hold's row in a preview. The truth about the message stands in for the category check.
    pub fn row(&mut self, hold: &Hold, what: &ApprovalKind) -> Option<ApprovedRow> {
        let value = self.pick(&["order 1", "order 2"]);
        let row = self.machine.row_showing(hold, what, value).ok()?;
        let original = self.ledger.filed_under(hold.source);
        if *what == ApprovalKind::Retry {
            return Some(ApprovedRow {
                judged_utility: original.is_some_and(|it| !it.offer.is_promotional),
                ..row
            });
        }
        self.templates.is_utility(original?.sender, wire::UTILITY).then_some(row)
    }

    fn commit_preview(&mut self) {
        let Some(index) = self.random.choice(0..self.previews.len()) else { return };
        let mut approved = self.previews.swap_remove(index);
        let skipped = self.decide(Fact::Approved(approved.clone()));
        approved.rows.retain(|row| !skipped.contains(&row.message));
        self.ledger.acknowledged.last_mut().unwrap().meaning = InputMeaning::Approved(Box::new(approved));
    }

    fn withdraw(&mut self) {
        let Some((_, hold)) = self.random.choice(self.machine.holds()) else { return };
        let by = operator();
        let holds = vec![hold.key];
        let fact = if self.chance(75) {
            Fact::Cancelled { by, holds, standing: Vec::new() }
        } else {
            Fact::Dismissed { by, holds }
        };
        if self.decide(fact).is_empty() {
            self.ledger.acknowledged.last_mut().unwrap().meaning = InputMeaning::Withdrew(hold.members);
        }
    }

    /// Records a decision. Returns the rows that the service said it left out.
    fn decide(&mut self, fact: Fact) -> Vec<Key> {
        self.acknowledge(Input::default());
        self.machine.fact(fact).into_skipped().into_iter().map(|(key, _)| key).collect()
    }

    fn change_suppression(&mut self) {
        let customer = self.any_customer();
        let remove = self.chance(60);
        self.acknowledge(if remove {
            Input::new(InputMeaning::Unsuppressed(self.taken_for(&customer)))
        } else {
            Input::about_customer(customer.id, from_ref(&customer.phone), InputMeaning::Suppressed)
        });
        self.machine.fact(Fact::Suppressed {
            by: operator(),
            people: vec![customer.phone],
            remove,
            note: String::new(),
        });
    }

    fn allow(&mut self) {
        let customer = self.any_customer();
        self.acknowledge(Input::new(InputMeaning::Allowed {
            customers: self.taken_for(&customer),
            at: self.now,
        }));
        self.machine.fact(Fact::ConsentSettled(ConsentSettled {
            by: operator(),
            people: vec![customer.phone],
            verdict: ConsentVerdict::Allow,
            account: None,
            note: "They asked by phone.".into(),
        }));
    }

    pub fn any_campaign(&mut self) -> &'static str {
        let offer = self.pick(&OFFERS[..2]);
        self.pick(&offer.campaigns)
    }

    pub fn end_campaign(&mut self, campaign: &'static str, at: Time) {
        self.acknowledge(Input::new(InputMeaning::CampaignEnds { campaign, at }));
        self.machine.end_campaign(campaign, at);
    }

    /// Does so once at most, under the name that the messages were sent with, whatever that is called by now.
    fn end_a_campaign_early(&mut self) {
        if self.sending_ends == Time::MAX {
            self.sending_ends = self.now + self.random.i64(HOUR..2 * DAY);
            let campaign = self.any_campaign();
            self.end_campaign(campaign, self.sending_ends);
        }
    }

    /// Renames, merges or splits a campaign, and checks that no hold changes in more than its name.
    fn move_campaign(&mut self) -> OracleVerdict {
        let from = self.any_campaign();
        let to = if self.chance(50) { self.any_campaign() } else { "renamed" };
        let since = self.chance(40).then(|| self.now - self.random.i64(0..2 * DAY));
        if from == to {
            return Ok(());
        }
        // A name that is used again is the moved campaign's from now on, so every send must lie in the past.
        self.now = self.now + 5;
        self.hear_metas_time();
        self.machine.refresh_holds();
        let before = self.holds_without_names();
        self.acknowledge(Input::new(InputMeaning::CampaignMoved { from, to, at: self.now }));
        self.machine.move_campaign(from, to, since);
        let after = self.holds_without_names();
        let changed = before.iter().zip(&after).find(|(before, after)| before != after);
        require(before == after, &format!("moving {from} to {to} changed a hold: {changed:?}"))
    }

    fn holds_without_names(&self) -> Vec<Hold> {
        self.machine
            .holds()
            .into_iter()
            .map(|(_, hold)| Hold { campaign: CampaignId::default(), ..hold })
            .collect()
    }
}
